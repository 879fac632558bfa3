// Package gacha sells random prizes, with a rare one at the latest after so many pulls.
//
// Nothing that a player controls can refuse a pull once it is drawn. Otherwise a bag with room only for
// the best prize would undo all the others, at no cost. So prizes that do not fit wait in the mail.
package gacha

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
)

// maxPulls bounds one command's.
const maxPulls = 10

// maxNameBytes lets a banner's name be part of a document's.
const maxNameBytes = 100

// Prize is drawn with the chance of its share of the weights. Its Quantity defaults to 1.
type Prize struct {
	Kind     string `json:"kind"`
	Quantity uint16 `json:"quantity,omitempty"`
	Weight   uint32 `json:"weight"`
	Rare     bool   `json:"rare,omitempty"`
}

// Banner is a set of prizes. Unless Pity is 0, no so many pulls in a row are without a rare one.
type Banner struct {
	Costs  goods.Amounts `json:"costs"`
	Pity   uint32        `json:"pity"`
	Prizes []Prize       `json:"prizes"`
}

type banners map[string]Banner

func (all banners) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch b := all[name]; {
		case len(name) > maxNameBytes || strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsControl(r) }):
			return fmt.Errorf("%q: a banner's name has up to %d bytes, and no '/' or control character", name, maxNameBytes)
		case len(b.Costs) == 0 || b.Costs.Check() != nil:
			return fmt.Errorf("%s needs costs of 1 or more", name)
		case len(b.Prizes) == 0 || slices.ContainsFunc(b.Prizes, func(p Prize) bool { return p.Kind == "" || p.Weight == 0 }):
			return fmt.Errorf("%s needs prizes, each with a kind and a weight", name)
		case b.Pity > 0 && !slices.ContainsFunc(b.Prizes, func(p Prize) bool { return p.Rare }):
			return fmt.Errorf("%s has pity, and no prize that is rare", name)
		}
	}
	return nil
}

func (b Banner) draw(rng *rand.Rand, onlyRare bool) (prize Prize) {
	var total uint64
	for _, p := range b.Prizes {
		if !p.Rare && onlyRare {
			continue
		}
		total += uint64(p.Weight)
		if rng.Uint64N(total) < uint64(p.Weight) {
			prize = p
		}
	}
	prize.Quantity = max(prize.Quantity, 1)
	return prize
}

// The commands' arguments and results.
type (
	// Ref names a banner.
	Ref struct {
		Banner string `json:"banner"`
	}
	// Odds is a banner, with the account's pulls since its last rare prize there.
	Odds struct {
		Banner
		Misses uint32 `json:"misses"`
	}
	// Order is for so many pulls.
	Order struct {
		Banner string `json:"banner"`
		Pulls  int    `json:"pulls"`
	}
	// Haul is what they have won. Mailed is set if some of it did not fit the bag.
	Haul struct {
		Prizes []Prize `json:"prizes"`
		Mailed bool    `json:"mailed"`
	}
)

// Gacha is the module.
type Gacha struct {
	Odds worldd.Command[Ref, Odds]
	Pull worldd.Command[Order, Haul]

	mail    *mail.Mail
	banners worldd.Settings[banners]
}

// Add declares the module, with the settings [game.banners.NAME].
func Add(g *worldd.Game, m *mail.Mail) *Gacha {
	a := &Gacha{mail: m, banners: worldd.NewSettings(g, "banners", banners{})}
	a.Odds, a.Pull = worldd.NewCommand(g, "gacha.odds", a.odds), worldd.NewCommand(g, "gacha.pull", a.pull)
	g.Check(func(m worldd.Manifest) error {
		return goods.CheckEach("banners", a.banners.In(m), func(_ string, b Banner) error {
			err := goods.CheckCurrencies(m, b.Costs.Names()...)
			for _, p := range b.Prizes {
				err = cmp.Or(err, goods.CheckItems(m, p.Kind))
			}
			return err
		})
	})
	return a
}

func (a *Gacha) odds(tx *worldd.Tx, r Ref) (o Odds, _ error) {
	var exists bool
	o.Banner, exists = a.banners.Get(tx)[r.Banner]
	if !exists {
		return o, worldd.Refuse("no_banner", "there is no banner %.128q", r.Banner)
	}
	tx.Doc(tx.Account(), "gacha."+r.Banner, &o.Misses)
	return o, nil
}

func (a *Gacha) pull(tx *worldd.Tx, order Order) (h Haul, _ error) {
	own := tx.Account()
	if order.Pulls < 1 || order.Pulls > maxPulls {
		return h, worldd.Refuse("bad_quantity", "make 1 to %d pulls", maxPulls)
	}
	o, err := a.odds(tx, Ref{order.Banner})
	if err := cmp.Or(err, a.mail.CheckRoom(tx, own), o.Costs.Burn(tx, own, int64(order.Pulls))); err != nil {
		return h, err
	}
	// A prize that cannot be made, as one of too many stacks, must stop every pull, and not only those that draw it.
	for _, p := range o.Prizes {
		most := worldd.CreateItem{To: own, Kind: p.Kind, Quantity: new(int64(max(p.Quantity, 1)) * int64(order.Pulls))}
		if err := tx.Try(func() error {
			tx.Do(most)
			return errTrial
		}); !errors.Is(err, errTrial) {
			return h, err
		}
	}
	for range order.Pulls {
		o.Misses++
		prize := o.draw(tx.Rand(), o.Pity > 0 && o.Misses >= o.Pity)
		h.Prizes = append(h.Prizes, prize)
		if prize.Rare {
			o.Misses = 0
		}
	}
	tx.Do(worldd.PutDoc{Account: own, Name: "gacha." + order.Banner, Value: o.Misses})
	h.Mailed = !a.mail.Take(tx, a.mail.Post(tx, own, "Prizes", func(holder string) {
		for _, p := range h.Prizes {
			tx.Do(worldd.CreateItem{To: holder, Kind: p.Kind, Quantity: new(int64(p.Quantity))})
		}
	}))
	return h, nil
}

var errTrial = errors.New("only a trial")

// Package gacha sells random prizes, and can guarantee a rare prize within a set number of pulls.
//
// Once a prize is drawn, nothing that the player controls can make the pull fail. Otherwise a player could leave room
// in its bag for only the best prize, and every other draw would be undone at no cost. So prizes that do not fit wait
// in the mail.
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
	"github.com/worlddb/worldd/kit/loops"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// maxPulls bounds the pulls of one command.
const maxPulls = 10

// maxNameBytes bounds a banner's name, so that it fits in the name of a document: see missesDoc.
const maxNameBytes = 100

// Prize is something that a banner can give. Its chance is its Weight divided by the sum of the banner's weights.
// Quantity defaults to 1. A Rare prize resets the count toward [Banner.Pity].
type Prize struct {
	Kind     string `json:"kind"`
	Quantity uint16 `json:"quantity,omitempty"`
	Weight   uint32 `json:"weight"`
	Rare     bool   `json:"rare,omitempty"`
}

// Banner is a set of prizes to draw from: a table [game.banners.NAME] of the manifest.
type Banner struct {
	// Costs is the price of one pull, by currency.
	Costs goods.Amounts `json:"costs"`
	// Pity, unless it is 0, guarantees a rare prize in every run of that many pulls.
	Pity   uint32  `json:"pity"`
	Prizes []Prize `json:"prizes"`
}

type banners map[string]Banner

func (all banners) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		b := all[name]
		switch {
		case len(name) > maxNameBytes || strings.ContainsFunc(name, isReserved):
			return fmt.Errorf("%q: a banner's name has up to %d bytes, and no '/' or control character", name, maxNameBytes)
		case len(b.Costs) == 0 || b.Costs.Check() != nil:
			return fmt.Errorf("%s needs costs of 1 or more", name)
		case len(b.Prizes) == 0 || slices.ContainsFunc(b.Prizes, Prize.isIncomplete):
			return fmt.Errorf("%s needs prizes, each with a kind and a weight", name)
		case b.Pity > 0 && !slices.ContainsFunc(b.Prizes, func(p Prize) bool { return p.Rare }):
			return fmt.Errorf("%s has pity, and no prize that is rare", name)
		}
	}
	return nil
}

// isReserved reports whether a character cannot be in a document's name.
func isReserved(r rune) bool { return r == '/' || unicode.IsControl(r) }

func (p Prize) isIncomplete() bool { return p.Kind == "" || p.Weight == 0 }

// draw picks a prize by weight, in one pass: each prize replaces the choice so far with the chance of its share of the
// weights so far.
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
	// Odds is a banner, with the number of pulls that the account has made there since its last rare prize.
	Odds struct {
		Banner
		Misses uint32 `json:"misses"`
	}
	// Order asks for 1 to 10 pulls from a banner.
	Order struct {
		Banner string `json:"banner"`
		Pulls  int    `json:"pulls"`
	}
	// Haul has the prize of each pull. Mailed is set if some prizes did not fit the bag, and wait in a letter.
	Haul struct {
		Prizes []Prize `json:"prizes"`
		Mailed bool    `json:"mailed"`
	}
)

// Gacha is the gacha module, which [Add] returns.
type Gacha struct {
	// Odds ("gacha.odds") returns a banner, and the caller's progress toward its guarantee.
	Odds worldd.Command[Ref, Odds]
	// Pull ("gacha.pull") pays for a number of pulls, and draws their prizes.
	Pull worldd.Command[Order, Haul]
	// AskOdds ("gacha.odds") is Odds as a query.
	AskOdds worldd.Lookup[Ref, Odds]

	mail    *mail.Mail
	rules   *rules.Rules
	banners worldd.Settings[banners]
}

// Add declares the module on a game. It delivers prizes through the mail module m. Its settings are the manifest's
// tables [game.banners.NAME].
func Add(g *worldd.Game, m *mail.Mail) *Gacha {
	gacha := &Gacha{mail: m, rules: rules.Of(g), banners: worldd.NewSettings(g, "banners", banners{})}
	gacha.Odds = worldd.NewCommand(g, "gacha.odds", social.Paced(social.NewReadingRate(g, "gacha.credit"), gacha.odds))
	gacha.Pull = worldd.NewCommand(g, "gacha.pull", gacha.pull)
	gacha.AskOdds = worldd.NewLookup(g, "gacha.odds", gacha.odds)
	g.Check(gacha.checkManifest)
	loops.Of(g).Add(gacha.steps)
	return gacha
}

func (g *Gacha) checkManifest(m worldd.Manifest) error {
	return goods.CheckEach("banners", g.banners.In(m), func(_ string, banner Banner) error {
		err := goods.CheckCurrencies(m, banner.Costs.Names()...)
		for _, prize := range banner.Prizes {
			err = cmp.Or(err, goods.CheckItems(m, prize.Kind))
		}
		return err
	})
}

// missesDoc names the document that counts an account's pulls from a banner since its last rare prize.
func missesDoc(banner string) string { return "gacha." + banner }

func (g *Gacha) odds(tx *worldd.Tx, ref Ref) (Odds, error) {
	banner, exists := g.banners.Get(tx)[ref.Banner]
	if !exists {
		return Odds{}, worldd.Refuse("no_banner", "there is no banner %.128q", ref.Banner)
	}
	odds := Odds{Banner: banner}
	tx.Doc(tx.Account(), missesDoc(ref.Banner), &odds.Misses)
	return odds, nil
}

func (g *Gacha) pull(tx *worldd.Tx, order Order) (Haul, error) {
	account := tx.Account()
	if order.Pulls < 1 || order.Pulls > maxPulls {
		return Haul{}, worldd.Refuse("bad_quantity", "make 1 to %d pulls", maxPulls)
	}
	odds, oddsErr := g.odds(tx, Ref{Banner: order.Banner})
	if err := cmp.Or(g.rules.CheckCanAct(tx), oddsErr, g.mail.CheckRoom(tx, account)); err != nil {
		return Haul{}, err
	}
	if err := odds.Costs.Pay(tx, g.rules, int64(order.Pulls)); err != nil {
		return Haul{}, err
	}
	if err := checkPrizes(tx, odds.Prizes, order.Pulls); err != nil {
		return Haul{}, err
	}

	var haul Haul
	for range order.Pulls {
		odds.Misses++
		guaranteed := odds.Pity > 0 && odds.Misses >= odds.Pity
		prize := odds.draw(tx.Rand(), guaranteed)
		haul.Prizes = append(haul.Prizes, prize)
		if prize.Rare {
			odds.Misses = 0
		}
	}
	tx.Do(worldd.PutDoc{Account: account, Name: missesDoc(order.Banner), Value: odds.Misses})

	// The prizes go into a letter, which always has room. As many as fit then move on to the bag.
	letter := g.mail.Post(tx, account, "Prizes", func(holder string) {
		for _, prize := range haul.Prizes {
			tx.Do(worldd.CreateItem{To: holder, Kind: prize.Kind, Quantity: new(int64(prize.Quantity))})
		}
	})
	haul.Mailed = !g.mail.Take(tx, letter)
	g.rules.Did(tx, account, rules.Deed{Verb: "pull", What: order.Banner, Count: int64(order.Pulls)})
	return haul, nil
}

// errDryRun makes Tx.Try undo an op that has succeeded.
var errDryRun = errors.New("only a trial")

// checkPrizes makes sure that each prize could be created for every pull, and undoes the attempts. A prize that cannot
// be created, such as one of too many stacks, must stop every pull, and not only the pulls that draw it.
func checkPrizes(tx *worldd.Tx, prizes []Prize, pulls int) error {
	for _, prize := range prizes {
		quantity := int64(max(prize.Quantity, 1)) * int64(pulls)
		err := tx.Try(func() error {
			tx.Do(worldd.CreateItem{To: tx.Account(), Kind: prize.Kind, Quantity: &quantity})
			return errDryRun
		})
		if !errors.Is(err, errDryRun) {
			return err
		}
	}
	return nil
}

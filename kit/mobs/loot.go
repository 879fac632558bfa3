package mobs

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
)

// Reach is how near a player must be to a corpse to take its loot.
const Reach = 4 * space.Metre

// lootRow is a row of a loot table. Each row is rolled independently.
type lootRow struct {
	Kind     string   `json:"kind"`
	Currency string   `json:"currency"`
	Chance   *float64 `json:"chance"` // by default 1
	Min      uint32   `json:"min"`    // by default 1
	Max      uint32   `json:"max"`    // by default Min
}

func (r lootRow) check() error {
	namesOneThing := (r.Kind == "") != (r.Currency == "")
	badChance := r.Chance != nil && (*r.Chance < 0 || *r.Chance > 1)
	badRange := r.Max != 0 && r.Max < r.Min
	if !namesOneThing || badChance || badRange {
		return errors.New("loot has a kind or a currency, a chance from 0 to 1, and a max that is no less than its min")
	}
	return nil
}

// checkName checks that the manifest defines the row's kind or currency.
func (r lootRow) checkName(m worldd.Manifest) error {
	if r.Kind != "" {
		return goods.CheckItems(m, r.Kind)
	}
	return goods.CheckCurrencies(m, r.Currency)
}

// Drop is an amount of a Kind of item, or of a Currency. The other of those two fields is empty.
type Drop struct {
	Kind     string `json:"kind"`
	Currency string `json:"currency"`
	Amount   uint32 `json:"amount"`
}

// Loot is the component of a corpse that has loot. The loot is rolled at the mob's death, so a player cannot get
// another roll by having a command refused.
type Loot struct {
	For   worldd.Entity `json:"for"` // the only player who can take it
	Drops []Drop        `json:"drops"`
}

// Corpse names a dead mob.
type Corpse struct {
	Corpse worldd.Entity `json:"corpse"`
}

// reward rolls the loot of a mob that has just died, and leaves it on the corpse. The claimant is also credited with
// the kill, so that one death counts once.
func (m *Mobs) reward(tx *worldd.Tx, mob, claimant worldd.Entity) {
	if drops := roll(tx.Rand(), m.breedOf(tx, mob).Loot); drops != nil {
		m.Loot.Set(tx, mob, Loot{For: claimant, Drops: drops})
	}
	if account, _ := tx.Owner(claimant); account != "" {
		kind, _ := m.Kind.Get(tx, mob)
		m.rules.Did(tx, account, rules.Deed{Verb: "kill", What: kind, Count: 1})
	}
}

func roll(rng *rand.Rand, table []lootRow) (drops []Drop) {
	for _, row := range table {
		if row.Chance == nil || rng.Float64() < *row.Chance {
			least := max(row.Min, 1)
			most := max(row.Max, least)
			amount := least + rng.Uint32N(most-least+1)
			drops = append(drops, Drop{Kind: row.Kind, Currency: row.Currency, Amount: amount})
		}
	}
	return drops
}

// take gives the caller each drop that fits, and leaves the others on the corpse. It is refused if none fits.
func (m *Mobs) take(tx *worldd.Tx, c Corpse) ([]Drop, error) {
	if err := m.rules.CheckCanAct(tx); err != nil {
		return nil, err
	}
	corpse := c.Corpse
	loot, hasLoot := m.Loot.Get(tx, corpse)
	player := tx.Player()
	switch {
	case !hasLoot:
		return nil, worldd.Refuse("no_loot", "there is nothing to take")
	case loot.For != player:
		return nil, worldd.Refuse("no_loot", "that loot belongs to another player")
	case !tx.InRange(player, corpse, Reach):
		return nil, worldd.Refuse("no_loot", "you must be within %d m of the loot", Reach/space.Metre)
	case !goods.IsInSight(tx, tx.Position(corpse)):
		return nil, worldd.Refuse("no_loot", "a wall is in the way")
	}

	var taken, left []Drop
	var refusal error
	for _, drop := range loot.Drops {
		if err := drop.give(tx); err != nil {
			left = append(left, drop)
			refusal = err
		} else {
			taken = append(taken, drop)
			deed := rules.Deed{Verb: "loot", What: cmp.Or(drop.Kind, drop.Currency), Count: int64(drop.Amount)}
			m.rules.Did(tx, tx.Account(), deed)
		}
	}

	switch {
	case len(taken) == 0:
		return nil, refusal
	case len(left) == 0:
		m.Loot.Remove(tx, corpse)
	default:
		m.Loot.Set(tx, corpse, Loot{For: player, Drops: left})
	}
	return taken, nil
}

// give creates a drop in the caller's bag, or returns the refusal.
func (d Drop) give(tx *worldd.Tx) error {
	return goods.Receive(tx, func() error {
		if d.Kind != "" {
			tx.Do(worldd.CreateItem{To: tx.Account(), Kind: d.Kind, Quantity: new(int64(d.Amount))})
		} else {
			tx.Do(worldd.Mint{To: tx.Account(), Currency: d.Currency, Amount: int64(d.Amount)})
		}
		return nil
	})
}

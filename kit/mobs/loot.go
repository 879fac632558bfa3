package mobs

import (
	"errors"
	"math/rand/v2"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// Reach is how near a player must be to loot.
const Reach = 4 * space.Metre

// claimReach is how near a foe must be to a death to keep its claim, unless the mob's leash is longer.
const claimReach = 30 * space.Metre

// chance is a row of a loot table. Each is rolled by itself.
type chance struct {
	Kind     string   `json:"kind"`
	Currency string   `json:"currency"`
	Chance   *float64 `json:"chance"`
	Min      uint32   `json:"min"`
	Max      uint32   `json:"max"`
}

func (c chance) check() error {
	if (c.Kind == "") == (c.Currency == "") || c.Chance != nil && (*c.Chance < 0 || *c.Chance > 1) || c.Max != 0 && c.Max < c.Min {
		return errors.New("loot has a kind or a currency, a chance from 0 to 1, and a max that is no less than its min")
	}
	return nil
}

// Drop is so many of a Kind, or so much of a Currency.
type Drop struct {
	Kind     string `json:"kind"`
	Currency string `json:"currency"`
	Amount   uint32 `json:"amount"`
}

// Loot is the component of a corpse that has some. It is drawn at the death, so a refusal draws nothing anew.
type Loot struct {
	For   worldd.Entity `json:"for"`
	Drops []Drop        `json:"drops"`
}

// Corpse names one.
type Corpse struct {
	Corpse worldd.Entity `json:"corpse"`
}

func roll(rng *rand.Rand, table []chance) (drops []Drop) {
	for _, c := range table {
		if least := max(c.Min, 1); c.Chance == nil || rng.Float64() < *c.Chance {
			drops = append(drops, Drop{c.Kind, c.Currency, least + rng.Uint32N(max(c.Max, least)-least+1)})
		}
	}
	return drops
}

// take leaves what does not fit, and is refused if nothing does.
func (m *Mobs) take(tx *worldd.Tx, c Corpse) (taken []Drop, refusal error) {
	loot, _ := m.Loot.Get(tx, c.Corpse)
	if v, _ := m.combat.Vitals.Get(tx, tx.Player()); loot.For != tx.Player() || v.Health == 0 || !tx.InRange(loot.For, c.Corpse, Reach) {
		return nil, worldd.Refuse("no_loot", "there is none of this player's within reach")
	}
	left := Loot{For: loot.For}
	for _, d := range loot.Drops {
		var op worldd.Op = worldd.Mint{To: tx.Account(), Currency: d.Currency, Amount: int64(d.Amount)}
		if d.Kind != "" {
			op = worldd.CreateItem{To: tx.Account(), Kind: d.Kind, Quantity: new(int64(d.Amount))}
		}
		if err := tx.Try(func() error {
			tx.Do(op)
			return nil
		}); err != nil {
			left.Drops = append(left.Drops, d)
			refusal = err
		} else {
			taken = append(taken, d)
		}
	}
	if taken == nil {
		return nil, refusal
	}
	if refusal == nil {
		m.Loot.Remove(tx, c.Corpse)
	} else {
		m.Loot.Set(tx, c.Corpse, left)
	}
	return taken, nil
}

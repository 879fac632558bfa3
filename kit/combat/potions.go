package combat

import (
	"errors"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// potion is a kind of item that gives back health or mana. Its cooldown is in seconds, and holds for all potions.
type potion struct {
	Health   uint16 `json:"health"`
	Mana     uint16 `json:"mana"`
	Cooldown uint16 `json:"cooldown"`
}

// Dose names a kind of potion.
type Dose struct {
	Kind string `json:"kind"`
}

// Potions is the name of their shared [Cooldown].
const Potions = "potions"

func (c *Combat) checkPotions(m worldd.Manifest) error {
	return goods.CheckEach("potions", c.potions.In(m), func(kind string, p potion) error {
		if p.Health == 0 && p.Mana == 0 {
			return errors.New("it needs health or mana")
		}
		return goods.CheckItems(m, kind)
	})
}

func (c *Combat) drink(tx *worldd.Tx, d Dose) (none struct{}, _ error) {
	own := tx.Player()
	p, exists := c.potions.Get(tx)[d.Kind]
	v, _ := c.Vitals.Get(tx, own)
	switch {
	case !exists:
		return none, worldd.Refuse("no_potion", "%.128q is nothing to drink", d.Kind)
	case v.Health == 0:
		return none, worldd.Refuse("dead", "the dead do nothing")
	case c.isWaiting(tx, own, Potions):
		return none, worldd.Refuse("not_ready", "it is too soon for another potion")
	case (p.Health == 0 || v.Health == v.MaxHealth) && (p.Mana == 0 || v.Mana == v.MaxMana):
		return none, worldd.Refuse("no_need", "it would be wasted")
	}
	tx.Do(worldd.DestroyItem{From: tx.Account(), Kind: d.Kind, Quantity: new(int64(1))})
	v.Mana += min(int32(p.Mana), v.MaxMana-v.Mana)
	c.Vitals.Set(tx, own, v)
	c.wait(tx, own, Cooldown{Potions, after(tx, float64(p.Cooldown))})
	if p.Health > 0 {
		c.change(tx, own, own, d.Kind, int64(p.Health))
	}
	return none, nil
}

package combat

import (
	"errors"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// potion is a section [game.potions.KIND]: a kind of item that restores health or mana. Its cooldown is in seconds, and
// applies to every potion.
type potion struct {
	Health   uint16 `json:"health"`
	Mana     uint16 `json:"mana"`
	Cooldown uint16 `json:"cooldown"`
}

// Dose names the kind of potion to drink.
type Dose struct {
	Kind string `json:"kind"`
	// Item may name the stack to drink from. Without it, only a potion that has no attributes is drunk.
	Item goods.Number `json:"item,omitempty"`
}

// Potions is the name of the [Cooldown] that all potions share.
const Potions = "potions"

func (c *Combat) checkPotions(m worldd.Manifest) error {
	return goods.CheckEach("potions", c.potions.In(m), func(kind string, p potion) error {
		if p.Health == 0 && p.Mana == 0 {
			return errors.New("it needs health or mana")
		}
		return goods.CheckItems(m, kind)
	})
}

func (c *Combat) drink(tx *worldd.Tx, dose Dose) (none struct{}, _ error) {
	player := tx.Player()
	if err := c.rules.CheckCanAct(tx); err != nil {
		return none, err
	}
	effect, exists := c.potions.Get(tx)[dose.Kind]
	vitals, _ := c.Vitals.Get(tx, player)
	restoresHealth := effect.Health > 0 && vitals.Health != vitals.MaxHealth
	restoresMana := effect.Mana > 0 && vitals.Mana != vitals.MaxMana
	switch {
	case !exists:
		return none, worldd.Refuse("no_potion", "you cannot drink %.128s", c.rules.Title(tx, dose.Kind))
	case c.isCoolingDown(tx, player, Potions):
		return none, worldd.Refuse("not_ready", "it is too soon for another potion")
	case !restoresHealth && !restoresMana:
		return none, worldd.Refuse("no_need", "you do not need it now")
	}

	found, err := goods.Gather(tx, c.rules, dose.Kind, 1, worldd.ItemID(dose.Item))
	if err != nil {
		return none, err
	}
	tx.Do(worldd.DestroyItem{From: tx.Account(), Item: found[0].ID, Quantity: new(int64(1))})
	vitals.Mana += min(int32(effect.Mana), vitals.MaxMana-vitals.Mana)
	c.Vitals.Set(tx, player, vitals)
	c.startCooldowns(tx, player, Cooldown{Ability: Potions, Ready: tickAfter(tx, float64(effect.Cooldown))})
	if effect.Health > 0 {
		c.changeHealth(tx, player, player, dose.Kind, int64(effect.Health))
	}
	return none, nil
}

package combat

import (
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// maxCastDrift is how far a caster can move before that interrupts its cast.
const maxCastDrift = 50 * space.Centimetre

// Order asks for an ability to be used. Target may be 0 for an ability that has a shape. An order has no field for
// damage or position, so a client cannot choose those.
type Order struct {
	Ability string        `json:"ability"`
	Target  worldd.Entity `json:"target,omitempty"`
}

// Cast is the component of a fighter that is casting an ability. Clients draw a progress bar from it.
type Cast struct {
	Ability string        `json:"ability"`
	Target  worldd.Entity `json:"target"`
	Began   int64         `json:"began"` // a tick
	Ends    int64         `json:"ends"`  // a tick
	From    space.Vec     `json:"from"`  // where the caster stood when it began
}

// Sees reports whether two entities have a line of sight: whether no wall or hill is between them, a metre above their
// positions.
func Sees(tx *worldd.Tx, a, b worldd.Entity) bool {
	eye := space.Vec{Y: space.Metre}
	_, arrived := tx.Terrain().Fly(tx.Position(a).Add(eye), tx.Position(b).Add(eye))
	return arrived
}

func (c *Combat) use(tx *worldd.Tx, order Order) (none struct{}, _ error) {
	if !slices.Contains(c.settings.Get(tx).Abilities, order.Ability) {
		return none, worldd.Refuse("no_ability", "you have no ability %.128q", order.Ability)
	}
	if err := c.rules.CheckCanAct(tx); err != nil {
		return none, err
	}
	return none, c.Begin(tx, tx.Player(), order)
}

// Begin makes a fighter use any ability of the manifest, at once or after the ability's cast time. Taking damage, or
// moving over half a metre, interrupts a cast. Only an ability that takes effect costs mana and starts its cooldown.
//
// The error is a refusal: "no_ability", "dead", "no_mana", "too_far", "bad_target" or "not_ready".
func (c *Combat) Begin(tx *worldd.Tx, caster worldd.Entity, order Order) error {
	ability, err := c.checkOrder(tx, caster, order)
	if err != nil {
		return err
	}
	if c.Casting.Has(tx, caster) {
		return worldd.Refuse("not_ready", "you are still casting")
	}
	if c.isCoolingDown(tx, caster, globalCooldown, order.Ability) {
		return worldd.Refuse("not_ready", "%s is not ready yet", c.rules.Title(tx, order.Ability))
	}
	if ability.Cast > 0 {
		c.Casting.Set(tx, caster, Cast{
			Ability: order.Ability,
			Target:  order.Target,
			Began:   tx.Tick(),
			Ends:    tickAfter(tx, ability.Cast),
			From:    tx.Position(caster),
		})
		return nil
	}
	c.takeEffect(tx, caster, order, ability)
	return nil
}

// checkOrder returns an order's ability, or the refusal if the caster cannot use it on that target. It does not look at
// cooldowns.
func (c *Combat) checkOrder(tx *worldd.Tx, caster worldd.Entity, order Order) (Ability, error) {
	ability, exists := c.abilities.Get(tx)[order.Ability]
	vitals, _ := c.Vitals.Get(tx, caster)
	targeted := ability.Shape == "" || order.Target != 0
	switch {
	case !exists:
		return ability, worldd.Refuse("no_ability", "there is no ability %.128q", order.Ability)
	case vitals.Health == 0:
		return ability, worldd.Refuse("dead", "you cannot do that while you are dead")
	case vitals.Mana < ability.Mana:
		return ability, worldd.Refuse("no_mana", "you need %d mana, and have only %d", ability.Mana, vitals.Mana)
	case !targeted:
		return ability, nil
	}
	return ability, c.checkTarget(tx, caster, order.Target, ability)
}

// checkTarget returns the refusal if a caster cannot use an ability on a target.
func (c *Combat) checkTarget(tx *worldd.Tx, caster, target worldd.Entity, ability Ability) error {
	vitals, isFighter := c.Vitals.Get(tx, target)
	switch {
	case target == 0:
		return worldd.Refuse("too_far", "choose a target first")
	case !tx.InRange(caster, target, metres(ability.Range)):
		return worldd.Refuse("too_far", "your target must be within %g m", ability.Range)
	case !Sees(tx, caster, target):
		return worldd.Refuse("too_far", "you cannot see your target from here")
	case isFighter && vitals.Health == 0:
		return worldd.Refuse("bad_target", "your target is dead")
	case c.canAffect(tx, caster, target, ability):
		return nil
	case ability.Heal > 0:
		return worldd.Refuse("bad_target", "you can heal only your own side")
	}
	return worldd.Refuse("bad_target", "you can attack only an enemy")
}

// canAffect reports whether a target is alive, and is an ally if the ability heals or an enemy if it harms.
func (c *Combat) canAffect(tx *worldd.Tx, caster, target worldd.Entity, ability Ability) bool {
	own, _ := c.Vitals.Get(tx, caster)
	other, _ := c.Vitals.Get(tx, target)
	isAlly := own.Team == other.Team
	heals := ability.Heal > 0
	return other.Health > 0 && isAlly == heals
}

// runCasts is the system that interrupts the casts of fighters who have moved, and completes those that are due.
func (c *Combat) runCasts(tx *worldd.Tx) error {
	for caster, cast := range c.Casting.All(tx) {
		if !tx.Position(caster).Near(cast.From, maxCastDrift) {
			c.Casting.Remove(tx, caster)
			continue
		}
		if tx.Tick() < cast.Ends {
			continue
		}
		c.Casting.Remove(tx, caster)

		// The target may have died or moved away during the cast.
		order := Order{Ability: cast.Ability, Target: cast.Target}
		ability, err := c.checkOrder(tx, caster, order)
		if err != nil {
			continue
		}
		// If the rules or a hook refuse the effect, only this cast is lost, and not those of the whole zone.
		_ = tx.Try(func() error {
			if isPlayer(tx, caster) {
				if err := c.rules.CheckEntityCanAct(tx, caster); err != nil {
					return err
				}
			}
			c.takeEffect(tx, caster, order, ability)
			return nil
		})
	}
	return nil
}

// interrupt ends the cast of a fighter that has taken damage. Only a player's casts can be interrupted twice in a row,
// or quick blows would keep a creature that casts from ever answering.
func (c *Combat) interrupt(tx *worldd.Tx, fighter worldd.Entity, isFatal bool) {
	if !c.Casting.Has(tx, fighter) || c.steady.Has(tx, fighter) && !isFatal {
		return
	}
	c.Casting.Remove(tx, fighter)
	if !isPlayer(tx, fighter) {
		c.steady.Set(tx, fighter, true)
	}
}

// evasion returns why a target evades an attacker, or "" if it does not.
func (c *Combat) evasion(tx *worldd.Tx, by, target worldd.Entity) string {
	for _, evades := range c.evasions {
		if reason := evades(tx, by, target); reason != "" {
			return reason
		}
	}
	return ""
}

// takeEffect charges the caster for an ability, and harms or heals each fighter that it reaches.
func (c *Combat) takeEffect(tx *worldd.Tx, caster worldd.Entity, order Order, ability Ability) {
	vitals, _ := c.Vitals.Get(tx, caster)
	vitals.Mana -= ability.Mana
	c.Vitals.Set(tx, caster, vitals)
	c.steady.Remove(tx, caster)
	c.startCooldowns(tx, caster,
		Cooldown{Ability: globalCooldown, Ready: tickAfter(tx, c.settings.Get(tx).GlobalCooldown)},
		Cooldown{Ability: order.Ability, Ready: tickAfter(tx, ability.Cooldown)},
	)
	if order.Target != 0 {
		tx.Face(caster, tx.Position(order.Target).Sub(tx.Position(caster)))
	}

	power := int64(c.stats(tx, caster).Power)
	for _, target := range ability.entitiesInShape(tx, caster, order.Target) {
		if !c.canAffect(tx, caster, target, ability) || !Sees(tx, caster, target) {
			continue
		}
		if ability.Heal > 0 {
			c.changeHealth(tx, caster, target, order.Ability, int64(ability.Heal)+power)
			continue
		}
		if reason := c.evasion(tx, caster, target); reason != "" {
			hit := Hit{By: caster, Target: target, Ability: order.Ability, Evaded: reason}
			c.Hit.Send(tx, worldd.ToRadius(target, hitRadius), hit)
			continue
		}
		armour := int64(c.stats(tx, target).Armour)
		damage := max(int64(ability.Damage)+power-armour, 1)
		c.changeHealth(tx, caster, target, order.Ability, -damage)
	}
}

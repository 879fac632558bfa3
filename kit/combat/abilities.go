package combat

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// slack is how far a caster can move before that interrupts it.
const slack = 50 * space.Centimetre

// Ability is one of the manifest's. Lengths are metres, and times seconds.
type Ability struct {
	// Shape is "" for one target; "sphere", around the target, or the caster if it has none; or "cone" or "box", ahead of the caster.
	Shape    string  `json:"shape"`
	Range    float64 `json:"range"`
	Radius   float64 `json:"radius"`
	Degrees  int     `json:"degrees"`
	Width    float64 `json:"width"`
	Mana     int32   `json:"mana"`
	Cast     float64 `json:"cast"`
	Cooldown float64 `json:"cooldown"`
	// Damage is for other teams, and Heal for the caster's own.
	Damage int32 `json:"damage"`
	Heal   int32 `json:"heal"`
}

// Reach returns how near a victim must be: the range, or for a sphere with none, which lies around the caster, the radius.
func (a Ability) Reach() space.Length {
	if a.Shape == "sphere" && a.Range == 0 {
		return metres(a.Radius)
	}
	return metres(a.Range)
}

type abilities map[string]Ability

func (all abilities) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if name == "" || name == Potions {
			return fmt.Errorf("an ability cannot have the name %q", name)
		}
		if err := all[name].check(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (a Ability) check() error {
	complete := map[string]bool{"": true, "sphere": a.Radius > 0, "cone": a.Range > 0 && a.Degrees > 0 && a.Degrees <= 360, "box": a.Range > 0 && a.Width > 0}
	switch {
	case !complete[a.Shape]:
		return errors.New("a shape is a sphere with a radius, a cone with a range and degrees, or a box with a range and a width")
	case min(a.Range, a.Radius, a.Width, a.Cast, a.Cooldown) < 0 || max(a.Range, a.Radius, a.Width) > 100 || max(a.Cast, a.Cooldown) > 1e6 || min(a.Mana, a.Damage, a.Heal) < 0:
		return errors.New("nothing can be negative, a length is at most 100 m, and a time a million seconds")
	case (a.Damage > 0) == (a.Heal > 0):
		return errors.New("it needs either damage or heal")
	}
	return nil
}

func metres(m float64) space.Length { return space.Length(math.Round(m * float64(space.Metre))) }

// after returns the first tick that is so many seconds from now.
func after(tx *worldd.Tx, seconds float64) int64 {
	return tx.Tick() + int64(math.Ceil(seconds/tx.TickLength().Seconds()-1e-6))
}

// Order is for an ability. It has no damage and no place for a client to name.
type Order struct {
	Ability string        `json:"ability"`
	Target  worldd.Entity `json:"target,omitempty"`
}

// Cast is the component of one who is casting, for its bar. Its times are ticks.
type Cast struct {
	Ability string        `json:"ability"`
	Target  worldd.Entity `json:"target"`
	Began   int64         `json:"began"`
	Ends    int64         `json:"ends"`
	From    space.Vec     `json:"from"`
}

// Cooldown has the tick at which an ability is ready. That with no name is for all.
type Cooldown struct {
	Ability string `json:"ability"`
	Ready   int64  `json:"ready"`
}

func (c *Combat) isWaiting(tx *worldd.Tx, e worldd.Entity, names ...string) bool {
	waits, _ := c.Cooldowns.Get(tx, e)
	return slices.ContainsFunc(waits, func(w Cooldown) bool { return w.Ready > tx.Tick() && slices.Contains(names, w.Ability) })
}

func (c *Combat) wait(tx *worldd.Tx, e worldd.Entity, more ...Cooldown) {
	waits, _ := c.Cooldowns.Get(tx, e)
	c.Cooldowns.Set(tx, e, append(slices.DeleteFunc(waits, func(w Cooldown) bool { return w.Ready <= tx.Tick() }), more...))
}

// Sees reports whether no wall or hill is between two entities.
func Sees(tx *worldd.Tx, a, b worldd.Entity) bool {
	eye := space.Vec{Y: space.Metre}
	_, arrived := tx.Terrain().Fly(tx.Position(a).Add(eye), tx.Position(b).Add(eye))
	return arrived
}

// suits reports whether an ability can do anything to a target.
func (c *Combat) suits(tx *worldd.Tx, caster, target worldd.Entity, a Ability) bool {
	own, _ := c.Vitals.Get(tx, caster)
	other, _ := c.Vitals.Get(tx, target)
	return other.Health > 0 && (own.Team == other.Team) == (a.Heal > 0)
}

func (c *Combat) checkOrder(tx *worldd.Tx, e worldd.Entity, o Order) (Ability, error) {
	a, exists := c.abilities.Get(tx)[o.Ability]
	v, _ := c.Vitals.Get(tx, e)
	switch aimed := a.Shape == "" || o.Target != 0; {
	case !exists:
		return a, worldd.Refuse("no_ability", "there is no ability %.128q", o.Ability)
	case v.Health == 0:
		return a, worldd.Refuse("dead", "the dead do nothing")
	case v.Mana < a.Mana:
		return a, worldd.Refuse("no_mana", "it takes %d mana", a.Mana)
	case aimed && !(tx.InRange(e, o.Target, metres(a.Range)) && Sees(tx, e, o.Target)):
		return a, worldd.Refuse("too_far", "the target is out of range, or out of sight")
	case aimed && !c.suits(tx, e, o.Target, a):
		return a, worldd.Refuse("bad_target", "it does nothing to that target")
	}
	return a, nil
}

// Begin has an entity use an ability, at once or after its cast. Only one that takes effect costs its mana and its cooldown.
func (c *Combat) Begin(tx *worldd.Tx, e worldd.Entity, o Order) error {
	a, err := c.checkOrder(tx, e, o)
	if err != nil {
		return err
	}
	if c.Casting.Has(tx, e) || c.isWaiting(tx, e, "", o.Ability) {
		return worldd.Refuse("not_ready", "it is not ready yet")
	}
	if a.Cast > 0 {
		c.Casting.Set(tx, e, Cast{o.Ability, o.Target, tx.Tick(), after(tx, a.Cast), tx.Position(e)})
	} else {
		c.release(tx, e, o, a)
	}
	return nil
}

func (c *Combat) runCasts(tx *worldd.Tx) error {
	for e, cast := range c.Casting.All(tx) {
		if o := (Order{cast.Ability, cast.Target}); !tx.Position(e).Near(cast.From, slack) {
			c.Casting.Remove(tx, e)
		} else if tx.Tick() >= cast.Ends {
			c.Casting.Remove(tx, e)
			if a, err := c.checkOrder(tx, e, o); err == nil {
				c.release(tx, e, o, a)
			}
		}
	}
	return nil
}

func (c *Combat) release(tx *worldd.Tx, e worldd.Entity, o Order, a Ability) {
	v, _ := c.Vitals.Get(tx, e)
	v.Mana -= a.Mana
	c.Vitals.Set(tx, e, v)
	c.wait(tx, e, Cooldown{"", after(tx, c.settings.Get(tx).GlobalCooldown)}, Cooldown{o.Ability, after(tx, a.Cooldown)})
	if o.Target != 0 {
		tx.Face(e, tx.Position(o.Target).Sub(tx.Position(e)))
	}
	power := int64(c.stats(tx, e).Power)
	for _, target := range a.reaches(tx, e, o.Target) {
		if !c.suits(tx, e, target, a) || !Sees(tx, e, target) {
			continue
		}
		if a.Heal > 0 {
			c.change(tx, e, target, o.Ability, int64(a.Heal)+power)
		} else {
			c.change(tx, e, target, o.Ability, -max(int64(a.Damage)+power-int64(c.stats(tx, target).Armour), 1))
		}
	}
}

func (a Ability) reaches(tx *worldd.Tx, caster, target worldd.Entity) []worldd.Entity {
	at := tx.Position(caster)
	ahead := tx.Facing(caster)
	reach := metres(a.Range)
	switch a.Shape {
	case "sphere":
		if target != 0 {
			at = tx.Position(target)
		}
		return slices.Sorted(tx.Near(at, metres(a.Radius)))
	case "cone":
		return slices.Sorted(tx.Within(space.Cone{Apex: at, Direction: ahead, Range: reach, Degrees: a.Degrees}))
	case "box":
		half := space.Vec{X: metres(a.Width / 2), Y: 2 * space.Metre, Z: reach / 2}
		return slices.Sorted(tx.Within(space.Box{Centre: at.Add(ahead.Flat().WithLength(half.Z)), Half: half, Facing: ahead}))
	}
	return []worldd.Entity{target}
}

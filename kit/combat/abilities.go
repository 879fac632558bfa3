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

// maxMetres bounds each length of an ability.
const maxMetres = 100

// Ability is a table [game.abilities.NAME] of the manifest. Its lengths are metres, and its times are seconds.
type Ability struct {
	// Shape says whom the ability affects:
	//   - "": one target.
	//   - "sphere": all within Radius of the target, or of the caster if there is no target.
	//   - "cone": all in a cone ahead of the caster, as long as Range, with an opening of Degrees.
	//   - "box": all in a box ahead of the caster, as long as Range and as wide as Width.
	Shape string `json:"shape"`
	// Range is also how far away a target can be.
	Range   float64 `json:"range"`
	Radius  float64 `json:"radius"`
	Degrees int     `json:"degrees"`
	Width   float64 `json:"width"`
	// Mana is what one use costs.
	Mana int32 `json:"mana"`
	// Cast is the time that the ability takes before it has its effect.
	Cast float64 `json:"cast"`
	// Cooldown is the time from its effect until it can be used again.
	Cooldown float64 `json:"cooldown"`
	// Damage is done to other teams, and Heal to the caster's own team. An ability has exactly one of the two.
	Damage int32 `json:"damage"`
	Heal   int32 `json:"heal"`
}

// Reach returns how near a victim must be to the caster. That is the range, except that a sphere with no range lies
// around the caster, and reaches as far as its radius.
func (a Ability) Reach() space.Length {
	if a.Shape == "sphere" && a.Range == 0 {
		return metres(a.Radius)
	}
	return metres(a.Range)
}

func metres(m float64) space.Length { return space.Length(math.Round(m * float64(space.Metre))) }

// entitiesInShape returns the entities that the ability's shape covers, in order of id, whatever their teams.
func (a Ability) entitiesInShape(tx *worldd.Tx, caster, target worldd.Entity) []worldd.Entity {
	at := tx.Position(caster)
	ahead := tx.Facing(caster)
	length := metres(a.Range)
	switch a.Shape {
	case "sphere":
		if target != 0 {
			at = tx.Position(target)
		}
		return slices.Sorted(tx.Near(at, metres(a.Radius)))
	case "cone":
		return slices.Sorted(tx.Within(space.Cone{Apex: at, Direction: ahead, Range: length, Degrees: a.Degrees}))
	case "box":
		half := space.Vec{X: metres(a.Width / 2), Y: 2 * space.Metre, Z: length / 2}
		centre := at.Add(ahead.Flat().WithLength(half.Z))
		return slices.Sorted(tx.Within(space.Box{Centre: centre, Half: half, Facing: ahead}))
	}
	return []worldd.Entity{target}
}

// abilities is the table [game.abilities].
type abilities map[string]Ability

func (all abilities) Check() error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if name == globalCooldown || name == Potions {
			return fmt.Errorf("an ability cannot have the name %q", name)
		}
		if err := all[name].check(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (a Ability) check() error {
	negative := min(a.Range, a.Radius, a.Width, a.Cast, a.Cooldown) < 0 || min(a.Mana, a.Damage, a.Heal) < 0
	tooLarge := max(a.Range, a.Radius, a.Width) > maxMetres || max(a.Cast, a.Cooldown) > maxSeconds
	switch {
	case !a.hasValidShape():
		return errors.New("a shape is a sphere with a radius, a cone with a range and degrees, " +
			"or a box with a range and a width")
	case negative || tooLarge:
		return errors.New("nothing can be negative, a length is at most 100 m, and a time a million seconds")
	case (a.Damage > 0) == (a.Heal > 0):
		return errors.New("it needs either damage or heal")
	}
	return nil
}

func (a Ability) hasValidShape() bool {
	switch a.Shape {
	case "":
		return true
	case "sphere":
		return a.Radius > 0
	case "cone":
		return a.Range > 0 && a.Degrees > 0 && a.Degrees <= 360
	case "box":
		return a.Range > 0 && a.Width > 0
	}
	return false
}

// Ability returns the ability of that name in the world's manifest, and whether there is one.
func (c *Combat) Ability(tx *worldd.Tx, name string) (Ability, bool) {
	ability, exists := c.abilities.Get(tx)[name]
	return ability, exists
}

// CheckAbility returns an error if the manifest has no ability of that name. It is meant for [worldd.Game.Check].
func (c *Combat) CheckAbility(m worldd.Manifest, name string) error {
	if _, exists := c.abilities.In(m)[name]; !exists {
		return fmt.Errorf("[game.abilities] has no %q", name)
	}
	return nil
}

// CheckAttack is like [Combat.CheckAbility], and also checks that a fighter with the given stats could harm another
// with the ability. It must do damage, have a reach, and cost no more mana than the fighter has.
func (c *Combat) CheckAttack(m worldd.Manifest, name string, s Stats) error {
	if err := c.CheckAbility(m, name); err != nil {
		return err
	}
	ability := c.abilities.In(m)[name]
	switch {
	case ability.Damage == 0 || ability.Reach() == 0:
		return fmt.Errorf("its ability %s needs damage, and a range or a radius", name)
	case ability.Mana > s.Mana:
		return fmt.Errorf("its ability %s takes %d mana, and it has %d", name, ability.Mana, s.Mana)
	}
	return nil
}

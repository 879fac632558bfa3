package kit_test

import (
	"math"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/space"
)

func (r *rig) dummy(x, z int) (e worldd.Entity) {
	r.Do(func(tx *Tx) {
		e = tx.Spawn(space.Metres(x, 0, z))
		r.combat.Enlist(tx, e, "dummies", combat.Stats{Health: 100, Armour: 2})
	})
	return e
}

func (r *rig) health(e worldd.Entity) int32 { return get(r, r.combat.Vitals, e).Health }

func (r *rig) use(p *Player, ability string, target worldd.Entity, code string) {
	r.t.Helper()
	call(r, p, r.combat.Use, combat.Order{Ability: ability, Target: target}, code)
}

func (r *rig) wolf() (wolf worldd.Entity, at space.Vec) {
	r.Do(func(tx *Tx) {
		for e := range r.mobs.Kind.All(tx) {
			wolf = e
			at = tx.Position(e)
		}
	})
	return wolf, at
}

func TestGearSwapsAndItsTotalsSaturate(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	dummy := r.dummy(10, 12)
	call(r, a, r.gear.Equip, gear.Ref{Item: r.give(a, "ore", 1).Item}, "not_gear")
	crown := gear.Ref{Item: r.give(a, "crown", 1).Item}
	call(r, a, r.gear.Equip, crown, "")
	for range 2 {
		call(r, a, r.gear.Equip, gear.Ref{Item: r.give(a, "sword", 1).Item}, "")
	}
	r.has(a, "gold:100 ore:1 sword:1")
	r.Do(func(tx *Tx) { r.expect(r.gear.Total(tx, a.Entity, "luck", 1), math.MaxInt32) })
	r.use(a, "strike", dummy, "")
	r.Advance(time.Second)
	r.expect([]any{r.health(dummy), get(r, r.combat.Vitals, a.Entity).MaxHealth}, "[87 150]")
	r.setBag(a, 2)
	call(r, a, r.gear.Unequip, crown, "container_full")
	r.setBag(a, 3)
	call(r, a, r.gear.Unequip, crown, "")
	r.expect(get(r, r.gear.Worn, a.Entity), "[sword]")
}

func TestCastsCostsAndCooldowns(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	dummy := r.dummy(10, 12)
	r.use(a, "bite", dummy, "no_ability")
	r.use(a, "strike", b.Entity, "bad_target")
	r.use(a, "strike", r.dummy(10, 14), "too_far")
	r.use(a, "strike", 0, "too_far")
	r.use(a, "strike", dummy, "")
	r.use(a, "bolt", dummy, "not_ready")
	r.Step(19)
	r.use(a, "strike", dummy, "not_ready")
	for _, then := range []struct {
		do     func(*Tx)
		health int32
	}{
		{func(tx *Tx) { tx.Teleport(a.Entity, space.Vec{X: 10_501, Z: 10_000}) }, 92},
		{func(tx *Tx) {
			r.expect(r.combat.Begin(tx, dummy, combat.Order{Ability: "strike", Target: a.Entity}), nil)
		}, 92},
		{func(tx *Tx) { tx.Teleport(a.Entity, space.Vec{X: 10_002, Z: 10_000}) }, 74},
	} {
		r.use(a, "bolt", dummy, "")
		r.Step(39)
		r.expect(r.health(dummy), 92)
		r.Do(then.do)
		r.Crash()
		r.Step(1)
		r.expect(r.health(dummy), then.health)
	}
	r.Step(20)
	r.use(a, "bolt", dummy, "no_mana")
	r.use(b, "mend", a.Entity, "")
	r.expect(r.health(a.Entity), 100)
}

func TestEachShapeHitsItsOwn(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	dummies := []worldd.Entity{r.dummy(10, 12), r.dummy(12, 14), r.dummy(10, 17), r.dummy(10, 8)}
	for ability, want := range map[string]string{"sweep": "[0 1]", "thrust": "[0 2]", "blast": "[0 3]"} {
		var before, hit []int32
		for _, e := range dummies {
			before = append(before, r.health(e))
		}
		r.use(a, ability, 0, "")
		for i, e := range dummies {
			if r.health(e) < before[i] {
				hit = append(hit, int32(i))
			}
		}
		r.expect(hit, want)
		r.Step(10)
	}
}

func TestAWolfIsKilledLootedOnceAndReturns(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	b := r.join("b")
	r.place(a, 98, 100)
	r.place(b, 98, 101)
	r.Step(1)
	wolf, _ := r.wolf()
	for _, p := range []*Player{a, b, b} {
		r.use(p, "strike", wolf, "")
		r.Step(20)
	}
	call(r, b, r.mobs.Take, mobs.Corpse{Corpse: wolf}, "no_loot")
	r.setBag(a, 0)
	r.expect(call(r, a, r.mobs.Take, mobs.Corpse{Corpse: wolf}, ""), "[{ gold 3}]")
	call(r, a, r.mobs.Take, mobs.Corpse{Corpse: wolf}, "container_full")
	r.setBag(a, 1)
	call(r, a, r.mobs.Take, mobs.Corpse{Corpse: wolf}, "")
	r.Crash()
	call(r, a, r.mobs.Take, mobs.Corpse{Corpse: wolf}, "no_loot")
	r.has(a, "gold:103 sword:1")
	r.Advance(11 * time.Second)
	next, _ := r.wolf()
	r.expect([]any{next != wolf, r.health(next)}, "[true 30]")
}

func TestAWolfGoesRoundAWallAndThenHome(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	r.place(a, 107, 100)
	r.Advance(2 * time.Second)
	wolf, at := r.wolf()
	r.expect(at, space.Metres(100, 0, 100)) // it has not seen through the wall
	r.use(a, "bolt", wolf, "too_far")
	r.place(a, 98, 100)
	r.use(a, "strike", wolf, "")
	r.place(a, 107, 100)
	r.Advance(4 * time.Second)
	_, at = r.wolf()
	if r.health(a.Entity) == 100 {
		t.Fatalf("it is at %v, and has not bitten", at)
	}
	r.place(a, 130, 100)
	r.Advance(5 * time.Second)
	_, at = r.wolf()
	r.expect([]any{at, r.health(wolf)}, []any{space.Metres(100, 0, 100), 30})
}

func TestTheDeadLieStillUntilTheyRespawn(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	call(r, a, r.combat.Respawn, none{}, "not_ready")
	r.place(a, 99, 100)
	r.Advance(5 * time.Second)
	r.expect(r.health(a.Entity), 0)
	call(r, a, r.combat.Respawn, none{}, "not_ready")
	r.use(a, "mend", a.Entity, "dead")
	a.Leave()
	a = r.Join("a")
	a.Steer(space.Vec{X: -space.Metre})
	r.Advance(5 * time.Second)
	r.expect(a.Position(), space.Metres(99, 0, 100))
	call(r, a, r.combat.Respawn, none{}, "")
	a.Steer(space.Vec{X: space.Metre})
	r.Advance(time.Second)
	r.expect([]any{r.health(a.Entity), a.Position()}, []any{100, space.Metres(16, 0, 10)})
}

func TestAPotionIsSpentOnlyWhenItHelps(t *testing.T) {
	r := newRig(t)
	a := r.join("a")
	dose := combat.Dose{Kind: "potion"}
	wound := func(health int32) {
		v := get(r, r.combat.Vitals, a.Entity)
		v.Health = health
		r.Do(func(tx *Tx) { r.combat.Vitals.Set(tx, a.Entity, v) })
	}
	r.give(a, "potion", 2)
	call(r, a, r.combat.Drink, dose, "no_need")
	wound(50)
	call(r, a, r.combat.Drink, combat.Dose{Kind: "sword"}, "no_potion")
	call(r, a, r.combat.Drink, dose, "")
	r.expect(r.health(a.Entity), 80)
	call(r, a, r.combat.Drink, dose, "not_ready")
	r.Advance(8 * time.Second)
	call(r, a, r.combat.Drink, dose, "")
	r.expect(r.health(a.Entity), 100)
	r.Advance(8 * time.Second)
	wound(50)
	call(r, a, r.combat.Drink, dose, "insufficient_items")
	wound(0)
	call(r, a, r.combat.Drink, dose, "dead")
	r.has(a, "gold:100")
}

func TestAMobUsesASphereFromItsRadius(t *testing.T) {
	r := newRig(t, `ability = "bite"`, `ability = "blast"`)
	a := r.join("a")
	r.place(a, 98, 100)
	r.Advance(time.Second)
	_, at := r.wolf()
	r.expect([]any{at, r.health(a.Entity) < 100}, []any{space.Metres(100, 0, 100), true})
}

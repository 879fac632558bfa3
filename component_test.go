package worldd_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func TestQueriesFollowTheWorld(t *testing.T) {
	r := newRig(t)
	burning := worldd.NewComponent[none](r.game, "burning", worldd.Nearby)
	both := worldd.NewQuery(r.game, r.health, burning)
	players := worldd.NewQuery(r.game, worldd.IsPlayer)
	var changed []worldd.Entity
	r.game.System(worldd.Act, "watch", func(tx *Tx) error {
		for e, h := range r.health.ChangedSince(tx, tx.LastRun()) {
			changed = append(changed, e)
			r.health.Set(tx, e, Health{h.Now, h.Max + 1}) // its own change is not news to it
		}
		return nil
	})
	expectChanged := func(want ...worldd.Entity) {
		t.Helper()
		changed = nil
		r.Step(1)
		if !slices.Equal(changed, want) {
			t.Fatalf("changed: %v, want %v", changed, want)
		}
	}
	alice := r.start().Join("alice")
	a := r.spawn(at(1, 1))
	b := r.spawn(at(2, 2))
	far := r.spawn(at(900, 1))
	r.Do(func(tx *Tx) {
		for _, e := range []worldd.Entity{a, b, far} {
			r.health.Set(tx, e, Health{})
			burning.Set(tx, e, none{})
		}
	})
	expectChanged(a, b)
	expectChanged()
	var revision worldd.Revision
	r.Do(func(tx *Tx) {
		revision = tx.Revision(a)
		r.health.Set(tx, a, Health{0, 1}) // as it is
		r.health.Set(tx, b, Health{5, 5})
		tx.Teleport(far, at(3, 3))
	})
	expectChanged(b, far)
	r.expect(revision, func(tx *Tx) any { return tx.Revision(a) })
	r.as(alice, "", func(tx *Tx) {
		var seen []worldd.Entity
		for e := range both.All(tx) {
			seen = append(seen, e)
			burning.Remove(tx, b)
			burning.Set(tx, tx.Spawn(at(4, 4)), none{})
			seen = slices.AppendSeq(seen, players.All(tx))
		}
		if !slices.Equal(seen, []worldd.Entity{a, alice.Entity, far, alice.Entity}) || tx.Revision(b) <= revision {
			t.Error(seen)
		}
	})
	r.Crash()
	expectChanged(a, b, far)
	r.expect([]worldd.Entity{a, far}, func(tx *Tx) any { return slices.Collect(both.All(tx)) })
}

func TestChildrenGoWithTheirParent(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	turret := r.spawn(at(1, 1))
	r.place(alice, at(490, 50))
	var ship, gun worldd.Entity
	r.Do(func(tx *Tx) {
		ship = tx.Spawn(at(500, 50).Sub(east))
		tx.Attach(turret, ship, north) // it has the lower id
		gun = tx.SpawnChild(turret, north)
		tx.Steer(ship, east)
	})
	r.Step(20)
	r.Crash()
	r.Step(20)
	r.expectAt(gun, "east", at(511, 52))
	r.expect([]worldd.Entity{gun}, func(tx *Tx) any {
		cone := space.Cone{Apex: at(511, 60), Direction: at(0, -1), Range: 8 * space.Metre, Degrees: 10}
		return slices.Collect(tx.Within(cone))
	})
	r.as(alice, "invalid_op", func(tx *Tx) { tx.Attach(ship, gun, north) })
	r.as(alice, "invalid_op", func(tx *Tx) { tx.Attach(tx.Player(), ship, north) })
	r.as(alice, "invalid_op", func(tx *Tx) { tx.Steer(gun, north) })
	r.Do(func(tx *Tx) {
		tx.Detach(gun)
		tx.Despawn(ship)
	})
	r.expect("[false true]", func(tx *Tx) any { return []bool{tx.Alive(turret), tx.Alive(gun)} })
}

type everything struct {
	Flag   bool
	Small  int8
	Large  uint64
	Ratio  float32
	Text   string `json:"text"`
	Path   []space.Vec
	Slots  [2]worldd.Entity
	Nested struct{ Names []string }
}

func release[T any](name string) (*worldd.Game, worldd.Component[T]) {
	game := worldd.NewGame(manifest)
	return game, worldd.NewComponent[T](game, name, worldd.ServerOnly)
}

func TestStoredComponentsOutliveReleases(t *testing.T) {
	first, v1 := release[everything]("stats")
	r := &rig{t: t, World: worlddtest.New(fatal{t}, first)}
	value := everything{
		true, -128, 1<<64 - 1, 0.1, "é\x00", []space.Vec{at(1, -2)},
		[2]worldd.Entity{7, 1 << 62}, struct{ Names []string }{[]string{"", "b"}},
	}
	alice := r.Join("alice")
	e := r.spawn(at(1, 1))
	r.Do(func(tx *Tx) {
		v1.Set(tx, e, value)
		v1.Set(tx, alice.Entity, value)
	})

	// A release that does not know it keeps it, also while the character is away and hibernated.
	r.Deploy(worldd.NewGame(manifest))
	alice.Leave()
	r.Hibernate("alice")
	r.Checkpoint()
	r.Join("alice")
	r.Deploy(first)
	r.expect(map[worldd.Entity]everything{alice.Entity: value, e: value}, func(tx *Tx) any {
		return maps.Collect(v1.All(tx))
	})

	type reordered struct {
		Added   int
		Slots   []worldd.Entity
		Renamed string `json:"text"`
		Small   int64
	}
	second, v1b := release[reordered]("stats")
	r.Deploy(second)
	r.expect(reordered{0, value.Slots[:], value.Text, -128}, func(tx *Tx) any {
		v, _ := v1b.Get(tx, e)
		return v
	})

	type changed struct{ Small string }
	unfit, _ := release[changed]("stats")
	const complaint = "the component stats does not fit what is stored: Small was int and is string; " +
		"declare an upgrade from version 1"
	expectPanic(t, complaint, func() { r.Deploy(unfit) })
	third, v2 := release[changed]("stats")
	worldd.Upgrade(v2, 1, func(old struct{ Small int64 }) changed { return changed{fmt.Sprint(old.Small, "!")} })
	expectPanic(t, "has no upgrade from that", func() {
		forgetful, v3 := release[changed]("stats")
		worldd.Upgrade(v3, 2, func(old changed) changed { return old })
		r.Deploy(forgetful)
	})
	r.Deploy(third)
	r.Do(func(tx *Tx) { v2.Set(tx, alice.Entity, changed{"new"}) })
	r.expect(map[worldd.Entity]changed{alice.Entity: {"new"}, e: {"-128!"}}, func(tx *Tx) any {
		return maps.Collect(v2.All(tx))
	})

	r.Deploy(second)
	expectPanic(t, "the game has failed", func() { r.Do(func(tx *Tx) { v1b.Get(tx, alice.Entity) }) })
	r.expectFailures("stored at version 2")
}

func TestASteadyTickAllocatesNothingForEachEntity(t *testing.T) {
	allocations := func(entities int) float64 {
		r := newRig(t)
		r.game.System(worldd.Act, "look", func(tx *Tx) error {
			for e, h := range r.health.All(tx) {
				for range tx.Near(tx.Position(e), space.Millimetre) {
					r.health.Set(tx, e, h)
				}
			}
			return nil
		})
		r.start().Join("alice")
		r.Do(func(tx *Tx) {
			for i := range entities {
				e := tx.Spawn(at(1+i/90, 1+i%90))
				r.health.Set(tx, e, Health{1, 2})
				tx.Steer(e, east)
			}
		})
		r.Step(2)
		return testing.AllocsPerRun(20, func() { r.Step(1) })
	}
	if few, many := allocations(10), allocations(1000); many > few+100 {
		t.Errorf("a tick makes %v allocations with 10 entities, and %v with 1,000", few, many)
	}
}

package worldd_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/geo/terrain"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func TestNoInputGivesExtraSpeed(t *testing.T) {
	r := newRig(t).start()
	honest := r.Join("honest")
	hasty := r.Join("hasty")
	honest.Steer(east)
	for tick := range int64(40) {
		for ahead := range int64(10) {
			hasty.Steer(space.Vec{X: math.MaxInt32, Y: math.MaxInt32})
			hasty.SteerAt(tick+ahead-5, space.Vec{X: 1000 * space.Metre})
		}
		r.Step(1)
	}
	r.expectAt(honest.Entity, "west", at(62, 50))
	r.expectAt(hasty.Entity, "west", at(62, 50))

	// An input waits for its tick, and one that is too far ahead is dropped.
	if !honest.SteerAt(51, space.Vec{}) || honest.SteerAt(62, north) {
		t.Fatal("the wrong inputs were kept")
	}
	r.Advance(2 * time.Second)
	r.expectAt(honest.Entity, "west", at(65, 50))
}

func TestAccelerationWalksAndFlights(t *testing.T) {
	r := newRig(t)
	r.game.OnOpen("west", func(tx *Tx) error {
		for row := 40; row < 60; row++ {
			for column, c := range map[int]worldd.Cell{
				70: {Wall: true},
				30: {Height: space.MaxStep},
				29: {Height: 2 * space.MaxStep},
				28: {Height: 4 * space.MaxStep},
			} {
				tx.SetCell(at(column, row), c)
			}
		}
		return nil
	})
	alice := r.start().Join("alice")
	r.Do(func(tx *Tx) { tx.SetSpeed(alice.Entity, 4*space.Metre, 2*space.Metre) })
	alice.Steer(east)
	r.Advance(3 * time.Second) // 4 m in two seconds of speeding up, and 4 m in the third
	if p := alice.Position(); !p.Near(at(58, 50), space.Centimetre) {
		t.Fatal(p)
	}
	r.Advance(5 * time.Second)
	r.expectAt(alice.Entity, "west", at(70, 50).Sub(space.Vec{X: 1}))
	alice.Steer(at(1, 1)) // along the wall, and on past its end
	r.Advance(8 * time.Second)
	if p := alice.Position(); p.X < 75*space.Metre || p.Z < 65*space.Metre {
		t.Fatal(p)
	}

	walker := r.spawn(at(10, 10))
	climber := r.spawn(at(35, 50))
	arrow := r.spawn(space.Metres(60, 1, 50))
	stone := r.spawn(at(10, 20))
	r.Do(func(tx *Tx) {
		tx.WalkTo(walker, at(13, 14))
		tx.WalkTo(climber, at(20, 50))
		tx.Launch(arrow, at(900, 0), space.Vec{}, time.Second)
		tx.Launch(stone, space.Metres(5, 10, 0), space.Metres(0, -10, 0), time.Minute)
	})
	r.Advance(time.Second)
	r.expectAt(stone, "west", space.Metres(15, 5, 20))
	r.Advance(2 * time.Second)
	r.expectAt(stone, "west", at(20, 20))
	r.expectAt(climber, "west", space.Metres(29, 1, 50))
	r.expectAt(arrow, "west", space.Metres(70, 1, 50).Sub(space.Vec{X: 1}))
	r.expect(true, func(tx *Tx) any {
		return tx.Position(walker).Near(at(13, 14), 2) && tx.Velocity(walker) == space.Vec{}
	})
}

func TestASeamHandsOverOnceAndAGateKeepsOut(t *testing.T) {
	r := newRig(t).start()
	alice := r.Join("alice")
	r.place(alice, at(499, 94))
	for _, leg := range []struct {
		toward space.Vec
		ticks  int
		zone   worldd.Zone
		end    space.Vec
	}{
		{east, 20, "west", at(505, 94)},
		{east, 20, "east", at(511, 94)},
		{at(-1, 0), 60, "east", at(493, 94)},
		{at(-1, 0), 10, "west", at(490, 94)},
		{north, 40, "west", at(490, 100).Sub(space.Vec{Z: 1})},
	} {
		alice.Steer(leg.toward)
		r.Step(leg.ticks)
		r.Crash()
		r.expectAt(alice.Entity, leg.zone, leg.end)
	}
	r.as(alice, "assets_outdated", func(tx *Tx) { tx.Enter(tx.Player(), "north") })
	r.as(alice, "out_of_bounds", func(tx *Tx) { tx.Teleport(tx.Player(), at(600, 150)) })
	alice, _ = r.TryJoin("alice", "", 2)
	alice.Steer(north)
	r.Step(40)
	r.expect("north", func(tx *Tx) any { return tx.ZoneOf(alice.Entity) })
	alice.Leave()
	if _, err := r.TryJoin("alice", "", 1); worlddtest.Code(err) != "assets_outdated" {
		t.Fatal(err)
	}
}

func TestAZoneSleepsInMidStrideAndAnEmptyWorldWritesNothing(t *testing.T) {
	r := newRig(t)
	ticks := map[worldd.Zone]int{}
	r.game.System(worldd.Act, "count", func(tx *Tx) error {
		ticks[tx.Zone()]++
		return nil
	})
	var wolf worldd.Entity
	r.game.OnOpen("east", func(tx *Tx) error {
		wolf = tx.Spawn(at(600, 50))
		tx.WalkTo(wolf, at(900, 50))
		return nil
	})
	expectQuiet := func() {
		t.Helper()
		hash := r.Hash()
		r.Advance(5 * time.Second)
		r.Crash()
		if r.Hash() != hash {
			t.Fatal("an empty world has written something")
		}
	}
	r.start()
	expectQuiet()
	alice := r.Join("alice")
	for _, visit := range []struct{ x, wolf int }{{430, 600}, {440, 606}, {410, 612}, {400, 612}, {430, 612}, {501, 618}} {
		r.place(alice, at(visit.x, 1))
		r.Advance(time.Second)
		r.expectAt(wolf, "east", at(visit.wolf, 50))
	}
	alice.Leave()
	r.Step(1)
	expectQuiet()
	r.expectAt(wolf, "east", at(618, 50))
	r.expect("[map[east:60 west:120] 6s]", func(tx *Tx) any { return []any{ticks, tx.Clock()} })
}

func TestInstancesAreApartAndReclaimed(t *testing.T) {
	r := newRig(t)
	r.game.OnOpen("crypt", func(tx *Tx) error {
		r.health.Set(tx, tx.SpawnChild(tx.Spawn(at(30, 31)), north), Health{})
		return nil
	})
	r.game.OnClose("crypt", func(tx *Tx) error {
		tx.Do(gold("alice", 1))
		return nil
	})
	alice := r.start().Join("alice")
	bob := r.Join("bob")
	carol := r.Join("carol")
	r.place(alice, at(30, 30))
	r.place(carol, at(30, 30))
	var first, second, unused worldd.Zone
	r.Do(func(tx *Tx) {
		first = tx.OpenInstance("crypt")
		second = tx.OpenInstance("crypt")
		unused = tx.OpenInstance("crypt")
		tx.Enter(alice.Entity, first)
		tx.Enter(bob.Entity, second)
	})
	r.as(alice, "unknown_zone", func(tx *Tx) { tx.OpenInstance("west") })
	r.Crash()
	r.as(alice, "", func(tx *Tx) {
		near := slices.Collect(tx.Near(at(30, 30), 5*space.Metre))
		if len(near) != 3 || tx.InRange(alice.Entity, bob.Entity, space.Metre) ||
			tx.InRange(alice.Entity, carol.Entity, space.Metre) {
			t.Error(near)
		}
		tx.ExitInstance(tx.Player())
	})
	r.expectAt(alice.Entity, "west", at(30, 30))
	open := func(tx *Tx) any { return []bool{tx.IsOpen(first), tx.IsOpen(second), tx.IsOpen(unused)} }
	r.Step(1)
	r.expect("[false true true]", open)
	bob.Leave()
	r.Skip(time.Minute)
	r.Step(1)
	r.expect("[false false false]", open)
	r.expectAt(r.Join("bob").Entity, "west", at(50, 50))
	r.expectGold("alice", 3)
	r.Do(func(tx *Tx) {
		for e := range r.health.All(tx) {
			t.Error("left behind:", e)
		}
	})
}

func TestCharactersTheCapAndAZoneThatIsDropped(t *testing.T) {
	r := newRig(t)
	r.game.OnJoin(func(tx *Tx) error {
		if _, character := tx.Owner(tx.Player()); character == "banned" {
			return worldd.Refuse("banned", "no")
		}
		h, _ := r.health.Get(tx, tx.Player())
		r.health.Set(tx, tx.Player(), Health{Now: h.Now + 1})
		return nil
	})
	r.World = worlddtest.Options{Manifest: "max_players = 1\ntick_rate = 30" + manifest}.New(t, r.game)
	main := r.Join("alice")
	r.place(main, at(700, 50))
	r.Advance(10 * time.Second)
	r.expect("[300 10s]", func(tx *Tx) any { return []any{tx.Tick(), tx.Clock()} })
	for character, want := range map[string]string{"banned": "banned", "alt": ""} {
		if _, err := r.TryJoin("alice", character, 0); worlddtest.Code(err) != want {
			t.Fatal(err)
		}
	}
	if _, err := r.TryJoin("bob", "", 0); worlddtest.Code(err) != "world_full" {
		t.Fatal(err)
	}
	r.expect(false, func(tx *Tx) any { return tx.Alive(main.Entity) })
	r.Join("alice")
	r.expectAt(main.Entity, "east", at(700, 50))
	r.expect(Health{Now: 2}, func(tx *Tx) any {
		h, _ := r.health.Get(tx, main.Entity)
		return h
	})

	statue := r.spawn(at(800, 50))
	r.Deploy(worldd.NewGame(strings.Replace(manifest, "[zones.east]\nmin = [500, 0]\nmax = [1000, 100]\n", "", 1)))
	r.Step(2)
	r.expectAt(main.Entity, "west", at(50, 50))
	r.expectAt(statue, "east", at(800, 50))
}

// TestRandomPlayKeepsToWallsSpeedsAndZones also checks the scene's indexes against a search of everything,
// through undos and crashes.
func TestRandomPlayKeepsToWallsSpeedsAndZones(t *testing.T) {
	for _, seed := range torture.Seeds(3, 100) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := newRig(t)
			rng := rand.New(rand.NewPCG(seed, 0))
			ground := terrain.New(space.Metre)
			r.game.OnOpen("west", func(tx *Tx) error {
				for range 450 {
					column := 470 + rng.IntN(63)
					row := rng.IntN(42)
					c := []worldd.Cell{{Wall: true}, {Wall: true}, {Height: 300}, {Height: 900}}[rng.IntN(4)]
					tx.SetCell(at(column, row), c)
					ground.Set(column, row, tx.Terrain().Height(at(column, row)))
				}
				return nil
			})
			all := worldd.NewQuery(r.game)
			point := func() space.Vec {
				for {
					p := at(480, 0).Add(space.Vec{X: space.Length(rng.IntN(40_000)), Z: space.Length(rng.IntN(20_000))})
					if ground.Height(p) == 0 {
						return p
					}
				}
			}
			alice := r.start().Join("alice")
			r.place(alice, point())
			var entities []worldd.Entity
			for range 600 {
				r.Do(func(tx *Tx) {
					entities = slices.Collect(all.All(tx))
					e := entities[rng.IntN(len(entities))]
					other := entities[rng.IntN(len(entities))]
					_ = tx.Try(func() error {
						[]func(){
							func() { tx.Spawn(point()) }, func() { tx.SetSpeed(tx.Spawn(point()), 20*space.Metre, 30*space.Metre) },
							func() { tx.Despawn(e) }, func() { tx.Attach(e, other, space.Vec{}) }, func() { tx.Detach(e) },
							func() { tx.Steer(e, point().Sub(point())) },
							func() { tx.Steer(e, point().Sub(point())) },
							func() { tx.WalkTo(e, point()) },
							func() { tx.Launch(e, point().Sub(point()).WithLength(14*space.Metre), space.Vec{}, time.Second) },
						}[rng.IntN(9)]()
						if rng.IntN(5) == 0 {
							return worldd.Refuse("undo", "")
						}
						return nil
					})
				})
				if rng.IntN(10) == 0 {
					alice.Steer(point().Sub(alice.Position()))
				}
				before := map[worldd.Entity]space.Vec{}
				r.Do(func(tx *Tx) {
					for e := range all.All(tx) {
						before[e] = tx.Position(e)
					}
				})
				if rng.IntN(100) == 0 {
					r.Crash()
				}
				r.Step(1)
				r.Do(func(tx *Tx) {
					var near []worldd.Entity
					centre := point()
					for e, was := range before {
						p := tx.Position(e)
						zone := tx.ZoneOf(e)
						pastSeam := zone == "west" && p.X >= 508*space.Metre || zone == "east" && p.X < 492*space.Metre
						if ground.Height(p) == space.Wall || p.Z < 0 || !p.Flat().Near(was.Flat(), space.Metre+5) || pastSeam {
							t.Fatalf("entity %d went from %v to %v, in %s", e, was, p, zone)
						} else if p.Near(centre, 12*space.Metre) {
							near = append(near, e)
						}
					}
					slices.Sort(near)
					if !slices.Equal(near, slices.Sorted(tx.Near(centre, 12*space.Metre))) {
						t.Fatal("the grid has lost track")
					}
				})
			}
		})
	}
}

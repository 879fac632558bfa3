package gateway_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

func TestEachComponentReachesJustItsAudience(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		b := r.join("bob", 105, 100)
		c := r.join("carol", 400, 400)
		wolf := r.spawn(110, 100, "wolf")
		r.expectKnown(a, a.entity, "secret=alice vitals=alice look=alice")
		r.expectKnown(a, b.entity, "look=bob")
		r.expectKnown(a, wolf, "look=wolf")
		r.expectKnown(a, c.entity, "unseen")
		if schema := string(
			a.Schema(),
		); strings.Contains(schema, "brain") || strings.Contains(schema, "grant") ||
			!strings.Contains(schema, "earn") {
			t.Errorf("the schema is %s", schema)
		}
		r.do(func(tx *worldd.Tx) {
			for _, e := range []worldd.Entity{a.entity, b.entity, c.entity} {
				tx.JoinGroup(e, "party")
			}
		})
		r.expectKnown(a, b.entity, "vitals=bob look=bob")
		r.expectKnown(a, c.entity, "away vitals=carol look=carol")
		r.do(func(tx *worldd.Tx) {
			r.setComponents(tx, c.entity, "hurt")
			tx.LeaveGroup(b.entity, "party")
			r.setComponents(tx, b.entity, "alone")
			r.look.Remove(tx, wolf)
		})
		r.expectKnown(a, c.entity, "away vitals=hurt look=hurt")
		r.expectKnown(a, b.entity, "look=alone")
		r.expectKnown(b, a.entity, "look=alice")
		r.expectKnown(b, c.entity, "unseen")
		r.expectKnown(a, wolf, "")
		r.do(func(tx *worldd.Tx) { tx.Teleport(c.entity, space.Metres(100, 0, 120)) })
		r.expectKnown(a, c.entity, "vitals=hurt look=hurt")

		// An instance has the same coordinates, and is another place.
		r.do(func(tx *worldd.Tx) { tx.Enter(a.entity, tx.OpenInstance("crypt")) })
		r.expectKnown(a, wolf, "unseen")
		r.expectKnown(b, a.entity, "unseen")
		r.expectKnown(c, a.entity, "away vitals=alice look=alice")
		if zone := a.Status().Zone; !strings.HasPrefix(zone, "crypt/") {
			t.Errorf("its zone is %s", zone)
		}
	})
}

func TestOldValuesComeInTheNewShapeAndAudience(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		wolf := r.spawn(110, 100, "wolf")
		r.expectKnown(a, wolf, "look=wolf")
		type pelt struct {
			Letters int8 `json:"letters"`
		}
		old := r.rules
		r.rules = worldd.NewGame(testManifest)
		look := worldd.NewComponent[string](r.rules, "look", worldd.OwnerOnly)
		worldd.Upgrade(
			worldd.NewComponent[pelt](r.rules, "brain", worldd.Nearby),
			1,
			func(old string) pelt { return pelt{int8(len(old))} },
		)
		r.crash(0)
		r.within(5*time.Second, "the new release's view", func() bool {
			seen, _ := a.Entity(int64(wolf))
			brain, has := seen.Component("brain")
			return has && string(brain.JSON()) == `{"letters":4}` && len(slices.Collect(seen.Components())) == 1
		})
		// The old release, as on a node that has not been upgraded yet, keeps to the stricter audience of what the new
		// one wrote.
		r.do(func(tx *worldd.Tx) { look.Set(tx, wolf, "private") })
		r.rules = old
		r.crash(0)
		r.within(5*time.Second, "the old release's view", func() bool {
			return a.knows(wolf) == "" && strings.Contains(string(a.Schema()), "vitals") &&
				a.knows(a.entity) == "secret=alice vitals=alice look=alice"
		})
	})
}

func TestNoticesReachTheirScope(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		guests := []*guest{r.join("alice", 490, 100), r.join("bob", 515, 100), r.join("carol", 100, 100)}
		a := guests[0]
		b := guests[1]
		c := guests[2]
		r.do(func(tx *worldd.Tx) {
			tx.JoinGroup(c.entity, "party")
			r.say.Send(tx, worldd.ToRadius(a.entity, 25*space.Metre), "near")
			r.say.Send(tx, worldd.ToZone(tx.ZoneOf(a.entity)), "zone")
			r.say.Send(tx, worldd.ToGroup("party"), "party")
			r.say.Send(tx, worldd.ToPlayer("bob"), "whisper")
			r.spark.Send(tx, worldd.ToAll(), "all")
		})
		r.do(func(tx *worldd.Tx) { tx.JoinGroup(b.entity, "party") })
		time.Sleep(time.Second)
		for i, want := range []string{"welcome near zone all", "welcome near whisper all", "welcome zone party all"} {
			if got := strings.Join(guests[i].notices(), " "); got != want {
				t.Errorf("guest %d heard %q, want %q", i, got, want)
			}
		}
	})
}

func TestNothingFlickersAtAnEdge(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 490, 100)
		// One paces about the edge of sight, and one about the seam, across which it is handed to and fro.
		edge := r.spawn(490, 160, "edge")
		seam := r.spawn(480, 120, "seam")
		beyond := r.spawn(490, 47, "beyond")
		changes := 0
		last := "unseen"
		for lap := range 8 {
			r.do(func(tx *worldd.Tx) {
				tx.WalkTo(edge, space.Metres(490, 0, 148+lap%2*6))
				tx.WalkTo(beyond, space.Metres(490, 0, 49-lap%2*6))
				tx.SetSpeed(seam, 20*space.Metre, 0)
				tx.WalkTo(seam, space.Metres(515-lap%2*35, 0, 120))
			})
			for range 250 {
				time.Sleep(10 * time.Millisecond)
				if a.knows(edge) != last {
					changes = changes + 1
					last = a.knows(edge)
				}
				if lap > 0 && a.knows(seam) != "look=seam" || a.knows(beyond) != "unseen" {
					t.Fatalf("in lap %d: %s, %s", lap, a.knows(seam), a.knows(beyond))
				}
			}
		}
		if changes != 1 {
			t.Errorf("it came and went %d times", changes)
		}
		r.do(func(tx *worldd.Tx) { tx.WalkTo(edge, space.Metres(490, 0, 156)) })
		time.Sleep(time.Second)
		r.expectKnown(a, edge, "unseen")
	})
}

func TestWhatIsNewOrFastIsSeenAtOnce(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		for range 5 {
			time.Sleep(1130 * time.Millisecond)
			born := r.spawn(140, 100, "born")
			arrow := r.spawn(100, 160, "arrow")
			r.do(func(tx *worldd.Tx) { tx.Launch(arrow, space.Metres(0, 0, -50), space.Vec{}, time.Second) })
			r.within(250*time.Millisecond, "one that is spawned", func() bool { return a.knows(born) == "look=born" })
			r.within(time.Second, "the arrow", func() bool { return a.knows(arrow) == "look=arrow" })
			if at := r.position(arrow); at.Z < 138*space.Metre {
				t.Errorf("it is first seen when it is at %v", at)
			}
		}
	})
}

func TestWhatFliesOutOfSightAndEndsThereLeavesNoGhost(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		// The regions that it watches end 61 m on.
		a := r.joinIn(conditions{loss: 0.1, delay: 10 * time.Millisecond}, "alice", 70, 100)
		for round := range 20 {
			arrow := r.spawn(120, 100, "arrow")
			r.within(3*time.Second, "the arrow", func() bool { return a.knows(arrow) == "look=arrow" })
			for _, z := range []int{0, 1} {
				r.do(func(tx *worldd.Tx) { tx.Launch(arrow, space.Metres(90, 0, z), space.Vec{}, time.Second) })
				time.Sleep(120 * time.Millisecond)
			}
			r.do(func(tx *worldd.Tx) { tx.Despawn(arrow) })
			time.Sleep(time.Duration(60+round*10) * time.Millisecond)
			chest := r.spawn(75, 100, "chest")
			r.within(
				3*time.Second,
				"the chest, and no arrow",
				func() bool { return a.knows(chest) == "look=chest" && a.knows(arrow) == "unseen" },
			)
		}
	})
}

func TestNobodyLearnsWhereATeleportLeads(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		wolf := r.spawn(105, 100, "wolf")
		r.expectKnown(a, wolf, "look=wolf")
		r.do(func(tx *worldd.Tx) { tx.Teleport(wolf, space.Metres(400, 0, 400)) })
		r.within(150*time.Millisecond, "it is gone", func() bool {
			seen, has := a.Entity(int64(wolf))
			if has && seen.Motion.Position.X > 200*space.Metre {
				t.Errorf("it is known to be at %v", seen.Motion.Position)
			}
			return !has
		})
	})
}

// disagreement compares a guest's view with the world, which stands still. It returns "" if there is none.
func (r *rig) disagreement(g *guest) (first string) {
	account := g.Status().Account
	var want client.Account
	must(r.t, json.Unmarshal([]byte(r.Account(account)), &want))
	want.Containers[""] = want.Container
	if got, _ := g.Containers(); !reflect.DeepEqual(got, want.Containers) {
		return fmt.Sprintf("%s has the containers %+v, want %+v", account, got, want.Containers)
	}
	var all []worldd.Entity
	r.view(func(w *world.World) {
		w.EachEntity(0, func(e world.Entity) bool {
			all = append(all, worldd.Entity(e.ID))
			return true
		})
	})
	for _, seen := range g.AppendEntities(nil) {
		if !slices.Contains(all, worldd.Entity(seen.ID)) {
			return fmt.Sprintf("%s still has entity %d", account, seen.ID)
		}
	}
	r.do(func(tx *worldd.Tx) {
		party := slices.Collect(tx.Group("party"))
		for _, e := range all {
			seen, has := g.Entity(int64(e))
			inSight := has && !seen.Away
			mate := slices.Contains(party, e) && slices.Contains(party, g.entity)
			var parts []string
			for i, c := range []worldd.Component[string]{r.secret, r.vitals, r.look} {
				if text, has := c.Get(tx, e); has && (e == g.entity || i == 2 || i == 1 && mate) {
					parts = append(parts, []string{"secret", "vitals", "look"}[i]+"="+text)
				}
			}
			switch known := strings.TrimSpace(strings.TrimPrefix(g.knows(e), "away")); {
			case inSight && !tx.InRange(e, g.entity, interest.LeaveDistance) ||
				!inSight && tx.InRange(e, g.entity, interest.ViewDistance) ||
				!inSight && has != mate:
				first = fmt.Sprintf(
					"%s at %v has entity %d at %v as %.50q",
					account,
					tx.Position(g.entity),
					e,
					tx.Position(e),
					g.knows(e),
				)
			case has && (known != strings.Join(parts, " ") || seen.Parent != int64(tx.Parent(e))):
				first = fmt.Sprintf("%s has entity %d as %.50q, want %.50q", account, e, known, parts)
			case inSight && (!seen.Position.Near(tx.Position(e), 100) || seen.Velocity != space.Vec{} ||
				!seen.Facing.Near(tx.Facing(e), 100)):
				first = fmt.Sprintf(
					"%s has entity %d as %+v, want it at %v facing %v",
					account,
					e,
					seen,
					tx.Position(e),
					tx.Facing(e),
				)
			}
		}
	})
	return first
}

// changeAtRandom changes something in the world at random.
func (r *rig) changeAtRandom(mobs *[]worldd.Entity, guests []*guest) {
	rng := r.rng
	point := func() space.Vec {
		return space.Vec{X: 440_000 + space.Length(rng.IntN(120_000)), Z: space.Length(rng.IntN(120_000))}
	}
	g := guests[rng.IntN(len(guests))]
	account := g.Status().Account
	other := guests[rng.IntN(len(guests))].Status().Account
	r.do(func(tx *worldd.Tx) {
		*mobs = slices.DeleteFunc(*mobs, func(e worldd.Entity) bool { return !tx.Alive(e) })
		if len(*mobs) < 30 {
			*mobs = append(*mobs, tx.Spawn(point()))
		}
		mob := (*mobs)[rng.IntN(len(*mobs))]
		e := g.entity
		if rng.IntN(4) > 0 {
			e = mob
		}
		actions := []func(){
			func() { tx.Despawn(mob) },
			func() { *mobs = append(*mobs, tx.SpawnChild(e, space.Vec{X: 300, Y: 1000})) },
			func() { tx.Detach(mob) },
			func() { tx.WalkTo(mob, point()) },
			func() { tx.SetSpeed(e, 9*space.Metre, space.Length(rng.IntN(2))*20*space.Metre) },
			func() { tx.Steer(mob, point().Sub(point())) },
			func() { tx.Launch(e, space.Metres(3, 5, 0), space.Metres(0, -10, 0), time.Second) },
			func() { tx.Teleport(e, point()) },
			func() { tx.Face(e, point().Sub(point())) },
			func() { r.setComponents(tx, e, fmt.Sprint(rng.IntN(100))) },
			func() { r.setComponents(tx, e, strings.Repeat("x", 1+rng.IntN(1500))) },
			func() { r.look.Remove(tx, e) },
			func() { tx.JoinGroup(e, "party") },
			func() { tx.LeaveGroup(e, "party") },
			func() { tx.Do(worldd.CreateContainer{Holder: account + "/bag", Capacity: new(int64(99))}) },
			func() { tx.Do(worldd.DeleteContainer{Holder: account + "/bag"}) },
			func() { tx.Do(worldd.CreateItem{To: account, Kind: "potion", Quantity: new(1 + rng.Int64N(50))}) },
			func() { tx.Do(worldd.CreateItem{To: account, Kind: "sword", Quantity: new(1 + rng.Int64N(200))}) },
			func() {
				tx.Do(worldd.MoveItem{From: account, To: other + "/bag", Kind: "potion", Quantity: new(1 + rng.Int64N(30))})
			},
			func() {
				tx.Do(worldd.MoveItem{From: account, To: other, Kind: "sword", Quantity: new(1 + rng.Int64N(50))})
			},
			func() {
				tx.Do(worldd.DestroyItem{From: account + "/bag", Kind: "potion", Quantity: new(1 + rng.Int64N(30))})
			},
		}
		_ = tx.Try(func() error {
			actions[rng.IntN(len(actions))]()
			return nil
		})
	})
}

// stopAll makes the world stand still.
func (r *rig) stopAll(mobs []worldd.Entity, guests []*guest) {
	for _, g := range guests {
		g.Steer(space.Vec{}, space.Vec{})
	}
	r.do(func(tx *worldd.Tx) {
		for _, mob := range mobs {
			_ = tx.Try(func() error {
				tx.Steer(mob, space.Vec{})
				return nil
			})
		}
	})
}

func TestViewsConvergeAndEachCommandRunsOnce(t *testing.T) {
	seeded(t, 2, 200, func(t *testing.T, r *rig) {
		storms := []conditions{
			{loss: 0.2, delay: 40 * time.Millisecond},
			{loss: 0.05, duplicates: 0.2, delay: 20 * time.Millisecond, jitter: 120 * time.Millisecond},
			{loss: 0.4, delay: 150 * time.Millisecond, jitter: 30 * time.Millisecond},
		}
		var guests []*guest
		var callers sync.WaitGroup
		const calls = 3 * 12
		for i, storm := range storms {
			g := r.joinIn(storm, fmt.Sprint("p", i), 490+10*i, 60)
			guests = append(guests, g)
			for range 3 {
				callers.Go(func() {
					for range calls / 3 {
						var balance int64
						if err := g.Call(t.Context(), "earn", 1, &balance); err != nil || g.gold() < balance {
							t.Errorf("earned up to %d, and has %d: %v", balance, g.gold(), err)
						}
						time.Sleep(time.Second)
					}
				})
			}
		}
		var mobs []worldd.Entity
		pictures := []picture{{}, {}, {}}
		for step := range 600 {
			r.changeAtRandom(&mobs, guests)
			// The guests read their events at every step, now and then, and hardly ever.
			for i, interval := range []int{1, 7, 250} {
				if step%interval == 0 {
					pictures[i].follow(t, guests[i])
				}
			}
			i := r.rng.IntN(len(guests))
			switch g := guests[i]; {
			case step == 300:
				r.crash(time.Duration(r.rng.IntN(2000)) * time.Millisecond)
			case step%150 == 0:
				g.set(cutOff)
			case step%10 == 0:
				g.Steer(space.Metres(r.rng.IntN(3)-1, 0, r.rng.IntN(3)-1), space.Vec{})
			case r.rng.IntN(60) == 0:
				g.set(storms[i])
			}
			time.Sleep(time.Duration(r.rng.IntN(50)) * time.Millisecond)
		}
		for i, g := range guests {
			g.set(storms[i])
		}
		r.stopAll(mobs, guests)
		callers.Wait()
		// The storms go on.
		for i, g := range guests {
			for deadline := time.Now().Add(2 * time.Minute); r.disagreement(g) != ""; time.Sleep(time.Second) {
				if time.Now().After(deadline) {
					t.Fatal(r.disagreement(g))
				}
			}
			pictures[i].follow(t, g)
			if g.gold() != calls {
				t.Errorf("%d commands earned %d gold", calls, g.gold())
			}
		}
	})
}

func TestContainersAreNeverSeenInBetween(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.do(func(tx *worldd.Tx) {
			tx.Do(worldd.CreateAccount{Account: "alice"})
			tx.Do(worldd.CreateContainer{Holder: "alice/bank"})
			tx.Do(worldd.CreateItem{To: "alice", Kind: "sword", Quantity: new(int64(1500))})
			tx.Do(worldd.Mint{To: "alice", Currency: "gold", Amount: 1500})
		})
		a := r.joinIn(conditions{loss: 0.1, delay: 30 * time.Millisecond}, "alice", 1, 1)
		revisions := map[int64]bool{}
		for _, n := range []int64{1, 30, 400, 2, 60, 1} {
			r.do(func(tx *worldd.Tx) {
				tx.Do(worldd.MoveItem{From: "alice", To: "alice/bank", Kind: "sword", Quantity: new(n)})
				tx.Do(worldd.Burn{From: "alice", Currency: "gold", Amount: n})
			})
			for range 20 {
				time.Sleep(40 * time.Millisecond)
				held, revision := a.Containers()
				revisions[revision] = true
				if len(held[""].Items) != int(held[""].Balances["gold"]) || len(held[""].Items)+len(held["bank"].Items) != 1500 {
					t.Fatalf(
						"%d swords and %d gold, and %d swords in the bank",
						len(held[""].Items),
						held[""].Balances["gold"],
						len(held["bank"].Items),
					)
				}
			}
		}
		r.within(10*time.Second, "the last move", func() bool { return a.gold() == 1006 })
		if len(revisions) < 3 {
			t.Errorf("only %d states were seen", len(revisions))
		}
	})
}

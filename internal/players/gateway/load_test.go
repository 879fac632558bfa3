package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// spawnCrowd fills the world around the spawn with entities.
func (r *rig) spawnCrowd(count int) {
	r.do(func(tx *worldd.Tx) {
		for range count {
			e := tx.Spawn(space.Vec{X: 80_000 + space.Length(r.rng.IntN(40_000)), Z: 80_000 + space.Length(r.rng.IntN(40_000))})
			r.look.Set(tx, e, "mob")
			r.mobs = append(r.mobs, e)
		}
	})
}

// churn turns all the entities at every tick for a time. It returns, for each entity that a guest has, the longest
// that its track was out of date.
func (r *rig) churn(g *guest, d time.Duration, each func(*worldd.Tx)) map[int64]time.Duration {
	stalest := map[int64]time.Duration{}
	for i := range d / (50 * time.Millisecond) {
		r.do(func(tx *worldd.Tx) {
			for j, e := range r.mobs {
				tx.Steer(e, space.Vec{X: space.Length(300 - 600*((int(i)+j)%2)), Z: space.Length(r.rng.IntN(600) - 300)})
			}
			each(tx)
		})
		time.Sleep(50 * time.Millisecond)
		clock := g.Status().Clock
		for _, e := range g.AppendEntities(nil) {
			if !e.IsPlayer && i >= 30 {
				stalest[e.ID] = max(stalest[e.ID], clock-time.Duration(e.Motion.StartMillis)*time.Millisecond)
			}
		}
	}
	return stalest
}

func (r *rig) expectBudget(g *guest, budget int) {
	_, down := r.traffic(g.address())
	down = down[2:] // the handshake
	// The bucket that any span of time would fill.
	level := 0.0
	fullest := 0.0
	for i, d := range down {
		level = max(level-d.at.Sub(down[max(i-1, 0)].at).Seconds()*float64(budget), 0) + float64(len(d.data)+28)
		fullest = max(fullest, level)
	}
	if burst := float64(gateway.BurstBytes(budget)); fullest > burst || fullest < burst*0.8 {
		r.t.Errorf("at most it was %.0f bytes over its budget, and may be %.0f", fullest, burst)
	}
}

func TestTheBudgetHoldsAndEveryEntityHasItsMinimumRate(t *testing.T) {
	for _, budget := range []int{gateway.MinBudget, 12_000, gateway.DefaultBudget} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				r.budget = budget
				r.crash(0)
				// It is a full view, and nobody leaves it.
				most := min(budget/interest.BytesPerEntity, wire.MaxSlots)
				r.spawnCrowd(most - 1)
				a := r.join("alice", 100, 100)
				time.Sleep(2 * time.Second)
				target := a.AppendEntities(nil)[0].ID
				a.Target(target)
				// Notices and components want more than all of the budget too.
				stalest := r.churn(a, 4*time.Second, func(tx *worldd.Tx) {
					r.say.Send(tx, worldd.ToAll(), strings.Repeat("x", budget/30))
					r.look.Set(tx, r.mobs[r.rng.IntN(len(r.mobs))], fmt.Sprint(r.rng.Int(), strings.Repeat("x", budget/30)))
					a.notices()
				})
				r.expectBudget(a, budget)
				const inFlight = 100 * time.Millisecond // the tick that a track begins before, and the next that it is looked at
				for id, age := range stalest {
					if age > interest.MaxDelay+inFlight {
						t.Fatalf("entity %d was %v out of date", id, age)
					}
				}
				last := r.spawn(100, 100, "one too many")
				r.within(10*time.Second, "the nearest has the place of a far one", func() bool { return a.knows(last) != "unseen" })
				if seen := len(a.AppendEntities(nil)); seen != most || len(stalest) != most-1 {
					t.Errorf("it sees %d, of which %d were timed", seen, len(stalest))
				}
			})
		})
	}
}

func TestTheNearestAndTheTargetComeFirst(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.spawnCrowd(600)
		target := r.spawn(100, 145, "target")
		r.mobs = append(r.mobs, target)
		a := r.join("alice", 100, 100)
		a.Target(int64(target))
		stalest := r.churn(a, 3*time.Second, func(*worldd.Tx) {})
		var near, far []time.Duration
		fine := 0
		for _, e := range a.AppendEntities(nil) {
			if v := e.Motion.Velocity; v.X%wire.Coarse.Unit() != 0 || v.Z%wire.Coarse.Unit() != 0 {
				fine++
			}
			if distance := e.Position.Sub(a.Self().Position).Length(); distance < 5*space.Metre && !e.IsPlayer {
				near = append(near, stalest[e.ID])
			} else if distance > 15*space.Metre && e.ID != int64(target) {
				far = append(far, stalest[e.ID])
			}
		}
		if slices.Max(near) > 150*time.Millisecond || stalest[int64(target)] > 150*time.Millisecond ||
			slices.Min(far) <= slices.Max(near) {
			t.Errorf(
				"out of date: near %v, the target %v, far at least %v",
				slices.Max(near),
				stalest[int64(target)],
				slices.Min(far),
			)
		}
		// Some 118 are within 10 m. A fifth of the fine velocities could be coarse ones.
		if fine > interest.MaxNear+1 || fine < interest.MaxNear*2/3 {
			t.Errorf("%d are sent finely", fine)
		}
	})
}

func TestNoticesCannotStarveAnswers(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		answered := make(chan error, 1)
		for i := 0; len(answered) == 0; i++ {
			r.do(func(tx *worldd.Tx) {
				r.say.Send(tx, worldd.ToAll(), strings.Repeat("x", 5000))
				r.spark.Send(tx, worldd.ToAll(), "spark")
			})
			time.Sleep(50 * time.Millisecond)
			switch i {
			case 20:
				go func() { answered <- a.call("earn", 1) }()
			case 80:
				t.Fatal("no answer")
			}
		}
		time.Sleep(2 * time.Second)
		if heard := a.notices(); slices.Contains(heard, "spark") || a.Status().MissedNotices == 0 ||
			float64(a.Status().MissedNotices) != r.metric("worldd_notices_dropped_total", "notice") {
			t.Errorf("it heard %d notices and missed %d", len(heard), a.Status().MissedNotices)
		}
	})
}

func TestThePlayersOwnChangesStarveNothing(t *testing.T) {
	swords := func(n int64) worldd.Op {
		return worldd.CreateItem{
			To:       "alice",
			Kind:     "sword",
			Quantity: &n,
			Attrs:    map[string]string{"lore": strings.Repeat("x", 100)},
		}
	}
	for name, c := range map[string]struct {
		ticks   int
		change  func(r *rig, tx *worldd.Tx, a *guest)
		catchUp bool
	}{
		"bursts of loot": {60, func(_ *rig, tx *worldd.Tx, _ *guest) { tx.Do(swords(70)) }, true},
		"a flood of it":  {1, func(_ *rig, tx *worldd.Tx, _ *guest) { tx.Do(swords(30)) }, false},
		"components": {1, func(r *rig, tx *worldd.Tx, a *guest) {
			r.setComponents(tx, a.entity, fmt.Sprint(tx.Tick(), strings.Repeat("x", 4000)))
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				a := r.join("alice", 100, 100)
				answered := make(chan error, 1)
				r.do(func(tx *worldd.Tx) { tx.Do(swords(1000)) })
				var chest worldd.Entity
				for i := 0; len(answered) == 0 || a.knows(chest) == "unseen"; i++ {
					if i%c.ticks == 0 {
						r.do(func(tx *worldd.Tx) { c.change(r, tx, a) })
					}
					time.Sleep(50 * time.Millisecond)
					if i == 20 {
						chest = r.spawn(105, 100, "chest")
						go func() { answered <- a.call("earn", 1) }()
					} else if i == 40 && a.knows(chest) == "unseen" || i == 400 {
						t.Fatalf("at tick %d there are %d answers, and the chest is %s", i, len(answered), a.knows(chest))
					}
				}
				must(t, <-answered)
				if c.catchUp && a.gold() != 1 {
					t.Error("the answer came before its effect")
				}
				r.within(time.Minute, "the containers, once they rest", func() bool { return a.gold() == 1 })
			})
		})
	}
}

func TestUnderOverloadFarUpdatesSlowFirst(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		near := r.spawn(103, 100, "near")
		far := r.spawn(140, 100, "far")
		r.mobs = []worldd.Entity{near, far}
		slow := func(d time.Duration) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.sendTime = d
		}
		slow(45 * time.Millisecond)
		r.churn(a, time.Second, func(*worldd.Tx) {})
		slow(30 * time.Millisecond) // not busy enough for the next step, nor calm enough to go back
		a.notices()
		before := r.metric("worldd_tick", "")
		stalest := r.churn(a, 3*time.Second, func(tx *worldd.Tx) { r.spark.Send(tx, worldd.ToAll(), "spark") })
		if stalest[int64(near)] > 150*time.Millisecond || stalest[int64(far)] < 400*time.Millisecond ||
			stalest[int64(far)] > interest.MaxDelay ||
			len(a.notices()) > 0 {
			t.Errorf("out of date: near %v, far %v", stalest[int64(near)], stalest[int64(far)])
		}
		if ticks := r.metric(
			"worldd_tick",
			"",
		) - before; ticks < 59 || !r.log.has(`slowed="cosmetics and far"`) ||
			r.metric("worldd_updates_slowed", "") != 1 {
			t.Errorf("%v ticks in 3 s, and the log has %s", ticks, r.log.text.String())
		}
		slow(0)
		r.within(5*time.Second, "the full rate", func() bool { return r.log.has("full rate again") })
	})
}

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

const (
	dungeonMobs    = 50
	instanceRounds = 10_000
	soakTicks      = 100_000
	soakMobs       = 2000
	soakPlayers    = 200
)

type mob struct {
	Health int32
	Home   space.Vec
}

type none struct{}

// dungeon is a game whose mobs wander, die and respawn, and whose players can enter an instance.
type dungeon struct {
	*worldd.Game
	enter, exit worldd.Command[none, none]
	calm        bool // the mobs neither die nor start to walk
}

func newDungeon() *dungeon {
	d := &dungeon{Game: worldd.NewGame(`
		name = "bench"
		start = "west"
		[zones.west]
		min = [0, 0]
		max = [500, 500]
		spawn = [490, 250]
		[zones.east]
		min = [500, 0]
		max = [1000, 500]
		[zones.crypt]
		instance = true
		min = [0, 0]
		max = [60, 60]
	`)}

	mobs := worldd.NewComponent[mob](d.Game, "mob", worldd.Nearby)
	spawn := func(tx *worldd.Tx, at space.Vec) { mobs.Set(tx, tx.Spawn(at), mob{Health: 100, Home: at}) }
	fill := func(count int, size space.Length) func(*worldd.Tx) error {
		return func(tx *worldd.Tx) error {
			for range count {
				spawn(tx, scatter(tx.Rand(), size, min(size, 500*space.Metre)))
			}
			return nil
		}
	}
	d.OnOpen("crypt", fill(dungeonMobs, 60*space.Metre))
	d.OnOpen("west", fill(soakMobs, 1000*space.Metre))

	d.System(worldd.Think, "wander", func(tx *worldd.Tx) error {
		for e, m := range mobs.All(tx) {
			if !d.calm && tx.Rand().IntN(2000) == 0 {
				tx.Despawn(e)
				spawn(tx, m.Home)
			} else if !d.calm && tx.Velocity(e) == (space.Vec{}) {
				offset := scatter(tx.Rand(), 60*space.Metre, 60*space.Metre).Sub(space.Metres(30, 0, 30))
				tx.WalkTo(e, m.Home.Add(offset))
			}
		}
		return nil
	})

	d.enter = worldd.NewCommand(d.Game, "enter", func(tx *worldd.Tx, _ none) (none, error) {
		tx.Enter(tx.Player(), tx.OpenInstance("crypt"))
		return none{}, nil
	})
	d.exit = worldd.NewCommand(d.Game, "exit", func(tx *worldd.Tx, _ none) (none, error) {
		tx.ExitInstance(tx.Player())
		return none{}, nil
	})
	return d
}

// fakeTest stands in for the *testing.T that worlddtest needs.
type fakeTest struct {
	cleanups []func()
	err      error
}

func (*fakeTest) Helper()             {}
func (r *fakeTest) Cleanup(fn func()) { r.cleanups = append(r.cleanups, fn) }
func (r *fakeTest) Errorf(format string, args ...any) {
	r.err = errors.Join(r.err, fmt.Errorf(format, args...))
}
func (*fakeTest) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// withDungeon runs fn on a dungeon world in this process, on the real disk, and then audits the world.
func (b *bench) withDungeon(fn func(*dungeon, *worlddtest.World) error) error {
	r := &fakeTest{}
	d := newDungeon()
	err := fn(d, worlddtest.Options{Dir: b.newDir()}.New(r, d.Game))
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return errors.Join(err, r.err)
}

// liveHeap collects garbage, and formats the size of the heap in MB.
func liveHeap() string { return fmt.Sprintf("%.1f", float64(liveHeapBytes())/1e6) }

// liveHeapBytes returns the bytes that are in use after a collection.
func liveHeapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// instance times the whole life of an instance, many times over, and shows whether the heap grows.
func (b *bench) instance() error {
	return b.withDungeon(func(d *dungeon, w *worlddtest.World) error {
		w.Join("bystander") // or the open world would fall asleep and wake in each round
		player := w.Join("alice")
		times := make([]time.Duration, instanceRounds)
		var heaps []string
		for i := range times {
			began := time.Now()
			for _, command := range []worldd.Command[none, none]{d.enter, d.exit} {
				if _, err := worlddtest.Call(player, command, none{}); err != nil || b.ctx.Err() != nil {
					return errors.Join(err, b.ctx.Err())
				}
				w.Step(1)
			}
			times[i] = time.Since(began)
			if (i+1)%(instanceRounds/5) == 0 {
				heaps = append(heaps, liveHeap())
			}
		}
		header("Open, enter, tick, leave, reclaim: p50", "p99", "Live heap at each fifth, MB")
		row(millis(percentile(times, 50)), millis(percentile(times, 99)), heaps)
		return nil
	})
}

// soak times many ticks of a busy world, and shows whether the heap grows.
func (b *bench) soak() error {
	return b.withDungeon(func(d *dungeon, w *worlddtest.World) error {
		rng := rand.New(rand.NewPCG(1, 1))
		players := make([]*worlddtest.Player, soakPlayers)
		times := make([]time.Duration, soakTicks)
		for i := range players {
			players[i] = w.Join(fmt.Sprint("p", i))
		}
		var heaps []string
		for tick := range times {
			for range soakPlayers / 40 {
				players[rng.IntN(soakPlayers)].Steer(scatter(rng, 2*space.Metre, 2*space.Metre).Sub(space.Metres(1, 0, 1)))
			}
			// Now and then a player logs in again, or enters an instance.
			if i := rng.IntN(soakPlayers); tick%20 == 0 {
				players[i].Leave()
				players[i] = w.Join(players[i].Account)
			} else if tick%100 == 10 {
				if _, err := worlddtest.Call(players[i], d.enter, none{}); err != nil || b.ctx.Err() != nil {
					return errors.Join(err, b.ctx.Err())
				}
			}
			began := time.Now()
			w.Step(1)
			times[tick] = time.Since(began)
			if (tick+1)%(soakTicks/5) == 0 {
				heaps = append(heaps, liveHeap())
			}
		}

		d.calm = true
		header("Tick and its commit: p50", "p99", "Live heap at each fifth, MB", "Allocations in a steady tick")
		row(millis(percentile(times, 50)), millis(percentile(times, 99)), heaps, allocations(func(int) { w.Step(1) }))
		return nil
	})
}

package node_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

func withGame(c node.Config, game *worldd.Game) node.Config {
	c.Game = (*sim.Rules)(game)
	c.Starter.Start = "west"
	c.Starter.TickRate = 120
	c.Starter.Zones = []world.ZoneSpec{
		{
			Name:  "west",
			Max:   space.Metres(10, 0, 10),
			Spawn: space.Metres(9, 0, 5),
		},
		{Name: "east", Min: space.Metres(10, 0, 0), Max: space.Metres(30, 0, 10)},
	}
	return c
}

func TestAGemIsStoredAndASeamCrossedWhileTheDiskStalls(t *testing.T) {
	game := worldd.NewGame("")
	game.OnOpen("west", func(tx *worldd.Tx) error {
		tx.Spawn(space.Vec{})
		return nil
	})
	worldd.NewCommand(game, "store", func(tx *worldd.Tx, gem worldd.Entity) (bool, error) {
		tx.Despawn(gem)
		tx.Do(worldd.CreateItem{To: tx.Account(), Kind: "sword"})
		tx.SetSpeed(tx.Player(), 100*space.Metre, 0)
		tx.Steer(tx.Player(), space.Vec{X: space.Metre})
		return true, nil
	})
	var crossed atomic.Bool
	game.System(worldd.Act, "watch", func(tx *worldd.Tx) error {
		if e := tx.PlayerOf("a"); tx.ZoneOf(e) == "east" {
			crossed.Store(true)
		}
		return nil
	})
	state := func(n *nodetest.Node) (text string) {
		must(t, n.Committed.View(func(s *replay.State) error {
			_, lying := s.World.Entity(1)
			player, _ := s.World.Entity(2)
			text = fmt.Sprint("lying ", lying, " in ", player.Zone)
			return nil
		}))
		return fmt.Sprint(text, " stored ", strings.Count(n.Account("a"), "sword"))
	}
	const (
		store  = `{"op":"call","command":"store","as":"a","args":1}`
		before = "lying true in west stored 0"
		after  = "lying false in east stored 1"
	)
	d := simdisk.New()
	n := nodetest.Start(t, withGame(nodetest.Config(d), game))
	n.Do("join", `{"op":"create_account","account":"a"},{"op":"join","account":"a"}`)
	stall := make(chan bool)
	release := sync.OnceFunc(func() { close(stall) })
	defer release()
	d.SetHook(func(op, _ string) error {
		if op == "sync" {
			<-stall
		}
		return nil
	})
	var caller sync.WaitGroup
	caller.Go(func() { n.Try("store", store) })
	// The tick does not wait for the disk, and nobody sees what it has done.
	must(t, harness.Await("the crossing", crossed.Load))
	if state(n) != before {
		t.Fatal(state(n))
	}
	disks := []*simdisk.Disk{d.Crash(nil), d.Crash(rand.New(rand.NewPCG(1, 1)))}
	release()
	caller.Wait()
	must(t, n.Close())
	for _, d := range append(disks, d) {
		n := nodetest.Start(t, withGame(nodetest.Config(d), game))
		n.Do("store", store)
		must(t, harness.Await(after, func() bool { return state(n) == after }))
		must(t, n.Close())
		if report, err := recovery.Verify(offline(t, d, "")); err != nil || len(report.Damage) > 0 {
			t.Fatal(report, err)
		}
	}
}

func TestASystemGetsAnAccountFromPostgresWithoutWaitingForIt(t *testing.T) {
	db := pgtest.Start(t)
	game := worldd.NewGame("")
	var ticks atomic.Int64
	game.System(worldd.Think, "count", func(*worldd.Tx) error {
		ticks.Add(1)
		return nil
	})
	game.System(worldd.Act, "pay", func(tx *worldd.Tx) error {
		if tx.Balance("a", "gold") == 100 {
			tx.Do(worldd.Mint{To: "a", Currency: "gold", Amount: 1})
		}
		return nil
	})
	d := simdisk.New()
	n := nodetest.Start(t, withGame(withPostgres(t, d, db.URL()), game))
	n.Do("k0", setUp)
	n.MustHibernate("a")
	n.AwaitSleepers(1, 1)
	db.Crash()
	failArchive(t, d)
	n.Do("join", `{"op":"join","account":"b"}`)
	must(t, harness.Await("ticks", func() bool { return ticks.Load() > 20 }))
	must(t, db.Start())
	n.AwaitSleepers(0, 0)
	must(t, harness.Await("the payment", func() bool { return strings.Contains(n.Account("a"), `"gold":"101"`) }))
	expectA(t, n, 1)
}

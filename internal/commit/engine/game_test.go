package engine_test

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// tickIsAtTheLock reads the goroutines' stacks, since a mutex does not tell who waits for it.
func tickIsAtTheLock() bool {
	all := make([]byte, 1<<20)
	return slices.ContainsFunc(bytes.Split(all[:runtime.Stack(all, true)], []byte("\n\n")), func(stack []byte) bool {
		return bytes.Contains(stack, []byte("[sync.Mutex.Lock")) && bytes.Contains(stack, []byte("(*Epoch).Tick("))
	})
}

func TestTheTickCutsIntoACallUnlessTheLastWasSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			e        *engine.Epoch
			order    []string // under the epoch's lock
			tickTime time.Duration
			slowGame sync.WaitGroup
		)
		g := worldd.NewGame("name = 'test'\ntick_rate = 20\nzones.town = {min = [0, 0], max = [100, 100]}")
		g.System(worldd.Act, "note", func(*worldd.Tx) error {
			order = append(order, "tick")
			time.Sleep(tickTime)
			return nil
		})
		worldd.NewServiceCommand(g, "note", func(*worldd.Tx, struct{}) (none struct{}, _ error) {
			order = append(order, "call")
			if len(order) == 1 {
				for slowGame.Go(func() { e.Tick() }); !tickIsAtTheLock(); {
					runtime.Gosched()
				}
			}
			return none, nil
		})
		config := nodetest.Config(simdisk.New())
		catalog, err := (*sim.Rules)(g).StarterCatalog()
		nodetest.Must(t, err)
		config.Manifest = &catalog
		config.Game = (*sim.Rules)(g)
		config.Stepper = &ticker.Stepper{Now: time.Now, OnFault: func(f *sim.Fault) { t.Error(f.Cause) }}
		n := nodetest.Start(t, config)
		e = n.Epoch()
		n.Do("alice", `{"op":"create_account","account":"alice"}`)
		nodetest.Must(t, e.Run("join", "test", func(s *sim.Sim, t *world.Txn) error { // which wakes the zone
			_, err := s.Join(t, "alice", "", 0)
			return err
		}))

		for _, c := range []struct {
			lastTick time.Duration
			want     string
		}{
			{0, "call tick call call"},
			{26 * time.Millisecond, "call call call tick"},
			{25 * time.Millisecond, "call tick call call"},
		} {
			synctest.Wait() // the bubble's time would stand while a batch waits for the lock to land
			tickTime = c.lastTick
			e.Tick()
			synctest.Wait() // a batch that lands wakes a caller who stands aside, for one more transaction
			order = nil
			tickTime = 0
			var requests []world.Request
			for _, key := range []string{"a", "b", "c"} {
				requests = append(
					requests,
					new(request.Parser).Parse(`{"key":"`+key+c.lastTick.String()+`","ops":[{"op":"call","command":"note"}]}`)...)
			}
			outcomes := make([]engine.Outcome, len(requests))
			e.Execute(requests, outcomes)
			slowGame.Wait()
			if got := strings.Join(
				order,
				" ",
			); got != c.want ||
				slices.ContainsFunc(outcomes, func(o engine.Outcome) bool { return o.Err != nil || o.Refused() }) {
				t.Errorf("after a tick of %v: %q, want %q; outcomes %v", c.lastTick, got, c.want, outcomes)
			}
		}
	})
}

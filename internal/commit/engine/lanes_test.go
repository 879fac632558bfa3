package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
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

const (
	mint   = `{"op":"mint","to":"a","currency":"gold","amount":1}`
	swords = `{"op":"create_item","to":"a","kind":"sword","quantity":%d}`
)

// startWorld runs a game, if there is one, in a world that has the account a.
func startWorld(t *testing.T, game *worldd.Game) *nodetest.Node {
	config := nodetest.Config(simdisk.New())
	config.Game = (*sim.Rules)(game)
	config.StallTimeout = time.Minute
	config.Stepper = &ticker.Stepper{Now: time.Now, OnFault: func(f *sim.Fault) { t.Error(f.Cause) }}
	n := nodetest.Start(t, config)
	n.Do("a", `{"op":"create_account","account":"a"}`)
	return n
}

func expectSentAway(t *testing.T, what string, out engine.Outcome) {
	t.Helper()
	if !errors.Is(out.Err, engine.ErrOverloaded) {
		t.Fatalf("%s should have been told to come again, and got the error %v", what, out.Err)
	}
}

func TestHeavyTransactionsWaitForTheirLaneAndOthersPass(t *testing.T) {
	attrs := strings.Repeat("x", 16_000)
	for name, heavy := range map[string]string{
		"many events":  fmt.Sprintf(swords, 2*engine.BulkWork),
		"large events": fmt.Sprintf(`{"op":"create_item","to":"a","kind":"sword","quantity":200,"attrs":{"t":%q}}`, attrs),
		"many stacks":  strings.Repeat(`{"op":"expect","holder":"a","kind":"sword","at_least":4000},`, 50) + mint,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := startWorld(t, nil)
				leave := n.Epoch().HoldHeavyLane()
				n.Do("middling", swords, 4000)
				before := n.Hash()
				began := time.Now()
				expectSentAway(t, "the heavy transaction", n.Try("heavy", "%s", heavy))
				if waited := time.Since(began); waited != engine.MaxLaneWait || n.Hash() != before {
					t.Errorf("it waited for %v, and the hash went from %s to %s", waited, before, n.Hash())
				}

				done := make(chan engine.Outcome)
				go func() { done <- n.Try("heavy", "%s", heavy) }()
				synctest.Wait()
				n.Do("bystander", mint)
				leave()
				if out := <-done; out.Err != nil || out.Refused() || out.Replayed {
					t.Errorf("in its turn the same key gave %+v", out)
				}
			})
		})
	}
}

func TestNoTransactionOfABatchOvertakesOneThatWasSentAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startWorld(t, nil)
		defer n.Epoch().HoldBulkLane()()
		batch := fmt.Sprintf(`{"txs":[{"key":"1","ops":[%s]},{"key":"2","ops":[%s]},{"key":"3","ops":[%[1]s]}]}`,
			mint, fmt.Sprintf(swords, 2*engine.QuickWork))
		requests, err := new(request.Parser).ParseBatch(batch)
		nodetest.Must(t, err)
		outcomes := make([]engine.Outcome, len(requests))
		nodetest.Must(t, n.Execute(requests, outcomes))
		nodetest.Must(t, outcomes[0].Err)
		expectSentAway(t, "the large transaction", outcomes[1])
		expectSentAway(t, "the small one behind it", outcomes[2])
		if wealth := n.Wealth(); wealth != "a gold 1" {
			t.Errorf("the world has %s", wealth)
		}
	})
}

func TestASlowCommandTakesTurnsUntilItIsQuickAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := worldd.NewGame("name = 'test'")
		pause := engine.SlowCommand
		worldd.NewServiceCommand(game, "ponder", func(*worldd.Tx, struct{}) (none struct{}, _ error) {
			time.Sleep(pause)
			return none, nil
		})
		n := startWorld(t, game)
		ponder := func(key string) engine.Outcome {
			synctest.Wait() // the bubble's time would stand while a batch waits for the lock to land
			return n.Try(key, `{"op":"call","command":"ponder"}`)
		}
		leave := n.Epoch().HoldHeavyLane()
		nodetest.Must(t, ponder("first").Err)
		nodetest.Must(t, ponder("second").Err)
		expectSentAway(t, "the third slow run", ponder("third"))
		leave()

		pause = 0
		nodetest.Must(t, ponder("third").Err)
		defer n.Epoch().HoldHeavyLane()()
		nodetest.Must(t, ponder("fourth").Err)
	})
}

func TestAnAccountOfAnySizeIsDeletedByOneRequest(t *testing.T) {
	n := startWorld(t, nil)
	n.Do("bag", `{"op":"create_container","holder":"a/bag"},{"op":"put_doc","account":"a","name":"d","value":1},`+mint)
	n.Do("first", swords, world.MaxEvents)
	n.Do("second", `{"op":"create_item","to":"a/bag","kind":"sword","quantity":5000}`)
	const deletion = `{"op":"delete_account","account":"a"}`

	before := n.Wealth()
	out := n.Try("with-another-op", mint+","+deletion)
	if answer := nodetest.JSON(out.Answer); !strings.Contains(answer, "as the only op") || n.Wealth() != before {
		t.Fatalf("beside another op the deletion gave %s, and left %s", answer, n.Wealth())
	}
	first := n.Do("alone", deletion)
	if again := n.Do("alone", deletion); !again.Replayed || again.Seq != first.Seq {
		t.Errorf("the deletion at seq %d was repeated as %+v", first.Seq, again)
	}
	if left := n.Accounts(); len(left) > 0 {
		t.Errorf("%d accounts are left", len(left))
	}
}

func TestADeletionInPartsThatAPowerLossCutsShortIsFinishedByTheSameRequest(t *testing.T) {
	d := simdisk.New()
	config := nodetest.Config(d)
	config.SegmentBytes = 16 << 20
	config.StallTimeout = time.Minute
	n := nodetest.Start(t, config)
	n.Do("account", `{"op":"create_account","account":"a"}`)
	n.Do("first", swords, world.MaxEvents)
	n.Do("second", swords, 10)
	before := n.Seq()
	var image atomic.Pointer[simdisk.Disk]
	d.SetHook(func(_, _ string) error {
		if image.Load() == nil && n.Seq() > before {
			image.Store(d.Crash(nil))
		}
		return nil
	})
	const deletion = `{"op":"delete_account","account":"a"}`
	n.Do("erase", deletion)

	config.FS = image.Load()
	n = nodetest.Start(t, config)
	if !strings.Contains(n.Account("a"), `"frozen":true`) {
		t.Fatalf("the power was not lost between two parts: %.200s", n.Account("a"))
	}
	if n.Do("erase", deletion).Replayed || len(n.Accounts()) > 0 {
		t.Errorf("%d accounts are left", len(n.Accounts()))
	}
}

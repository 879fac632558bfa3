package node_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

func inWorld[T any](t *testing.T, n *nodetest.Node, read func(*world.World) T) (value T) {
	must(t, n.Committed.View(func(s *replay.State) error {
		value = read(s.World)
		return nil
	}))
	return value
}

func TestDeletedAccountsLeaveMemoryAndTheirIDsStayTaken(t *testing.T) {
	t.Parallel()
	db := pgtest.Start(t)
	d, n := started(t, nil)
	var creates, deletes []string
	for i := range 300 {
		creates = append(creates, fmt.Sprintf(`{"op":"create_account","account":"p%d"}`, i))
		deletes = append(deletes, fmt.Sprintf(`{"op":"delete_account","account":"p%d"}`, i))
	}
	n.Do("create", "%s", strings.Join(creates, ","))
	n.MustHibernate("p7")
	n.MustCheckpoint()
	n.Do("delete", "%s", strings.Join(deletes, ","))
	must(t, harness.Await("the rows to leave", func() bool {
		return inWorld(t, n, func(w *world.World) int64 {
			_, holders := w.UnburiedCount()
			return holders
		}) == 4
	}))
	check := func(when string) {
		if out := n.Try(
			when,
			`{"op":"create_account","account":"p7","if_missing":true}`,
		); !strings.Contains(
			nodetest.JSON(out.Answer),
			"was deleted",
		) {
			t.Errorf("%s: %s, %v", when, nodetest.JSON(out.Answer), out.Err)
		}
		if accounts := n.Accounts(); len(accounts) != 2 {
			t.Errorf("%s, %d accounts are listed", when, len(accounts))
		}
	}
	check("at once")
	n.MustCheckpoint()
	check("after a checkpoint")
	must(t, n.Close())

	// A restored world has no history, so SQL gets the deleted accounts from its state.
	_, err := recovery.Recover(recovery.Options{Dir: nodetest.Dir, FS: d}, recovery.Request{Into: "/new"})
	must(t, err)
	config := nodetest.Config(d)
	config.Dir = "/new"
	config.Postgres = nodetest.Connect(t, db.URL())
	n = nodetest.Start(t, config)
	check("after a restore")
	n.AwaitSQL()
	db.Expect(`SELECT count(*) FROM worldd.accounts WHERE deleted_at IS NOT NULL`, "300")
}

func TestSleepersTimersLeaveMemoryAndStillFireOnce(t *testing.T) {
	const delay = 2 * time.Hour
	game := worldd.NewGame("")
	reward := worldd.NewTimer(game, "reward", func(tx *worldd.Tx, amount int64) error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: amount})
		return nil
	})
	worldd.NewCommand(game, "promise", func(tx *worldd.Tx, amount int64) (bool, error) {
		reward.Set(tx, fmt.Sprint(amount), delay, amount)
		return true, nil
	})
	worldd.NewCommand(game, "withdraw", func(tx *worldd.Tx, amount int64) (bool, error) {
		_, isSet := reward.Due(tx, fmt.Sprint(amount))
		reward.Cancel(tx, fmt.Sprint(amount))
		return isSet, nil
	})
	synctest.Test(t, func(t *testing.T) {
		d := simdisk.New()
		config := nodetest.Config(d)
		config.Game = (*sim.Rules)(game)
		n := nodetest.Start(t, config)
		accounts := []string{"patient", "fickle", "gone"}
		for _, account := range accounts {
			n.Do(
				account,
				`{"op":"create_account","account":%q},{"op":"call","command":"promise","as":%[1]q,"args":1},`+
					`{"op":"call","command":"promise","as":%[1]q,"args":10}`,
				account,
			)
		}
		n.MustHibernate(accounts...)
		expectTimers := func(all, stored int64) {
			t.Helper()
			time.Sleep(2 * time.Minute)
			if got := [2]int64{
				inWorld(t, n, (*world.World).TimerCount),
				inWorld(t, n, (*world.World).StoredTimerCount),
			}; got != [2]int64{
				all,
				stored,
			} {
				t.Fatalf("%d timers are set, and %d of them stored", got[0], got[1])
			}
		}
		expectTimers(6, 6)
		n.MustCheckpoint()
		n.Do("withdraw", `{"op":"call","command":"withdraw","as":"fickle","args":10}`)
		n.Do("delete", `{"op":"delete_account","account":"gone"}`)
		n.MustHibernate("fickle")
		expectTimers(3, 3)

		must(t, n.Close())
		time.Sleep(delay - 6*time.Minute)
		n = nodetest.Start(t, config)
		time.Sleep(2*time.Minute - time.Second)
		if strings.Contains(n.Account("patient"), "gold") {
			t.Fatal("a timer has fired early")
		}
		time.Sleep(2 * time.Second)
		if !strings.Contains(n.Account("patient"), `"gold":"11"`) || !strings.Contains(n.Account("fickle"), `"gold":"1"`) {
			t.Errorf("%s %s", n.Account("patient"), n.Account("fickle"))
		}
		expectTimers(0, 0)
		hash := n.Hash()
		must(t, n.Close())
		expectIntact(t, d, hash)
	})
}

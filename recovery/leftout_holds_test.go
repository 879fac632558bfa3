package recovery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

const (
	tenPotions  = `{"op":"create_item","to":"a","kind":"potion","quantity":10}`
	holdGold    = `{"op":"hold","hold":"x","from":"a","currency":"gold","amount":4,"expires_in":86400}`
	holdPotions = `{"op":"hold","hold":"y","from":"a","kind":"potion","quantity":6,"expires_in":86400}`
	captureGold = `{"op":"capture","hold":"x","from":"a","to":"b","amount":3}`
	releaseGold = `{"op":"release","hold":"x","from":"a"}`
	bothHolds   = fiveGold + "," + tenPotions + "," + holdGold + "," + holdPotions
)

// submitExpiring submits a list, and lets every hold expire before each line.
func submitExpiring(t *testing.T, n *nodetest.Node, lines []string) {
	t.Helper()
	for _, line := range lines {
		n.MustExpire(n.LiveHolds()...)
		if refusal := send(t, n, line); refusal != "" {
			t.Fatalf("%s in %s", refusal, line)
		}
	}
}

func expectReplayable(t *testing.T, n *nodetest.Node, opts recovery.Options) {
	t.Helper()
	hash := n.Hash()
	must(t, n.Close())
	report, err := recovery.Verify(opts)
	must(t, err)
	if report.Hash != hash || len(report.Damage) > 0 {
		t.Errorf("the journal replays to %+v, and the hash was %s", report, hash)
	}
}

func TestListEqualsTheOriginalThoughEveryHoldExpiresFirst(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, seed uint64) {
		p := restoreRandomHistoryWith(t, seed, func(n *nodetest.Node) { n.MustExpire(n.LiveHolds()...) })
		n := startRestoredWith(t, p.disk, nodetest.WithTables)
		lines := linesOf(t, p.disk, restorelist.LeftOutFile)
		if !strings.Contains(strings.Join(lines, ""), `"hold":`) {
			t.Error("no line concerns a hold")
		}
		submitExpiring(t, n, slices.Concat(lines, lines))
		if got := stateOf(n); got != p.holdings {
			t.Fatalf("got\n%s\nwant\n%s\n%+v", got, p.holdings, p.left)
		}
		expectReplayable(t, n, recovery.Options{Dir: "/new", FS: p.disk})
	})
}

func TestCaptureGoesThroughAfterTheLeaderHasExpiredItsHold(t *testing.T) {
	// An exact hold can be given any expiry, and an exact capture ignores it. The old world expires nothing meanwhile.
	const brief = `{"op":"hold","hold":"x","from":"a","time":"1"},` +
		`{"op":"transfer","from":"a","to":"a/hold/x","currency":"gold","amount":4}`
	const capture = `{"op":"transfer","from":"a/hold/x","to":"b","currency":"gold","amount":4},` +
		`{"op":"capture","hold":"x","from":"a"}`
	r := leaveOut(t, fiveGold, func(n *nodetest.Node) {
		switchTimers(t, n, false)
		expectRefusals(t, []string{
			send(t, n, `{"key":"hold","exact":true,"ops":[`+brief+`]}`),
			send(t, n, `{"key":"capture","exact":true,"ops":[`+capture+`]}`),
		}, "", "")
		switchTimers(t, n, true)
	})
	for _, line := range linesOf(t, r.disk, restorelist.LeftOutFile) {
		for deadline := time.Now().Add(time.Minute); r.Holds() != ""; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the hold does not expire")
			}
		}
		if refusal := send(t, r.Node, line); refusal != "" {
			t.Fatal(refusal)
		}
	}
	r.expectWealth(t, "a gold 1; b gold 4")
}

func TestExpiredHoldsOfASleeperAreCapturedAfterARestart(t *testing.T) {
	r := leaveOut(t, bothHolds, func(n *nodetest.Node) {
		n.Do("pay", captureGold+`,{"op":"capture","hold":"y","from":"a","to":"b","amount":2}`)
	})
	r.MustExpire(r.LiveHolds()...)
	r.MustHibernate("a")
	r.MustCheckpoint()
	must(t, r.Close())
	r.Node = startRestored(t, r.disk)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectOriginal(t)

	underAnotherKey := strings.Replace(linesOf(t, r.disk, restorelist.LeftOutFile)[0], `"pay"`, `"again"`, 1)
	expectRefusals(t, []string{send(t, r.Node, underAnotherKey)}, "unknown_hold")
	expectReplayable(t, r.Node, recovery.Options{Dir: "/new", FS: r.disk})
}

func TestLineDoesNotPayAHoldThatHasEndedAnotherWay(t *testing.T) {
	for since, wealth := range map[string]string{captureGold: "a gold 7; b gold 3", releaseGold: "a gold 10"} {
		r := leaveOut(t, fiveGold+","+fiveGold+","+holdGold, func(n *nodetest.Node) { n.Do("pay", captureGold) })
		r.Do("since", "%s", since)
		r.Do("another hold", holdGold)
		expectRefusals(t, submit(t, r.Node, r.disk, restorelist.LeftOutFile), "unknown_hold")
		r.expectWealth(t, wealth)
	}
}

func TestReleaseOfAnExpiredHoldDoesNothingMore(t *testing.T) {
	r := leaveOut(t, bothHolds, func(n *nodetest.Node) {
		n.Do("cancel", releaseGold)
		n.MustExpire(n.LiveHolds()...)
	})
	r.MustExpire(r.LiveHolds()...)
	r.Do("spend", holdGold+`,{"op":"move_item","from":"a","to":"b","kind":"potion","quantity":10}`)
	before := stateOf(r.Node)
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	if got := stateOf(r.Node); got != before {
		t.Errorf("got\n%s\nwant\n%s", got, before)
	}
}

func TestReleaseIgnoresCapsAndCapacityAgain(t *testing.T) {
	r := leaveOut(t, fiveGold+","+plainSword+","+holdGold, func(n *nodetest.Node) {
		n.Do("fill", `{"op":"hold","hold":"y","from":"a","item":1,"expires_in":86400},`+
			`{"op":"update_container","holder":"a","capacity":0},{"op":"mint","to":"a","currency":"gold","amount":999999}`)
		n.Do("cancel", releaseGold+`,{"op":"release","hold":"y","from":"a"}`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, "a gold 1000004; a sword 1")
}

func TestDeletionIsRepeatedThoughAHoldHasExpiredIntoAContainer(t *testing.T) {
	const setUp = `{"op":"create_container","holder":"a/bag"},{"op":"mint","to":"a/bag","currency":"gold","amount":5},` +
		`{"op":"hold","hold":"x","from":"a/bag","currency":"gold","amount":4,"expires_in":86400}`
	r := leaveOut(t, setUp, func(n *nodetest.Node) { n.Do("erase", `{"op":"delete_account","account":"a"}`) })
	submitExpiring(t, r.Node, linesOf(t, r.disk, restorelist.LeftOutFile))
	r.expectOriginal(t)
}

func TestReleaseIsHeldBackWithTheLineThatMakesItsHold(t *testing.T) {
	r := leaveOut(t, fiveGold, func(n *nodetest.Node) {
		play(t, n, holdGold, spawnSomething)
		n.Do("cancel", releaseGold)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile, restorelist.HeldFile)
	r.expectOriginal(t)
}

func TestRevertedCaptureIsNotUndoneTwiceAfterItsHoldHasExpired(t *testing.T) {
	r := leaveOut(t, fiveGold+`,{"op":"mint","to":"b","currency":"gold","amount":50},`+holdGold, func(n *nodetest.Node) {
		mustRevert(t, n, `"seqs":[%d]`, n.Do("pay", captureGold).Seq)
	})
	submitExpiring(t, r.Node, linesOf(t, r.disk, restorelist.LeftOutFile))
	if nodetest.Revert(apiOf(r.Node), fmt.Sprintf(`"seqs":[%d]`, r.Do("pay", captureGold).Seq)) {
		t.Error("the capture was undone twice")
	}
	r.expectWealth(t, "a gold 5; b gold 50")
	mustSubmit(t, r.Node, r.disk, restorelist.RevertedFile)
	r.expectWealth(t, "a gold 2; b gold 53")
}

func switchTimers(t *testing.T, n *nodetest.Node, on bool) {
	run := func(_ *sim.Sim, tx *world.Txn) error { return tx.SwitchCommand(world.AllTimers, on) }
	must(t, n.Run("switch", "admin", run))
}

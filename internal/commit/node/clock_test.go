package node_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
)

const year = 365 * 24 * time.Hour

// systemClock is a machine's clock, which a test can put wrong.
type systemClock struct{ offset atomic.Int64 }

func (c *systemClock) wrongBy() time.Duration { return time.Duration(c.offset.Load()) }
func (c *systemClock) set(by time.Duration)   { c.offset.Store(int64(by)) }

func withClock(t *testing.T) (*systemClock, node.Config, *nodetest.Node) {
	system := &systemClock{}
	config := nodetest.Config(simdisk.New())
	config.ClockError = system.wrongBy
	config.History.Age = 90 * 24 * time.Hour
	config.Checkpoints.Keep = 1
	n := nodetest.Start(t, config)
	n.Do("set-up", setUp)
	grantThrough(n, "old", 2)
	time.Sleep(time.Minute)
	return system, config, n
}

// timeOf returns the time that history gives for the transaction of a key.
func timeOf(t *testing.T, n *nodetest.Node, key string) (at time.Time) {
	t.Helper()
	h := n.History()
	must(t, h.Each(0, h.End.Seq, func(tx *replay.Committed) error {
		if tx.Key == key {
			at = time.UnixMicro(tx.TimeMicros)
		}
		return nil
	}))
	return at
}

func expectStampedNow(t *testing.T, n *nodetest.Node, key string) {
	t.Helper()
	n.Do(key, grant)
	if off := time.Since(timeOf(t, n, key)); off.Abs() > time.Second {
		t.Fatalf("%s is stamped %v ago", key, off)
	}
}

func TestRunningNodeIgnoresAJumpOfTheClock(t *testing.T) {
	for _, jump := range []time.Duration{year, -year} {
		synctest.Test(t, func(t *testing.T) {
			system, _, n := withClock(t)
			system.set(jump)
			time.Sleep(2 * time.Minute)
			expectStampedNow(t, n, "during")
			if alarmCodes(n) != "clock" {
				t.Errorf("%v", n.Alarms.List())
			}
			system.set(0)
			time.Sleep(2 * time.Second)
			expectStampedNow(t, n, "after")
			if alarmCodes(n) != "" || n.History().Oldest().Seq > 0 {
				t.Errorf("%v, and history begins at seq %d", n.Alarms.List(), n.History().Oldest().Seq)
			}
		})
	}
}

func TestSmallStepOfTheClockIsMadeUpGradually(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		system, _, n := withClock(t)
		system.set(-10 * time.Second)
		for last := n.Now(); time.Until(n.Now()) > system.wrongBy()+time.Millisecond; last = n.Now() {
			time.Sleep(time.Second)
			if step := n.Now().Sub(last); step < 900*time.Millisecond || step > time.Second {
				t.Fatalf("a second took %v", step)
			}
		}
		if alarmCodes(n) != "" {
			t.Errorf("%v", n.Alarms.List())
		}
	})
}

func TestClockThatWasAheadAcrossARestartPrunesNothingAndIsCorrected(t *testing.T) {
	for _, restartAgain := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			system, config, n := withClock(t)
			must(t, n.Close())
			system.set(year)
			n = nodetest.Start(t, config)
			time.Sleep(time.Minute)
			wrongAt := time.Now()
			wrong := n.Do("wrong", grant)
			time.Sleep(time.Minute)
			grantThrough(n, "ahead", 2)
			time.Sleep(2 * time.Minute)
			if n.History().Oldest().Seq > 0 {
				t.Fatal("history has been pruned as old")
			}
			n.Do("last wrong", grant)
			system.set(0)
			if restartAgain {
				must(t, n.Close())
				n = nodetest.Start(t, config)
			}
			time.Sleep(3 * time.Second)
			expectStampedNow(t, n, "right")
			if off := timeOf(t, n, "wrong").Sub(wrongAt); off.Abs() > time.Second || alarmCodes(n) != "clock_corrected" {
				t.Fatalf("the corrected time is off by %v; %v", off, n.Alarms.List())
			}
			end := n.History().End
			if seq := end.SeqAt(wrongAt.Add(30 * time.Second).UnixMicro()); seq != wrong.Seq {
				t.Errorf("by time, the seq is %d and not %d", seq, wrong.Seq)
			}
			must(t, n.Close())
			report, err := recovery.Recover(
				recovery.Options{Dir: nodetest.Dir, FS: config.FS},
				recovery.Request{DryRun: true, UntilTime: wrongAt.Add(30 * time.Second)},
			)
			if err != nil || report.Seq != wrong.Seq {
				t.Errorf("a restore to that time ends at seq %d and not %d: %v", report.Seq, wrong.Seq, err)
			}
		})
	}
}

func TestStartWithAClockInThePastKeepsTheWorldsTimeUntilItIsSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		system, config, n := withClock(t)
		before := timeOf(t, n, "old1/19")
		must(t, n.Close())
		time.Sleep(time.Hour)
		system.set(-20 * year)
		n = nodetest.Start(t, config)
		time.Sleep(time.Second)
		n.Do("during", grant)
		if at := timeOf(
			t,
			n,
			"during",
		); !at.After(before) || alarmCodes(n) != "clock" ||
			!timeOf(t, n, "old1/19").Equal(before) {
			t.Fatalf("stamped %v after %v; %v", at, before, n.Alarms.List())
		}
		system.set(0)
		time.Sleep(2 * time.Second)
		expectStampedNow(t, n, "after")
	})
}

func TestOperatorCanVouchForTheClockOfAWorldThatWasBornAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		system := &systemClock{}
		system.set(year)
		config := nodetest.Config(simdisk.New())
		config.ClockError = system.wrongBy
		n := nodetest.Start(t, config)
		n.Do("set-up", setUp)
		system.set(0)
		time.Sleep(2 * time.Second)
		today := time.Now().UTC().Format(time.DateOnly)
		if alarms := n.Alarms.List(); len(alarms) != 1 || !strings.HasSuffix(alarms[0].Message, "--trust-clock "+today) {
			t.Fatalf("%v", alarms)
		}
		must(t, n.Close())

		config.TrustClock = time.Now().Add(-10 * 24 * time.Hour)
		n = nodetest.Start(t, config)
		if n.Now().Before(time.Now().Add(year / 2)) {
			t.Fatal("a flag from another day has counted")
		}
		must(t, n.Close())
		config.TrustClock = time.Now().Truncate(24 * time.Hour)
		n = nodetest.Start(t, config)
		expectStampedNow(t, n, "right")
		if timeOf(t, n, "set-up").After(time.Now()) {
			t.Error("history is still in the future")
		}
	})
}

func TestNodeWithAWrongClockTakesTheClustersTime(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	wrong := g.other(g.do("first", grant))
	must(t, wrong.Close())
	wrong.clock.set(year)
	g.start(wrong)
	g.agree()
	g.await("it to lead", func() bool {
		return g.do("first", grant).Members.HandOver(t.Context(), wrong.name) == nil && wrong.Leads()
	})
	g.do("second", grant)
	g.agree()
	if off := time.Until(timeOf(t, wrong.Node, "second")); off > time.Minute {
		t.Errorf("it stamps %v ahead", off)
	}
	g.await("its alarm", func() bool { return alarmCodes(wrong.Node) == "clock" })
}

func TestPassingStepBackIsNotTakenForTheEndOfRealDowntime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		system, config, n := withClock(t)
		must(t, n.Close())
		time.Sleep(10 * time.Hour)
		n = nodetest.Start(t, config)
		began := time.Now()
		n.Do("right", grant)
		system.set(-8 * time.Hour)
		time.Sleep(5 * time.Minute)
		system.set(0)
		time.Sleep(2 * time.Second)
		expectStampedNow(t, n, "later")
		if off := timeOf(t, n, "right").Sub(began); off.Abs() > time.Second || alarmCodes(n) != "" {
			t.Errorf("an old stamp has moved by %v; %v", off, n.Alarms.List())
		}
	})
}

func TestHistoryStillAgesAfterACorrection(t *testing.T) {
	for _, ahead := range []time.Duration{year, 8 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			system, config, n := withClock(t)
			must(t, n.Close())
			config.History.Age = 20 * time.Minute
			config.Checkpoints.Interval = time.Minute
			system.set(ahead)
			n = nodetest.Start(t, config) // its only wrong stamp is on an empty batch
			time.Sleep(5 * time.Second)
			system.set(0)
			for i := range 40 {
				n.Do(fmt.Sprint(i), grant)
				time.Sleep(time.Minute)
			}
			if keys := keysInHistory(t, n); len(keys) < 20 || len(keys) > 25 || alarmCodes(n) != "clock_corrected" {
				t.Errorf("ahead by %v: history has %v; %v", ahead, keys, n.Alarms.List())
			}
		})
	}
}

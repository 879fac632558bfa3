package recovery_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

func daysAgo(days int) time.Time { return time.Now().Add(-time.Duration(days) * 24 * time.Hour) }

func TestLinesKeepTheDatesOfTheirKeys(t *testing.T) {
	date := daysAgo(10)
	const tooMuch = `{"op":"burn","from":"a","currency":"gold","amount":500}`
	requests := map[string]string{
		"granted": nodetest.Dated(fiveGold, date),
		"refused": nodetest.Dated(tooMuch, date),
		fmt.Sprintf("dk1_%d_0123456789abcdef", date.Unix()): fiveGold,
	}
	answers := map[string]string{}
	r := leaveOut(t, "", func(n *nodetest.Node) {
		for key, ops := range requests {
			answers[key] = nodetest.JSON(n.Try(key, "%s", ops).Answer)
		}
		n.MustForgetKeys(daysAgo(20))
	})
	if lines := linesOf(t, r.disk, restorelist.LeftOutFile); len(lines) != len(requests) {
		t.Errorf("the lines are %s", lines)
	}
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	for key, ops := range requests {
		if again := r.Try(key, "%s", ops); !again.Replayed || nodetest.JSON(again.Answer) != answers[key] {
			t.Errorf("%s gets %s and %v, want %s", key, nodetest.JSON(again.Answer), again.Err, answers[key])
		}
	}

	r.MustForgetKeys(date)
	for key, ops := range requests {
		if err := r.Try(key, "%s", ops).Err; !errors.Is(err, world.ErrKeyExpired) {
			t.Errorf("once its day is forgotten, %s gets %v", key, err)
		}
	}
	const expired = "the key has expired"
	expectRefusals(t, submit(t, r.Node, r.disk, restorelist.LeftOutFile), expired, expired, expired)
	r.expectWealth(t, "a gold 10")
}

func TestLineOfAForgottenKeyThatWasUsedAgainIsHeld(t *testing.T) {
	old := daysAgo(10)
	r := leaveOut(t, nodetest.Dated(fiveGold, old), func(n *nodetest.Node) {
		n.Do("later", "%s", nodetest.Dated(fiveGold, old))
		n.MustForgetKeys(old)
		n.Do("set-up", "%s", nodetest.Dated(fiveGold, time.Now()))
		n.Do("later", fiveGold)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	if r.left.Held != 2 || !strings.Contains(r.left.FirstHeld[0].Why, "had forgotten") {
		t.Errorf("%+v", r.left)
	}
	r.MustForgetKeys(old)
	mustSubmit(t, r.Node, r.disk, restorelist.HeldFile)
	r.expectWealth(t, "a gold 20")
}

func TestBackupsAndRecoveryCrossTheForgettingOfKeys(t *testing.T) {
	d := simdisk.New()
	n := nodetest.Start(t, archiving(d))
	forgotten := nodetest.Dated(fiveGold, daysAgo(10))
	kept := nodetest.Dated(fiveGold, daysAgo(5))
	n.Do("a", `{"op":"create_account","account":"a"}`)
	n.Do("in a checkpoint", "%s", forgotten)
	n.Do("used again", "%s", forgotten)
	n.Do("kept", "%s", kept)
	n.MustCheckpoint()
	n.MustBackUp(d, "/before")
	n.Do("in memory", "%s", forgotten)
	n.MustForgetKeys(daysAgo(10))
	n.MustBackUp(d, "/after")
	n.Do("used again", "%s", kept)
	n.MustCheckpoint()
	n.MustBackUp(d, "/last")
	hash := n.Hash()
	expectReplayable(t, n, at(d))

	for name, req := range map[string]recovery.Request{
		"an earlier backup":   {Backup: "/before", Archive: "/archive"},
		"a backup just after": {Backup: "/after", Archive: "/archive"},
		"the last backup":     {Backup: "/last"},
		"a checkpoint":        {},
	} {
		t.Run(name, func(t *testing.T) {
			copied := d.Crash(nil)
			req.Into = "/new"
			report, err := recovery.Recover(at(copied), req)
			must(t, err)
			if report.Hash != hash {
				t.Errorf("%+v, and the hash was %s", report, hash)
			}
			n := startRestored(t, copied)
			for _, key := range []string{"in a checkpoint", "in memory"} {
				if err := n.Try(key, "%s", forgotten).Err; !errors.Is(err, world.ErrKeyExpired) {
					t.Errorf("%s gets %v", key, err)
				}
			}
			if !n.Do("kept", "%s", kept).Replayed || !n.Do("used again", "%s", kept).Replayed || n.Wealth() != "a gold 25" {
				t.Errorf("a key is lost, which leaves %s", n.Wealth())
			}
			expectReplayable(t, n, recovery.Options{Dir: "/new", FS: copied})
		})
	}
}

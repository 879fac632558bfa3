package recovery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// serveSteps serves a game whose steps give each account 10 gold, and then a 1 more. If spawns is set, the visit to b
// also spawns an entity.
func serveSteps(t *testing.T, d disk.FS, dir string, spawns bool) *nodetest.Node {
	game := worldd.NewGame("")
	game.OnDeployAccounts("gift", func(tx *worldd.Tx) error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: 10})
		if spawns && tx.Account() == "b" {
			tx.Spawn(space.Metres(1, 0, 1))
		}
		return nil
	})
	game.OnDeploy("bonus", func(tx *worldd.Tx) error {
		tx.Do(worldd.Mint{To: "a", Currency: "gold", Amount: 1})
		return nil
	})
	config := archiving(d)
	config.Dir = dir
	config.Game = (*sim.Rules)(game)
	config.Manifest = &config.Starter
	config.Manifest.Zones = []world.ZoneSpec{{Name: "town", Max: space.Metres(10, 0, 10)}}
	config.Manifest.Start = "town"
	config.Stepper = &ticker.Stepper{Now: time.Now, OnFault: func(f *sim.Fault) { t.Error(f.Cause) }}
	return nodetest.Start(t, config)
}

func runSteps(t *testing.T, n *nodetest.Node) {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = n.Epoch().RunHousekeeping()
		must(t, err)
	}
}

// restoreBeforeSteps runs the steps of serveSteps, and serves a restore to just before them.
func restoreBeforeSteps(t *testing.T, holdTimers, spawns bool) (*simdisk.Disk, restored) {
	d := simdisk.New()
	n := nodetest.Start(t, archiving(d))
	for _, account := range []string{"a", "b", "c"} {
		n.Do(account, `{"op":"create_account","account":%q}`, account)
	}
	n.MustBackUp(d, "/backup")
	req := restoreTo(n.Seq())
	req.HoldTimers = holdTimers
	must(t, n.Close())

	n = serveSteps(t, d, nodetest.Dir, spawns)
	runSteps(t, n)
	n.Do("spend", `{"op":"transfer","from":"a","to":"b","currency":"gold","amount":5}`)
	must(t, n.Close())
	report, err := recovery.Recover(at(d), req)
	must(t, err)
	if report.LeftOut.WithTimers == 0 {
		t.Error("the report does not advise holding the steps")
	}
	return d, restored{Node: serveSteps(t, d, "/new", spawns)}
}

func releaseSteps(t *testing.T, n *nodetest.Node) {
	t.Helper()
	if reply := nodetest.Post(apiOf(n), "/v1/commands/enable", `{"name":"`+world.AllTimers+`"}`); reply.Code != 200 {
		t.Fatal(reply.Body)
	}
	runSteps(t, n)
}

const wealthAfterSteps = "a gold 6; b gold 15; c gold 10"

func TestAListRepeatsHeldSteps(t *testing.T) {
	d, r := restoreBeforeSteps(t, true, false)
	runSteps(t, r.Node)
	mustSubmit(t, r.Node, d, restorelist.LeftOutFile)
	r.expectWealth(t, wealthAfterSteps)
	releaseSteps(t, r.Node)
	r.expectWealth(t, wealthAfterSteps)
}

func TestAListDoesNotRepeatAStepThatHasRunAgain(t *testing.T) {
	d, r := restoreBeforeSteps(t, false, false)
	runSteps(t, r.Node)
	if refusals := submit(t, r.Node, d, restorelist.LeftOutFile); len(refusals) != 6 {
		t.Error(refusals)
	}
	r.expectWealth(t, wealthAfterSteps)
}

func TestTheWorldGoesOnFromADeletedLineOfAStep(t *testing.T) {
	d, r := restoreBeforeSteps(t, true, false)
	for _, line := range linesOf(t, d, restorelist.LeftOutFile) {
		if !strings.Contains(line, `"key":"b"`) {
			send(t, r.Node, line)
		}
	}
	r.expectWealth(t, "a gold 5; b gold 5")
	releaseSteps(t, r.Node)
	r.expectWealth(t, wealthAfterSteps)
}

func TestNoListHasAStepThatChangedEntities(t *testing.T) {
	d, r := restoreBeforeSteps(t, true, true)
	mustSubmit(t, r.Node, d, restorelist.LeftOutFile)
	r.expectWealth(t, "a gold 5; b gold 5")
	if lines := linesOf(t, d, restorelist.HeldFile); len(lines) > 0 {
		t.Error(lines)
	}
	releaseSteps(t, r.Node)
	r.expectWealth(t, wealthAfterSteps)
}

func TestAStepThatIsRevertedStaysDone(t *testing.T) {
	_, r := restoreBeforeSteps(t, false, false)
	runSteps(t, r.Node)
	if !nodetest.Revert(apiOf(r.Node), fmt.Sprintf(`"seqs":[%d]`, r.Seq())) {
		t.Fatal("nothing was reverted")
	}
	runSteps(t, r.Node)
	r.expectWealth(t, "a gold 10; b gold 10; c gold 10")
}

package node_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/internal/commit/deploy"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// goldFiles returns a manifest whose limit of gold tells it from others.
func goldFiles(version, gold int, more ...string) *world.Files {
	text := fmt.Sprintf("name = \"test\"\nversion = %d\n[currencies.gold]\nmax = %d\n", version, gold)
	return &world.Files{Manifest: "w.toml", Data: map[string][]byte{"w.toml": []byte(text + strings.Join(more, "\n"))}}
}

func readFiles(t *testing.T, files *world.Files) *world.Catalog {
	catalog, err := manifest.Gather(manifest.FromFiles(files), files.Manifest, manifest.Read)
	must(t, err)
	return &catalog
}

func tryDeploy(n *nodetest.Node, req deploy.Request) (deploy.Result, error) {
	req.Source = world.SourceAPI
	req.Actor = "admin"
	return n.Deployments.Deploy(n.Life, req)
}

// mustDeploy makes a deployment, or a rollback if the files are nil.
func mustDeploy(t *testing.T, n *nodetest.Node, files *world.Files) {
	t.Helper()
	_, err := tryDeploy(n, deploy.Request{Files: files})
	must(t, err)
}

func startWithFile(t *testing.T, fsys *simdisk.Disk, files *world.Files) *nodetest.Node {
	config := nodetest.Config(fsys)
	config.Manifest = readFiles(t, files)
	return nodetest.Start(t, config)
}

func expectGoldLimit(t *testing.T, n *nodetest.Node, want int64) {
	t.Helper()
	if got := catalogOf(t, n).Currencies[0].Max; got != want {
		t.Fatalf("the limit of gold is %d, and should be %d", got, want)
	}
}

func TestAStartDoesNotUndoADeploymentOrARollback(t *testing.T) {
	fsys := simdisk.New()
	n := startWithFile(t, fsys, goldFiles(1, 10))
	mustDeploy(t, n, goldFiles(1, 20))
	mustDeploy(t, n, goldFiles(3, 30))
	mustDeploy(t, n, nil)
	must(t, n.Close())

	binary := readFiles(t, goldFiles(1, 10))
	for _, start := range []manifestStart{
		{binary: binary, file: readFiles(t, goldFiles(1, 10)), wantGold: 20},
		{binary: binary, file: readFiles(t, goldFiles(3, 30)), wantGold: 20},
		{binary: binary, file: readFiles(t, goldFiles(0, 99)), wantGold: 20, wantAlarm: "raise its version to 4"},
		{binary: binary, file: readFiles(t, goldFiles(3, 99)), wantGold: 20, wantAlarm: "worldctl deploy"},
		{binary: readFiles(t, goldFiles(3, 30)), wantGold: 20},
		{binary: readFiles(t, goldFiles(9, 99)), wantGold: 20, wantAlarm: "keeps its deployment 4"},
		{binary: binary, file: readFiles(t, goldFiles(4, 40)), wantGold: 40},
	} {
		start.run(t, fsys)
	}
}

func TestEachRollbackGoesFurtherBack(t *testing.T) {
	n := startWithFile(t, simdisk.New(), goldFiles(1, 10))
	mustDeploy(t, n, goldFiles(2, 20))
	mustDeploy(t, n, goldFiles(3, 30))
	for _, want := range []int64{20, 10} {
		mustDeploy(t, n, nil)
		expectGoldLimit(t, n, want)
	}
	if _, err := tryDeploy(n, deploy.Request{}); !errors.Is(err, host.ErrRefused) {
		t.Errorf("a rollback from the first deployment gave %v", err)
	}
	_, err := tryDeploy(n, deploy.Request{RollbackTo: 3})
	must(t, err)
	expectGoldLimit(t, n, 30)

	for i := range world.KeptDeployments {
		mustDeploy(t, n, goldFiles(3, 100+i))
	}
	if _, err := tryDeploy(n, deploy.Request{RollbackTo: 6}); !strings.Contains(fmt.Sprint(err), "the last 20") {
		t.Errorf("a rollback to a forgotten deployment gave %v", err)
	}
}

func TestADeploymentThatCannotBeRolledBackSaysSo(t *testing.T) {
	config := nodetest.Config(simdisk.New())
	config.Manifest = readFiles(t, goldFiles(1, 10))
	config.Manifest.Files = nil
	n := nodetest.Start(t, config)
	for i, want := range []bool{true, false} {
		result, err := tryDeploy(n, deploy.Request{Files: goldFiles(1, 20+i)})
		must(t, err)
		if strings.Contains(fmt.Sprint(result.Warnings), "no rollback") != want {
			t.Errorf("the deployment %d warns of %q", result.Deployment.Number, result.Warnings)
		}
	}
}

func TestOfDeploymentsAtOnceOneIsMadeAndItsRetryIsRecognised(t *testing.T) {
	n := startWithFile(t, simdisk.New(), goldFiles(1, 10))
	request := func(i int) deploy.Request { return deploy.Request{Files: goldFiles(1, 20+i), IfCurrent: new(int64(1))} }
	errs := make([]error, 4)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { _, errs[i] = tryDeploy(n, request(i)) })
	}
	callers.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if i != winner && !errors.Is(err, deploy.ErrConflict) || winner < 0 {
			t.Fatalf("the deployments gave %v", errs)
		}
	}
	expectGoldLimit(t, n, int64(20+winner))

	mustDeploy(t, n, goldFiles(1, 30))
	retry, err := tryDeploy(n, request(winner))
	if err != nil || retry.Outcome != deploy.Replayed || retry.Deployment.Number != 2 {
		t.Errorf("the retry gave %+v, %v", retry, err)
	}
	expectGoldLimit(t, n, 30)
}

// The disk is copied before each of its operations, as a loss of power there would leave it.
func TestPowerLossDuringADeploymentLeavesTheOldOrTheNew(t *testing.T) {
	fsys := simdisk.New()
	n := startWithFile(t, fsys, goldFiles(1, 10))
	next := goldFiles(2, 20, "[zones.town]\nmin = [0, 0]\nmax = [9, 9]")
	for i := 0; len(next.Data["w.toml"]) < 1500<<10; i++ { // so that it takes several batches
		next.Data["w.toml"] = fmt.Appendf(next.Data["w.toml"], "\n# %x", sha256.Sum256(fmt.Append(nil, i)))
	}
	var mu sync.Mutex
	var crashed []*simdisk.Disk
	fsys.SetHook(func(op, _ string) error {
		if op == "sync" {
			mu.Lock()
			defer mu.Unlock()
			crashed = append(crashed, fsys.Crash(nil))
		}
		return nil
	})
	mustDeploy(t, n, next)
	fsys.SetHook(nil)
	must(t, n.Close())

	versions := map[int64]bool{}
	for _, left := range append(crashed, fsys) {
		again := startWithFile(t, left, goldFiles(1, 10))
		catalog := catalogOf(t, again)
		versions[catalog.Version] = true
		if catalog.Currencies[0].Max != 10*catalog.Version || len(catalog.Zones) != int(catalog.Version)-1 {
			t.Errorf("the world has %+v", catalog)
		}
		mustDeploy(t, again, next)
		must(t, again.Close())
	}
	if len(versions) != 2 {
		t.Errorf("%d crashes left only the versions %v", len(crashed), versions)
	}
}

func TestADeploymentGivesAPlainDatabaseItsTicks(t *testing.T) {
	n := startWithFile(t, simdisk.New(), goldFiles(1, 10))
	mustDeploy(t, n, goldFiles(1, 10, "[zones.town]\nmin = [0, 0]\nmax = [9, 9]"))
	n.Do("join", `{"op":"create_account","account":"a"},{"op":"join","account":"a"}`)
	must(t, harness.Await("a tick", func() bool {
		var tick int64
		must(t, n.Committed.View(func(state *replay.State) error {
			tick, _ = state.World.Clock()
			return nil
		}))
		return tick > 0
	}))
}

// pickyRules returns a game that cannot read any [game.shop] if it is old.
func pickyRules(isOld bool) *sim.Rules {
	rules := sim.NewRules(nil)
	rules.AddSettings(&sim.Settings{Section: "shop", Decode: func(text []byte, _ bool) (any, error) {
		if isOld && len(text) > 0 {
			return nil, errors.New("this release has no shop")
		}
		return text, nil
	}})
	return rules
}

func cannotRun(m *member) bool {
	return slices.ContainsFunc(m.Alarms.List(), func(a host.Alarm) bool { return a.Code == "cannot_run_rules" })
}

func TestNodesThatCannotRunADeploymentKeepTheClusterUp(t *testing.T) {
	g := newGroupWith(t, func(m *member, config *node.Config) {
		config.Game = pickyRules(m.name != "a")
		config.Manifest = readFiles(t, goldFiles(1, 1000, "[items.sword]\n[items.potion]\nstack = 20"))
	}, "a", "b", "c")
	upgraded, old := g.members[0], g.members[1:]
	awaitLead := func() {
		g.await("the upgraded node to lead", func() bool {
			for _, m := range old {
				if m.Leads() && !cannotRun(m) {
					_ = m.Members.HandOver(t.Context(), "a") // the next poll tries again
				}
			}
			return upgraded.Leads()
		})
	}
	g.await("the deployment", func() bool {
		awaitLead()
		_, err := tryDeploy(upgraded.Node, deploy.Request{Files: goldFiles(2, 1000, "[game.shop]\nprice = 1")})
		return err == nil
	})
	g.await("the alarms", func() bool { return cannotRun(old[0]) && cannotRun(old[1]) })
	must(t, old[0].Close())
	g.start(old[0])
	g.agree()

	// The ledger works with only old nodes, and what needs the game can be sent again later.
	const leave = `{"op":"leave","account":"a"}`
	must(t, upgraded.Close())
	leader := g.do("paused", grant)
	err := leader.Try("leave", leave).Err
	if !errors.Is(err, engine.ErrUnavailable) && !errors.Is(err, host.ErrNotLeader) {
		t.Errorf("a paused game gave %v", err)
	}
	g.start(upgraded)
	awaitLead()
	g.do("leave", leave)

	must(t, upgraded.Close())
	g.await("the rollback", func() bool {
		return slices.ContainsFunc(old, func(m *member) bool {
			_, err := tryDeploy(m.Node, deploy.Request{RollbackTo: 1})
			return err == nil
		})
	})
	g.do("running again", leave)
	g.await("the alarms to end", func() bool { return !cannotRun(old[0]) && !cannotRun(old[1]) })
}

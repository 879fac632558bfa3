package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/world"
)

// scriptedField is a folder with the flat world's manifest, and a script that pays its release's number.
type scriptedField struct {
	t   *testing.T
	dir string
}

func newScriptedField(t *testing.T) scriptedField {
	f := scriptedField{t: t, dir: t.TempDir()}
	f.release(1)
	return f
}

func (f scriptedField) manifest() string { return filepath.Join(f.dir, "world.toml") }

// save replaces a file as editors do, by renaming another onto it.
func (f scriptedField) save(name, text string) {
	path := filepath.Join(f.dir, name)
	must(f.t, os.WriteFile(path+"~", []byte(text), 0o600))
	must(f.t, os.Rename(path+"~", path))
}

const payScript = `import { command } from "worldd/rules"; // a secret of the studio
%s
command("pay", {}, (tx) => void tx.do({ op: "mint", to: tx.account, currency: "gold", amount: %s }));
`

// release writes files that differ from the last release's in the script, the tick rate and the zones.
func (f scriptedField) release(n int) {
	text, err := os.ReadFile(harness.FlatWorldManifest())
	must(f.t, err)
	f.save("rules.ts", fmt.Sprintf(payScript, "", fmt.Sprint(n, "n")))
	zone := fmt.Sprintf("[zones.far%d]\nmin = [0, 900]\nmax = [9, 999]", n)
	f.save("world.toml", fmt.Sprintf("rules = \"rules.ts\"\ntick_rate = %d\n%s\n%s", 20+n%2*10, text, zone))
}

// paid returns what the script that is live pays.
func paid(t *testing.T, c *client.Client) int64 {
	t.Helper()
	balance := func() int64 {
		account, err := c.Account(t.Context(), "payee")
		must(t, err)
		return account.Balances["gold"]
	}
	commit := func(op client.Op) {
		_, err := c.Do(t.Context(), client.Tx{Ops: []client.Op{op}})
		must(t, err)
	}
	commit(client.CreateAccount{Account: "payee", IfMissing: true})
	before := balance()
	commit(client.Call{Command: "pay", As: "payee"})
	return balance() - before
}

type deployedStatus struct {
	Seq, Hash  string
	Deployment struct {
		Number int `json:",string"`
		Digest string
	}
}

func TestDeploymentsUnderPlayingBotsOutlastTheLeader(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a cluster")
	}
	count := 8
	kills := 2
	if torture.On() {
		count = 200
		kills = 30
	}
	field := newScriptedField(t)
	stale := newScriptedField(t) // every start is given the first release
	c, err := binaries.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	c.SetPeers("--world", stale.manifest())
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	fleet, err := bots.New(service, get[world.Catalog](t, c.Nodes[0].Server, "/v1/catalog"),
		bots.Config{Scenario: "wander", Count: count, Prefix: "bot-", Seed: 1})
	must(t, err)
	defer fleet.Close()
	must(t, fleet.Grow(t.Context(), count))

	releases := 1
	deployNext := func(through *harness.Node) error {
		releases++
		field.release(releases)
		_, err := binaries.Ctl("deploy", field.manifest(), "--server", through.URL())
		return err
	}
	whilePlaying := func(work func()) bots.Report {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		reports := make(chan bots.Report, 1)
		go func() { reports <- fleet.Play(ctx) }()
		work()
		if got := paid(t, service); got != int64(releases) {
			t.Errorf("the release %d is not live: the script pays %d", releases, got)
		}
		stop()
		return <-reports
	}

	calm := whilePlaying(func() {
		for _, n := range c.Nodes {
			must(t, deployNext(n))
		}
	})
	if calm.Reconnects > 0 || len(calm.Ended) > 0 {
		t.Errorf("deployments have disconnected players: %d came back, and these did not: %v", calm.Reconnects, calm.Ended)
	}

	stormy := whilePlaying(func() {
		for range kills {
			killLeaderAmongDeployments(t, c, deployNext)
		}
	})
	if len(stormy.Ended) > 0 {
		t.Errorf("sessions have ended: %v", stormy.Ended)
	}
	fleet.Close()
	must(t, os.RemoveAll(field.dir))
	must(t, os.RemoveAll(stale.dir))
	expectOneVersionThatReplays(t, c, releases)
}

// killLeaderAmongDeployments kills the leader while one deployment after another goes through a follower. Each of them
// must succeed.
func killLeaderAmongDeployments(t *testing.T, c *harness.Cluster, deployNext func(*harness.Node) error) {
	leader, err := c.Leader()
	must(t, err)
	follower := c.Nodes[0]
	if follower == leader {
		follower = c.Nodes[1]
	}
	const deployments = 3
	const logged = "msg=deployed"
	before := strings.Count(leader.Log(), logged)
	failures := make(chan error, deployments)
	go func() {
		for range deployments {
			failures <- deployNext(follower)
		}
	}()
	// The leader logs a deployment just before it answers, so the caller is often left in doubt.
	must(t, harness.Await("a deployment", func() bool {
		return strings.Count(leader.Log(), logged) > before || len(failures) > 0
	}))
	leader.Kill()
	for range deployments {
		must(t, <-failures)
	}
	must(t, c.Start())
}

// expectOneVersionThatReplays checks that each deployment was made once, that all nodes run the last, and that each
// node's files replay to the same hash.
func expectOneVersionThatReplays(t *testing.T, c *harness.Cluster, deployments int) {
	first := get[deployedStatus](t, c.Nodes[0].Server, "/v1/status")
	for _, n := range c.Nodes {
		status := get[deployedStatus](t, n.Server, "/v1/status")
		if status.Deployment.Number != deployments || status.Deployment != first.Deployment || n.Local().Diverged {
			t.Errorf("%s runs %+v after %d deployments, and another %+v", n.Name, status, deployments, first)
		}
	}
	for _, n := range c.Nodes {
		must(t, n.End(syscall.SIGTERM))
		_, err := binaries.Ctl("verify", "--data", n.Dir)
		must(t, err)
		report, err := binaries.Ctl("recover", "--data", n.Dir, "--from", "journal", "--until-seq", first.Seq, "--dry-run")
		must(t, err)
		if !strings.Contains(string(report), first.Hash) {
			t.Errorf("the world had the hash %s, and a replay of %s says:\n%s", first.Hash, n.Name, report)
		}
	}
}

func TestWatchDeploysEachGoodSave(t *testing.T) {
	t.Parallel()
	field := newScriptedField(t)
	s := newServer(t, "watched", "--world", field.manifest(), "--watch")
	must(t, s.Start())
	service := harness.Connect(s)
	defer service.Close()
	awaitPay := func(want int64) {
		t.Helper()
		must(t, harness.Await(fmt.Sprint("the script to pay ", want), func() bool { return paid(t, service) == want }))
	}
	awaitError := func(part string, stillPays int64) {
		t.Helper()
		must(t, harness.Await(part, func() bool { return strings.Contains(s.Log(), filepath.Join(field.dir, part)) }))
		if got := paid(t, service); got != stillPays {
			t.Fatalf("after a bad save the script pays %d", got)
		}
	}

	field.save("rules.ts", fmt.Sprintf(payScript, "", "2n"))
	awaitPay(2)
	field.save("rules.ts", fmt.Sprintf(payScript, "", "3n +"))
	awaitError("rules.ts:3", 2)
	field.save("rules.ts", fmt.Sprintf(payScript, `import { wage } from "./wage";`, "wage"))
	awaitError("rules.ts:2", 2)
	field.save("wage.ts", "export const wage = 4n;")
	awaitPay(4)
	must(t, os.WriteFile(filepath.Join(field.dir, "wage.ts"), []byte("export const wage = 5n;"), 0o600))
	awaitPay(5)

	for _, path := range []string{"/v1/catalog", "/v1/status", "/v1/deployments", "/v1/schema", "/v1/events?limit=1"} {
		if text := string(get[json.RawMessage](t, s, path)); strings.Contains(text, "tx.do") {
			t.Errorf("%s shows the script: %s", path, text)
		}
	}

	// What was saved while the server was stopped is adopted by the start, as without --watch.
	must(t, s.End(syscall.SIGTERM))
	field.save("wage.ts", "export const wage = 6n;")
	must(t, s.Start())
	awaitPay(6)
}

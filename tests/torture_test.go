package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/world"
)

// fillableDisk, on top of volatileCache, lets no file grow while the file that FULL_DISK names exists.
var fillableDisk = []patch{{"internal/system/disk/os.go", "	v.data, v.offsets = append(", `
	if _, err := os.Stat(os.Getenv("FULL_DISK")); err == nil {
		f := v.File.(osFile)
		if info, err := f.Stat(); err == nil && off+int64(len(p)) > info.Size() {
			return 0, &fs.PathError{Op: "write", Path: f.Name(), Err: syscall.ENOSPC}
		}
	}
	v.data, v.offsets = append(`}}

// tortureRun is a cluster of the stock game, with all its work going on at once.
type tortureRun struct {
	*chaos
	db      pgtest.DB
	market  *market
	auction *auction
	fleet   *bots.Fleet
	dir     string
	backups []string
}

func startTortureRun(t *testing.T, players int) *tortureRun {
	with := buildVariant(t, slices.Concat(volatileCache, fillableDisk, droppedBatches)...)
	o := &tortureRun{chaos: &chaos{cluster: newCluster(t, with, "a", "b", "c")}, db: pgtest.Start(t), dir: t.TempDir()}
	o.links = interpose(t, o.Cluster)
	o.SetPeers("--world", withTable(t, quickRealm(t), bidsTable), "--postgres", o.db.URL(), "--hibernate-after", "1s",
		"--checkpoint-interval", "2s", "--erase-interval", "1m",
		"--archive", filepath.Join(o.dir, "archive"), "--archive-interval", "2s")
	for _, n := range o.Nodes {
		n.Env = append(n.Env, "FULL_DISK="+n.Dir+".full")
	}
	must(t, o.Start())
	o.market = openMarket(t, o.Servers()...)
	o.market.pause = 40 * time.Millisecond
	o.market.isShared = true
	o.auction = openAuction(t, o.market.client)
	var err error
	o.fleet, err = bots.New(o.market.client, get[world.Catalog](t, o.Nodes[0].Server, "/v1/catalog"),
		bots.Config{Scenario: "game", Count: players, Prefix: "bot-"})
	must(t, err)
	t.Cleanup(o.fleet.Close)
	must(t, o.fleet.Grow(t.Context(), players))
	return o
}

// backUp takes a backup, which may fail when a node or Postgres does. A backup that succeeds has all that was
// acknowledged before it began.
func (o *tortureRun) backUp(n *harness.Node) error {
	before, err := o.market.client.Status(o.t.Context())
	if err != nil {
		return err
	}
	path := filepath.Join(o.dir, fmt.Sprint(len(o.backups), ".backup"))
	out, err := binaries.Ctl("backup", "--to", path, "--server", n.URL(), "--json")
	if err != nil {
		return err
	}
	var report struct {
		Seq uint64 `json:"seq,string"`
	}
	if err := json.Unmarshal(out, &report); err != nil || report.Seq < before.Seq {
		o.t.Errorf("after seq %d a backup says %s", before.Seq, out)
	}
	o.backups = append(o.backups, path)
	return nil
}

// operate does an operator's chores, on each node in turn.
func (o *tortureRun) operate(ctx context.Context) {
	for i := 0; ctx.Err() == nil; i++ {
		n := o.Nodes[i%len(o.Nodes)]
		_, _ = binaries.Ctl("hibernate", trader(i%traders), trader((i+3)%traders), "--server", n.URL()) // it may be down
		if i%10 == 0 {
			if err := o.backUp(n); err != nil {
				o.t.Logf("a backup has failed: %.200s", strings.Join(strings.Fields(err.Error()), " "))
			}
		}
		time.Sleep(300 * time.Millisecond)
	}
}

// faultKinds returns the names of the faults, and the function that begins each. A fault lasts until heal.
func (o *tortureRun) faultKinds() (names []string, begin map[string]func(*harness.Node)) {
	fill := func(n *harness.Node) { must(o.t, os.WriteFile(n.Dir+".full", nil, 0o600)) }
	begin = map[string]func(*harness.Node){
		"a full disk":       fill,
		"a Postgres outage": func(*harness.Node) { o.db.Crash() },
		"full disks on all nodes": func(*harness.Node) {
			for _, n := range o.Nodes {
				fill(n)
			}
		},
	}
	names = []string{"a full disk", "a Postgres outage", "full disks on all nodes"}
	for _, d := range disruptions {
		names = append(names, d.name)
		begin[d.name] = func(n *harness.Node) { d.begin(o.chaos, n) }
	}
	return names, begin
}

// heal ends all faults, and waits until the traders and the players are answered again.
func (o *tortureRun) heal() {
	o.links.set(nil)
	for _, n := range o.Nodes {
		_ = n.Process.Process.Signal(syscall.SIGCONT)
		_ = os.Remove(n.Dir + ".full")
	}
	if _, err := o.db.Query("SELECT 1"); err != nil {
		must(o.t, o.db.Start())
	}
	// A node that has met a full disk may still be on its way out.
	if o.Start() != nil {
		must(o.t, o.Start())
	}
	o.market.awaitTrades(50)
	struck := o.fleet.Outcomes().Done["combat.use"]
	must(o.t, harness.Await("the players", func() bool { return o.fleet.Outcomes().Done["combat.use"] > struck }))
}

// audit checks the journal, each replica, SQL and the archive against what the callers and the players were told.
func (o *tortureRun) audit(report bots.Report) {
	t := o.t
	service := o.market.client
	if len(report.Ended) > 0 {
		t.Errorf("sessions have ended: %v", report.Ended)
	}
	o.auction.audit(o.db)
	auditGame(t, service, *report.Outcomes)
	o.market.audit()
	awaitSQL(t, o.db, service)
	o.db.ExpectState(allAccounts(t, service))
	o.db.Expect("SELECT count(*) FROM worldd.gaps", "0")
	o.auditKeysInSQL()
	must(t, o.AwaitAgreement())
	for _, n := range o.Nodes {
		must(t, n.End(syscall.SIGTERM))
		_, err := binaries.Ctl("verify", "--data", n.Dir, "--postgres", o.db.URL())
		must(t, err)
		if strings.Contains(n.Log(), "code=diverged") || strings.Contains(n.Log(), "code=damage") ||
			strings.Contains(n.Log(), "panic") {
			t.Errorf("node %s has diverged or panicked", n.Name)
		}
	}
	// The others may have gone on after the first had stopped, so the archive is read only as far as that one.
	out, err := binaries.Ctl("recover", "--from", "checkpoint", "--dry-run", "--json", "--data", o.Nodes[0].Dir,
		"--postgres", o.db.URL())
	must(t, err)
	var want struct{ Seq, Hash string }
	must(t, json.Unmarshal(out, &want))
	for _, backup := range []string{o.backups[0], o.backups[len(o.backups)-1]} {
		got := offlineHash(t, "recover", "--from", "backup", "--backup", backup,
			"--archive", filepath.Join(o.dir, "archive"), "--until-seq", want.Seq, "--dry-run")
		if got != want.Hash {
			t.Errorf("%s and the archive give the hash %s, and the journal %s", backup, got, want.Hash)
		}
	}
}

func (o *tortureRun) auditKeysInSQL() {
	var want []string
	for key, told := range o.market.told {
		if told.Err == nil {
			want = append(want, fmt.Sprint(key, "|", told.Seq))
		}
	}
	got := strings.Fields(o.db.SQL("SELECT tx_key, tx_seq FROM worldd.ledger WHERE from_account ~ '^t[0-9]$'"))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		o.t.Errorf("SQL's %d trades are not the %d that were acknowledged", len(got), len(want))
	}
}

func TestEverythingAtOnce(t *testing.T) {
	players := 12
	rounds := 3
	length := time.Duration(0)
	if torture.On() {
		players = 60
		length = 20 * time.Minute
	}
	o := startTortureRun(t, players)
	rng := rand.New(rand.NewPCG(1, 2))
	must(t, o.backUp(o.Nodes[0]))
	ctx, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	var report bots.Report
	workers.Go(func() { report = o.fleet.Play(ctx) })
	workers.Go(func() { o.operate(ctx) })
	stopTrading := o.market.trade(1)
	stopBidding := o.auction.bid()
	stop := func() {
		cancel()
		stopBidding()
		stopTrading()
		workers.Wait()
	}
	defer stop()

	names, begin := o.faultKinds()
	faults := 0
	for began := time.Now(); !t.Failed() && (faults < rounds || time.Since(began) < length); faults++ {
		victim := o.leader()
		name := names[faults%len(names)]
		second := names[rng.IntN(len(names))]
		if rng.IntN(4) == 0 {
			victim = o.Nodes[rng.IntN(len(o.Nodes))]
		}
		begin[name](victim)
		time.Sleep(time.Duration(1000+rng.IntN(3000)) * time.Millisecond)
		// A start on a full disk fails, rightly.
		if rng.IntN(3) == 0 && !strings.HasPrefix(second, "power loss") {
			begin[second](o.Nodes[rng.IntN(len(o.Nodes))])
			time.Sleep(time.Duration(rng.IntN(2000)) * time.Millisecond)
			name += " and " + second
		}
		t.Logf("%s, on %s", name, victim.Name)
		o.heal()
	}
	stop()
	o.fleet.Close()
	t.Logf("%d faults, %d backups, %d answers to traders, %d reconnections: %+v", faults, len(o.backups),
		o.market.count.Load(), report.Reconnects, *report.Outcomes)
	for _, err := range o.faults {
		must(t, err)
	}
	o.audit(report)
}

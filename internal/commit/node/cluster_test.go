package node_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/world"
)

// group is a cluster in this process: real sockets, and disks that the test controls.
type group struct {
	t       *testing.T
	peers   raftconf.Peers
	members []*member
	// adjust, if set, changes a member's configuration at each start.
	adjust func(*member, *node.Config)
}

type member struct {
	*nodetest.Node
	name, address string
	disk          *simdisk.Disk
	manifest      *world.Catalog
	clock         systemClock
}

func newGroup(t *testing.T, names ...string) *group { return newGroupWith(t, nil, names...) }

func newGroupWith(t *testing.T, adjust func(*member, *node.Config), names ...string) *group {
	g := &group{t: t, peers: raftconf.Peers{}, adjust: adjust}
	for _, name := range names {
		g.members = append(g.members, &member{name: name, address: harness.FreeAddress(), disk: simdisk.New()})
		g.peers[name] = g.members[len(g.members)-1].address
	}
	for _, m := range g.members {
		g.start(m)
	}
	g.do("set-up", setUp)
	g.agree()
	return g
}

func (g *group) start(m *member) {
	listener, err := net.Listen("tcp", m.address)
	must(g.t, err)
	key, err := cluster.ParseKey(bytes.Repeat([]byte("k"), 32))
	must(g.t, err)
	config := nodetest.Config(m.disk)
	config.Manifest = m.manifest
	config.Checkpoints.Keep = 1
	config.History = journal.Retention{Bytes: 1}
	config.ClockError = m.clock.wrongBy
	config.Cluster = &membership.Config{Name: m.name, Listener: listener, Address: m.address, Key: key}
	if g.peers[m.name] != "" {
		config.Cluster.Peers = g.peers
	}
	if g.adjust != nil {
		g.adjust(m, &config)
	}
	m.Node, err = nodetest.Launch(g.t, config)
	must(g.t, err)
	server := &http.Server{Handler: api.New(m.Node.Node, "t", slog.New(slog.DiscardHandler)).ForPeers()}
	peers := m.Router.PeerListener()
	go func() { _ = server.Serve(peers) }()
}

func (g *group) await(what string, done func() bool) {
	g.t.Helper()
	must(g.t, harness.Await(what, done))
}

// do has whoever leads commit the ops, and returns that member.
func (g *group) do(key, ops string) (leader *member) {
	g.await(key, func() bool {
		for _, leader = range g.members {
			if leader.Try(key, "%s", ops).Err == nil {
				return true
			}
		}
		return false
	})
	return leader
}

func (g *group) other(than *member) *member {
	if g.members[0] == than {
		return g.members[1]
	}
	return g.members[0]
}

func (g *group) agree() {
	g.t.Helper()
	g.await("all to be ready, with one hash", func() bool {
		return !slices.ContainsFunc(g.members, func(m *member) bool { return !m.Ready() || m.Hash() != g.members[0].Hash() })
	})
}

func TestLeaderWithAStalledDiskLetsAnotherLead(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	stalled := g.do("first", grant)
	held, release := holdSyncs(stalled.disk)
	defer release()
	var wg sync.WaitGroup
	wg.Go(func() { stalled.Try("stuck", grant) })
	<-held
	rest := &group{t: t, members: slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m == stalled })}
	rest.do("stuck", grant)
	release()
	wg.Wait()
	g.agree()
	if !strings.Contains(stalled.Account("b"), `"gold":"2"`) {
		t.Error(stalled.Account("b"))
	}
}

func TestReplicaDoesNotCountTowardsARead(t *testing.T) {
	g := newGroup(t, "a", "b")
	replica := &member{name: "r", address: harness.FreeAddress(), disk: simdisk.New()}
	g.start(replica)
	must(t, g.do("first", grant).Members.Add(t.Context(), "r", replica.address, false))
	g.members = append(g.members, replica)
	g.agree()
	leader := g.do("second", grant)
	must(t, g.other(leader).Close())
	if _, err := leader.Members.Barrier(); err == nil {
		t.Error("one of two voters, with a replica, vouched for a read")
	}
}

func TestPowerLossAtEveryStepOfInstallingACheckpoint(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	behind := g.other(g.do("first", grant))
	must(t, behind.Close())
	for i := range 100 {
		g.do(fmt.Sprint(i), grant)
	}
	for _, m := range g.members {
		if m != behind {
			m.MustCheckpoint()
			must(t, m.Close()) // and so forget the tail that it has in memory
			g.start(m)
		}
	}
	var mu sync.Mutex
	var images []*simdisk.Disk
	d := behind.disk
	rng := rand.New(rand.NewPCG(1, 1))
	d.SetHook(func(_, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if len(images) > 0 || strings.Contains(path, "checkpoints") {
			images = append(images, d.Crash(rng))
		}
		return nil
	})
	g.start(behind)
	g.agree()
	must(t, behind.Close())
	if len(images) < 20 {
		t.Fatal("the node did not catch up from a checkpoint")
	}
	for i, image := range images {
		if report, err := recovery.Verify(
			recovery.Options{Dir: nodetest.Dir, FS: image},
		); err != nil ||
			len(report.Damage) > 0 {
			t.Fatalf("power lost at step %d: %+v, %v", i, report, err)
		}
		if i%5 == 0 || torture.On() {
			// The leader must be new, since it remembers how much this node had acknowledged.
			g.restartOthers(behind)
			behind.disk = image
			g.start(behind)
			g.agree()
			must(t, behind.Close())
		}
	}
}

func (g *group) restartOthers(than *member) {
	for _, m := range g.members {
		if m != than {
			must(g.t, m.Close())
			g.start(m)
		}
	}
}

func TestOfflineNodeStopsAtItsWatermark(t *testing.T) {
	g := newGroup(t, "a", "b")
	leader := g.do("committed", grant)
	want := leader.Hash()
	_, release := holdSyncs(g.other(leader).disk)
	defer release()
	if out := leader.Try("unconfirmed", grant); out.Err == nil {
		t.Fatal("committed without the other voter")
	}
	must(t, leader.Close())
	opts := recovery.Options{Dir: nodetest.Dir, FS: leader.disk.Crash(nil)}
	report, err := recovery.Recover(opts, recovery.Request{})
	must(t, err)
	if report.Hash != want || report.Unconfirmed != 1 {
		t.Errorf("%+v", report)
	}
	report, err = recovery.Recover(opts, recovery.Request{KeepUnconfirmed: true, Into: "/new"})
	must(t, err)
	if report.Supply["gold"] != "102" {
		t.Errorf("with the unconfirmed: %+v", report)
	}
}

func TestDifferentHashRaisesTheAlarm(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	checks := func(m *member) bool { return testutil.ToFloat64(m.Metrics.HashChecks) > 0 }
	g.await("a check", func() bool { return checks(g.members[0]) && checks(g.members[1]) })
	leader := g.do("set-up", setUp)
	follower := g.other(leader)
	if follower.Status().Diverged {
		t.Fatal("equal states raised the alarm")
	}
	leader.Propose(replay.EncodeHash(leader.History().End.Seq, "another hash"))
	g.await("the alarm", func() bool { return follower.Status().Diverged })
}

func TestNodeThatCannotReadTheLogStops(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	leader := g.do("first", grant)
	leader.Propose([]byte{disk.Format + 1, 9})
	<-leader.Done()
	if err := leader.Close(); err == nil ||
		!strings.Contains(err.Error(), "has format 3, and this worldd reads formats up to 2: run the newer release") {
		t.Errorf("it stopped with %v", err)
	}
}

func TestClusterAdoptsOnlyAHigherManifestVersion(t *testing.T) {
	g := newGroup(t, "a")
	m := g.members[0]
	for version, want := range []string{"unknown_currency", `"amount":"1"`} {
		must(t, m.Close())
		m.manifest = &world.Catalog{Name: "test", Version: int64(version), Currencies: []world.Asset{{Name: "gems", Max: 9}}}
		g.start(m)
		g.agree()
		if got := nodetest.JSON(
			m.Try(want, `{"op":"mint","to":"a","currency":"gems","amount":1}`).Answer,
		); !strings.Contains(
			got,
			want,
		) {
			t.Errorf("version %d: %s", version, got)
		}
	}
}

func TestNodeThatStartsFromAnOldCopyOfItsDirectoryJoinsAsANewMember(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	restored := g.other(g.do("first", grant))
	snapshot := restored.disk.Crash(nil)
	for i := range 5 {
		g.do(fmt.Sprint(i), grant)
		g.agree()
	}
	must(t, restored.Close())
	restored.disk = snapshot
	g.start(restored)
	g.agree()
	if alarms := restored.Alarms.List(); len(alarms) != 1 || !strings.Contains(alarms[0].Message, "old copy") {
		t.Errorf("%v", alarms)
	}
}

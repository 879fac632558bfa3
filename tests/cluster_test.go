package tests

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

type cluster struct {
	*harness.Cluster
	t *testing.T
}

func newCluster(t *testing.T, with harness.Binaries, names ...string) cluster {
	c, err := with.NewCluster(t.TempDir(), names...)
	must(t, err)
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	return cluster{c, t}
}

func startCluster(t *testing.T, flags ...string) (cluster, *market) {
	c := newCluster(t, binaries, "a", "b", "c")
	c.SetPeers(flags...)
	must(t, c.Start())
	return c, openMarket(t, c.Servers()...)
}

func (c cluster) spare(name string) *harness.Node {
	n := c.NewNode(name)
	own(c.t, n.Server)
	return n
}

func (c cluster) leader() *harness.Node {
	leader, err := c.Leader()
	must(c.t, err)
	return leader
}

func (c cluster) followers() []*harness.Node {
	leader := c.leader()
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *harness.Node) bool { return n == leader })
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// ctl runs worldctl against a node. The command must succeed, and mention the parts.
func (c cluster) ctl(n *harness.Node, command string, parts ...string) {
	c.t.Helper()
	out, err := binaries.Ctl(append(strings.Fields(command), "--data", n.Dir)...)
	must(c.t, err)
	mentions(c.t, string(out), parts...)
}

func (c cluster) ctlFails(n *harness.Node, command string, parts ...string) {
	c.t.Helper()
	out, err := binaries.Ctl(append(strings.Fields(command), "--data", n.Dir)...)
	mentions(c.t, string(out), parts...)
	if err == nil {
		c.t.Fatalf("%s succeeded", command)
	}
}

// awaitVoters waits until exactly these nodes vote, and are ready.
func (c cluster) awaitVoters(count int) {
	c.t.Helper()
	must(c.t, harness.Await("the voters", func() bool {
		out, _ := binaries.Ctl("cluster", "status", "--json", "--data", c.leader().Dir)
		return bytes.Count(out, []byte(`"voter":true,"joining":false,"ready":true`)) == count &&
			bytes.Count(out, []byte(`"voter":true`)) == count
	}))
}

// only returns a client that talks to just one node, and never retries.
func only(t *testing.T, n *harness.Node) *client.Client {
	c, err := client.New(client.Config{Servers: []string{n.URL()}, Token: harness.Token, RetryFor: -1})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func stored(t *testing.T, dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, err := os.ReadFile(path)
			must(t, err)
			all.WriteString(path + string(data))
		}
		return nil
	})
	return all.String()
}

// refusedStart checks that a node exits with 1, says why, and leaves its directory as it was.
func refusedStart(t *testing.T, n *harness.Node, why string, flags ...string) {
	t.Helper()
	before := stored(t, n.Dir)
	log := n.Log()
	must(t, n.Launch(flags...))
	if err := n.End(0); fmt.Sprint(err) != "exit status 1" {
		t.Fatalf("%s: %v", why, err)
	}
	mentions(t, n.Log()[len(log):], why)
	if stored(t, n.Dir) != before {
		t.Errorf("%s: the refusal changed the data directory", why)
	}
}

func TestAnyNodeTakesAnyRequestAndReadsItAtOnce(t *testing.T) {
	c, _ := startCluster(t)
	nodes := []*client.Client{only(t, c.Nodes[0]), only(t, c.Nodes[1]), only(t, c.Nodes[2])}
	for i := range int64(45) {
		tx := client.Tx{Ops: []client.Op{client.Mint{To: "t0", Currency: "gems", Amount: 1}}}
		receipt, err := harness.Connect(c.Nodes[i%3].Server).Do(t.Context(), tx)
		must(t, err)
		a, err := nodes[i/3%3].Account(t.Context(), "t0")
		if errors.Is(err, client.ErrUnavailable) {
			continue // an election on a busy machine
		}
		must(t, err)
		if a.Balances["gems"] != i+1 || a.Seq != receipt.Seq {
			t.Fatalf("wrote seq %d through node %d, and node %d read %+v", receipt.Seq, i%3, i/3%3, a)
		}
	}
	must(t, c.AwaitAgreement())
	c.ctl(c.Nodes[1], "cluster status", "leader", "follower", "2 ready")
}

func TestRollingRestartFailsNoRequest(t *testing.T) {
	c, m := startCluster(t)
	stop := m.trade(0)
	for range 4 {
		m.awaitTrades(200)
		leader := c.leader()
		must(t, leader.End(syscall.SIGTERM))
		mentions(t, leader.Log(), "handing leadership over")
		must(t, c.Start())
	}
	stop()
	m.audit()
	must(t, c.AwaitAgreement())
}

func TestWithoutAQuorumWritesAndReadsGet503(t *testing.T) {
	c, m := startCluster(t)
	survivor := c.leader()
	committed := survivor.Local().Seq
	for _, n := range c.followers() {
		n.Kill()
	}
	alone := only(t, survivor)
	tx := client.Tx{Key: "during", Ops: []client.Op{client.Mint{To: "t0", Currency: "gems", Amount: 1}}}
	_, first := alone.Do(t.Context(), tx)
	_, second := alone.Do(t.Context(), tx)
	_, read := alone.Account(t.Context(), "t0")
	for _, err := range []error{first, second, read} {
		if e, is := errors.AsType[*client.Error](err); !is || e.Status != 503 {
			t.Errorf("without a quorum: %v", err)
		}
	}
	if status := survivor.Local(); survivor.Ready() || status.Seq != committed {
		t.Errorf("ready, or a stale read shows what was not committed: %+v", status)
	}
	c.ctlFails(survivor, "cluster status", "There is no leader", "unreachable")
	c.ctl(survivor, "status", "not ready")
	must(t, c.Start())
	_, err := m.client.Do(t.Context(), tx)
	must(t, err)
	if status, err := m.client.Status(t.Context()); err != nil || status.Supply["gems"] != 1 {
		t.Errorf("after the retry: %+v, %v", status, err)
	}
}

func TestNodeThatDoesNotBelongIsRefusedByName(t *testing.T) {
	c, m := startCluster(t)
	a := c.Nodes[0]
	b := c.Nodes[1]
	victim := c.Nodes[2]
	twin := c.spare("c")
	refusedStart(t, twin, "another node named c is running", "--peers", c.Peers())
	refusedStart(t, twin, "--peers has node c at", "--peers", strings.Replace(c.Peers(), victim.Peer, twin.Peer, 1))
	must(t, victim.End(syscall.SIGTERM))
	c.leader()

	wrongKey := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(wrongKey, bytes.Repeat([]byte("x"), 32), 0o600))
	refusedStart(t, victim, "node a has another cluster key", "--cluster-key", wrongKey)
	refusedStart(t, victim, "disagrees with the stored members", "--peers", c.Peers()+",d=127.0.0.1:9")
	refusedStart(t, victim, "is the data directory of node c, not b", "--node", "b")
	refusedStart(t, &harness.Node{Server: own(t, binaries.NewServer(victim.Dir))}, "is node c of a cluster")

	foreign := newServer(t, "foreign")
	must(t, foreign.Start())
	must(t, foreign.End(syscall.SIGTERM))
	foreign.Flags = victim.Flags
	refusedStart(t, &harness.Node{Server: foreign}, "node a is of another world")
	stranger := newCluster(t, binaries, "x")
	must(t, stranger.Start())
	c.ctlFails(a, "cluster add x="+stranger.Nodes[0].Peer, "another world")
	c.ctlFails(a, "cluster add y="+b.Peer, "is named b, not y")
	c.ctlFails(a, "cluster remove b", "too few to commit")
	c.ctlFails(a, "cluster transfer z", "there is no node z; the members are a=")
	c.ctlFails(a, "cluster transfer c", "no other voter c that is running")

	must(t, c.Start())
	m.audit()
	c.awaitVoters(3)
}

func TestMembersChangeUnderLoad(t *testing.T) {
	// With so little history, a new node must be sent a checkpoint.
	c, m := startCluster(t, "--checkpoint-events", "200", "--checkpoint-keep", "1", "--history-size", "1")
	for range 2 { // a restart begins a new segment, and lets retention drop the first
		c.Kill()
		must(t, c.Start())
	}
	stop := m.trade(0)
	m.awaitTrades(300)
	for _, n := range c.Nodes {
		c.ctl(n, "checkpoint")
	}
	d := c.spare("d")
	r := c.spare("r")
	for _, n := range []*harness.Node{d, r} {
		must(t, n.Launch())
		must(t, harness.Await("the new node", func() bool {
			return strings.Contains(n.Log(), "waits for: worldctl cluster add")
		}))
	}
	c.ctl(c.Nodes[0], "cluster add d="+d.Peer, d.Peer+" follower")
	c.ctl(c.Nodes[1], "cluster add --replica r="+r.Peer, r.Peer+" replica")
	mentions(t, d.Log(), "installed the leader's checkpoint")
	c.Nodes = append(c.Nodes, d, r)
	c.ctl(r, "cluster add --replica a="+c.Nodes[0].Peer, c.Nodes[0].Peer+" replica")
	c.ctl(r, "cluster add a="+c.Nodes[0].Peer, c.Nodes[0].Peer+" follower")
	c.ctlFails(r, "cluster transfer r", "r has no vote")
	c.ctl(r, "cluster transfer b", c.Nodes[1].Peer+" leader")
	c.ctl(d, "cluster remove b", "Removed b")
	if gone := c.Nodes[1]; gone.End(0) == nil || !strings.Contains(gone.Log(), "no longer a member") {
		t.Error("the removed node did not stop with a reason")
	}
	c.Nodes = slices.Delete(c.Nodes, 1, 2)
	c.awaitVoters(3)
	c.Kill()
	must(t, c.Start()) // each with the flags that it had
	m.awaitTrades(100)
	stop()
	must(t, c.AwaitAgreement())
	m.auditBalances()
}

func TestSingleNodeGrowsIntoAClusterWithItsData(t *testing.T) {
	c := newCluster(t, binaries, "a", "b", "c")
	first := c.Nodes[1]
	first.Flags = nil
	must(t, first.Start())
	m := openMarket(t, c.Servers()...)
	stop := m.trade(0)
	m.awaitTrades(200)
	c.ctlFails(first, "cluster status", "not in a cluster")
	first.Kill()
	c.SetPeers()
	must(t, c.Start())
	c.awaitVoters(3)
	first.Kill()
	m.awaitTrades(200)
	stop()
	m.audit()
}

func TestCopiesOfOneWorldDoNotBothServe(t *testing.T) {
	c := newCluster(t, binaries, "a", "b", "c")
	a := c.Nodes[0]
	b := c.Nodes[1]
	a.Flags = nil
	must(t, a.Start())
	must(t, a.End(syscall.SIGTERM))
	must(t, os.CopyFS(b.Dir, os.DirFS(a.Dir)))
	c.SetPeers()
	must(t, a.Launch())
	must(t, harness.Await("a to wait", func() bool { return strings.Contains(a.Log(), "waiting for every new peer") }))
	refusedStart(t, b, "separate copies of one world")
	if a.Ready() {
		t.Error("a serves before it has heard from its peers")
	}
	a.Kill()
	a.Flags = nil
	must(t, a.Start()) // it never grew, so it can be a single node again
}

func TestFounderThatLostItsDiskRejoinsAndFoundsNothing(t *testing.T) {
	c := newCluster(t, binaries, "a")
	must(t, c.Start())
	m := openMarket(t, c.Servers()...)
	for _, name := range []string{"b", "c"} {
		n := c.spare(name)
		must(t, n.Launch())
		must(t, harness.Await("the new node", func() bool { return strings.Contains(n.Log(), "waits for") }))
		c.ctl(c.Nodes[0], "cluster add "+name+"="+n.Peer)
		c.Nodes = append(c.Nodes, n)
	}
	c.Nodes[0].Kill()
	c.leader()
	must(t, os.RemoveAll(c.Nodes[0].Dir))
	must(t, c.Start())
	c.awaitVoters(3)
	m.audit()
}

func TestRebuildThatWouldCostTheMajorityIsRefused(t *testing.T) {
	c, _ := startCluster(t, "--election-timeout", "1s") // the leader is slow to notice
	followers := c.followers()
	followers[0].Kill()
	followers[1].Kill()
	refusedStart(t, followers[1], "--rebuild needs the other nodes", "--rebuild")
}

func TestLostOrDamagedDiskIsRebuiltFromPeers(t *testing.T) {
	c, m := startCluster(t)
	stop := m.trade(0)
	m.awaitTrades(200)
	lost := c.leader()
	lost.Kill()
	must(t, os.RemoveAll(lost.Dir))
	must(t, c.Start())
	c.awaitVoters(3)
	stop()

	damaged := c.followers()[0]
	must(t, damaged.End(syscall.SIGTERM))
	for _, dir := range []string{"journal", "twins/journal"} {
		segment := filepath.Join(damaged.Dir, dir, "0000000002.wal")
		data, err := os.ReadFile(segment)
		must(t, err)
		data[2000] ^= 1
		must(t, os.WriteFile(segment, data, 0o600))
	}
	c.Kill() // or it would rebuild by itself
	refusedStart(t, damaged, "start it once with --rebuild")
	refusedStart(t, damaged, "--rebuild needs the other nodes", "--rebuild")
	for _, n := range c.Nodes {
		if n != damaged {
			must(t, n.Launch())
		}
	}
	c.leader()
	damaged.Flags = damaged.Flags[:len(damaged.Flags)-2] // without --peers
	must(t, damaged.Start("--rebuild"))
	c.awaitVoters(3)
	if kept, _ := filepath.Glob(filepath.Join(damaged.Dir, "set-aside-*", "journal", "0000000002.wal")); len(kept) != 1 {
		t.Error("the damaged data was not kept")
	}
	must(t, c.AwaitAgreement())
	m.audit()
}

func TestRebuildWorksWithTheFirstPeersAfterBothOtherMembersWereReplaced(t *testing.T) {
	c, m := startCluster(t)
	first := c.Nodes[0]
	for _, name := range []string{"d", "e"} {
		old := c.Nodes[1]
		added := c.spare(name)
		must(t, added.Launch())
		c.Nodes = append(slices.Delete(c.Nodes, 1, 2), added)
		for _, change := range [][]string{{"add", name + "=" + added.Peer}, {"remove", old.Name}} {
			must(t, harness.Await("cluster "+change[0], func() bool {
				_, err := binaries.Ctl("cluster", change[0], change[1], "--data", first.Dir)
				return err == nil
			}))
		}
		old.Kill()
	}
	must(t, first.End(syscall.SIGTERM))
	must(t, first.Start("--rebuild"))
	c.awaitVoters(3)
	must(t, first.End(syscall.SIGTERM))
	must(t, first.Start())
	must(t, c.AwaitAgreement())
	m.audit()
}

// A node that has forgotten its log must not help a node that missed the last trades to lead.
func TestNodeWithALostDiskCannotElectOneThatIsBehind(t *testing.T) {
	c, m := startCluster(t)
	leader := c.leader()
	followers := c.followers()
	behind := followers[0]
	forgetful := followers[1]
	behind.Kill()
	stop := m.trade(0)
	m.awaitTrades(100)
	stop()
	c.Kill()
	must(t, os.RemoveAll(forgetful.Dir))
	must(t, errors.Join(behind.Launch(), forgetful.Launch()))
	must(t, harness.Await("the node to be refused a vote", func() bool {
		return strings.Contains(forgetful.Log(), "the same on a new data directory")
	}))
	freeze := client.Tx{Ops: []client.Op{client.Freeze{Account: "t0"}}}
	if _, err := only(t, behind).Do(t.Context(), freeze); !errors.Is(err, client.ErrUnavailable) {
		t.Fatalf("two nodes without the last trades answered a write with %v", err)
	}
	must(t, leader.Start())
	c.awaitVoters(3)
	m.audit()
}

func TestSurvivorOfALostMajorityBecomesANewCluster(t *testing.T) {
	c, m := startCluster(t)
	stop := m.trade(0)
	m.awaitTrades(300)
	stop()
	survivor := c.leader()
	c.Kill()
	next := newCluster(t, binaries, "x", "y", "z")
	c.ctl(survivor, "cluster recover --into "+next.Nodes[0].Dir, "MAY BE LOST", "MAY BE EXTRA")
	must(t, next.Start())
	next.awaitVoters(3)
	must(t, next.AwaitAgreement())
	next.Nodes[0].Kill()
	m.client = harness.Connect(next.Servers()...)
	defer m.client.Close()
	m.auditBalances()
}

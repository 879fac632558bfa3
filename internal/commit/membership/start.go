package membership

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
)

// CheckBelongs compares the data directory's identity with the node's flags and with its peers, and refuses a node
// that does not belong among them. It changes nothing.
func (g *Group) CheckBelongs(id recovery.Identity, loaded *recovery.Loaded) error {
	if err := g.checkFlags(id, loaded.Members); err != nil || g.config == nil {
		return err
	}

	state := loaded.State
	own := g.baseHello(id)
	own.World = cmp.Or(state.World.Catalog().Name, own.World)
	own.Timeline = cmp.Or(state.Timeline, own.Timeline)
	own.HasLog = state.Index > 0
	if own.HasLog && id.Node == "" {
		own.Cluster = "a new one" // differs from the id of every existing cluster
	}
	answers, err := g.probeBeforeStart(own, id, loaded.Members, cluster.ForProbe)
	if err != nil {
		return err
	}

	// A node that has lost entries which it acknowledged could help to elect a leader that lacks them.
	for name, answer := range answers {
		if stored := answer.Acknowledged[id.Node]; stored > loaded.LastIndex {
			return disk.Damaged(g.self.DataDir,
				"it is an old copy: its log ends at entry %d, and this node has told node %s that it stored entry %d",
				loaded.LastIndex, name, stored)
		}
	}
	return nil
}

// checkFlags refuses flags that contradict the data directory's identity, or its stored members.
func (g *Group) checkFlags(id recovery.Identity, members raftconf.Members) error {
	c := g.config
	isClusterDir := id.Node != "" && (!id.Growing || len(members) > 1)
	switch {
	case c == nil && isClusterDir:
		return fmt.Errorf("%s is node %s of a cluster: start it with --node, --raft and --cluster-key; "+
			"to make a world of its own from it, see worldctl cluster recover", g.self.DataDir, id.Node.Name())
	case c == nil:
		return nil
	case id.Node != "" && id.Node.Name() != c.Name:
		return fmt.Errorf("%s is the data directory of node %s, not %s: correct --node or --data",
			g.self.DataDir, id.Node.Name(), c.Name)
	}

	// The list that the directory was started with stays valid, so that adding a node needs no change to the others.
	given := c.Peers.String()
	stored := members.Peers().String()
	isUnknownList := given != "" && given != id.Peers && given != stored
	if id.Joined && len(members) > 1 && isUnknownList {
		return fmt.Errorf("--peers %s disagrees with the stored members, %s: give those, or leave --peers out; "+
			"worldctl cluster add and remove change them", given, stored)
	}
	return nil
}

// probeBeforeStart probes the peers before this node's own network exists, and checks their answers.
func (g *Group) probeBeforeStart(
	own cluster.Hello, id recovery.Identity, members raftconf.Members, purpose cluster.Purpose,
) (map[string]cluster.Answer, error) {
	c := g.config
	caller, err := cluster.NewCaller(c.Key, c.Name, func() cluster.Hello { return own })
	if err != nil {
		return nil, err
	}
	// A peer that is slower than this is checked later, if this node finds no leader.
	ctx, cancel := context.WithTimeout(g.Life, 2*g.ElectionTimeout())
	defer cancel()
	peers := g.knownPeers(members)
	if peers[c.Name] == c.Listener.Addr().String() {
		delete(peers, c.Name)
	}
	answers := caller.ProbeAll(ctx, peers, purpose)
	return answers, g.checkAnswers(own, id, answers)
}

// Rebuild sets the data directory's content aside, but only if the cluster is committing without this node.
func (g *Group) Rebuild(opts recovery.Options) error {
	return recovery.SetAside(opts, func(old recovery.Identity) error {
		c := g.config
		if old.Node != "" && old.Node.Name() != c.Name {
			return g.CheckBelongs(old, &recovery.Loaded{}) // refuses the directory of another node
		}
		// As at a plain start, the list that the directory was last started with stands for the stored members.
		if len(c.Peers) == 0 || c.Peers.String() == old.Peers {
			g.givenPeers = c.Peers.String()
			c.Peers = nil
			err := c.Peers.Set(cmp.Or(old.Members, old.Peers))
			if err != nil || len(c.Peers) == 0 {
				return errors.New("--rebuild cannot read who the members are: give --peers with the present ones, this node too")
			}
		}
		return g.awaitProofOfMajority()
	})
}

// awaitProofOfMajority waits until a leader among the peers shows, by a commit, that it does not need this node.
func (g *Group) awaitProofOfMajority() error {
	const patience = 3 * time.Second // for an election, if this node was the leader
	deadline := time.Now().Add(patience)
	for time.Now().Before(deadline) {
		var blank recovery.Identity
		answers, err := g.probeBeforeStart(g.baseHello(blank), blank, nil, cluster.ForProof)
		if err != nil {
			return err
		}
		for _, answer := range answers {
			// This process holds the directory's lock, so the member that it replaces had no part in that commit.
			if answer.Leading && answer.Refusal == "" {
				return nil
			}
		}
		time.Sleep(watchInterval)
	}
	return errors.New("--rebuild needs the other nodes to be running, and a majority without this one; " +
		"nothing has been changed")
}

// Enrol gives the node its id, and stores it in the data directory. If the node is the only member and its id or
// address has changed, Enrol also appends a configuration entry, in the given term, that says so.
func (g *Group) Enrol(loaded *recovery.Loaded, term uint64) error {
	id := g.Dir.Identity()
	self := raftconf.Standalone
	wasStandalone := id.Node == "" && loaded.State.Index > 0
	isSoleMember := len(loaded.Members) == 1 && loaded.Members[0].ID == id.Node
	alone := wasStandalone || isSoleMember
	if c := g.config; c != nil {
		beginsToGrow := alone && c.Peers.String() != id.Peers
		id.Growing = len(c.Peers) > 1 && (id.Growing || beginsToGrow)
		id.Node = cmp.Or(id.Node, raftconf.NewID(c.Name))
		id.Peers = cmp.Or(g.givenPeers, c.Peers.String(), id.Peers)
		self = raftconf.Member{ID: id.Node, Address: c.Address, Voter: true}
		if alone {
			id.Timeline = cmp.Or(loaded.State.Timeline, id.Timeline, replay.NewTimeline())
			id.Cluster = cmp.Or(id.Cluster, rand.Text())
		}
	} else if id.Node != "" {
		// The node never grew into a cluster, and is a single node again.
		id = recovery.Identity{Timeline: id.Timeline}
		if err := g.Dir.UpdateIdentity(func(stored *recovery.Identity) { *stored = id }); err != nil {
			return err
		}
	}
	g.id = self.ID

	// The entry is written before the identity. After a crash between the two, the node is still standalone and does this
	// again.
	if alone && loaded.Members[0] != self {
		entry := journal.Entry{
			Index: loaded.State.Index + 1,
			Term:  term,
			Type:  replay.TypeMembers,
			Data:  raftconf.Members{self}.Encode(),
		}
		if err := g.Dir.Journal.Append([]journal.Entry{entry}); err != nil {
			return err
		}
		if _, err := g.Committed.Apply(entry); err != nil {
			return err
		}
	}
	return g.Dir.UpdateIdentity(func(stored *recovery.Identity) { *stored = id })
}

package membership

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
)

// Vet looks at the directory's identity and at the peers before anything is changed,
// and refuses a node that does not belong among them.
func (g *Group) Vet(id recovery.Identity, loaded *recovery.Loaded) error {
	c := g.config
	state := loaded.State
	latest := loaded.Members
	switch {
	case c == nil && id.Node != "" && (!id.Growing || len(latest) > 1):
		return fmt.Errorf("%s is node %s of a cluster: start it with --node, --raft and --cluster-key; to make a world of its own from it, see worldctl cluster recover",
			g.self.DataDir, id.Node.Name())
	case c == nil:
		return nil
	case id.Node != "" && id.Node.Name() != c.Name:
		return fmt.Errorf("%s is the data directory of node %s, not %s: correct --node or --data", g.self.DataDir, id.Node.Name(), c.Name)
	}
	// The list that the directory was started with stays good, so that adding a node needs no change to the others.
	given := c.Peers.String()
	stored := latest.Peers().String()
	if id.Joined && len(latest) > 1 && given != "" && given != id.Peers && given != stored {
		return fmt.Errorf("--peers %s disagrees with the stored members, %s: give those, or leave --peers out; worldctl cluster add and remove change them", given, stored)
	}
	own := g.introduce(id)
	own.World = cmp.Or(state.World.Catalog().Name, own.World)
	own.Timeline = cmp.Or(state.Timeline, own.Timeline)
	own.Founded = state.Index > 0
	if own.Founded && id.Node == "" {
		own.Cluster = "a new one"
	}
	answers, err := g.survey(own, id, latest, cluster.ForProbe)
	if err != nil {
		return err
	}
	// A node that took back what it has acknowledged could help to elect a leader which lacks that.
	for name, a := range answers {
		if stored := a.Acknowledged[id.Node]; stored > loaded.LastIndex {
			return disk.Damaged(g.self.DataDir, "it is an old copy: its log ends at entry %d, and this node has told node %s that it stored entry %d", loaded.LastIndex, name, stored)
		}
	}
	return nil
}

// survey probes the peers of a node that does not answer calls yet.
func (g *Group) survey(own cluster.Hello, id recovery.Identity, members raftconf.Members, purpose cluster.Purpose) (map[string]cluster.Answer, error) {
	c := g.config
	caller, err := cluster.NewCaller(c.Key, c.Name, func() cluster.Hello { return own })
	if err != nil {
		return nil, err
	}
	// Whoever is slower is judged later, if this node finds no leader.
	ctx, cancel := context.WithTimeout(g.Life, 2*g.ElectionTimeout())
	defer cancel()
	peers := g.knownPeers(members)
	if peers[c.Name] == c.Listener.Addr().String() {
		delete(peers, c.Name)
	}
	answers := caller.ProbeAll(ctx, peers, purpose)
	return answers, g.judge(own, id, answers)
}

// knownPeers are the members, or until this node is one, its --peers.
func (g *Group) knownPeers(members raftconf.Members) raftconf.Peers {
	peers := raftconf.Peers{}
	if _, member := members.Named(g.config.Name); member && len(members) > 1 {
		return members.Peers()
	}
	maps.Copy(peers, g.config.Peers)
	if claimant := g.claimant.Load(); claimant != nil {
		maps.Copy(peers, claimant.Members.Peers())
	}
	return peers
}

// judge returns an error if the answers show that this node is the one that does not belong.
// Where it cannot tell which side is wrong, it only warns.
func (g *Group) judge(own cluster.Hello, id recovery.Identity, answers map[string]cluster.Answer) error {
	c := g.config
	var against []error
	others := 0
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		a := answers[name]
		if name != c.Name {
			others++
		}
		var objection error
		switch {
		case errors.Is(a.Err, cluster.ErrWrongKey):
			objection = fmt.Errorf("node %s has another cluster key: give every node the same --cluster-key file", name)
		case a.Err != nil || a.Process == own.Process:
			continue
		case a.ID.Name() == c.Name:
			return fmt.Errorf("another node named %s is running at %s: give each node its own --node", c.Name, a.Address)
		case own.Foreign(a.Hello) != nil:
			objection = fmt.Errorf("%w: check --data, --world and --peers", own.Foreign(a.Hello))
		default:
			objection = g.disagreement(own, id, name, a.Hello)
		}
		// A node that belongs to no cluster yet has nothing to set against one that does.
		if objection != nil && (a.Founded && (!id.Joined || id.Growing) || errors.Is(objection, errRemoved)) {
			return objection
		}
		if objection != nil {
			g.Log.Warn("a peer does not agree with this node", "cause", objection)
			against = append(against, objection)
		}
	}
	if len(against) > (others+1)/2 {
		return errors.Join(against...)
	}
	return nil
}

var errRemoved = errors.New("this node is no longer a member of its cluster")

func (g *Group) removed() error {
	return fmt.Errorf("%w: it has been removed or replaced. To bring it back, start it with --rebuild, and if need be run worldctl cluster add", errRemoved)
}

// disagreement compares a peer's idea of the cluster with this node's.
func (g *Group) disagreement(own cluster.Hello, id recovery.Identity, name string, peer cluster.Hello) error {
	_, member := peer.Members.Find(id.Node)
	switch {
	case peer.ID.Name() != name:
		return fmt.Errorf("the node at the address of %s is named %s: correct --peers or its --node", name, peer.ID.Name())
	case id.Joined && !member && peer.MembersIndex > id.JoinedIndex:
		return g.removed()
	case !own.Founded && !peer.Founded && peer.Peers != "" && peer.Peers != own.Peers:
		return fmt.Errorf("node %s has --peers %s, and this node has %s: a new cluster needs one list", name, peer.Peers, own.Peers)
	}
	for _, m := range peer.Members {
		if given := g.config.Peers[m.ID.Name()]; !id.Joined && given != "" && given != m.Address {
			return fmt.Errorf("--peers has node %s at %s, and the cluster has it at %s: correct --peers, or give this node its own --node", m.ID.Name(), given, m.Address)
		}
	}
	return nil
}

// Rebuild sets the directory's content aside, but only if the cluster is committing without this node.
func (g *Group) Rebuild(opts recovery.Options) error {
	return recovery.SetAside(opts, func(old recovery.Identity) error {
		if old.Node != "" && old.Node.Name() != g.config.Name {
			return g.Vet(old, &recovery.Loaded{})
		}
		// As at a plain start, the list that the directory was last started with stands for the stored members.
		c := g.config
		if len(c.Peers) == 0 || c.Peers.String() == old.Peers {
			g.givenPeers = c.Peers.String()
			c.Peers = nil
			if c.Peers.Set(cmp.Or(old.Members, old.Peers)) != nil || len(c.Peers) == 0 {
				return errors.New("--rebuild cannot read who the members are: give --peers with the present ones, this node too")
			}
		}
		const patience = 3 * time.Second // for an election, if this node was the leader
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(watchInterval) {
			answers, err := g.survey(g.introduce(recovery.Identity{}), recovery.Identity{}, nil, cluster.ForProof)
			if err != nil {
				return err
			}
			for _, a := range answers {
				// This process has the directory's lock, so the old self had no part in that commit.
				if a.Leading && a.Refusal == "" {
					return nil
				}
			}
		}
		return errors.New("--rebuild needs the other nodes to be running, and a majority without this one; nothing has been changed")
	})
}

// Enrol gives the directory its place: its id, and if it is the only member, a configuration that says so.
func (g *Group) Enrol(loaded *recovery.Loaded, term uint64) error {
	id := g.Dir.Identity()
	self := raftconf.Standalone
	alone := id.Node == "" && loaded.State.Index > 0 || len(loaded.Members) == 1 && loaded.Members[0].ID == id.Node
	if c := g.config; c != nil {
		id.Growing = len(c.Peers) > 1 && (id.Growing || alone && c.Peers.String() != id.Peers)
		id.Node = cmp.Or(id.Node, raftconf.NewID(c.Name))
		id.Peers = cmp.Or(g.givenPeers, c.Peers.String(), id.Peers)
		self = raftconf.Member{ID: id.Node, Address: c.Address, Voter: true}
		if alone {
			id.Timeline = cmp.Or(loaded.State.Timeline, id.Timeline, replay.NewTimeline())
			id.Cluster = cmp.Or(id.Cluster, rand.Text())
		}
	} else if id.Node != "" {
		// It never grew, and is a single node again.
		id = recovery.Identity{Timeline: id.Timeline}
		if err := g.Dir.UpdateIdentity(func(stored *recovery.Identity) { *stored = id }); err != nil {
			return err
		}
	}
	g.id = self.ID
	// The entry comes before the identity: after a crash between them the node is still standalone, and does this again.
	if alone && loaded.Members[0] != self {
		e := journal.Entry{Index: loaded.State.Index + 1, Term: term, Type: replay.TypeMembers, Data: raftconf.Members{self}.Encode()}
		if err := g.Dir.Journal.Append([]journal.Entry{e}); err != nil {
			return err
		}
		if _, err := g.Committed.Apply(e); err != nil {
			return err
		}
	}
	return g.Dir.UpdateIdentity(func(stored *recovery.Identity) { *stored = id })
}

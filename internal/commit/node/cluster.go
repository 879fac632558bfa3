package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
)

// DefaultElectionTimeout suits nodes in one region.
const DefaultElectionTimeout = 200 * time.Millisecond

// ClusterConfig makes a node one of a cluster.
type ClusterConfig struct {
	Name string
	// Listener takes the other nodes' connections, which they make to Address.
	Listener        net.Listener
	Address         string
	Peers           cluster.Peers
	Key             cluster.Key
	ElectionTimeout time.Duration
	// Rebuild sets the data directory's content aside, and joins as a new member.
	Rebuild bool
}

// process tells this process from another that runs on a copy of its directory.
type process string

func newProcess() process { return process(rand.Text()) }

// introduce returns the part of a hello that needs no open data directory.
func (n *Node) introduce(id recovery.Identity) cluster.Hello {
	c := n.config.Cluster
	h := cluster.Hello{
		ID: cmp.Or(id.Node, cluster.ID(c.Name+".")), Process: string(n.process), Address: c.Address, Format: disk.Format,
		Timeline: id.Timeline, Cluster: id.Cluster, Peers: c.Peers.String(), Players: n.config.Players,
	}
	if n.config.Manifest != nil {
		h.World = n.config.Manifest.Name
	}
	return h
}

func (n *Node) hello() cluster.Hello {
	h := n.introduce(n.dir.Identity())
	_, last := n.dir.Journal.Bounds()
	h.Founded = last > 0
	h.Leading = n.leading() != nil
	h.Ready = n.Ready() && !n.retiring.Load()
	h.Diverged = n.diverged.Load()
	h.Ready = h.Ready && !n.disk.full.Load()
	h.Oldest = n.oldest.Load()
	h.Time = n.knownTime()
	h.SystemTime = n.clock.System()
	if h.Leading && n.transport != nil {
		at, _ := n.Committed.Position()
		h.Acknowledged = n.transport.Acknowledged(at.Term)
	}
	h.Directory = n.Directory()
	var members []byte
	_ = n.Committed.View(func(s *replay.State) error {
		h.World = cmp.Or(s.World.Catalog().Name, h.World)
		h.Index = s.Index
		h.Seq = s.Seq
		h.Hash = s.World.Hash()
		members = s.Members
		h.MembersIndex = s.MembersIndex
		return nil
	})
	h.Members = cluster.DecodeMembers(members)
	return h
}

// vet looks at the directory's identity and at the peers before anything is changed,
// and refuses a node that does not belong among them.
func (n *Node) vet(id recovery.Identity, loaded *recovery.Loaded) error {
	c := n.config.Cluster
	state := loaded.State
	latest := loaded.Members
	switch {
	case c == nil && id.Node != "" && (!id.Growing || len(latest) > 1):
		return fmt.Errorf("%s is node %s of a cluster: start it with --node, --raft and --cluster-key; to make a world of its own from it, see worldctl cluster recover",
			n.config.Dir, id.Node.Name())
	case c == nil:
		return nil
	case id.Node != "" && id.Node.Name() != c.Name:
		return fmt.Errorf("%s is the data directory of node %s, not %s: correct --node or --data", n.config.Dir, id.Node.Name(), c.Name)
	}
	// The list that the directory was started with stays good, so that adding a node needs no change to the others.
	given := c.Peers.String()
	stored := latest.Peers().String()
	if id.Joined && len(latest) > 1 && given != "" && given != id.Peers && given != stored {
		return fmt.Errorf("--peers %s disagrees with the stored members, %s: give those, or leave --peers out; worldctl cluster add and remove change them", given, stored)
	}
	own := n.introduce(id)
	own.World = cmp.Or(state.World.Catalog().Name, own.World)
	own.Timeline = cmp.Or(state.Timeline, own.Timeline)
	own.Founded = state.Index > 0
	if own.Founded && id.Node == "" {
		own.Cluster = "a new one"
	}
	answers, err := n.survey(own, id, latest, cluster.ForProbe)
	if err != nil {
		return err
	}
	// A node that took back what it has acknowledged could help to elect a leader which lacks that.
	for name, a := range answers {
		if stored := a.Acknowledged[id.Node]; stored > loaded.LastIndex {
			return disk.Damaged(n.config.Dir, "it is an old copy: its log ends at entry %d, and this node has told node %s that it stored entry %d", loaded.LastIndex, name, stored)
		}
	}
	return nil
}

// survey probes the peers of a node that does not answer calls yet.
func (n *Node) survey(own cluster.Hello, id recovery.Identity, members cluster.Members, purpose cluster.Purpose) (map[string]cluster.Answer, error) {
	c := n.config.Cluster
	caller, err := cluster.NewCaller(c.Key, c.Name, func() cluster.Hello { return own })
	if err != nil {
		return nil, err
	}
	// Whoever is slower is judged later, if this node finds no leader.
	ctx, cancel := context.WithTimeout(n.life, 2*n.config.electionTimeout())
	defer cancel()
	peers := n.knownPeers(members)
	if peers[c.Name] == c.Listener.Addr().String() {
		delete(peers, c.Name)
	}
	answers := caller.ProbeAll(ctx, peers, purpose)
	return answers, n.judge(own, id, answers)
}

// knownPeers are the members, or until this node is one, its --peers.
func (n *Node) knownPeers(members cluster.Members) cluster.Peers {
	peers := cluster.Peers{}
	if _, member := members.Named(n.config.Cluster.Name); member && len(members) > 1 {
		return members.Peers()
	}
	maps.Copy(peers, n.config.Cluster.Peers)
	if claimant := n.claimant.Load(); claimant != nil {
		maps.Copy(peers, claimant.Members.Peers())
	}
	return peers
}

// judge returns an error if the answers show that this node is the one that does not belong.
// Where it cannot tell which side is wrong, it only warns.
func (n *Node) judge(own cluster.Hello, id recovery.Identity, answers map[string]cluster.Answer) error {
	c := n.config.Cluster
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
			objection = n.disagreement(own, id, name, a.Hello)
		}
		// A node that belongs to no cluster yet has nothing to set against one that does.
		if objection != nil && (a.Founded && (!id.Joined || id.Growing) || errors.Is(objection, errRemoved)) {
			return objection
		}
		if objection != nil {
			n.log.Warn("a peer does not agree with this node", "cause", objection)
			against = append(against, objection)
		}
	}
	if len(against) > (others+1)/2 {
		return errors.Join(against...)
	}
	return nil
}

var errRemoved = errors.New("this node is no longer a member of its cluster")

func (n *Node) removed() error {
	return fmt.Errorf("%w: it has been removed or replaced. To bring it back, start it with --rebuild, and if need be run worldctl cluster add", errRemoved)
}

// disagreement compares a peer's idea of the cluster with this node's.
func (n *Node) disagreement(own cluster.Hello, id recovery.Identity, name string, peer cluster.Hello) error {
	_, member := peer.Members.Find(id.Node)
	switch {
	case peer.ID.Name() != name:
		return fmt.Errorf("the node at the address of %s is named %s: correct --peers or its --node", name, peer.ID.Name())
	case id.Joined && !member && peer.MembersIndex > id.JoinedIndex:
		return n.removed()
	case !own.Founded && !peer.Founded && peer.Peers != "" && peer.Peers != own.Peers:
		return fmt.Errorf("node %s has --peers %s, and this node has %s: a new cluster needs one list", name, peer.Peers, own.Peers)
	}
	for _, m := range peer.Members {
		if given := n.config.Cluster.Peers[m.ID.Name()]; !id.Joined && given != "" && given != m.Address {
			return fmt.Errorf("--peers has node %s at %s, and the cluster has it at %s: correct --peers, or give this node its own --node", m.ID.Name(), given, m.Address)
		}
	}
	return nil
}

// rebuild sets the directory's content aside, but only if the cluster is committing without this node.
func (n *Node) rebuild(opts recovery.Options) error {
	return recovery.SetAside(opts, func(old recovery.Identity) error {
		if old.Node != "" && old.Node.Name() != n.config.Cluster.Name {
			return n.vet(old, &recovery.Loaded{})
		}
		// As at a plain start, the list that the directory was last started with stands for the stored members.
		c := n.config.Cluster
		if len(c.Peers) == 0 || c.Peers.String() == old.Peers {
			n.givenPeers = c.Peers.String()
			c.Peers = nil
			if c.Peers.Set(cmp.Or(old.Members, old.Peers)) != nil || len(c.Peers) == 0 {
				return errors.New("--rebuild cannot read who the members are: give --peers with the present ones, this node too")
			}
		}
		const patience = 3 * time.Second // for an election, if this node was the leader
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(watchInterval) {
			answers, err := n.survey(n.introduce(recovery.Identity{}), recovery.Identity{}, nil, cluster.ForProof)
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

// enrol gives the directory its place: its id, and if it is the only member, a configuration that says so.
func (n *Node) enrol(loaded *recovery.Loaded, term uint64) error {
	id := n.dir.Identity()
	self := cluster.Standalone
	alone := id.Node == "" && loaded.State.Index > 0 || len(loaded.Members) == 1 && loaded.Members[0].ID == id.Node
	if c := n.config.Cluster; c != nil {
		id.Growing = len(c.Peers) > 1 && (id.Growing || alone && c.Peers.String() != id.Peers)
		id.Node = cmp.Or(id.Node, cluster.NewID(c.Name))
		id.Peers = cmp.Or(n.givenPeers, c.Peers.String(), id.Peers)
		self = cluster.Member{ID: id.Node, Address: c.Address, Voter: true}
		if alone {
			id.Timeline = cmp.Or(loaded.State.Timeline, id.Timeline, replay.NewTimeline())
			id.Cluster = cmp.Or(id.Cluster, rand.Text())
		}
	} else if id.Node != "" {
		// It never grew, and is a single node again.
		id = recovery.Identity{Timeline: id.Timeline}
		if err := n.dir.UpdateIdentity(func(stored *recovery.Identity) { *stored = id }); err != nil {
			return err
		}
	}
	n.id = self.ID
	// The entry comes before the identity: after a crash between them the node is still standalone, and does this again.
	if alone && loaded.Members[0] != self {
		e := journal.Entry{Index: loaded.State.Index + 1, Term: term, Type: replay.TypeMembers, Data: cluster.Members{self}.Encode()}
		if err := n.dir.Journal.Append([]journal.Entry{e}); err != nil {
			return err
		}
		if _, err := n.Committed.Apply(e); err != nil {
			return err
		}
	}
	return n.dir.UpdateIdentity(func(stored *recovery.Identity) { *stored = id })
}

// misdialled hears that a cluster has a member of this node's name at this node's address.
func (n *Node) misdialled(caller cluster.Hello) {
	n.claimant.Store(&caller)
	if n.members().IsSoleVoter(n.id) && n.hello().Foreign(caller) != nil {
		n.fail(fmt.Errorf("node %s has a node %s at this address in its cluster, and %s holds a world of its own: to rejoin, start with --rebuild and --peers %s",
			caller.ID.Name(), n.id.Name(), n.config.Dir, caller.Members.Peers()))
	}
}

// admit has the last word on a caller of this world.
func (n *Node) admit(caller cluster.Hello) error {
	n.entrances.note(caller)
	switch {
	case caller.IsRaft():
		// Raft calls only members, so a new node has been added, and now belongs to the caller's world.
		return n.dir.UpdateIdentity(func(id *recovery.Identity) {
			id.Timeline = cmp.Or(id.Timeline, caller.Timeline)
			id.Cluster = cmp.Or(id.Cluster, caller.Cluster)
		})
	case caller.Purpose == cluster.ForProof && n.leading() != nil:
		_, err := n.Barrier()
		return err
	case caller.Purpose == cluster.ForJoin && n.raft.State() == raft.Leader:
		select {
		case n.applicants <- caller:
		default: // it will ask again
		}
	}
	return nil
}

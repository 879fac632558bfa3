package membership

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
)

// introduce returns the part of a hello that needs no open data directory.
func (g *Group) introduce(id recovery.Identity) cluster.Hello {
	c := g.config
	h := cluster.Hello{
		ID: cmp.Or(id.Node, raftconf.ID(c.Name+".")), Process: g.process, Address: c.Address, Format: disk.Format,
		Timeline: id.Timeline, Cluster: id.Cluster, Peers: c.Peers.String(), Players: g.self.Players,
	}
	h.World = g.self.World
	return h
}

func (g *Group) hello() cluster.Hello {
	h := g.introduce(g.Dir.Identity())
	_, last := g.Dir.Journal.Bounds()
	h.Founded = last > 0
	h.Leading = g.Leads()
	g.self.Describe(&h)
	h.Directory = g.Directory()
	var members []byte
	_ = g.Committed.View(func(s *replay.State) error {
		h.World = cmp.Or(s.World.Catalog().Name, h.World)
		h.Index = s.Index
		h.Seq = s.Seq
		h.Hash = s.World.Hash()
		members = s.Members
		h.MembersIndex = s.MembersIndex
		return nil
	})
	h.Members = raftconf.DecodeMembers(members)
	return h
}

// misdialled hears that a cluster has a member of this node's name at this node's address.
func (g *Group) misdialled(caller cluster.Hello) {
	g.claimant.Store(&caller)
	if g.List().IsSoleVoter(g.id) && g.hello().Foreign(caller) != nil {
		g.Fail(fmt.Errorf("node %s has a node %s at this address in its cluster, and %s holds a world of its own: to rejoin, start with --rebuild and --peers %s",
			caller.ID.Name(), g.id.Name(), g.self.DataDir, caller.Members.Peers()))
	}
}

// admit has the last word on a caller of this world.
func (g *Group) admit(caller cluster.Hello) error {
	g.playerAddresses.note(caller)
	switch {
	case caller.IsRaft():
		// Raft calls only members, so a new node has been added, and now belongs to the caller's world.
		return g.Dir.UpdateIdentity(func(id *recovery.Identity) {
			id.Timeline = cmp.Or(id.Timeline, caller.Timeline)
			id.Cluster = cmp.Or(id.Cluster, caller.Cluster)
		})
	case caller.Purpose == cluster.ForProof && g.Epoch() != nil:
		_, err := g.Barrier()
		return err
	case caller.Purpose == cluster.ForJoin && g.raft.State() == raft.Leader:
		select {
		case g.applicants <- caller:
		default: // it will ask again
		}
	}
	return nil
}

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

// baseHello returns the part of this node's hello that needs no open data directory.
func (g *Group) baseHello(id recovery.Identity) cluster.Hello {
	c := g.config
	return cluster.Hello{
		ID:       cmp.Or(id.Node, raftconf.ID(c.Name+".")),
		Process:  g.process,
		Address:  c.Address,
		Format:   disk.Format,
		World:    g.self.World,
		Timeline: id.Timeline,
		Cluster:  id.Cluster,
		Peers:    c.Peers.String(),
		Players:  g.self.Players,
	}
}

// hello returns the whole hello of a running node.
func (g *Group) hello() cluster.Hello {
	hello := g.baseHello(g.Dir.Identity())
	_, last := g.Dir.Journal.Bounds()
	hello.HasLog = last > 0
	hello.Leading = g.Leads()
	g.self.Describe(&hello)
	hello.Directory = g.Directory()

	var members []byte
	_ = g.Committed.View(func(s *replay.State) error {
		hello.World = cmp.Or(s.World.Catalog().Name, hello.World)
		hello.Index = s.Index
		hello.Seq = s.Seq
		hello.Hash = s.World.Hash()
		members = s.Members
		hello.MembersIndex = s.MembersIndex
		return nil
	})
	hello.Members = raftconf.DecodeMembers(members)
	return hello
}

// onMisdial is called when a cluster has a member with this node's name and address, but with another id. It stops a
// node that holds a world of its own.
func (g *Group) onMisdial(caller cluster.Hello) {
	g.claimant.Store(&caller)
	if g.List().IsSoleVoter(g.id) && g.hello().CheckSameWorld(caller) != nil {
		g.Fail(fmt.Errorf("node %s has a node %s at this address in its cluster, "+
			"and %s holds a world of its own: to rejoin, start with --rebuild and --peers %s",
			caller.ID.Name(), g.id.Name(), g.self.DataDir, caller.Members.Peers()))
	}
}

// admit is the last check of a caller that belongs to this world, and acts on the purpose of its call. An error refuses
// the caller.
func (g *Group) admit(caller cluster.Hello) error {
	g.playerAddresses.note(caller)
	switch {
	case caller.IsRaft():
		// Raft dials only members. So if this node is new, it has been added, and belongs to the caller's world.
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
		default: // the applicant will ask again
		}
	}
	return nil
}

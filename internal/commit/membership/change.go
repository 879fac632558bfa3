package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	// caughtUpEntries is how far a node may be behind the leader, and still get a vote without stalling commits.
	caughtUpEntries = 256
	changeTimeout   = 5 * time.Second
)

// awaitChange waits up to changeTimeout for a change of members or of leader.
func (g *Group) awaitChange(future raft.Future) error {
	ctx, cancel := context.WithTimeout(g.Life, changeTimeout)
	defer cancel()
	switch err := g.await(ctx, future); {
	case errors.Is(err, raft.ErrNotLeader):
		return host.ErrNotLeader
	case err != nil:
		return fmt.Errorf("%w: %w", engine.ErrOutcomeUnknown, err)
	}
	return nil
}

// Add adds the node that is running at an address, or changes a member's address or role. A new node is a non-voting
// replica at first. If it is to vote, it is promoted once it has caught up. It replaces a member of the same name that
// has lost its data.
func (g *Group) Add(ctx context.Context, name, address string, voter bool) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	all, err := g.ProbeMembers(ctx)
	if err != nil {
		return err
	}
	answer := g.network.Probe(ctx, address, cluster.ForProbe)
	if err := g.checkNewcomer(name, address, answer, len(all)); err != nil {
		return err
	}
	return g.setMember(ctx, all, raftconf.Member{ID: answer.ID, Address: address, WantsVote: voter}, answer.Ready)
}

// checkNewcomer refuses a node whose answer to a probe shows that it cannot be added under this name.
func (g *Group) checkNewcomer(name, address string, answer cluster.Answer, memberCount int) error {
	_, known := g.List().Find(answer.ID)
	switch {
	case errors.Is(answer.Err, cluster.ErrWrongKey):
		return host.Refused("the node at %s has another cluster key", address)
	case answer.Err != nil:
		return host.Refused("no node answers at %s (%v): start it first, "+
			"with --node %s --raft %[1]s and the cluster key", address, answer.Err, name)
	case answer.Refusal != "":
		return host.Refused("%s", answer.Refusal)
	case answer.ID.Name() != name:
		return host.Refused("the node at %s is named %s, not %s", address, answer.ID.Name(), name)
	case !known && answer.HasLog:
		return host.Refused("node %s has data from an earlier membership: start it with --rebuild", name)
	case !known && memberCount >= raftconf.MaxMembers:
		return host.Refused("a cluster has at most %d nodes", raftconf.MaxMembers)
	}
	return nil
}

// setMember makes the change that turns the present members into a list that has m.
// ready is whether m's node has said that it is ready.
func (g *Group) setMember(ctx context.Context, all []MemberStatus, m raftconf.Member, ready bool) error {
	name := m.ID.Name()
	voter := m.WantsVote
	for _, old := range all {
		isReplica := !old.Voter && !old.WantsVote
		switch {
		case old.ID == m.ID && old.Address != m.Address:
			m.WantsVote = old.WantsVote // a change of address keeps the role
		case old.ID == m.ID && old.Voter && !voter:
			return g.takeVote(ctx, all, name, func() error { return g.demote(m) })
		case old.ID == m.ID && voter && isReplica:
			if !ready {
				return host.Refused("the replica %s has not caught up yet", name)
			}
			return g.awaitChange(g.raft.AddVoter(raft.ServerID(m.ID), old.Route(), 0, changeTimeout))
		case old.ID == m.ID && old.Voter:
			return nil
		case old.ID != m.ID && old.ID.Name() == name && old.Answer.Err == nil:
			return host.Refused("another node named %s is running at %s", name, old.Address)
		}
	}
	return g.awaitChange(g.raft.AddNonvoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout))
}

// demote turns a voter into a replica.
func (g *Group) demote(m raftconf.Member) error {
	// For a voter, AddNonvoter only updates the route, which clears its WantsVote mark.
	if err := g.awaitChange(g.raft.AddNonvoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout)); err != nil {
		return err
	}
	return g.awaitChange(g.raft.DemoteVoter(raft.ServerID(m.ID), 0, changeTimeout))
}

// Remove takes a node out of the cluster, unless the remaining voters could then not commit.
func (g *Group) Remove(ctx context.Context, name string) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	all, err := g.ProbeMembers(ctx)
	if err != nil {
		return err
	}
	if err := g.checkMember(name); err != nil {
		return err
	}
	return g.takeVote(ctx, all, name, func() error {
		for _, m := range all {
			if m.ID.Name() != name {
				continue
			}
			if err := g.awaitChange(g.raft.RemoveServer(raft.ServerID(m.ID), 0, changeTimeout)); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkMember refuses a name that no member has.
func (g *Group) checkMember(name string) error {
	if _, known := g.List().Named(name); !known {
		return host.Refused("there is no node %s; the members are %s", name, g.List().Peers())
	}
	return nil
}

// takeVote calls apply, which takes away the named node's vote, if the other voters can commit without that node. A
// leader that would lose its own vote hands the leadership over instead.
func (g *Group) takeVote(ctx context.Context, all []MemberStatus, name string, apply func() error) error {
	voters := 0
	running := 0
	for _, m := range all {
		if m.Voter && m.ID.Name() != name {
			voters++
			if m.Answer.Err == nil {
				running++
			}
		}
	}
	switch {
	case running <= voters/2:
		return host.Refused("without %s there would be %d voters, of which %d answer: too few to commit",
			name, voters, running)
	case name == g.id.Name():
		return cmp.Or(g.HandOver(ctx, ""), host.ErrNotLeader) // the next leader makes the change
	}
	return apply()
}

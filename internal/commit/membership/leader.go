package membership

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/host"
)

// ErrHandedOver ends the epoch of a leader that has handed the leadership to another node.
var ErrHandedOver = errors.New("leadership has been handed over")

// HandOver makes the named voter the leader. With an empty name, it picks the voter that has applied the most.
func (g *Group) HandOver(ctx context.Context, name string) error {
	e := g.Epoch()
	// A node that does not answer quickly is no candidate, and the others should not wait for it.
	quick, cancel := context.WithTimeout(ctx, 2*g.ElectionTimeout())
	defer cancel()
	all, err := g.ProbeMembers(quick)
	switch {
	case err != nil || name == g.id.Name():
		return err
	case e == nil:
		return host.ErrNotLeader
	}
	next, err := g.chooseSuccessor(all, name)
	if err != nil {
		return err
	}

	g.Log.Info("handing leadership over", "to", next.ID.Name())
	// With nothing in flight, no caller is left with an unknown outcome.
	defer e.End(ErrHandedOver)
	if err := e.Drain(); err != nil {
		return err
	}
	return g.awaitChange(g.raft.LeadershipTransferToServer(raft.ServerID(next.ID), next.Route()))
}

// chooseSuccessor returns the healthy voter that should lead next: the named one, or with an empty name the one that
// has applied the most. Left to itself, Raft might pick a dead node, and refuse all writes while it tries.
func (g *Group) chooseSuccessor(all []MemberStatus, name string) (MemberStatus, error) {
	if name != "" {
		if err := g.checkMember(name); err != nil {
			return MemberStatus{}, err
		}
		if !slices.ContainsFunc(all, func(m MemberStatus) bool { return m.ID.Name() == name && m.Voter }) {
			return MemberStatus{}, host.Refused("%s has no vote, and only a voter can lead", name)
		}
	}

	at, _ := g.Committed.Position()
	all = slices.DeleteFunc(all, func(m MemberStatus) bool {
		isOtherVoter := m.ID != g.id && m.Voter
		isHealthy := m.Answer.Err == nil && m.Answer.Ready && !m.Answer.Diverged
		isWanted := name == "" || m.ID.Name() == name
		return !isOtherVoter || !isHealthy || !isWanted
	})
	if len(all) == 0 {
		return MemberStatus{}, host.Refused("there is no other voter %sthat is running and has caught up to entry %d",
			strings.TrimLeft(name+" ", " "), at.Index)
	}
	byIndex := func(x, y MemberStatus) int { return cmp.Compare(x.Answer.Index, y.Answer.Index) }
	return slices.MaxFunc(all, byIndex), nil
}

// Retire prepares a node that is about to stop. The node asks not to be made leader, and if it is the leader, it hands
// the leadership over.
func (g *Group) Retire(ctx context.Context) error {
	g.Retiring.Store(true)
	if g.Epoch() == nil || g.List().IsSoleVoter(g.id) {
		return nil
	}
	return g.HandOver(ctx, "")
}

// Barrier returns a seq that is at least the seq of every transaction answered so far. It proves that this node still
// leads by getting a batch accepted, which a sole voter need not do. Raft's own VerifyLeader would not serve: it counts
// replicas as voters, and does not wait for the committed world.
func (g *Group) Barrier() (uint64, error) {
	e := g.Epoch()
	if e == nil {
		return 0, host.ErrNotLeader
	}
	if !g.List().IsSoleVoter(g.id) {
		if err := e.Barrier(); err != nil {
			return 0, host.ErrNotLeader
		}
	}
	at, _ := g.Committed.Position()
	return at.Seq, nil
}

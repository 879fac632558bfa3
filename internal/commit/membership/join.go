package membership

import (
	"slices"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/replay/raftconf"
)

// advanceJoiners is the leader's periodic work for the nodes that join. It adds a node that replaces a member, removes
// the member that was replaced, and gives a vote to each node that has caught up.
func (g *Group) advanceJoiners() {
	select {
	case applicant := <-g.applicants:
		g.addIfReplacement(applicant)
	default:
	}
	needsChange := func(m raftconf.Member) bool { return g.isReplaced(m) || m.Joining() }
	if !slices.ContainsFunc(g.List(), needsChange) || g.Epoch() == nil {
		return
	}

	g.changing.Lock()
	defer g.changing.Unlock()
	for _, m := range g.List() {
		var err error
		at, _ := g.Committed.Position()
		if g.isReplaced(m) {
			g.Log.Info("removing the old self of a node that has a new data directory", "node", m.ID.Name())
			err = g.awaitChange(g.raft.RemoveServer(raft.ServerID(m.ID), 0, changeTimeout))
		} else if m.Joining() {
			err = g.promoteIfCaughtUp(m, at.Index)
		}
		if err != nil {
			g.Log.Warn("cannot change the members", "error", err)
			return
		}
	}
}

// promoteIfCaughtUp gives a joining member its vote if it is ready, and close to the leader's applied index.
func (g *Group) promoteIfCaughtUp(m raftconf.Member, leaderIndex uint64) error {
	answer := g.network.Probe(g.Life, m.Address, cluster.ForProbe)
	hasCaughtUp := answer.ID == m.ID && answer.Ready && answer.Index+caughtUpEntries >= leaderIndex
	if !hasCaughtUp {
		return nil
	}
	g.Log.Info("a node has caught up, and now votes", "node", m.ID.Name())
	return g.awaitChange(g.raft.AddVoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout))
}

// isReplaced reports whether a newer member has m's name.
func (g *Group) isReplaced(m raftconf.Member) bool {
	newest, _ := g.List().Named(m.ID.Name())
	return newest.ID != m.ID
}

// addIfReplacement adds an applicant without an operator's request, if it has a member's name and address but a new
// data directory.
func (g *Group) addIfReplacement(applicant cluster.Hello) {
	name := applicant.ID.Name()
	members := g.List()
	old, known := members.Named(name)
	if !known || old.ID == applicant.ID || old.Address != applicant.Address {
		return
	}
	if err := g.Add(g.Life, name, old.Address, old.Voter || old.WantsVote); err != nil {
		g.Log.Warn("cannot add node "+name, "error", err)
	}
}

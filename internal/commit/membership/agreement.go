package membership

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay/raftconf"
)

// knownPeers returns the nodes to probe. They are the members if this node is one of several. Otherwise they are its
// --peers, and the members of any cluster that has dialled it under an earlier id.
func (g *Group) knownPeers(members raftconf.Members) raftconf.Peers {
	if _, member := members.Named(g.config.Name); member && len(members) > 1 {
		return members.Peers()
	}
	peers := raftconf.Peers{}
	maps.Copy(peers, g.config.Peers)
	if claimant := g.claimant.Load(); claimant != nil {
		maps.Copy(peers, claimant.Members.Peers())
	}
	return peers
}

// checkAnswers returns an error if the peers' answers show that this node is the one that does not belong. Where it
// cannot tell which side is wrong, it only logs a warning.
func (g *Group) checkAnswers(own cluster.Hello, id recovery.Identity, answers map[string]cluster.Answer) error {
	c := g.config
	var objections []error
	others := 0
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		answer := answers[name]
		if name != c.Name {
			others++
		}
		var objection error
		switch {
		case errors.Is(answer.Err, cluster.ErrWrongKey):
			objection = fmt.Errorf("node %s has another cluster key: give every node the same --cluster-key file", name)
		case answer.Err != nil || answer.Process == own.Process:
			continue
		case answer.ID.Name() == c.Name:
			return fmt.Errorf("another node named %s is running at %s: give each node its own --node", c.Name, answer.Address)
		case own.CheckSameWorld(answer.Hello) != nil:
			objection = fmt.Errorf("%w: check --data, --world and --peers", own.CheckSameWorld(answer.Hello))
		default:
			objection = g.disagreement(own, id, name, answer.Hello)
		}
		if objection == nil {
			continue
		}

		// A node that belongs to no cluster yet gives way to a peer that does.
		mustGiveWay := answer.HasLog && (!id.Joined || id.Growing)
		if mustGiveWay || errors.Is(objection, errRemoved) {
			return objection
		}
		g.Log.Warn("a peer does not agree with this node", "cause", objection)
		objections = append(objections, objection)
	}
	if len(objections) > (others+1)/2 {
		return errors.Join(objections...)
	}
	return nil
}

var errRemoved = errors.New("this node is no longer a member of its cluster")

// removedError returns errRemoved with the operator's next step.
func (g *Group) removedError() error {
	return fmt.Errorf("%w: it has been removed or replaced. "+
		"To bring it back, start it with --rebuild, and if need be run worldctl cluster add", errRemoved)
}

// disagreement returns an error if a peer's view of the cluster contradicts this node's.
func (g *Group) disagreement(own cluster.Hello, id recovery.Identity, name string, peer cluster.Hello) error {
	_, member := peer.Members.Find(id.Node)
	bothAreNew := !own.HasLog && !peer.HasLog
	switch {
	case peer.ID.Name() != name:
		return fmt.Errorf("the node at the address of %s is named %s: correct --peers or its --node", name, peer.ID.Name())
	case id.Joined && !member && peer.MembersIndex > id.JoinedIndex:
		return g.removedError()
	case bothAreNew && peer.Peers != "" && peer.Peers != own.Peers:
		return fmt.Errorf("node %s has --peers %s, and this node has %s: a new cluster needs one list",
			name, peer.Peers, own.Peers)
	}
	for _, m := range peer.Members {
		if given := g.config.Peers[m.ID.Name()]; !id.Joined && given != "" && given != m.Address {
			return fmt.Errorf("--peers has node %s at %s, and the cluster has it at %s: "+
				"correct --peers, or give this node its own --node", m.ID.Name(), given, m.Address)
		}
	}
	return nil
}

package membership

import (
	"context"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/replay/raftconf"
)

// List returns the members in Raft's latest configuration, whether or not that is committed.
func (g *Group) List() raftconf.Members {
	return raftconf.MembersOf(g.raft.GetConfiguration().Configuration())
}

// MemberStatus is a member, with its answer to a probe.
type MemberStatus struct {
	raftconf.Member
	Answer cluster.Answer
}

// ProbeMembers probes every member, and returns their statuses, including this node's. It fails only on a single node.
func (g *Group) ProbeMembers(ctx context.Context) (all []MemberStatus, err error) {
	if g.network == nil {
		return nil, host.Refused("this server is not in a cluster: " +
			"restart it with --node, --raft and --cluster-key to let it grow into one")
	}
	members := g.List()
	peers := members.Peers()
	delete(peers, g.id.Name())
	answers := g.network.ProbeAll(ctx, peers, cluster.ForProbe)
	answers[g.id.Name()] = cluster.Answer{Hello: g.hello()}

	for _, m := range members {
		answer := answers[m.ID.Name()]
		if answer.Err == nil && answer.Refusal != "" {
			answer.Err = errors.New(answer.Refusal)
		} else if answer.Err == nil && answer.ID != m.ID {
			answer.Err = fmt.Errorf("%s answers in its place, with another data directory", answer.ID.Name())
		}
		all = append(all, MemberStatus{Member: m, Answer: answer})
	}
	return all, nil
}

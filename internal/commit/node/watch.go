package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
)

const (
	watchInterval = 100 * time.Millisecond
	// lonelyInterval spaces the probes of a member that has no leader, to keep them out of an election's way.
	lonelyInterval = time.Second
)

// watchCluster does the work that a node's place in the cluster calls for.
func (n *Node) watchCluster() {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	began := time.Now()
	for heard := began; ; {
		err := n.noteMembership()
		switch leader := n.currentLeader(); {
		case err != nil:
		case n.dir.Identity().Growing:
			err = n.grow()
		case leader.id == n.id:
			heard = time.Now()
			n.tendMembers()
		case leader.id != "":
			heard = time.Now()
		case !n.dir.Identity().Joined || time.Since(heard) > lonelyInterval:
			heard = time.Now()
			err = n.seekCluster(time.Since(began))
		}
		if err != nil {
			n.fail(err)
		}
		select {
		case <-tick.C:
		case <-n.life.Done():
			return
		}
	}
}

// noteMembership stores that this node has become a member, and stops it once it no longer is.
func (n *Node) noteMembership() error {
	at, _ := n.Committed.Position()
	members := cluster.DecodeMembers(at.Members)
	_, member := members.Find(n.id)
	id := n.dir.Identity()
	if id.Joined && !member && at.MembersIndex > id.JoinedIndex {
		return n.removed()
	}
	if !member {
		return nil
	}
	return n.dir.UpdateIdentity(func(id *recovery.Identity) {
		id.Joined = true
		id.JoinedIndex = cmp.Or(id.JoinedIndex, at.MembersIndex)
		id.Members = members.Peers().String()
	})
}

// seekCluster is for a node without a leader. It asks to join, or founds the cluster, or finds that it does not belong.
func (n *Node) seekCluster(running time.Duration) error {
	c := n.config.Cluster
	id := n.dir.Identity()
	own := n.hello()
	purpose := cluster.ForJoin
	if id.Joined {
		purpose = cluster.ForProbe
	}
	answers := n.network.ProbeAll(n.life, n.knownPeers(n.members()), purpose)
	for _, a := range answers {
		if m, _ := a.Members.Find(n.id); a.Leading && m.ID != "" && id.Joined {
			n.log.Warn("there is a leader, and its calls do not reach this node", "leader", a.ID.Name(), "calls", m.Address, "listening", c.Listener.Addr())
		}
	}
	if err := n.judge(own, id, answers); err != nil || own.Founded || n.claimant.Load() != nil {
		return err
	}
	founders := cluster.Members{}
	missing := cluster.Peers{}
	for _, name := range c.Peers.Names() {
		switch a := answers[name]; {
		case name == c.Name:
			founders = append(founders, cluster.Member{ID: n.id, Address: c.Address, Voter: true})
		case a.Founded:
			if _, known := a.Members.Named(c.Name); len(a.Members) > 0 && !known {
				n.log.Info("this node is not a member yet; it waits for: worldctl cluster add " + c.Name + "=" + c.Address)
			}
			return nil
		case a.Err != nil || a.Refusal != "" || a.ID.Name() != name || a.Peers != own.Peers:
			missing[name] = c.Peers[name]
		default:
			founders = append(founders, cluster.Member{ID: a.ID, Address: c.Peers[name], Voter: true})
		}
	}
	// All must answer, not a majority: nodes that have lost their disks must not found an empty world while the one with the data is away.
	switch {
	case len(c.Peers) == 0:
		n.log.Info("this node has no data and no --peers, and waits for: worldctl cluster add " + c.Name + "=" + c.Address)
	case len(missing) > 0:
		n.log.Info("waiting for every peer to start", "missing", missing.String())
	case len(founders) == 1 && running < 10*n.config.electionTimeout():
		// Nobody can object to a list of one, so give a cluster that has grown from it the time to call.
	case founders[0].ID == n.id:
		return n.found(founders)
	}
	return nil
}

func (n *Node) found(founders cluster.Members) error {
	err := n.dir.UpdateIdentity(func(id *recovery.Identity) {
		id.Timeline = cmp.Or(id.Timeline, replay.NewTimeline())
		id.Cluster = cmp.Or(id.Cluster, rand.Text())
	})
	if err != nil {
		return err
	}
	n.log.Info("founding the cluster", "members", founders.Peers().String())
	err = n.await(n.life, n.raft.BootstrapCluster(founders.Configuration()))
	if errors.Is(err, raft.ErrCantBootstrap) || n.life.Err() != nil {
		return nil // a leader has called meanwhile, or the node is stopping
	}
	return err
}

// grow adds the new peers of a node that has data, once all of them have answered and none
// has data of its own. Until then the node does not serve, since another copy might.
func (n *Node) grow() error {
	peers := maps.Clone(n.config.Cluster.Peers)
	delete(peers, n.id.Name())
	answers := n.network.ProbeAll(n.life, peers, cluster.ForProbe)
	if err := n.judge(n.hello(), n.dir.Identity(), answers); err != nil {
		return err
	}
	for name, a := range answers {
		if a.Err != nil || a.Refusal != "" {
			n.log.Info("waiting for every new peer to start, on an empty directory", "missing", name)
			return nil
		}
	}
	for name, address := range peers {
		if err := n.AddMember(n.life, name, address, true); err != nil {
			n.log.Info("cannot add a new peer yet", "node", name, "cause", err)
			return nil
		}
	}
	return n.dir.UpdateIdentity(func(id *recovery.Identity) { id.Growing = false })
}

// await waits for one of Raft's futures, which a shutdown can leave without an answer.
func (n *Node) await(ctx context.Context, future raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- future.Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-n.life.Done():
		return errClosed
	}
}

package membership

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	watchInterval = 100 * time.Millisecond
	// lonelyInterval spaces the probes of a member that has no leader, to keep them out of an election's way.
	lonelyInterval = time.Second
)

// watchCluster does the work that a node's place in the cluster calls for.
func (g *Group) watchCluster() {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	began := time.Now()
	for heard := began; ; {
		err := g.noteMembership()
		_, leader := g.raft.LeaderWithID()
		switch {
		case err != nil:
		case g.Dir.Identity().Growing:
			err = g.grow()
		case raftconf.ID(leader) == g.id:
			heard = time.Now()
			g.tendMembers()
		case leader != "":
			heard = time.Now()
		case !g.Dir.Identity().Joined || time.Since(heard) > lonelyInterval:
			heard = time.Now()
			err = g.seekCluster(time.Since(began))
		}
		if err != nil {
			g.Fail(err)
		}
		select {
		case <-tick.C:
		case <-g.Life.Done():
			return
		}
	}
}

// noteMembership stores that this node has become a member, and stops it once it no longer is.
func (g *Group) noteMembership() error {
	at, _ := g.Committed.Position()
	members := raftconf.DecodeMembers(at.Members)
	_, member := members.Find(g.id)
	id := g.Dir.Identity()
	if id.Joined && !member && at.MembersIndex > id.JoinedIndex {
		return g.removed()
	}
	if !member {
		return nil
	}
	return g.Dir.UpdateIdentity(func(id *recovery.Identity) {
		id.Joined = true
		id.JoinedIndex = cmp.Or(id.JoinedIndex, at.MembersIndex)
		id.Members = members.Peers().String()
	})
}

// seekCluster is for a node without a leader. It asks to join, or founds the cluster, or finds that it does not belong.
func (g *Group) seekCluster(running time.Duration) error {
	c := g.config
	id := g.Dir.Identity()
	own := g.hello()
	purpose := cluster.ForJoin
	if id.Joined {
		purpose = cluster.ForProbe
	}
	answers := g.network.ProbeAll(g.Life, g.knownPeers(g.List()), purpose)
	for _, a := range answers {
		if m, _ := a.Members.Find(g.id); a.Leading && m.ID != "" && id.Joined {
			g.Log.Warn("there is a leader, and its calls do not reach this node", "leader", a.ID.Name(), "calls", m.Address, "listening", c.Listener.Addr())
		}
	}
	if err := g.judge(own, id, answers); err != nil || own.Founded || g.claimant.Load() != nil {
		return err
	}
	founders := raftconf.Members{}
	missing := raftconf.Peers{}
	for _, name := range c.Peers.Names() {
		switch a := answers[name]; {
		case name == c.Name:
			founders = append(founders, raftconf.Member{ID: g.id, Address: c.Address, Voter: true})
		case a.Founded:
			if _, known := a.Members.Named(c.Name); len(a.Members) > 0 && !known {
				g.Log.Info("this node is not a member yet; it waits for: worldctl cluster add " + c.Name + "=" + c.Address)
			}
			return nil
		case a.Err != nil || a.Refusal != "" || a.ID.Name() != name || a.Peers != own.Peers:
			missing[name] = c.Peers[name]
		default:
			founders = append(founders, raftconf.Member{ID: a.ID, Address: c.Peers[name], Voter: true})
		}
	}
	// All must answer, not a majority: nodes that have lost their disks must not found an empty world while the one with the data is away.
	switch {
	case len(c.Peers) == 0:
		g.Log.Info("this node has no data and no --peers, and waits for: worldctl cluster add " + c.Name + "=" + c.Address)
	case len(missing) > 0:
		g.Log.Info("waiting for every peer to start", "missing", missing.String())
	case len(founders) == 1 && running < 10*g.ElectionTimeout():
		// Nobody can object to a list of one, so give a cluster that has grown from it the time to call.
	case founders[0].ID == g.id:
		return g.found(founders)
	}
	return nil
}

func (g *Group) found(founders raftconf.Members) error {
	err := g.Dir.UpdateIdentity(func(id *recovery.Identity) {
		id.Timeline = cmp.Or(id.Timeline, replay.NewTimeline())
		id.Cluster = cmp.Or(id.Cluster, rand.Text())
	})
	if err != nil {
		return err
	}
	g.Log.Info("founding the cluster", "members", founders.Peers().String())
	err = g.await(g.Life, g.raft.BootstrapCluster(founders.Configuration()))
	if errors.Is(err, raft.ErrCantBootstrap) || g.Life.Err() != nil {
		return nil // a leader has called meanwhile, or the node is stopping
	}
	return err
}

// grow adds the new peers of a node that has data, once all of them have answered and none
// has data of its own. Until then the node does not serve, since another copy might.
func (g *Group) grow() error {
	peers := maps.Clone(g.config.Peers)
	delete(peers, g.id.Name())
	answers := g.network.ProbeAll(g.Life, peers, cluster.ForProbe)
	if err := g.judge(g.hello(), g.Dir.Identity(), answers); err != nil {
		return err
	}
	for name, a := range answers {
		if a.Err != nil || a.Refusal != "" {
			g.Log.Info("waiting for every new peer to start, on an empty directory", "missing", name)
			return nil
		}
	}
	for name, address := range peers {
		if err := g.Add(g.Life, name, address, true); err != nil {
			g.Log.Info("cannot add a new peer yet", "node", name, "cause", err)
			return nil
		}
	}
	return g.Dir.UpdateIdentity(func(id *recovery.Identity) { id.Growing = false })
}

// await waits for one of Raft's futures, which a shutdown can leave without an answer.
func (g *Group) await(ctx context.Context, future raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- future.Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-g.Life.Done():
		return host.ErrClosed
	}
}

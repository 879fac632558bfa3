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
	// leaderlessInterval spaces the probes of a member that has no leader, to keep them out of an election's way.
	leaderlessInterval = time.Second
	// soleFounderWait is how many election timeouts a node waits before it founds a cluster of one.
	soleFounderWait = 10
)

// watchCluster does the periodic work of the node's role, until the node stops. A node that is growing into a cluster
// adds its peers, the leader looks after those that join, and a node without a leader looks for one.
func (g *Group) watchCluster() {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	began := time.Now()
	lastContact := began // when the node last had a leader, or last looked for one
	for {
		err := g.noteMembership()
		_, leader := g.raft.LeaderWithID()
		switch {
		case err != nil:
		case g.Dir.Identity().Growing:
			err = g.grow()
		case raftconf.ID(leader) == g.id:
			lastContact = time.Now()
			g.advanceJoiners()
		case leader != "":
			lastContact = time.Now()
		case !g.Dir.Identity().Joined || time.Since(lastContact) > leaderlessInterval:
			lastContact = time.Now()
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

// noteMembership records in the data directory that this node has become a member. It returns an error once the node
// has been removed.
func (g *Group) noteMembership() error {
	at, _ := g.Committed.Position()
	members := raftconf.DecodeMembers(at.Members)
	_, member := members.Find(g.id)
	id := g.Dir.Identity()
	if id.Joined && !member && at.MembersIndex > id.JoinedIndex {
		return g.removedError()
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

// seekCluster probes the peers of a node that has no leader. The node thereby asks to join, or founds the cluster, or
// finds that it does not belong. running is the time since the node started.
func (g *Group) seekCluster(running time.Duration) error {
	id := g.Dir.Identity()
	own := g.hello()
	purpose := cluster.ForJoin
	if id.Joined {
		purpose = cluster.ForProbe
	}
	answers := g.network.ProbeAll(g.Life, g.knownPeers(g.List()), purpose)
	for _, answer := range answers {
		if m, _ := answer.Members.Find(g.id); answer.Leading && m.ID != "" && id.Joined {
			g.Log.Warn("there is a leader, and its calls do not reach this node",
				"leader", answer.ID.Name(), "calls", m.Address, "listening", g.config.Listener.Addr())
		}
	}

	if err := g.checkAnswers(own, id, answers); err != nil {
		return err
	}
	if own.HasLog || g.claimant.Load() != nil {
		return nil // the cluster exists already
	}
	return g.foundIfAllAgree(own, answers, running)
}

// foundIfAllAgree founds the cluster if every peer has answered, is empty and has the same --peers, and if this node
// is the first of them by name.
func (g *Group) foundIfAllAgree(own cluster.Hello, answers map[string]cluster.Answer, running time.Duration) error {
	c := g.config
	founders := raftconf.Members{}
	missing := raftconf.Peers{}
	for _, name := range c.Peers.Names() {
		answer := answers[name]
		hasAnswered := answer.Err == nil && answer.Refusal == "" && answer.ID.Name() == name
		switch {
		case name == c.Name:
			founders = append(founders, raftconf.Member{ID: g.id, Address: c.Address, Voter: true})
		case answer.HasLog:
			if _, known := answer.Members.Named(c.Name); len(answer.Members) > 0 && !known {
				g.Log.Info("this node is not a member yet; it waits for: worldctl cluster add " + c.Name + "=" + c.Address)
			}
			return nil
		case !hasAnswered || answer.Peers != own.Peers:
			missing[name] = c.Peers[name]
		default:
			founders = append(founders, raftconf.Member{ID: answer.ID, Address: c.Peers[name], Voter: true})
		}
	}

	// Every peer must answer, and not only a majority: nodes that have lost their disks must not found an empty world
	// while the node with the data is away.
	switch {
	case len(c.Peers) == 0:
		g.Log.Info("this node has no data and no --peers, and waits for: worldctl cluster add " + c.Name + "=" + c.Address)
	case len(missing) > 0:
		g.Log.Info("waiting for every peer to start", "missing", missing.String())
	case len(founders) == 1 && running < soleFounderWait*g.ElectionTimeout():
		// No peer can object to a list of one, so a cluster that has grown from this node gets time to call.
	case founders[0].ID == g.id:
		return g.bootstrap(founders)
	}
	return nil
}

// bootstrap chooses the new cluster's ids, and gives Raft its first configuration.
func (g *Group) bootstrap(founders raftconf.Members) error {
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

// grow turns a single node that has data into a cluster. It adds the new peers once all of them have answered, and none
// has data of its own. Until then the node does not serve, since another copy of it might.
func (g *Group) grow() error {
	peers := maps.Clone(g.config.Peers)
	delete(peers, g.id.Name())
	answers := g.network.ProbeAll(g.Life, peers, cluster.ForProbe)
	if err := g.checkAnswers(g.hello(), g.Dir.Identity(), answers); err != nil {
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

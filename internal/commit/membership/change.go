package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	// caughtUpEntries behind the leader, a node may vote or take over without stalling commits.
	caughtUpEntries = 256
	changeTimeout   = 5 * time.Second
)

// List returns the latest configuration, committed or not.
func (g *Group) List() raftconf.Members {
	return raftconf.MembersOf(g.raft.GetConfiguration().Configuration())
}

// ErrHandedOver ends the epoch of a leader that has made another node lead.
var ErrHandedOver = errors.New("leadership has been handed over")

// MemberStatus is a member and what it says of itself.
type MemberStatus struct {
	raftconf.Member
	Answer cluster.Answer
}

// Ask asks each member how it is.
func (g *Group) Ask(ctx context.Context) (all []MemberStatus, err error) {
	if g.network == nil {
		return nil, host.Refused("this server is not in a cluster: restart it with --node, --raft and --cluster-key to let it grow into one")
	}
	members := g.List()
	peers := members.Peers()
	delete(peers, g.id.Name())
	answers := g.network.ProbeAll(ctx, peers, cluster.ForProbe)
	answers[g.id.Name()] = cluster.Answer{Hello: g.hello()}
	for _, m := range members {
		a := answers[m.ID.Name()]
		if a.Err == nil && a.Refusal != "" {
			a.Err = errors.New(a.Refusal)
		} else if a.Err == nil && a.ID != m.ID {
			a.Err = fmt.Errorf("%s answers in its place, with another data directory", a.ID.Name())
		}
		all = append(all, MemberStatus{m, a})
	}
	return all, nil
}

func (g *Group) change(future raft.Future) error {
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

// Add adds the running node at an address. It is a replica at first, and if it is
// to vote, it does once it has caught up. It replaces a member of its name that has lost its data.
func (g *Group) Add(ctx context.Context, name, address string, voter bool) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	all, err := g.Ask(ctx)
	if err != nil {
		return err
	}
	a := g.network.Probe(ctx, address, cluster.ForProbe)
	_, known := g.List().Find(a.ID)
	switch {
	case errors.Is(a.Err, cluster.ErrWrongKey):
		return host.Refused("the node at %s has another cluster key", address)
	case a.Err != nil:
		return host.Refused("no node answers at %s (%v): start it first, with --node %s --raft %[1]s and the cluster key", address, a.Err, name)
	case a.Refusal != "":
		return host.Refused("%s", a.Refusal)
	case a.ID.Name() != name:
		return host.Refused("the node at %s is named %s, not %s", address, a.ID.Name(), name)
	case !known && a.Founded:
		return host.Refused("node %s has data from an earlier membership: start it with --rebuild", name)
	case !known && len(all) >= raftconf.MaxMembers:
		return host.Refused("a cluster has at most %d nodes", raftconf.MaxMembers)
	}
	m := raftconf.Member{ID: a.ID, Address: address, WantsVote: voter}
	for _, old := range all {
		switch {
		case old.ID == m.ID && old.Address != address:
			m.WantsVote = old.WantsVote // a change of address keeps the role
		case old.ID == m.ID && old.Voter && !voter:
			return g.withoutVote(ctx, all, name, func() error {
				if err := g.change(g.raft.AddNonvoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout)); err != nil {
					return err // that only takes the mark off
				}
				return g.change(g.raft.DemoteVoter(raft.ServerID(m.ID), 0, changeTimeout))
			})
		case old.ID == m.ID && voter && !old.Voter && !old.WantsVote:
			if !a.Ready {
				return host.Refused("the replica %s has not caught up yet", name)
			}
			return g.change(g.raft.AddVoter(raft.ServerID(m.ID), old.Route(), 0, changeTimeout))
		case old.ID == m.ID && old.Voter:
			return nil
		case old.ID != m.ID && old.ID.Name() == name && old.Answer.Err == nil:
			return host.Refused("another node named %s is running at %s", name, old.Address)
		}
	}
	return g.change(g.raft.AddNonvoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout))
}

// Remove takes a node out of the cluster, unless the rest could then not commit.
func (g *Group) Remove(ctx context.Context, name string) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	all, err := g.Ask(ctx)
	if err != nil {
		return err
	}
	if err := g.checkMember(name); err != nil {
		return err
	}
	return g.withoutVote(ctx, all, name, func() (err error) {
		for _, m := range all {
			if m.ID.Name() == name && err == nil {
				err = g.change(g.raft.RemoveServer(raft.ServerID(m.ID), 0, changeTimeout))
			}
		}
		return err
	})
}

func (g *Group) checkMember(name string) error {
	if _, known := g.List().Named(name); !known {
		return host.Refused("there is no node %s; the members are %s", name, g.List().Peers())
	}
	return nil
}

// withoutVote makes a change that takes a node's vote, if the other voters can go on.
func (g *Group) withoutVote(ctx context.Context, all []MemberStatus, name string, change func() error) error {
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
		return host.Refused("without %s there would be %d voters, of which %d answer: too few to commit", name, voters, running)
	case name == g.id.Name():
		return cmp.Or(g.HandOver(ctx, ""), host.ErrNotLeader) // the next leader does it
	}
	return change()
}

// HandOver makes the named voter the leader, or with no name the one that is furthest on.
func (g *Group) HandOver(ctx context.Context, name string) error {
	e := g.Epoch()
	// A node that does not answer quickly is no candidate, and the others should not wait for it.
	quick, cancel := context.WithTimeout(ctx, 2*g.ElectionTimeout())
	defer cancel()
	all, err := g.Ask(quick)
	switch {
	case err != nil || name == g.id.Name():
		return err
	case e == nil:
		return host.ErrNotLeader
	case name != "":
		if err := g.checkMember(name); err != nil {
			return err
		}
	}
	if name != "" && !slices.ContainsFunc(all, func(m MemberStatus) bool { return m.ID.Name() == name && m.Voter }) {
		return host.Refused("%s has no vote, and only a voter can lead", name)
	}
	// Raft would pick a dead node as readily, and refuse all writes while it tries.
	at, _ := g.Committed.Position()
	all = slices.DeleteFunc(all, func(m MemberStatus) bool {
		return m.ID == g.id || !m.Voter || m.Answer.Err != nil || !m.Answer.Ready || m.Answer.Diverged || name != "" && m.ID.Name() != name
	})
	if len(all) == 0 {
		return host.Refused("there is no other voter %sthat is running and has caught up to entry %d", strings.TrimLeft(name+" ", " "), at.Index)
	}
	next := slices.MaxFunc(all, func(a, b MemberStatus) int { return cmp.Compare(a.Answer.Index, b.Answer.Index) })
	g.Log.Info("handing leadership over", "to", next.ID.Name())
	// With nothing in flight, no caller is left with an unknown outcome.
	defer e.End(ErrHandedOver)
	if err := e.Drain(); err != nil {
		return err
	}
	return g.change(g.raft.LeadershipTransferToServer(raft.ServerID(next.ID), next.Route()))
}

// Retire prepares a node that is about to stop: it asks not to be made leader, and if it is, hands that over.
func (g *Group) Retire(ctx context.Context) error {
	g.Retiring.Store(true)
	if g.Epoch() == nil || g.List().IsSoleVoter(g.id) {
		return nil
	}
	return g.HandOver(ctx, "")
}

// tendMembers is the leader's care for those who join.
func (g *Group) tendMembers() {
	select {
	case applicant := <-g.applicants:
		g.consider(applicant)
	default:
	}
	if !slices.ContainsFunc(g.List(), func(m raftconf.Member) bool { return g.replaced(m) || m.Joining() }) || g.Epoch() == nil {
		return
	}
	g.changing.Lock()
	defer g.changing.Unlock()
	for _, m := range g.List() {
		var err error
		at, _ := g.Committed.Position()
		if g.replaced(m) {
			g.Log.Info("removing the old self of a node that has a new data directory", "node", m.ID.Name())
			err = g.change(g.raft.RemoveServer(raft.ServerID(m.ID), 0, changeTimeout))
		} else if m.Joining() {
			if a := g.network.Probe(g.Life, m.Address, cluster.ForProbe); a.ID == m.ID && a.Ready && a.Index+caughtUpEntries >= at.Index {
				g.Log.Info("a node has caught up, and now votes", "node", m.ID.Name())
				err = g.change(g.raft.AddVoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout))
			}
		}
		if err != nil {
			g.Log.Warn("cannot change the members", "error", err)
			return
		}
	}
}

func (g *Group) replaced(m raftconf.Member) bool {
	newest, _ := g.List().Named(m.ID.Name())
	return newest.ID != m.ID
}

// consider adds a new node by itself if it has a member's name and address.
func (g *Group) consider(applicant cluster.Hello) {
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

// Barrier returns a seq that is at least that of every transaction answered so far.
// It proves that this node still leads by getting a batch accepted: Raft's own
// VerifyLeader counts replicas as voters, and does not wait for the world.
func (g *Group) Barrier() (uint64, error) {
	e := g.Epoch()
	if e == nil || !g.List().IsSoleVoter(g.id) && e.Barrier() != nil {
		return 0, host.ErrNotLeader
	}
	at, _ := g.Committed.Position()
	return at.Seq, nil
}

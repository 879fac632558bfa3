package node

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
)

const (
	// caughtUpEntries behind the leader, a node may vote or take over without stalling commits.
	caughtUpEntries = 256
	changeTimeout   = 5 * time.Second
)

// ErrRefused is in the error for a change of members that must not be made.
var ErrRefused = errors.New("refused")

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// members returns the latest configuration, committed or not.
func (n *Node) members() cluster.Members {
	return cluster.MembersOf(n.raft.GetConfiguration().Configuration())
}

// MemberStatus is a member and what it says of itself.
type MemberStatus struct {
	cluster.Member
	Answer cluster.Answer
}

// Members asks each member how it is.
func (n *Node) Members(ctx context.Context) (all []MemberStatus, err error) {
	if n.network == nil {
		return nil, refused("this server is not in a cluster: restart it with --node, --raft and --cluster-key to let it grow into one")
	}
	members := n.members()
	peers := members.Peers()
	delete(peers, n.id.Name())
	answers := n.network.ProbeAll(ctx, peers, cluster.ForProbe)
	answers[n.id.Name()] = cluster.Answer{Hello: n.hello()}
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

func (n *Node) change(future raft.Future) error {
	ctx, cancel := context.WithTimeout(n.life, changeTimeout)
	defer cancel()
	switch err := n.await(ctx, future); {
	case errors.Is(err, raft.ErrNotLeader):
		return ErrNotLeader
	case err != nil:
		return fmt.Errorf("%w: %w", engine.ErrOutcomeUnknown, err)
	}
	return nil
}

// AddMember adds the running node at an address. It is a replica at first, and if it is
// to vote, it does once it has caught up. It replaces a member of its name that has lost its data.
func (n *Node) AddMember(ctx context.Context, name, address string, voter bool) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	all, err := n.Members(ctx)
	if err != nil {
		return err
	}
	a := n.network.Probe(ctx, address, cluster.ForProbe)
	_, known := n.members().Find(a.ID)
	switch {
	case errors.Is(a.Err, cluster.ErrWrongKey):
		return refused("the node at %s has another cluster key", address)
	case a.Err != nil:
		return refused("no node answers at %s (%v): start it first, with --node %s --raft %[1]s and the cluster key", address, a.Err, name)
	case a.Refusal != "":
		return refused("%s", a.Refusal)
	case a.ID.Name() != name:
		return refused("the node at %s is named %s, not %s", address, a.ID.Name(), name)
	case !known && a.Founded:
		return refused("node %s has data from an earlier membership: start it with --rebuild", name)
	case !known && len(all) >= cluster.MaxMembers:
		return refused("a cluster has at most %d nodes", cluster.MaxMembers)
	}
	m := cluster.Member{ID: a.ID, Address: address, WantsVote: voter}
	for _, old := range all {
		switch {
		case old.ID == m.ID && old.Address != address:
			m.WantsVote = old.WantsVote // a change of address keeps the role
		case old.ID == m.ID && old.Voter && !voter:
			return n.withoutVote(ctx, all, name, func() error {
				if err := n.change(n.raft.AddNonvoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout)); err != nil {
					return err // that only takes the mark off
				}
				return n.change(n.raft.DemoteVoter(raft.ServerID(m.ID), 0, changeTimeout))
			})
		case old.ID == m.ID && voter && !old.Voter && !old.WantsVote:
			if !a.Ready {
				return refused("the replica %s has not caught up yet", name)
			}
			return n.change(n.raft.AddVoter(raft.ServerID(m.ID), old.Route(), 0, changeTimeout))
		case old.ID == m.ID && old.Voter:
			return nil
		case old.ID != m.ID && old.ID.Name() == name && old.Answer.Err == nil:
			return refused("another node named %s is running at %s", name, old.Address)
		}
	}
	return n.change(n.raft.AddNonvoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout))
}

// RemoveMember takes a node out of the cluster, unless the rest could then not commit.
func (n *Node) RemoveMember(ctx context.Context, name string) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	all, err := n.Members(ctx)
	if err != nil {
		return err
	}
	if err := n.checkMember(name); err != nil {
		return err
	}
	return n.withoutVote(ctx, all, name, func() (err error) {
		for _, m := range all {
			if m.ID.Name() == name && err == nil {
				err = n.change(n.raft.RemoveServer(raft.ServerID(m.ID), 0, changeTimeout))
			}
		}
		return err
	})
}

func (n *Node) checkMember(name string) error {
	if _, known := n.members().Named(name); !known {
		return refused("there is no node %s; the members are %s", name, n.members().Peers())
	}
	return nil
}

// withoutVote makes a change that takes a node's vote, if the other voters can go on.
func (n *Node) withoutVote(ctx context.Context, all []MemberStatus, name string, change func() error) error {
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
		return refused("without %s there would be %d voters, of which %d answer: too few to commit", name, voters, running)
	case name == n.id.Name():
		return cmp.Or(n.HandOver(ctx, ""), ErrNotLeader) // the next leader does it
	}
	return change()
}

// HandOver makes the named voter the leader, or with no name the one that is furthest on.
func (n *Node) HandOver(ctx context.Context, name string) error {
	e := n.leading()
	// A node that does not answer quickly is no candidate, and the others should not wait for it.
	quick, cancel := context.WithTimeout(ctx, 2*n.config.electionTimeout())
	defer cancel()
	all, err := n.Members(quick)
	switch {
	case err != nil || name == n.id.Name():
		return err
	case e == nil:
		return ErrNotLeader
	case name != "":
		if err := n.checkMember(name); err != nil {
			return err
		}
	}
	if name != "" && !slices.ContainsFunc(all, func(m MemberStatus) bool { return m.ID.Name() == name && m.Voter }) {
		return refused("%s has no vote, and only a voter can lead", name)
	}
	// Raft would pick a dead node as readily, and refuse all writes while it tries.
	at, _ := n.Committed.Position()
	all = slices.DeleteFunc(all, func(m MemberStatus) bool {
		return m.ID == n.id || !m.Voter || m.Answer.Err != nil || !m.Answer.Ready || m.Answer.Diverged || name != "" && m.ID.Name() != name
	})
	if len(all) == 0 {
		return refused("there is no other voter %sthat is running and has caught up to entry %d", strings.TrimLeft(name+" ", " "), at.Index)
	}
	next := slices.MaxFunc(all, func(a, b MemberStatus) int { return cmp.Compare(a.Answer.Index, b.Answer.Index) })
	n.log.Info("handing leadership over", "to", next.ID.Name())
	// With nothing in flight, no caller is left with an unknown outcome.
	defer e.End(errHandedOver)
	if err := e.Drain(); err != nil {
		return err
	}
	return n.change(n.raft.LeadershipTransferToServer(raft.ServerID(next.ID), next.Route()))
}

// Retire prepares a node that is about to stop: it asks not to be made leader, and if it is, hands that over.
func (n *Node) Retire(ctx context.Context) error {
	n.retiring.Store(true)
	if n.leading() == nil || n.members().IsSoleVoter(n.id) {
		return nil
	}
	return n.HandOver(ctx, "")
}

// tendMembers is the leader's care for those who join.
func (n *Node) tendMembers() {
	select {
	case applicant := <-n.applicants:
		n.consider(applicant)
	default:
	}
	if !slices.ContainsFunc(n.members(), func(m cluster.Member) bool { return n.replaced(m) || m.Joining() }) || n.leading() == nil {
		return
	}
	n.changing.Lock()
	defer n.changing.Unlock()
	for _, m := range n.members() {
		var err error
		at, _ := n.Committed.Position()
		if n.replaced(m) {
			n.log.Info("removing the old self of a node that has a new data directory", "node", m.ID.Name())
			err = n.change(n.raft.RemoveServer(raft.ServerID(m.ID), 0, changeTimeout))
		} else if m.Joining() {
			if a := n.network.Probe(n.life, m.Address, cluster.ForProbe); a.ID == m.ID && a.Ready && a.Index+caughtUpEntries >= at.Index {
				n.log.Info("a node has caught up, and now votes", "node", m.ID.Name())
				err = n.change(n.raft.AddVoter(raft.ServerID(m.ID), m.Route(), 0, changeTimeout))
			}
		}
		if err != nil {
			n.log.Warn("cannot change the members", "error", err)
			return
		}
	}
}

func (n *Node) replaced(m cluster.Member) bool {
	newest, _ := n.members().Named(m.ID.Name())
	return newest.ID != m.ID
}

// consider adds a new node by itself if it has a member's name and address.
func (n *Node) consider(applicant cluster.Hello) {
	name := applicant.ID.Name()
	members := n.members()
	old, known := members.Named(name)
	if !known || old.ID == applicant.ID || old.Address != applicant.Address {
		return
	}
	if err := n.AddMember(n.life, name, old.Address, old.Voter || old.WantsVote); err != nil {
		n.log.Warn("cannot add node "+name, "error", err)
	}
}

// Package forward gets work done by the leader, from any node, and tells whether a node is ready to serve.
//
// A request is forwarded at most once. An error says whether the leader may have begun the work, so that a caller
// knows whether the outcome is unknown.
package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	// leaderWait is how long a request waits for a leader. It outlasts an election.
	leaderWait = 2 * time.Second
	leaderPoll = 5 * time.Millisecond
	// partingTime lets a leader that has just handed over finish its replies.
	partingTime = 50 * time.Millisecond
	// forwardTimeout is above the time in which a leader answers or gives its epoch up.
	forwardTimeout = engine.StallTimeout + time.Second

	// BarrierPath is where another node asks for the leader's committed seq.
	BarrierPath = "/barrier"
	// NotLeaderStatus tells another node that its request has not been touched.
	NotLeaderStatus = http.StatusMisdirectedRequest
)

// leaderView is the time for which this node takes one node, or none, to be the leader.
type leaderView struct {
	id  raftconf.ID
	ctx context.Context
	end context.CancelFunc
	// caughtUp is set on a follower once it has reached the leader, and applied all that it had.
	caughtUp atomic.Bool
}

// Router knows which node leads, and brings work there.
type Router struct {
	*host.Host
	group      *membership.Group
	leader     atomic.Pointer[leaderView]
	onCaughtUp func()
}

// New returns a router that knows no leader. It calls onCaughtUp each time that a follower has reached a new leader.
func New(h *host.Host, group *membership.Group, onCaughtUp func()) *Router {
	r := &Router{Host: h, group: group, onCaughtUp: onCaughtUp}
	r.setLeader("")
	return r
}

func (r *Router) currentLeader() *leaderView { return r.leader.Load() }

func (r *Router) setLeader(id raftconf.ID) {
	next := &leaderView{id: id}
	next.ctx, next.end = context.WithCancel(r.Life)
	if last := r.leader.Swap(next); last != nil {
		time.AfterFunc(partingTime, last.end)
	}
}

// WatchLeader follows Raft's idea of who leads, until the node stops.
func (r *Router) WatchLeader(consensus *raft.Raft) {
	changes := make(chan raft.Observation, 1)
	consensus.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		_, is := o.Data.(raft.LeaderObservation)
		return is
	}))
	for {
		if _, id := consensus.LeaderWithID(); raftconf.ID(id) != r.currentLeader().id {
			r.setLeader(raftconf.ID(id))
			r.Log.Info("the leader has changed", "leader", cmp.Or(raftconf.ID(id).Name(), "none"), "term", consensus.CurrentTerm())
			if view := r.currentLeader(); view.id != "" && view.id != r.group.ID() {
				r.Go(func() { r.prove(view) })
			}
		}
		select {
		case <-changes:
		case <-r.Life.Done():
			return
		}
	}
}

// prove makes a follower ready once it has served itself a linearizable read.
func (r *Router) prove(view *leaderView) {
	for view.ctx.Err() == nil && r.CatchUp(view.ctx) != nil {
		time.Sleep(leaderPoll)
	}
	if view.ctx.Err() == nil {
		r.onCaughtUp()
	}
	view.caughtUp.Store(view.ctx.Err() == nil)
}

// Ready reports whether the node can serve reads and get writes committed.
func (r *Router) Ready() bool {
	return r.Epoch() != nil || r.currentLeader().caughtUp.Load() && r.Life.Err() == nil
}

// AwaitReady waits until the node is ready, or has stopped.
func (r *Router) AwaitReady(ctx context.Context) {
	for !r.Ready() && ctx.Err() == nil && r.Life.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

// Names returns this node's name and the leader's, which is empty if there is none.
func (r *Router) Names() (self, leader string) {
	return r.group.ID().Name(), r.currentLeader().id.Name()
}

// OnLeader gets work done by the leader: by calling local, or by posting to that node and
// calling remote with its reply. It waits out an election. Local returns host.ErrNotLeader to be
// routed again. Without remote the work has been forwarded once, and is not forwarded again.
func (r *Router) OnLeader(ctx context.Context, path, body string, local func() error, remote func(*http.Response) error) error {
	var deadline time.Time
	for {
		err := host.ErrNotLeader
		switch view := r.currentLeader(); {
		case r.Epoch() != nil:
			err = local()
		case remote == nil && view.id != r.group.ID():
			return host.ErrNotLeader
		case view.id != "" && view.id != r.group.ID():
			err = r.forward(ctx, view, path, body, remote)
		}
		if !errors.Is(err, host.ErrNotLeader) && !errors.Is(err, cluster.ErrUnreached) {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(leaderWait)
		}
		if time.Now().After(deadline) || ctx.Err() != nil || r.Life.Err() != nil {
			return r.noLeader(err)
		}
		time.Sleep(leaderPoll)
	}
}

func (r *Router) noLeader(last error) error {
	switch {
	case r.Life.Err() != nil:
		return fmt.Errorf("%w: %w", engine.ErrUnavailable, host.ErrClosed)
	case r.group.Network() == nil:
		return fmt.Errorf("%w: its disk is not answering", engine.ErrUnavailable)
	case errors.Is(last, cluster.ErrUnreached):
		return fmt.Errorf("%w: %s", engine.ErrUnavailable, last.Error())
	}
	return fmt.Errorf("%w: this node knows no leader; a majority of the voters must be running and connected", engine.ErrUnavailable)
}

func (r *Router) forward(ctx context.Context, view *leaderView, path, body string, remote func(*http.Response) error) error {
	leader, known := r.group.List().Find(view.id)
	if !known {
		return host.ErrNotLeader
	}
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	// A leader that has lost power closes no connection. Only the election tells.
	defer context.AfterFunc(view.ctx, cancel)()
	resp, err := r.group.Network().Post(ctx, leader, path, strings.Clone(body)) // the transport may read it after the caller has reused it
	if errors.Is(err, cluster.ErrUnreached) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: the leader, %s, did not answer: %w", engine.ErrOutcomeUnknown, view.id.Name(), err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == NotLeaderStatus {
		return host.ErrNotLeader
	}
	return remote(resp)
}

// PeerListener gives the connections on which other nodes forward requests, or nil outside a cluster.
func (r *Router) PeerListener() net.Listener {
	if r.group.Network() == nil {
		return nil
	}
	return r.group.Network().HTTPListener()
}

// CatchUp waits until this node has applied every transaction that was answered before the call.
func (r *Router) CatchUp(ctx context.Context) error {
	if r.group.Network() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, engine.StallTimeout)
	defer cancel()
	var seq uint64
	local := func() (err error) {
		seq, err = r.group.Barrier()
		return err
	}
	remote := func(resp *http.Response) error {
		text, err := io.ReadAll(io.LimitReader(resp.Body, 1<<10))
		seq, _ = strconv.ParseUint(string(text), 10, 64)
		if err != nil || resp.StatusCode != http.StatusOK {
			return host.ErrNotLeader
		}
		return nil
	}
	err := r.OnLeader(ctx, BarrierPath, "", local, remote)
	for errors.Is(err, engine.ErrOutcomeUnknown) { // a read has no outcome, so it can simply ask again
		time.Sleep(leaderPoll)
		if ctx.Err() != nil {
			return r.noLeader(err)
		}
		err = r.OnLeader(ctx, BarrierPath, "", local, remote)
	}
	for err == nil {
		at, changed := r.Committed.Watch()
		if at.Seq >= seq {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			err = fmt.Errorf("%w: this node is at seq %d and the leader at %d; ?stale=true reads what it has", engine.ErrUnavailable, at.Seq, seq)
		}
	}
	return err
}

// Package forward lets any node get work done by the leader, and tracks whether a node is ready to serve.
//
// A request is forwarded over at most one hop. An error says whether the leader may have begun the work, so that a
// caller knows whether the outcome is unknown.
package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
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
	// handOverGrace lets a leader that has just handed over finish its replies.
	handOverGrace = 50 * time.Millisecond
	// forwardTimeout is longer than the time in which a leader either answers or abandons its epoch.
	forwardTimeout = engine.StallTimeout + time.Second

	// maxBarrierReplyBytes bounds the reply from BarrierPath.
	maxBarrierReplyBytes = 1 << 10

	// BarrierPath is where another node asks for the leader's committed seq.
	BarrierPath = "/barrier"
	// NotLeaderStatus tells a forwarding node that this node does not lead, and has done nothing with the request.
	NotLeaderStatus = http.StatusMisdirectedRequest
)

// leaderView is a period in which this node believes that one node leads, or with an empty id that none does. Its
// context ends shortly after the period does.
type leaderView struct {
	id  raftconf.ID
	ctx context.Context
	end context.CancelFunc
	// caughtUp is set on a follower once it has reached this leader, and applied all that the leader had committed.
	caughtUp atomic.Bool
}

// Router tracks which node leads, and sends work there.
type Router struct {
	*host.Host
	group      *membership.Group
	leader     atomic.Pointer[leaderView]
	onCaughtUp func()
}

// New returns a router that knows no leader yet. It calls onCaughtUp whenever this node, as a follower, has caught up
// with a new leader.
func New(h *host.Host, group *membership.Group, onCaughtUp func()) *Router {
	r := &Router{Host: h, group: group, onCaughtUp: onCaughtUp}
	r.setLeader("")
	return r
}

func (r *Router) currentLeader() *leaderView { return r.leader.Load() }

// setLeader begins a new view, and cancels the requests to the previous leader after handOverGrace.
func (r *Router) setLeader(id raftconf.ID) {
	next := &leaderView{id: id}
	next.ctx, next.end = context.WithCancel(r.Life)
	if last := r.leader.Swap(next); last != nil {
		time.AfterFunc(handOverGrace, last.end)
	}
}

// WatchLeader keeps the router's view of the leader in step with Raft's, until the node stops.
func (r *Router) WatchLeader(consensus *raft.Raft) {
	changes := make(chan raft.Observation, 1)
	consensus.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		_, is := o.Data.(raft.LeaderObservation)
		return is
	}))
	for {
		if _, id := consensus.LeaderWithID(); raftconf.ID(id) != r.currentLeader().id {
			r.setLeader(raftconf.ID(id))
			r.Log.Info("the leader has changed",
				"leader", cmp.Or(raftconf.ID(id).Name(), "none"), "term", consensus.CurrentTerm())
			if view := r.currentLeader(); view.id != "" && view.id != r.group.ID() {
				r.Go(func() { r.becomeReady(view) })
			}
		}
		select {
		case <-changes:
		case <-r.Life.Done():
			return
		}
	}
}

// becomeReady marks a follower as ready once it has completed a linearizable read through the view's leader.
func (r *Router) becomeReady(view *leaderView) {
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

// AwaitReady waits until the node is ready, the node has stopped, or ctx has ended.
func (r *Router) AwaitReady(ctx context.Context) {
	for !r.Ready() && ctx.Err() == nil && r.Life.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

// Names returns this node's name and the leader's name, which is empty if there is no leader.
func (r *Router) Names() (self, leader string) {
	return r.group.ID().Name(), r.currentLeader().id.Name()
}

// OnLeader gets work done by the leader, and waits out an election if need be. If this node leads, it calls local,
// which may return host.ErrNotLeader to be routed again. Otherwise it posts body to path on the leader, and calls
// remote with the reply. A nil remote means that the work has been forwarded once already, and must not be forwarded
// again.
func (r *Router) OnLeader(
	ctx context.Context, path, body string, local func() error, remote func(*http.Response) error,
) error {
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

// noLeader returns the error for a request that has given up on finding a leader. last is its last attempt's error.
func (r *Router) noLeader(last error) error {
	switch {
	case r.Life.Err() != nil:
		return fmt.Errorf("%w: %w", engine.ErrUnavailable, host.ErrClosed)
	case r.group.Network() == nil:
		return fmt.Errorf("%w: its disk is not answering", engine.ErrUnavailable)
	case errors.Is(last, cluster.ErrUnreached):
		return fmt.Errorf("%w: %s", engine.ErrUnavailable, last.Error())
	}
	return fmt.Errorf("%w: this node knows no leader; a majority of the voters must be running and connected",
		engine.ErrUnavailable)
}

// forward posts one request to the view's leader, and calls remote with the reply.
func (r *Router) forward(
	ctx context.Context, view *leaderView, path, body string, remote func(*http.Response) error,
) error {
	leader, known := r.group.List().Find(view.id)
	if !known {
		return host.ErrNotLeader
	}
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	// A leader that has lost power closes no connection, so the request is cancelled when the leader changes.
	stop := context.AfterFunc(view.ctx, cancel)
	defer stop()

	// The body is cloned, since the transport may still read it after the caller has reused its memory.
	resp, err := r.group.Network().Post(ctx, leader, path, strings.Clone(body))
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

// PeerListener returns the listener on which other nodes forward requests, or nil outside a cluster.
func (r *Router) PeerListener() net.Listener {
	if r.group.Network() == nil {
		return nil
	}
	return r.group.Network().HTTPListener()
}

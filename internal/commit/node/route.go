package node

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

// ErrNotLeader reports work that only the leader can do, and that has not begun.
var ErrNotLeader = errors.New("this node is not the leader")

// reign is the time for which this node takes one node, or none, to be the leader.
type reign struct {
	id  cluster.ID
	ctx context.Context
	end context.CancelFunc
	// caughtUp is set on a follower once it has reached the leader, and applied all that it had.
	caughtUp atomic.Bool
}

func (n *Node) currentLeader() *reign { return n.reign.Load() }

func (n *Node) beginReign(id cluster.ID) {
	next := &reign{id: id}
	next.ctx, next.end = context.WithCancel(n.life)
	if last := n.reign.Swap(next); last != nil {
		time.AfterFunc(partingTime, last.end)
	}
}

// watchLeader follows Raft's idea of who leads.
func (n *Node) watchLeader() {
	changes := make(chan raft.Observation, 1)
	n.raft.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		_, is := o.Data.(raft.LeaderObservation)
		return is
	}))
	for {
		if _, id := n.raft.LeaderWithID(); cluster.ID(id) != n.currentLeader().id {
			n.beginReign(cluster.ID(id))
			n.log.Info("the leader has changed", "leader", cmp.Or(cluster.ID(id).Name(), "none"), "term", n.raft.CurrentTerm())
			if r := n.currentLeader(); r.id != "" && r.id != n.id {
				n.workers.Go(func() { n.prove(r) })
			}
		}
		select {
		case <-changes:
		case <-n.life.Done():
			return
		}
	}
}

// prove makes a follower ready once it has served itself a linearizable read.
func (n *Node) prove(r *reign) {
	for r.ctx.Err() == nil && n.CatchUp(r.ctx) != nil {
		time.Sleep(leaderPoll)
	}
	if r.ctx.Err() == nil {
		n.followClock(n.lastStamp()) // a leader's last stamp is never older than a heartbeat
	}
	r.caughtUp.Store(r.ctx.Err() == nil)
}

// Ready reports whether the node can serve reads and get writes committed.
func (n *Node) Ready() bool {
	return n.leading() != nil || n.currentLeader().caughtUp.Load() && n.life.Err() == nil
}

// AwaitReady waits until the node is ready, or has stopped.
func (n *Node) AwaitReady(ctx context.Context) {
	for !n.Ready() && ctx.Err() == nil && n.life.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

// Names returns this node's name and the leader's, which is empty if there is none.
func (n *Node) Names() (self, leader string) { return n.id.Name(), n.currentLeader().id.Name() }

// OnLeader gets work done by the leader: by calling local, or by posting to that node and
// calling remote with its reply. It waits out an election. Local returns ErrNotLeader to be
// routed again. Without remote the work has been forwarded once, and is not forwarded again.
func (n *Node) OnLeader(ctx context.Context, path, body string, local func() error, remote func(*http.Response) error) error {
	var deadline time.Time
	for {
		err := ErrNotLeader
		switch r := n.currentLeader(); {
		case n.leading() != nil:
			err = local()
		case remote == nil && r.id != n.id:
			return ErrNotLeader
		case r.id != "" && r.id != n.id:
			err = n.forward(ctx, r, path, body, remote)
		}
		if !errors.Is(err, ErrNotLeader) && !errors.Is(err, cluster.ErrUnreached) {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(leaderWait)
		}
		if time.Now().After(deadline) || ctx.Err() != nil || n.life.Err() != nil {
			return n.noLeader(err)
		}
		time.Sleep(leaderPoll)
	}
}

func (n *Node) noLeader(last error) error {
	switch {
	case n.life.Err() != nil:
		return fmt.Errorf("%w: %w", engine.ErrUnavailable, errClosed)
	case n.network == nil:
		return fmt.Errorf("%w: its disk is not answering", engine.ErrUnavailable)
	case errors.Is(last, cluster.ErrUnreached):
		return fmt.Errorf("%w: %s", engine.ErrUnavailable, last.Error())
	}
	return fmt.Errorf("%w: this node knows no leader; a majority of the voters must be running and connected", engine.ErrUnavailable)
}

func (n *Node) forward(ctx context.Context, r *reign, path, body string, remote func(*http.Response) error) error {
	leader, known := n.members().Find(r.id)
	if !known {
		return ErrNotLeader
	}
	ctx, cancel := context.WithTimeout(ctx, forwardTimeout)
	defer cancel()
	// A leader that has lost power closes no connection. Only the election tells.
	defer context.AfterFunc(r.ctx, cancel)()
	resp, err := n.network.Post(ctx, leader, path, strings.Clone(body)) // the transport may read it after the caller has reused it
	if errors.Is(err, cluster.ErrUnreached) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: the leader, %s, did not answer: %w", engine.ErrOutcomeUnknown, r.id.Name(), err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == NotLeaderStatus {
		return ErrNotLeader
	}
	return remote(resp)
}

// PeerListener gives the connections on which other nodes forward requests, or nil outside a cluster.
func (n *Node) PeerListener() net.Listener {
	if n.network == nil {
		return nil
	}
	return n.network.HTTPListener()
}

// Barrier returns a seq that is at least that of every transaction answered so far.
// It proves that this node still leads by getting a batch accepted: Raft's own
// VerifyLeader counts replicas as voters, and does not wait for the world.
func (n *Node) Barrier() (uint64, error) {
	e := n.leading()
	if e == nil || !n.members().IsSoleVoter(n.id) && e.Barrier() != nil {
		return 0, ErrNotLeader
	}
	at, _ := n.Committed.Position()
	return at.Seq, nil
}

// CatchUp waits until this node has applied every transaction that was answered before the call.
func (n *Node) CatchUp(ctx context.Context) error {
	if n.network == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, engine.StallTimeout)
	defer cancel()
	var seq uint64
	local := func() (err error) {
		seq, err = n.Barrier()
		return err
	}
	remote := func(resp *http.Response) error {
		text, err := io.ReadAll(io.LimitReader(resp.Body, 1<<10))
		seq, _ = strconv.ParseUint(string(text), 10, 64)
		if err != nil || resp.StatusCode != http.StatusOK {
			return ErrNotLeader
		}
		return nil
	}
	err := n.OnLeader(ctx, BarrierPath, "", local, remote)
	for errors.Is(err, engine.ErrOutcomeUnknown) { // a read has no outcome, so it can simply ask again
		time.Sleep(leaderPoll)
		if ctx.Err() != nil {
			return n.noLeader(err)
		}
		err = n.OnLeader(ctx, BarrierPath, "", local, remote)
	}
	for err == nil {
		at, changed := n.Committed.Watch()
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

package node

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/replay"
)

// epochRetry spaces out attempts to begin an epoch.
const epochRetry = 10 * time.Millisecond

// stepAsideRetry spaces out the attempts of a paused leader to hand over.
const stepAsideRetry = 100 * time.Millisecond

// hashInterval is how often the nodes compare their state hashes, if the world has changed.
const hashInterval = 2 * time.Second

var errLeadershipChanged = errors.New("leadership has changed")

// lead runs one epoch after another for as long as Raft has this node as leader, until the node stops.
func (n *Node) lead() {
	for n.Life.Err() == nil {
		var retry <-chan time.Time
		if n.Dir.Identity().Growing {
			retry = time.After(epochRetry) // the node does not serve until its new peers have been added
		} else if n.raft.State() == raft.Leader {
			err := n.runEpoch()
			if n.Life.Err() == nil && !errors.Is(err, membership.ErrHandedOver) {
				n.Log.Info("the epoch has ended", "cause", err)
			}
			retry = time.After(epochRetry)
		}
		select {
		case <-n.raft.LeaderCh():
		case <-retry:
		case <-n.Life.Done():
		}
	}
}

// runEpoch begins an epoch, prepares its clock, catalog and game, and serves in it. It returns why the epoch ended.
func (n *Node) runEpoch() error {
	e, err := n.beginEpoch()
	if err != nil {
		return err
	}
	if err := n.Clock.Settle(n.propose); err != nil {
		e.End(err)
		return err
	}
	n.Clock.Heartbeat(e)

	var loops sync.WaitGroup
	defer loops.Wait()
	err = n.Catalog.Adopt(e)
	if err == nil {
		err = n.Ticker.Start(e, &loops, n.Catalog.CheckFitness(e.Snapshot().World()))
	}
	if err != nil {
		e.End(err)
		if !errors.Is(err, engine.ErrOutcomeUnknown) && !errors.Is(err, engine.ErrUnavailable) {
			n.Fail(err) // the manifest cannot be stored
		}
		return err
	}
	if n.config.Stepper == nil {
		loops.Go(func() { n.Hibernator.Tidy(e) })
	}

	n.SetEpoch(e)
	defer n.SetEpoch(nil) // so that the working world can be freed
	if n.Clustered && e.Paused() != nil {
		loops.Go(func() { n.stepAside(e) })
	}
	return n.superviseEpoch(e)
}

// stepAside hands the leadership to a node that can run the world's rules, as soon as there is one. Until then this
// node leads with the game paused, so that the ledger works and a rollback can be made.
func (n *Node) stepAside(e *engine.Epoch) {
	for e.Paused() != nil {
		_ = n.Members.HandOver(n.Life, "") // it fails while there is no such node
		select {
		case <-time.After(stepAsideRetry):
		case <-e.Ended():
			return
		}
	}
}

// superviseEpoch proposes the hash checks, and ends the epoch when the node loses the leadership or stops.
// It returns why the epoch ended.
func (n *Node) superviseEpoch(e *engine.Epoch) error {
	var checks <-chan time.Time
	if n.Clustered {
		checks = time.Tick(hashInterval)
	}
	var checkedSeq uint64
	for e.Cause() == nil {
		select {
		case <-checks:
			checkedSeq = e.CheckHash(checkedSeq)
		// LeaderCh can drop transitions. A missed one costs a batch, which the accept rule rejects.
		case leader := <-n.raft.LeaderCh():
			if !leader {
				e.End(errLeadershipChanged)
			}
		case <-n.Life.Done():
			e.End(host.ErrClosed)
		case <-e.Ended():
		}
	}
	return e.Cause()
}

// beginEpoch calls engine.Begin on a goroutine of its own, so that a shutdown does not have to wait for the log.
func (n *Node) beginEpoch() (*engine.Epoch, error) {
	type result struct {
		epoch *engine.Epoch
		err   error
	}
	begun := make(chan result)
	go func() {
		timeline := cmp.Or(n.Dir.Identity().Timeline, replay.NewTimeline())
		stallTimeout := cmp.Or(n.config.StallTimeout, engine.StallTimeout)
		e, err := engine.Begin(n.Committed, n.propose, timeline, n.Metrics, n.Now, stallTimeout)
		select {
		case begun <- result{e, err}:
		case <-n.Life.Done():
			if e != nil {
				e.End(host.ErrClosed)
			}
		}
	}()
	select {
	case r := <-begun:
		return r.epoch, r.err
	case <-n.Life.Done():
		return nil, host.ErrClosed
	}
}

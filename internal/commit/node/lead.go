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

// hashInterval is how often replicas compare their state, if it has changed.
const hashInterval = 2 * time.Second

var errLeadershipChanged = errors.New("leadership has changed")

// lead keeps an epoch going whenever Raft has this node as leader.
func (n *Node) lead() {
	for n.Life.Err() == nil {
		var retry <-chan time.Time
		if n.Dir.Identity().Growing {
			retry = time.After(epochRetry)
		} else if n.raft.State() == raft.Leader {
			if err := n.runEpoch(); n.Life.Err() == nil && !errors.Is(err, membership.ErrHandedOver) {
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
	err = e.SetCatalog(n.Catalog.Adopt)
	if err == nil {
		err = n.Ticker.Start(e, &loops)
	}
	if err != nil {
		e.End(err)
		if !errors.Is(err, engine.ErrOutcomeUnknown) {
			n.Fail(err) // the manifest or the game does not fit the world
		}
		return err
	}
	if n.config.Stepper == nil {
		loops.Go(func() { n.Hibernator.Tidy(e) })
	}
	n.SetEpoch(e)
	defer n.SetEpoch(nil) // lets the working world go
	var checks <-chan time.Time
	if n.Clustered {
		checks = time.Tick(hashInterval)
	}
	for checked := uint64(0); e.Cause() == nil; {
		select {
		case <-checks:
			checked = e.CheckHash(checked)
		// The channel drops transitions. One that is missed costs a batch, which the accept rule rejects.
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

// beginEpoch does not make a shutdown wait for the log.
func (n *Node) beginEpoch() (*engine.Epoch, error) {
	type result struct {
		epoch *engine.Epoch
		err   error
	}
	begun := make(chan result)
	go func() {
		e, err := engine.Begin(n.Committed, n.propose, cmp.Or(n.Dir.Identity().Timeline, replay.NewTimeline()), n.Metrics, n.Now, cmp.Or(n.config.StallTimeout, engine.StallTimeout))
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

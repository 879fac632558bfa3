package node

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/replay"
)

// epochRetry spaces out attempts to begin an epoch.
const epochRetry = 10 * time.Millisecond

// hashInterval is how often replicas compare their state, if it has changed.
const hashInterval = 2 * time.Second

var (
	errLeadershipChanged = errors.New("leadership has changed")
	errHandedOver        = errors.New("leadership has been handed over")
)

// lead keeps an epoch going whenever Raft has this node as leader.
func (n *Node) lead() {
	for n.life.Err() == nil {
		var retry <-chan time.Time
		if n.dir.Identity().Growing {
			retry = time.After(epochRetry)
		} else if n.raft.State() == raft.Leader {
			if err := n.runEpoch(); n.life.Err() == nil && !errors.Is(err, errHandedOver) {
				n.log.Info("the epoch has ended", "cause", err)
			}
			retry = time.After(epochRetry)
		}
		select {
		case <-n.raft.LeaderCh():
		case <-retry:
		case <-n.life.Done():
		}
	}
}

func (n *Node) runEpoch() error {
	e, err := n.beginEpoch()
	if err != nil {
		return err
	}
	if err := n.settleClock(); err != nil {
		e.End(err)
		return err
	}
	n.beat(e)
	var loops sync.WaitGroup
	defer loops.Wait()
	err = e.SetCatalog(n.adoptCatalog)
	if err == nil {
		err = n.startGame(e, &loops)
	}
	if err != nil {
		e.End(err)
		if !errors.Is(err, engine.ErrOutcomeUnknown) {
			n.fail(err) // the manifest or the game does not fit the world
		}
		return err
	}
	n.epoch.Store(e)
	defer n.epoch.Store(nil) // lets the working world go
	var checks <-chan time.Time
	if n.network != nil {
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
		case <-n.life.Done():
			e.End(errClosed)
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
		e, err := engine.Begin(n.Committed, n.propose, cmp.Or(n.dir.Identity().Timeline, replay.NewTimeline()), n.Metrics, n.Now, cmp.Or(n.config.StallTimeout, engine.StallTimeout))
		select {
		case begun <- result{e, err}:
		case <-n.life.Done():
			if e != nil {
				e.End(errClosed)
			}
		}
	}()
	select {
	case r := <-begun:
		return r.epoch, r.err
	case <-n.life.Done():
		return nil, errClosed
	}
}

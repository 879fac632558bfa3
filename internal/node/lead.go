package node

import (
	"errors"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/world"
)

// epochRetry spaces out attempts to begin an epoch.
const epochRetry = 10 * time.Millisecond

var errLeadershipChanged = errors.New("leadership has changed")

// lead keeps an epoch going whenever Raft has this node as leader.
func (n *Node) lead() {
	for n.life.Err() == nil {
		var retry <-chan time.Time
		if n.raft.State() == raft.Leader {
			if err := n.runEpoch(); n.life.Err() == nil {
				n.log.Warn("the epoch has ended", "cause", err)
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
	if err := e.SetCatalog(n.reviseCatalog); err != nil {
		e.End(err)
		return err
	}
	n.epoch.Store(e)
	defer n.epoch.Store(nil) // lets the working world go
	for e.Cause() == nil {
		select {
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
		e, err := engine.Begin(n.Committed, n.propose, n.Metrics)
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

func (n *Node) reviseCatalog(stored world.Catalog) (world.Catalog, bool, error) {
	switch {
	case n.config.Manifest != nil:
		return stored.Revise(*n.config.Manifest)
	case stored.Name == "":
		return stored.Revise(n.config.Starter)
	}
	return stored, false, nil
}

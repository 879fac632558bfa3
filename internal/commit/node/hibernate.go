package node

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// sweepRows are looked at under one hold of the lock.
	sweepRows = 2000
	// hibernateGroup accounts share a wait for the log, which paces the sweep.
	hibernateGroup = 256

	minSweepPause = 50 * time.Millisecond
	maxSweepPause = 5 * time.Minute
)

// pause reports whether the node still runs afterwards.
func (n *Node) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-n.life.Done():
	}
	return n.life.Err() == nil
}

// keepHibernating has the leader put idle accounts to sleep.
func (n *Node) keepHibernating() {
	idle := n.config.HibernateAfter
	var swept uint64
	for n.pause(min(max(idle/16, minSweepPause), maxSweepPause)) {
		at, _ := n.Committed.Position()
		// No account can have become idle while that seq stands still.
		if since := at.SeqAt(n.Now().Add(-idle).UnixMicro()); since > swept && n.Leads() {
			if err := n.sweep(since); err == nil {
				swept = since
			} else if n.Leads() && !errors.Is(err, errDiskFull) {
				n.log.Error("cannot hibernate idle accounts", "error", err)
			}
		}
	}
}

func (n *Node) sweep(since uint64) error {
	for cursor := []byte(nil); ; {
		e, err := n.writer()
		if err != nil {
			return err
		}
		var idle []string
		err = n.Committed.View(func(s *replay.State) error {
			idle, cursor = s.World.IdleAccounts(since, cursor, sweepRows)
			return nil
		})
		for group := range slices.Chunk(idle, hibernateGroup) {
			if err == nil {
				_, err = e.Hibernate(group, since)
			}
		}
		if err != nil || cursor == nil {
			return err
		}
	}
}

// Hibernated is what came of asking for one account's hibernation.
type Hibernated struct {
	// Err says why it does not exist or stays awake.
	Err        error
	InPostgres bool
}

// Hibernate hibernates accounts, idle or not. If Postgres and the archive answer in time, their blobs are there when it returns.
func (n *Node) Hibernate(ctx context.Context, accounts []string) ([]Hibernated, error) {
	e, err := n.writer()
	if err != nil {
		return nil, err
	}
	reasons, err := e.Hibernate(accounts, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	if n.Sink != nil && n.archiver != nil {
		n.moveNow(ctx, e, accounts)
	}
	results := make([]Hibernated, len(accounts))
	for i, account := range accounts {
		s, _, err := n.sleeper(account)
		if err != nil {
			return nil, err
		}
		results[i] = Hibernated{reasons[i], s != nil && s.Vaulted}
	}
	return results, nil
}

// sleeper returns the committed world's sleeper of that id, or nil, and the seq at which that is so.
func (n *Node) sleeper(account string) (s *world.Sleeper, seq uint64, err error) {
	err = n.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
		s, err = state.World.FindSleeper(cold, account)
		seq = state.Seq
		return err
	})
	return s, seq, err
}

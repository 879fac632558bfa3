// Package hibernation has the leader take what belongs to absent players out of memory: idle accounts, their timers,
// and deleted accounts.
//
// It only chooses, and commits each choice as a transaction, so every node does the same. A stored timer is back in
// memory before it is due.
package hibernation

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/blobs"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/replay"
)

const (
	// sweepRows are looked at under one hold of the lock.
	sweepRows = 2000
	// hibernateGroup accounts share a wait for the log, which paces the sweep.
	hibernateGroup = 256

	minSweepPause = 50 * time.Millisecond
	maxSweepPause = 5 * time.Minute
)

// Hibernator chooses what leaves memory while its node leads.
type Hibernator struct {
	*host.Host
	blobs *blobs.Keeper
	now   func() time.Time
}

// New returns a node's hibernator. Now gives the world's time.
func New(h *host.Host, keeper *blobs.Keeper, now func() time.Time) *Hibernator {
	return &Hibernator{Host: h, blobs: keeper, now: now}
}

// SweepIdle has the leader hibernate the accounts that have been idle for a time, until the node stops.
func (h *Hibernator) SweepIdle(idle time.Duration) {
	var swept uint64
	for h.Pause(min(max(idle/16, minSweepPause), maxSweepPause)) {
		at, _ := h.Committed.Position()
		// No account can have become idle while that seq stands still.
		if since := at.SeqAt(h.now().Add(-idle).UnixMicro()); since > swept && h.Leads() {
			if err := h.sweep(since); err == nil {
				swept = since
			} else if h.Leads() && !errors.Is(err, host.ErrDiskFull) {
				h.Log.Error("cannot hibernate idle accounts", "error", err)
			}
		}
	}
}

func (h *Hibernator) sweep(since uint64) error {
	for cursor := []byte(nil); ; {
		e, err := h.WritableEpoch()
		if err != nil {
			return err
		}
		var idle []string
		err = h.Committed.View(func(s *replay.State) error {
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
func (h *Hibernator) Hibernate(ctx context.Context, accounts []string) ([]Hibernated, error) {
	e, err := h.WritableEpoch()
	if err != nil {
		return nil, err
	}
	reasons, err := e.Hibernate(accounts, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	h.blobs.MoveNow(ctx, e, accounts)
	results := make([]Hibernated, len(accounts))
	for i, account := range accounts {
		s, _, err := h.Committed.FindSleeper(account)
		if err != nil {
			return nil, err
		}
		results[i] = Hibernated{reasons[i], s != nil && s.Vaulted}
	}
	return results, nil
}

// Package hibernation takes the data of absent players out of memory: idle accounts, their timers, and deleted
// accounts.
//
// It runs on the leader and only chooses. Each choice is committed as a transaction, so every node does the same. A
// timer that has left memory is back before it is due.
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
	// sweepRows is how many rows a sweep looks at while it holds the committed world's lock once.
	sweepRows = 2000
	// hibernateGroup is how many accounts share one wait for the log, which paces the sweep.
	hibernateGroup = 256

	// There are sweepsPerIdleTime sweeps in each idle time, within these bounds on the pause between two.
	sweepsPerIdleTime = 16
	minSweepPause     = 50 * time.Millisecond
	maxSweepPause     = 5 * time.Minute
)

// Hibernator chooses what leaves memory while its node leads.
type Hibernator struct {
	*host.Host
	blobs *blobs.Keeper
	now   func() time.Time
}

// New returns a node's hibernator. now returns the world's time.
func New(h *host.Host, keeper *blobs.Keeper, now func() time.Time) *Hibernator {
	return &Hibernator{Host: h, blobs: keeper, now: now}
}

// SweepIdle hibernates the accounts that have been idle for the given time, whenever this node leads.
// It returns when the node stops.
func (h *Hibernator) SweepIdle(idle time.Duration) {
	pause := min(max(idle/sweepsPerIdleTime, minSweepPause), maxSweepPause)
	var sweptSeq uint64
	for h.Pause(pause) {
		at, _ := h.Committed.Position()
		since := at.SeqAt(h.now().Add(-idle).UnixMicro())
		// No more accounts can have become idle unless that seq has advanced.
		if since <= sweptSeq || !h.Leads() {
			continue
		}
		if err := h.sweep(since); err == nil {
			sweptSeq = since
		} else if h.Leads() && !errors.Is(err, host.ErrDiskFull) {
			h.Log.Error("cannot hibernate idle accounts", "error", err)
		}
	}
}

// sweep hibernates every account that has been idle since a seq.
func (h *Hibernator) sweep(since uint64) error {
	var cursor []byte
	for {
		e, err := h.WritableEpoch()
		if err != nil {
			return err
		}
		var idle []string
		err = h.Committed.View(func(s *replay.State) error {
			idle, cursor = s.World.IdleAccounts(since, cursor, sweepRows)
			return nil
		})
		if err != nil {
			return err
		}

		for group := range slices.Chunk(idle, hibernateGroup) {
			if _, err := e.Hibernate(group, since); err != nil {
				return err
			}
		}
		if cursor == nil {
			return nil
		}
	}
}

// Hibernated is the result of asking for one account's hibernation.
type Hibernated struct {
	// Err is set if the account does not exist or must stay awake.
	Err error
	// InPostgres is set if the account's blob has moved to the vault.
	InPostgres bool
}

// Hibernate hibernates accounts, whether or not they are idle. If Postgres and the archive answer in time, the blobs
// have moved there when it returns.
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
		results[i] = Hibernated{Err: reasons[i], InPostgres: s != nil && s.Vaulted}
	}
	return results, nil
}

// Package host holds what all parts of a node share: the node's lifetime, its log, metrics and alarms, the committed
// world, and the epoch in which it leads.
//
// Every goroutine that Go starts ends when the node stops, and Wait waits for all of them. The first failure stops the
// whole node, and is the failure that the node reports.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
)

var (
	// ErrClosed is the cause with which a node stops when nothing has failed.
	ErrClosed = errors.New("the node is shutting down")
	// ErrNotLeader reports that only the leader can do the work, and that none of it has been done.
	ErrNotLeader = errors.New("this node is not the leader")
	// ErrDiskFull reports a write that was refused because the disk is full.
	ErrDiskFull = fmt.Errorf("%w: its disk is full, so it only serves reads until there is room", engine.ErrUnavailable)
	// ErrRefused is wrapped by the error for an operator's request that must not be carried out.
	ErrRefused = errors.New("refused")
)

// Refused formats an error that wraps ErrRefused.
func Refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Host is the state that all parts of one node share.
type Host struct {
	// Life is cancelled when the node has failed or is closing. Its cause says which.
	Life    context.Context
	Log     *slog.Logger
	Metrics *metrics.Set
	Alarms  *Alarms
	// Clustered is set for a node that was started as one of a cluster.
	Clustered bool

	// The node sets these once it has recovered its data directory, and before it starts any goroutine.
	Dir       *recovery.Dir
	Committed *engine.Committed
	Sink      *sink.Sink // nil without Postgres

	// DiskFull is set while writes are refused because the disk is full.
	DiskFull atomic.Bool
	// Retiring is set once the node has been told to stop, and should no longer be made leader.
	Retiring atomic.Bool

	epoch   atomic.Pointer[engine.Epoch]
	stop    context.CancelCauseFunc
	workers sync.WaitGroup
}

// New returns the host of a node that is starting. The logger may be nil.
func New(logger *slog.Logger, clustered bool) *Host {
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	log := slog.New(&dedupHandler{Handler: logger.Handler()})
	h := &Host{Log: log, Metrics: metrics.New(), Alarms: newAlarms(log), Clustered: clustered}
	h.Life, h.stop = context.WithCancelCause(context.Background())
	return h
}

// Go runs work on a goroutine that Wait waits for. The work must return once Life has ended.
func (h *Host) Go(work func()) { h.workers.Go(work) }

// Wait waits for the goroutines that Go has started.
func (h *Host) Wait() { h.workers.Wait() }

// Pause sleeps for d, or until the node stops. It reports whether the node is still running.
func (h *Host) Pause(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-h.Life.Done():
	}
	return h.Life.Err() == nil
}

// Stop cancels Life for a clean shutdown.
func (h *Host) Stop() { h.stop(ErrClosed) }

// Fail stops the node for good. The state in memory may be wrong, so only a restart can help.
func (h *Host) Fail(err error) { h.stop(h.Explain(err)) }

// Explain adds the operator's next step to a disk error.
func (h *Host) Explain(err error) error {
	_, explained := errors.AsType[*recovery.Unrecoverable](err)
	if h.Clustered && disk.IsDamage(err) && !explained {
		return fmt.Errorf("%w\n%s", err, recovery.RebuildAdvice)
	}
	return disk.ExplainFull(err)
}

// SetEpoch publishes the epoch in which the node leads. A nil epoch withdraws it.
func (h *Host) SetEpoch(e *engine.Epoch) { h.epoch.Store(e) }

// Epoch returns the epoch in which the node leads. It returns nil if there is none, or if it has ended.
func (h *Host) Epoch() *engine.Epoch {
	e := h.epoch.Load()
	if e == nil || e.Cause() != nil || h.Life.Err() != nil {
		return nil
	}
	return e
}

// Leads reports whether the node is the leader and has a running epoch.
func (h *Host) Leads() bool { return h.Epoch() != nil }

// WritableEpoch returns the epoch in which a new write can begin, or else ErrNotLeader or ErrDiskFull.
func (h *Host) WritableEpoch() (*engine.Epoch, error) {
	e := h.Epoch()
	switch {
	case e == nil:
		return nil, ErrNotLeader
	case h.DiskFull.Load():
		return nil, ErrDiskFull
	}
	return e, nil
}

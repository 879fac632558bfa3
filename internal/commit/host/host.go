// Package host is what a node offers each of its parts: its lifetime, its log, metrics and alarms, the committed
// world, and the epoch in which it leads.
//
// Every goroutine that Go starts ends with the host's life, and Wait waits for all of them. The first failure stops
// the whole node, and is the one that it reports.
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
	// ErrClosed is the cause of a node's end when nothing has failed.
	ErrClosed = errors.New("the node is shutting down")
	// ErrNotLeader reports work that only the leader can do, and that has not begun.
	ErrNotLeader = errors.New("this node is not the leader")
	// ErrDiskFull reports a write that has been refused for want of room.
	ErrDiskFull = fmt.Errorf("%w: its disk is full, so it only serves reads until there is room", engine.ErrUnavailable)
	// ErrRefused is in the error for an operator's request that must not be carried out.
	ErrRefused = errors.New("refused")
)

// Refused returns an error that holds ErrRefused.
func Refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Host is the state that all parts of one node share.
type Host struct {
	// Life ends when the node has failed or is closing.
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

	// DiskFull is set while writes are refused for want of room.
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
	log := slog.New(&quiet{Handler: logger.Handler()})
	h := &Host{Log: log, Metrics: metrics.New(), Alarms: newAlarms(log), Clustered: clustered}
	h.Life, h.stop = context.WithCancelCause(context.Background())
	return h
}

// Go runs work on a goroutine that Wait waits for. The work must return once Life has ended.
func (h *Host) Go(work func()) { h.workers.Go(work) }

// Wait waits for the goroutines that Go has started.
func (h *Host) Wait() { h.workers.Wait() }

// Pause waits for a time, and reports whether the node still runs afterwards.
func (h *Host) Pause(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-h.Life.Done():
	}
	return h.Life.Err() == nil
}

// Stop ends the node's life without a failure.
func (h *Host) Stop() { h.stop(ErrClosed) }

// Fail stops the node for good. What it holds in memory may be wrong, so only a restart can help.
func (h *Host) Fail(err error) { h.stop(h.Explain(err)) }

// Explain adds the operator's next step to an error of the disk.
func (h *Host) Explain(err error) error {
	_, explained := errors.AsType[*recovery.Unrecoverable](err)
	if h.Clustered && disk.IsDamage(err) && !explained {
		return fmt.Errorf("%w\n%s", err, recovery.RebuildAdvice)
	}
	return disk.Explain(err)
}

// SetEpoch gives the node's parts the epoch in which it leads, or takes it away with nil.
func (h *Host) SetEpoch(e *engine.Epoch) { h.epoch.Store(e) }

// Epoch returns the epoch in which the node leads, or nil.
func (h *Host) Epoch() *engine.Epoch {
	e := h.epoch.Load()
	if e == nil || e.Cause() != nil || h.Life.Err() != nil {
		return nil
	}
	return e
}

// Leads reports whether the node has an epoch.
func (h *Host) Leads() bool { return h.Epoch() != nil }

// WritableEpoch returns the epoch in which a new write can begin.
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

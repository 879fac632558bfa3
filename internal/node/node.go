// Package node runs one server's storage: it recovers the data directory, drives
// Raft and the commit protocol over it, and keeps checkpoints and retention going.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/internal/engine"
	"github.com/worlddb/worldd/internal/metrics"
	"github.com/worlddb/worldd/internal/raftstore"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Config describes a node.
type Config struct {
	Dir    string
	FS     disk.FS // the real one by default
	Logger *slog.Logger
	// Manifest, if set, replaces the world's catalog. Starter is for a new world without one.
	Manifest *world.Catalog
	Starter  world.Catalog

	Checkpoints  CheckpointPolicy
	History      journal.Retention
	SegmentBytes int64
}

// Node is a running node.
type Node struct {
	Metrics   *metrics.Set
	Committed *engine.Committed

	config Config
	log    *slog.Logger
	dir    *recovery.Dir
	raft   *raft.Raft
	store  *raftstore.Log
	epoch  atomic.Pointer[engine.Epoch] // set while this node leads

	checkpoints checkpoints
	life        context.Context
	stop        context.CancelCauseFunc
	workers     sync.WaitGroup
}

var errClosed = errors.New("the node is shutting down")

// Open recovers a data directory and starts the node. It takes writes once Ready says so.
func Open(config Config) (*Node, error) {
	n := &Node{Metrics: metrics.New(), config: config, log: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	n.life, n.stop = context.WithCancelCause(context.Background())
	began := time.Now()
	dir, loaded, err := recovery.Start(recovery.Options{
		Dir: config.Dir, FS: config.FS, Logger: n.log,
		Journal: journal.Options{SegmentBytes: config.SegmentBytes, OnFailure: n.fail, OnSync: func(bytes int, took time.Duration) {
			n.Metrics.JournalWritten.Add(float64(bytes))
			n.Metrics.SyncSeconds.Observe(took.Seconds())
		}},
		OnDamage: func(err error) {
			n.fail(fmt.Errorf("%w\nRebuild the checkpoint with: worldctl recover --from checkpoint --data %s", err, config.Dir))
		},
	})
	if err != nil {
		return nil, disk.Explain(err)
	}
	n.dir, n.Committed = dir, engine.NewCommitted(loaded.State, loaded.Store)
	n.logRecovery(loaded, time.Since(began))
	n.checkpoints.start(loaded)
	loaded.Store.StartFilter()
	if _, _, err = n.reviseCatalog(loaded.State.World.Catalog()); err == nil {
		err = n.startRaft(loaded.State.Position)
	}
	if err != nil {
		return nil, errors.Join(err, n.Committed.Close(), dir.Close())
	}
	n.registerGauges()
	n.workers.Go(n.lead)
	n.workers.Go(n.keepCheckpointing)
	return n, nil
}

func (n *Node) logRecovery(l *recovery.Loaded, took time.Duration) {
	for id, err := range l.Damaged {
		n.log.Warn("set a damaged checkpoint aside, and recovered without it", "checkpoint", id, "error", err)
	}
	for _, err := range n.dir.Journal.Lost() {
		n.log.Warn("some history is lost; the state does not depend on it", "error", err)
	}
	if torn := n.dir.Journal.TornBytes(); torn > 0 {
		n.log.Info("left out the journal's torn tail, which had not been acknowledged", "bytes", torn)
	}
	from := "none"
	if l.From != nil {
		from = l.From.ID
	}
	n.log.Info("recovered", "seq", l.State.Seq, "checkpoint", from, "replayed", l.Replayed, "took", took.Round(time.Millisecond))
}

// fail stops the node for good. What it holds in memory may be wrong, so only a restart can help.
func (n *Node) fail(err error) { n.stop(disk.Explain(err)) }

// Done closes when the node has failed or is closing.
func (n *Node) Done() <-chan struct{} { return n.life.Done() }

// Close stops the node. It returns the failure that had stopped it, if there was one.
func (n *Node) Close() error {
	n.stop(errClosed)
	n.workers.Wait()
	err := n.raft.Shutdown().Error()
	n.store.Close()
	n.checkpoints.mu.Lock() // one that was asked for may be under way
	defer n.checkpoints.mu.Unlock()
	err = errors.Join(err, n.Committed.Close(), n.dir.Close())
	if cause := context.Cause(n.life); !errors.Is(cause, errClosed) {
		return cause
	}
	return disk.Explain(err)
}

// Ready reports whether the node can serve reads and get writes committed.
func (n *Node) Ready() bool { return n.leading() != nil }

// AwaitReady waits for the node's first epoch, or its end.
func (n *Node) AwaitReady(ctx context.Context) {
	for !n.Ready() && ctx.Err() == nil && n.life.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func (n *Node) leading() *engine.Epoch {
	if e := n.epoch.Load(); e != nil && e.Cause() == nil && n.life.Err() == nil {
		return e
	}
	return nil
}

// Execute decides requests in order, and returns when their outcomes are durable.
func (n *Node) Execute(requests []world.Request, outcomes []engine.Outcome) {
	if e := n.leading(); e != nil {
		e.Execute(requests, outcomes)
		return
	}
	for i := range requests {
		outcomes[i] = engine.Outcome{Err: cmp.Or(requests[i].Err, engine.ErrUnavailable)}
	}
}

// History returns the committed transactions that the journal still has.
func (n *Node) History() replay.History {
	known := n.checkpoints.positions()
	end, _ := n.Committed.Position()
	return replay.History{Journal: n.dir.Journal, End: end, Known: known}
}

// Status describes the node's part in the world.
type Status struct {
	Node, Role   string
	Checkpoint   CheckpointInfo
	JournalBytes int64
}

// Status returns the node's status.
func (n *Node) Status() Status {
	s := Status{Node: raftstore.Standalone, Role: "follower", Checkpoint: n.checkpoints.latest().CheckpointInfo, JournalBytes: n.dir.Journal.Bytes()}
	if n.raft.State() == raft.Leader {
		s.Role = "leader"
	}
	return s
}

func (n *Node) registerGauges() {
	gauge := func(name, help string, read func(*replay.State) int64) {
		n.Metrics.Gauge(name, help, func() (value float64) {
			_ = n.Committed.View(func(s *replay.State) error { value = float64(read(s)); return nil })
			return value
		})
	}
	gauge("worldd_seq", "The seq of the last committed event.", func(s *replay.State) int64 { return int64(s.Seq) })
	gauge("worldd_accounts", "Accounts that exist.", func(s *replay.State) int64 { return s.World.AccountCount() })
	n.Metrics.Gauges("worldd_supply", "The total of each currency.", "currency", func() (supply map[string]int64) {
		_ = n.Committed.View(func(s *replay.State) error { supply = s.World.Supply(); return nil })
		return supply
	})
	n.Metrics.Gauge("worldd_journal_bytes", "The size of the history that is kept.", func() float64 { return float64(n.dir.Journal.Bytes()) })
	n.Metrics.Gauge("worldd_checkpoint_seq", "The seq of the newest checkpoint.", func() float64 { return float64(n.checkpoints.latest().Seq) })
	n.Metrics.Gauge("worldd_ready", "1 while the node can get writes committed.", func() float64 {
		if n.Ready() {
			return 1
		}
		return 0
	})
}

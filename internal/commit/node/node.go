// Package node runs one server's storage: it recovers the data directory, drives
// Raft and the commit protocol over it, and keeps checkpoints and retention going.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/internal/system/clock"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Config describes a node.
type Config struct {
	Dir    string
	FS     disk.FS // the real one by default
	Logger *slog.Logger
	// Manifest, if set, replaces the world's catalog. Starter is the binary's own manifest, which applies without one.
	Manifest *world.Catalog
	Starter  world.Catalog
	Login    Login

	Checkpoints  CheckpointPolicy
	History      journal.Retention
	SegmentBytes int64
	Cluster      *ClusterConfig // nil for a single node

	// Game is the rules; none by default.
	Game *sim.Rules
	// OnStuck hears of a handler that will not end. Nothing but the end of the process frees the world.
	OnStuck func(handler string)
	Stepper *Stepper
	// ClockError lets a test put the system's clock wrong.
	ClockError func() time.Duration
	// StallTimeout replaces engine.StallTimeout for batches, in a test whose transactions are huge.
	StallTimeout time.Duration
	// TrustClock is the day on which the operator vouches for the system's clock, or zero.
	TrustClock time.Time
	// Players is where this node takes them.
	Players wire.Node

	// Postgres turns the sink and the vault on. The caller closes it, after the node.
	Postgres *postgres.DB
	// HibernateAfter is the idle time after which an account hibernates; 0 for never.
	HibernateAfter time.Duration
	// Archive is a directory that gets the committed journal every ArchiveInterval.
	Archive         string
	ArchiveInterval time.Duration
	// EraseInterval is how often the checkpoint store is rewritten; 0 for never.
	EraseInterval time.Duration
}

func (c Config) electionTimeout() time.Duration {
	if c.Cluster == nil {
		return standaloneTimeout
	}
	return cmp.Or(c.Cluster.ElectionTimeout, DefaultElectionTimeout)
}

// Node is a running node.
type Node struct {
	Metrics   *metrics.Set
	Samples   metrics.Samples
	Committed *engine.Committed
	Sink      *sink.Sink // nil without Postgres

	config Config
	log    *slog.Logger
	dir    *recovery.Dir
	raft   *raft.Raft
	store  *raftstore.Log
	vote   *raftstore.Vote
	epoch  atomic.Pointer[engine.Epoch] // set while this node leads
	gate   *vault.Gate
	oldest atomic.Uint64 // the seq at which its journal begins

	id         cluster.ID
	process    process
	network    *cluster.Network   // nil for a single node
	transport  *cluster.Transport // the same
	reign      atomic.Pointer[reign]
	applicants chan cluster.Hello
	changing   sync.Mutex                    // held for a change of members
	claimant   atomic.Pointer[cluster.Hello] // a node that has called for this one's old self
	retiring   atomic.Bool
	booted     atomic.Bool
	// started is set once Raft runs.
	started atomic.Bool
	// givenPeers is --peers, if a rebuild has put the stored members in its place.
	givenPeers string
	diverged   atomic.Bool

	alarms      *alarms
	clock       worldClock
	disk        diskState
	scrubber    scrubber
	blobs       blobKeeper
	entrances   entrances
	tickTimes   tickTimes
	checkpoints checkpoints
	archiver    *archiver // nil without an archive
	life        context.Context
	stop        context.CancelCauseFunc
	workers     sync.WaitGroup
}

var errClosed = errors.New("the node is shutting down")

// Open recovers a data directory and starts the node. It takes writes once Ready says so.
func Open(config Config) (*Node, error) {
	log := slog.New(&quiet{Handler: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)).Handler()})
	config.Game = cmp.Or(config.Game, sim.NewRules(nil))
	n := &Node{Metrics: metrics.New(), config: config, log: log, process: newProcess(), applicants: make(chan cluster.Hello, 1)}
	n.life, n.stop = context.WithCancelCause(context.Background())
	n.alarms = newAlarms()
	n.scrubber.wake = make(chan struct{}, 1)
	n.clock.Clock = clock.New(config.ClockError)
	n.beginReign("")
	loaded, err := n.recover()
	if err != nil {
		return nil, n.explain(err)
	}
	if config.Stepper != nil {
		loaded.State.OnNotice = config.Stepper.OnNotice
	}
	n.Committed, n.store = engine.NewCommitted(loaded.State, loaded.Store, n.fetch), raftstore.NewLog(n.dir.Journal, n.fail)
	if config.Postgres != nil {
		n.Sink, n.gate = sink.New(config.Postgres, n, n.Committed, log), vault.NewGate(n.vault())
	}
	if config.Archive != "" {
		n.archiver = &archiver{Archive: backup.Archive{FS: n.dir.FS, Dir: config.Archive}}
	}
	n.clock.guessed.Store(n.resumeClock() > clock.MaxSlew)
	n.checkpoints.start(loaded, n.Now())
	loaded.Store.StartFilter()
	if err := n.start(loaded); err != nil {
		n.store.Close()
		return nil, errors.Join(n.explain(err), n.Committed.Close(), n.dir.Close())
	}
	n.started.Store(true)
	n.registerGauges()
	n.startSampling()
	n.workers.Go(n.lead)
	n.workers.Go(n.keepCheckpointing)
	n.workers.Go(n.keepScrubbing)
	if config.Stepper == nil {
		n.workers.Go(n.keepClock)
	}
	if n.archiver != nil {
		n.startArchiving()
	}
	if config.EraseInterval > 0 {
		n.workers.Go(n.keepErasing)
	}
	n.startPostgres()
	if config.HibernateAfter > 0 {
		n.workers.Go(n.keepHibernating)
	}
	return n, nil
}

// fail stops the node for good. What it holds in memory may be wrong, so only a restart can help.
func (n *Node) fail(err error) { n.stop(n.explain(err)) }

// Done closes when the node has failed or is closing.
func (n *Node) Done() <-chan struct{} { return n.life.Done() }

// Close stops the node. It returns the failure that had stopped it, if there was one.
func (n *Node) Close() error {
	n.stop(errClosed)
	if n.network != nil {
		n.network.Close() // first, or Raft would wait for its calls to time out
	}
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

func (n *Node) leading() *engine.Epoch {
	if e := n.epoch.Load(); e != nil && e.Cause() == nil && n.life.Err() == nil {
		return e
	}
	return nil
}

// Leads reports whether the node has an epoch.
func (n *Node) Leads() bool { return n.leading() != nil }

// Execute decides requests in order, and returns when their outcomes are durable.
// With ErrNotLeader it has done nothing.
func (n *Node) Execute(requests []world.Request, outcomes []engine.Outcome) error {
	e, err := n.writer()
	if err == nil && !e.Execute(requests, outcomes) {
		return ErrNotLeader
	}
	return err
}

// History returns the committed transactions that the node still has.
func (n *Node) History() replay.History {
	known := n.checkpoints.positions()
	end, _ := n.Committed.Position()
	return replay.History{Journal: n.dir.Journal, Ledger: n.dir.Ledger, End: end, Known: known}
}

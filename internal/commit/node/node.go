// Package node assembles one running server: it recovers the data directory, starts Raft over it, and begins an epoch
// whenever Raft makes this node the leader.
//
// The committed world changes only by the entries that Raft applies in fsm.go. Every other job of a node has a package
// beside this one, and is reached through a field of Node.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/internal/commit/archiver"
	"github.com/worlddb/worldd/internal/commit/blobs"
	"github.com/worlddb/worldd/internal/commit/catalog"
	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/deploy"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/erasure"
	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/hibernation"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/lookup"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/commit/raftstore"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/commit/timekeeper"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Config describes a node.
type Config struct {
	Dir    string
	FS     disk.FS // the real file system by default
	Logger *slog.Logger
	// Manifest, if set, replaces the world's catalog.
	Manifest *world.Catalog
	// Starter is the manifest that is built into the binary. It applies if Manifest is nil.
	Starter world.Catalog
	Login   catalog.Login

	Checkpoints  storage.CheckpointPolicy
	History      journal.Retention
	SegmentBytes int64
	Cluster      *membership.Config // nil for a single node

	// Game is the rules that the node runs. By default there are none.
	Game *sim.Rules
	// OnStuck is called with the name of a handler that does not return. Only ending the process frees the world.
	OnStuck func(handler string)
	// Development makes each call of a script begin afresh, which shows up state that is kept outside the world.
	Development bool
	// Stepper is set if a test drives the game and its clock.
	Stepper *ticker.Stepper
	// ClockError lets a test offset the system's clock.
	ClockError func() time.Duration
	// StallTimeout replaces engine.StallTimeout for batches, in a test whose transactions are huge.
	StallTimeout time.Duration
	// TrustClock is the day on which the operator vouches for the system's clock, or zero.
	TrustClock time.Time
	// Players is the address at which this node accepts players.
	Players cluster.PlayerAddress

	// Postgres turns the sink and the vault on. The caller closes it, after the node.
	Postgres *postgres.DB
	// HibernateAfter is the idle time after which an account hibernates; 0 for never.
	HibernateAfter time.Duration
	// Archive is a directory to which the committed journal is copied every ArchiveInterval.
	Archive         string
	ArchiveInterval time.Duration
	// EraseInterval is how often the checkpoint store is rewritten; 0 for never.
	EraseInterval time.Duration
}

// Node is one running server. Its exported fields are its parts.
type Node struct {
	*host.Host
	Members     *membership.Group
	Router      *forward.Router
	Clock       *timekeeper.Keeper
	Storage     *storage.Keeper
	Catalog     *catalog.Chooser
	Deployments *deploy.Deployer
	Ticker      *ticker.Ticker
	Lookups     *lookup.Runner
	Archiver    *archiver.Archiver // nil without an archive
	Blobs       *blobs.Keeper
	Hibernator  *hibernation.Hibernator
	Samples     metrics.Samples

	config    Config
	raft      *raft.Raft
	raftLog   *raftstore.Log
	transport *cluster.Transport // nil for a single node
	// booted is set once the node has been ready.
	booted atomic.Bool
	// diverged is set if the node's state hash differed from the leader's at the last check.
	diverged atomic.Bool
}

// Open recovers a data directory and starts the node. The node takes writes once Ready reports true.
func Open(config Config) (*Node, error) {
	config.Game = cmp.Or(config.Game, sim.NewRules(nil))
	n := &Node{Host: host.New(config.Logger, config.Cluster != nil), config: config}
	n.assembleForRecovery()
	loaded, err := n.recover()
	if err != nil {
		return nil, n.Explain(err)
	}
	n.assembleWithWorld(loaded)
	if err := n.start(loaded); err != nil {
		n.raftLog.Close()
		return nil, errors.Join(n.Explain(err), n.Committed.Close(), n.Dir.Close())
	}
	n.startWorkers()
	return n, nil
}

// assembleForRecovery creates the parts that recovery needs, and the others that need no world yet.
func (n *Node) assembleForRecovery() {
	c := n.config
	self := membership.Self{DataDir: c.Dir, Players: c.Players, Describe: n.describe}
	if c.Manifest != nil {
		self.World = c.Manifest.Name
	}
	n.Members = membership.New(n.Host, c.Cluster, self)

	clockConfig := timekeeper.Config{Trusted: c.TrustClock, SystemError: c.ClockError}
	if c.Stepper != nil {
		clockConfig.Stepped = c.Stepper.Now
	}
	n.Clock = timekeeper.New(n.Host, n.Members, clockConfig)
	n.Router = forward.New(n.Host, n.Members, n.Clock.FollowLeader)
	n.Storage = storage.New(n.Host, n.Members, n.Router, storage.Config{
		Checkpoints:  c.Checkpoints,
		History:      c.History,
		Now:          n.Now,
		HasSink:      c.Postgres != nil,
		HasArchive:   c.Archive != "",
		ArchiveIndex: func() uint64 { return n.Archiver.NextIndex() },
	})
	n.Catalog = catalog.New(n.Host, catalog.Config{Manifest: c.Manifest, Starter: c.Starter, Login: c.Login, Game: c.Game})
	n.Deployments = deploy.New(n.Host, c.Game, n.Catalog)
	n.Ticker = ticker.New(n.Host, ticker.Config{
		Rules:       c.Game,
		Now:         n.Now,
		OnStuck:     c.OnStuck,
		Development: c.Development,
		Stepper:     c.Stepper,
	})
	n.Lookups = lookup.New(n.Host, lookup.Config{
		Rules:       c.Game,
		Now:         n.Now,
		OnFault:     n.Ticker.ReportFault,
		OnLog:       n.Ticker.LogForScript,
		Development: c.Development,
		OnStuck:     c.OnStuck,
	})
}

// assembleWithWorld creates the parts that need the recovered world.
func (n *Node) assembleWithWorld(loaded *recovery.Loaded) {
	c := n.config
	if c.Stepper != nil {
		loaded.State.OnNotice = c.Stepper.OnNotice
	}
	if c.Archive != "" {
		n.Archiver = archiver.New(n.Host, n.Router, c.Archive, c.ArchiveInterval)
	}
	stores := blobs.Stores{Checkpoints: n.Storage, Postgres: c.Postgres, Archive: n.Archiver}
	n.Blobs = blobs.New(n.Host, n.Members, n.Router, stores)
	n.Hibernator = hibernation.New(n.Host, n.Blobs, n.Now)
	n.Committed = engine.NewCommitted(loaded.State, loaded.Store, n.Blobs.Fetch)
	n.raftLog = raftstore.NewLog(n.Dir.Journal, n.Fail)
	if c.Postgres != nil {
		n.Sink = sink.New(c.Postgres, n.SinkSource(), n.Committed, n.Log)
	}
	n.Clock.Resume()
	loaded.Store.StartFilter()
}

// startWorkers starts the node's background work. Raft must be running.
func (n *Node) startWorkers() {
	c := n.config
	n.Storage.Start()
	n.registerGauges()
	n.startSampling()
	n.Go(n.lead)
	if c.Stepper == nil {
		n.Go(n.Clock.Run)
		n.Go(n.Lookups.WatchHandlers)
	}
	if n.Clustered {
		n.Go(n.Catalog.WatchFitness)
	}
	if n.Archiver != nil {
		n.Archiver.Start()
	}
	if c.EraseInterval > 0 {
		n.Go(func() { erasure.Run(n.Host, n.Router, n.Storage, n.Now, c.EraseInterval) })
	}
	if n.Sink != nil {
		n.startSink()
	}
	n.Blobs.Start()
	if c.HibernateAfter > 0 {
		n.Go(func() { n.Hibernator.SweepIdle(c.HibernateAfter) })
	}
}

// Done returns a channel that closes when the node has failed or is closing.
func (n *Node) Done() <-chan struct{} { return n.Life.Done() }

// Close stops the node. It returns the failure that had stopped it, if there was one.
func (n *Node) Close() error {
	n.Stop()
	if network := n.Members.Network(); network != nil {
		network.Close() // first, or Raft would wait for its calls to time out
	}
	n.Wait()
	err := n.raft.Shutdown().Error()
	n.raftLog.Close()
	n.Storage.WhileIdle(func() { // a checkpoint that a caller asked for may be under way
		err = errors.Join(err, n.Committed.Close(), n.Dir.Close())
	})
	if cause := context.Cause(n.Life); !errors.Is(cause, host.ErrClosed) {
		return cause
	}
	return disk.ExplainFull(err)
}

// Now returns the time by the world's clock, which stamps transactions and decides when timers and tickets expire.
func (n *Node) Now() time.Time { return n.Clock.Now() }

// Ready reports whether the node can serve reads and get writes committed.
func (n *Node) Ready() bool { return n.Router.Ready() }

// History returns the committed transactions that the node still has.
func (n *Node) History() replay.History { return n.Storage.History() }

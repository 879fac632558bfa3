// Package lookup runs a game's queries and views on this node's committed world.
//
// A handler reads a snapshot, and holds no lock. So it holds up no commit however long it takes, and many run at once.
// A snapshot has only the hot rows. A hibernated account is read from the live world, and counts only if it has slept
// since before the snapshot. Otherwise the handler runs again on a newer one.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// maxWait is how long a query may wait for a core, for hibernated accounts, and for a snapshot in which they are still
// asleep.
const maxWait = 5 * time.Second

// Config says which game's queries run, and how.
type Config struct {
	Rules *sim.Rules
	// Now returns the world's time.
	Now func() time.Time
	// OnFault is called, from any goroutine, when a handler has failed.
	OnFault func(*sim.Fault)
	// OnLog and Development are as in sim.Env.
	OnLog       func(sim.LogLine)
	Development bool
	// OnStuck, if set, is called with the name of a handler that does not return.
	OnStuck func(handler string)
}

// Runner runs one node's queries and views. It is safe for concurrent use.
type Runner struct {
	*host.Host
	config Config
	// cores has an element for each query that is running.
	cores    chan struct{}
	prepared atomic.Pointer[prepared]
	blobs    blobCache
	running  runningSet
}

// prepared is the game as it was last prepared for a snapshot.
type prepared struct {
	definitions world.Definitions
	game        *sim.Prepared
	err         error
}

// New returns a node's runner.
func New(h *host.Host, config Config) *Runner {
	return &Runner{Host: h, config: config, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Call names a query, and says who calls it.
type Call struct {
	Name string
	// Account is the account for which the query runs. A service may leave it empty.
	Account string
	Args    string // JSON, or empty for none
	// ForPlayer hides the queries that are only for services, and applies the player protocol's limit on the result.
	ForPlayer bool
	// Spent, if set, has the time for which the query used a core added to it.
	Spent *time.Duration
}

// Call runs a query on everything that this node has committed so far. It returns the result as JSON, and the seq of
// the state that the query has read.
func (r *Runner) Call(ctx context.Context, call Call) (value string, seq uint64, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait, engine.ErrOverloaded)
	defer cancel()
	core := &core{runner: r, ctx: ctx, spent: call.Spent}
	defer core.release()
	if err := core.acquire(); err != nil {
		return "", 0, err
	}
	for ctx.Err() == nil {
		snapshot, err := r.Committed.Snapshot()
		if err != nil {
			return "", 0, err
		}
		err = r.read(snapshot, core.fetch, func(reader *sim.Reader) (err error) {
			value, err = reader.Lookup(call.Name, call.Account, call.Args, call.ForPlayer)
			return err
		})
		if !errors.Is(err, errStale) {
			return value, snapshot.Seq(), err
		}
	}
	return "", 0, context.Cause(ctx)
}

// ReadNow calls fn with a reader of a snapshot. The reader never waits for the vault: a run that needs a blob from
// there starts to fetch it, and fails with an error that is no refusal. Such a run can be repeated later.
func (r *Runner) ReadNow(snapshot *world.Snapshot, fn func(*sim.Reader)) error {
	return r.read(snapshot, r.fetchInBackground, func(reader *sim.Reader) error {
		fn(reader)
		return nil
	})
}

// read calls fn with a reader of a snapshot, which gets the blobs that are not cached from fetch.
func (r *Runner) read(snapshot *world.Snapshot, fetch func(*world.Sleeper) error, fn func(*sim.Reader) error) error {
	run := r.running.add()
	defer r.running.remove(run)
	txn := snapshot.Read(&outside{runner: r, seq: snapshot.Seq(), fetch: fetch, run: run})
	game, err := r.prepare(snapshot, txn)
	if err != nil {
		return err
	}
	env := sim.Env{
		Now:         r.config.Now,
		OnFault:     r.config.OnFault,
		OnLog:       r.config.OnLog,
		Development: r.config.Development,
		Watch:       &run.watch,
	}
	return fn(game.NewReader(txn, env))
}

// prepare returns the game for a snapshot's catalog and types, which seldom change.
func (r *Runner) prepare(snapshot *world.Snapshot, txn *world.Txn) (*sim.Prepared, error) {
	last := r.prepared.Load()
	if last == nil || last.definitions != snapshot.Definitions() {
		last = &prepared{definitions: snapshot.Definitions()}
		last.game, last.err = r.config.Rules.Prepare(txn.World)
		if last.err != nil {
			r.Log.Error("this release of the game cannot read the world, so it runs no query or view", "error", last.err)
			last.err = fmt.Errorf("%w: this node's release of the game cannot read the world", engine.ErrUnavailable)
		}
		r.prepared.Store(last)
	}
	return last.game, last.err
}

// core is one query's turn on a core. The query gives the turn up while it waits for the vault, so that an outage there
// holds up only the queries that need it.
type core struct {
	runner *Runner
	ctx    context.Context
	since  time.Time // zero while the query has no core
	spent  *time.Duration
}

func (c *core) acquire() error {
	select {
	case c.runner.cores <- struct{}{}:
		c.since = time.Now()
		return nil
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

func (c *core) release() {
	if c.since.IsZero() {
		return
	}
	if c.spent != nil {
		*c.spent += time.Since(c.since)
	}
	c.since = time.Time{}
	<-c.runner.cores
}

// fetch waits for a sleeper's blob.
func (c *core) fetch(sleeper *world.Sleeper) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	c.release()
	if err := c.runner.Committed.FetchBlob(sleeper); err != nil {
		return err
	}
	c.runner.blobs.put(sleeper)
	return c.acquire()
}

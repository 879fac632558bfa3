// Package worlddtest runs a game inside a test. The world is the real engine, on a disk in
// memory that can lose power, and its time moves only when the test says so.
package worlddtest

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// TB is the part of testing.TB that a world needs.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Options vary a world. The zero value is that of New.
type Options struct {
	// Seed decides Tx.Rand, and what a crash leaves on the disk.
	Seed uint64
	// Manifest replaces the game's own world.toml.
	Manifest string
	// Dir, if set, is a real directory for the world, which then keeps little history. A crash there loses no writes.
	Dir string
}

// World is a running game. It is for one goroutine. Its clock begins at noon UTC on 1 January 2030.
type World struct {
	t     TB
	opts  Options
	game  *worldd.Game
	disk  *simdisk.Disk // nil on a real one
	node  *node.Node
	rng   *rand.Rand
	rate  int64
	ticks int64
	now   atomic.Int64

	mu      sync.Mutex // the node's goroutines write these
	faults  []error
	players map[string]*Player
}

// New starts a new world, which ends with the test. Then it is audited, and a handler's failure that Failures has not returned fails the test.
func New(t TB, game *worldd.Game) *World {
	t.Helper()
	return Options{}.New(t, game)
}

// New is the package's New, with these options.
func (o Options) New(t TB, game *worldd.Game) *World {
	t.Helper()
	w := &World{t: t, opts: o, game: game, rng: rand.New(rand.NewPCG(o.Seed, 0)), players: map[string]*Player{}}
	w.now.Store(time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC).UnixNano())
	if o.Dir == "" {
		w.disk = simdisk.New()
		w.opts.Dir = "/data"
	}
	t.Cleanup(w.close)
	w.start()
	return w
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("worlddtest: %v", err)
	}
}

func (w *World) fs() disk.FS {
	if w.disk == nil {
		return disk.OS{}
	}
	return w.disk
}

func (w *World) start() {
	w.t.Helper()
	rules := (*sim.Rules)(w.game)
	catalog, err := rules.ReadManifest(func(name string) ([]byte, error) {
		if name == manifest.File && w.opts.Manifest != "" {
			return []byte(w.opts.Manifest), nil
		}
		return fs.ReadFile(rules.Files(), name)
	}, manifest.File)
	w.must(err)
	if zones := rules.Unplaced(catalog); len(zones) > 0 {
		w.t.Errorf("worlddtest: the game has hooks for %q, which the manifest lacks, or has as another kind of zone", zones)
	}
	stepper := &ticker.Stepper{Now: w.Now, OnFault: w.noteFault, OnNotice: w.deliver}
	binary.LittleEndian.PutUint64(stepper.Seed[:], w.rng.Uint64())
	config := node.Config{Dir: w.opts.Dir, FS: w.fs(), Manifest: &catalog, Game: rules, Stepper: stepper, SegmentBytes: 64 << 10}
	if w.disk == nil {
		config.SegmentBytes = 0
		config.History = journal.Retention{Bytes: 1}
	}
	n, err := node.Open(config)
	w.must(err)
	n.Router.AwaitReady(context.Background())
	if !n.Ready() {
		w.must(n.Close())
	}
	w.node = n
	w.rate = cmp.Or(catalog.TickRate, sim.DefaultTickRate)
}

func (w *World) close() {
	for _, err := range w.Failures() {
		w.t.Errorf("worlddtest: %v", err)
	}
	if w.node == nil {
		return
	}
	hash := w.Hash()
	err := w.node.Close()
	report, verifyErr := recovery.Verify(recovery.Options{Dir: w.opts.Dir, FS: w.fs()})
	err = errors.Join(err, verifyErr)
	if err != nil || len(report.Damage) > 0 || report.Hash != hash {
		w.t.Errorf("worlddtest: the world had the hash %s, and its audit says %+v, %v", hash, report, err)
	}
}

func (w *World) noteFault(f *sim.Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	const kept = 100
	if len(w.faults) < kept {
		w.faults = append(w.faults, fmt.Errorf("the %s failed: %w\n%s", f.Handler, f.Cause, f.Stack))
	}
}

// Failures returns what a server would have logged since the last call: panics, errors that
// are no refusals, and refusals of handlers that have no caller.
func (w *World) Failures() (failures []error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	failures = w.faults
	w.faults = nil
	return failures
}

func (w *World) epoch() *engine.Epoch {
	w.t.Helper()
	for w.node.Epoch() == nil { // a machine that stalls for seconds can end one
		w.node.Router.AwaitReady(context.Background())
		if !w.node.Ready() {
			w.must(w.node.Close())
		}
	}
	return w.node.Epoch()
}

// Now returns the world's real time.
func (w *World) Now() time.Time { return time.Unix(0, w.now.Load()).UTC() }

// Step runs ticks, and the timers that fall due among them.
func (w *World) Step(ticks int) {
	w.t.Helper()
	for range ticks {
		w.ticks++
		w.now.Add(w.ticks*int64(time.Second)/w.rate - (w.ticks-1)*int64(time.Second)/w.rate)
		w.epoch().Tick()
		w.chores()
	}
}

// chores also waits until all is committed.
func (w *World) chores() {
	w.t.Helper()
	for more := true; more; {
		var err error
		more, err = w.epoch().Chores()
		w.must(err)
	}
}

// Advance runs the ticks of that much time.
func (w *World) Advance(d time.Duration) {
	w.t.Helper()
	w.Step(int((d.Milliseconds()*w.rate + 999) / 1000))
}

// Skip lets time pass with no ticks, as in an outage, and then fires the timers that are due.
func (w *World) Skip(d time.Duration) {
	w.t.Helper()
	w.now.Add(int64(max(d, 0)))
	w.chores()
}

// Crash cuts the power, and recovers from what is on the disk. Players stay in the world, but their waiting inputs are lost.
func (w *World) Crash() {
	w.t.Helper()
	if w.disk != nil {
		w.disk = w.disk.Crash(w.rng)
	}
	if n := w.node; n != nil { // none, after a release that did not start
		w.node = nil
		w.must(n.Close())
	}
	w.start()
}

// Deploy is Crash, and comes back with another release of the game, and with its manifest, as a server does that is given it with --world.
func (w *World) Deploy(game *worldd.Game) {
	w.t.Helper()
	w.game = game
	w.opts.Manifest = ""
	w.Crash()
}

// Checkpoint writes one, so that the next recovery begins there.
func (w *World) Checkpoint() {
	w.t.Helper()
	_, err := w.node.Storage.Checkpoint()
	w.must(err)
}

// Hibernate puts accounts to sleep, which no handler should be able to tell.
func (w *World) Hibernate(accounts ...string) {
	w.t.Helper()
	results, err := w.node.Hibernator.Hibernate(context.Background(), accounts)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	w.must(err)
}

// Hash returns that of the whole state. It changes with anything that is written.
func (w *World) Hash() (hash string) {
	_ = w.node.Committed.View(func(s *replay.State) error {
		hash = s.World.Hash()
		return nil
	})
	return hash
}

var errExited = &worldd.Refusal{Code: "refused", Message: "the test has stopped"}

// Do runs fn in a transaction that may use every account, to set a scene or to look at one.
// A refusal fails the test. As any handler, fn is run again if it meets a hibernated account.
func (w *World) Do(fn func(*worldd.Tx)) {
	w.t.Helper()
	err := w.epoch().Run("test", "test", func(s *sim.Sim, t *world.Txn) error {
		return s.Run(t, "function given to Do", func(tx *sim.Tx) error { return contain(func() { fn((*worldd.Tx)(tx)) }) })
	})
	if r, is := errors.AsType[*worldd.Refusal](err); is && r.Message == errExited.Message {
		runtime.Goexit()
	}
	w.must(err)
}

// contain keeps a t.Fatal in fn from ending the goroutine that has the engine's lock.
func contain(fn func()) error {
	type ending struct {
		returned bool
		panicked any
	}
	ended := make(chan ending)
	go func() {
		var e ending
		defer func() {
			e.panicked = recover()
			ended <- e
		}()
		fn()
		e.returned = true
	}()
	if e := <-ended; e.panicked != nil {
		panic(e.panicked)
	} else if !e.returned {
		return errExited
	}
	return nil
}

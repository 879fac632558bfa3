// Package worlddtest runs a game inside a test.
//
// The world is the real engine, on an in-memory disk that can lose power. Its time moves only when the test says so.
// Start a world with [New], add players with [World.Join], run their commands with [Call], let time pass with
// [World.Step], and look at the result with [World.Do].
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

// TB is the part of [testing.TB] that a world needs.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Options vary a world. [New] uses the zero value.
type Options struct {
	// Seed decides the numbers that [worldd.Tx.Rand] gives, and what a crash leaves on the disk.
	Seed uint64
	// Manifest, if set, is TOML text that replaces the game's own world.toml.
	Manifest string
	// Dir, if set, is a real directory to use instead of the in-memory disk. The world then keeps little history, and
	// [World.Crash] loses no writes.
	Dir string
	// ReusesScripts runs rules in TypeScript as a server does without --watch. That is quicker, but lets a script keep
	// state in a built-in object.
	ReusesScripts bool
	// Files, if set, replace the files that the game was built with: its world.toml, and all that this names.
	Files fs.FS
	// Log, if set, is given each line that rules in TypeScript write to the console. Any goroutine may call it.
	Log func(line string)
	// Context, if set, fails the test if it ends while the world's time is passing.
	Context context.Context
}

// World is a running game. Use it from one goroutine only. Its clock begins at noon UTC on 1 January 2030.
type World struct {
	t        TB
	opts     Options
	game     *worldd.Game
	deployed *world.Files  // nil unless DeployFiles has replaced the game's own files
	disk     *simdisk.Disk // nil if the world is in a real directory
	node     *node.Node
	rng      *rand.Rand
	tickRate int64        // ticks a second
	ticks    int64        // the number that Step has run
	now      atomic.Int64 // Unix nanoseconds

	mu      sync.Mutex // guards the fields below, which the node's goroutines also use
	faults  []error
	players map[string]*Player // by account
}

// New starts a new world that runs the game, and stops it when the test ends.
//
// At that point the world's files are verified against its state. The test fails if they differ, or if a handler has
// failed and [World.Failures] has not returned that failure.
func New(t TB, game *worldd.Game) *World {
	t.Helper()
	return Options{}.New(t, game)
}

// New is like the function [New], with these options.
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

// start opens the node on whatever the disk holds, and waits until it is ready.
func (w *World) start() {
	w.t.Helper()
	rules := (*sim.Rules)(w.game)
	catalog, err := rules.ReadManifest(func(name string) ([]byte, error) {
		if w.deployed != nil {
			return manifest.FromFiles(w.deployed)(name)
		}
		if name == manifest.File && w.opts.Manifest != "" {
			return []byte(w.opts.Manifest), nil
		}
		if w.opts.Files != nil {
			return fs.ReadFile(w.opts.Files, name)
		}
		return fs.ReadFile(rules.Files(), name)
	}, manifest.File)
	w.must(err)
	if zones := rules.MissingZones(catalog); len(zones) > 0 {
		w.t.Errorf("worlddtest: the game has hooks for %q, which the manifest lacks, or has as another kind of zone",
			zones)
	}

	stepper := &ticker.Stepper{Now: w.Now, OnFault: w.noteFault, OnNotice: w.deliver}
	if log := w.opts.Log; log != nil {
		stepper.OnLog = func(line sim.LogLine) { log(line.Origin + ": " + line.Message) }
	}
	binary.LittleEndian.PutUint64(stepper.Seed[:], w.rng.Uint64())
	config := node.Config{
		Dir:          w.opts.Dir,
		FS:           w.fs(),
		Manifest:     &catalog,
		Game:         rules,
		Stepper:      stepper,
		Development:  !w.opts.ReusesScripts,
		SegmentBytes: 64 << 10,
	}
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
	w.setTickRate(catalog.TickRate)
}

// setTickRate takes the manifest's tick_rate, which is 0 for the default.
func (w *World) setTickRate(rate int64) { w.tickRate = cmp.Or(rate, sim.DefaultTickRate) }

// close reports the failures that the test has not collected, stops the node, and verifies its files.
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
	const maxFaults = 100
	if len(w.faults) < maxFaults {
		w.faults = append(w.faults, fmt.Errorf("the %s failed: %w\n%s", f.Handler, f.Cause, f.Stack))
	}
}

// Failures returns the failures of handlers since the last call, up to 100. These are what a server would have logged:
// panics, errors that are not refusals, and refusals of handlers that have no caller to tell, such as systems.
func (w *World) Failures() (failures []error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	failures = w.faults
	w.faults = nil
	return failures
}

// epoch returns the node's current epoch, and waits for the next if there is none. An epoch can end if the machine
// stalls for seconds.
func (w *World) epoch() *engine.Epoch {
	w.t.Helper()
	for w.node.Epoch() == nil {
		w.node.Router.AwaitReady(context.Background())
		if !w.node.Ready() {
			w.must(w.node.Close())
		}
	}
	return w.node.Epoch()
}

// Now returns the time that the world takes for the real time, as [worldd.Tx.Now] does.
func (w *World) Now() time.Time { return time.Unix(0, w.now.Load()).UTC() }

// Step runs the given number of ticks, and the timers that fall due meanwhile. [World.Now] moves on with each tick.
func (w *World) Step(ticks int) {
	w.t.Helper()
	for range ticks {
		w.ticks++
		// Both ends are measured from the first tick, so that rounding does not add up.
		start := (w.ticks - 1) * int64(time.Second) / w.tickRate
		end := w.ticks * int64(time.Second) / w.tickRate
		w.now.Add(end - start)
		w.epoch().Tick()
		w.runDueWork()
	}
}

// runDueWork runs the work that is due between ticks, such as timers, and waits until all of it is committed.
func (w *World) runDueWork() {
	w.t.Helper()
	for {
		if w.opts.Context != nil {
			w.must(context.Cause(w.opts.Context))
		}
		more, err := w.epoch().RunHousekeeping()
		w.must(err)
		if !more {
			return
		}
	}
}

// Advance is like [World.Step], for a length of time. It rounds up to whole ticks.
func (w *World) Advance(d time.Duration) {
	w.t.Helper()
	w.Step(int((d.Milliseconds()*w.tickRate + 999) / 1000))
}

// Skip lets time pass with no ticks, as in an outage, and then fires the timers that are due.
func (w *World) Skip(d time.Duration) {
	w.t.Helper()
	w.now.Add(int64(max(d, 0)))
	w.runDueWork()
}

// Crash cuts the power, and restarts the world from what is on the disk. Players stay in the world, but their inputs
// that were waiting for a tick are lost.
func (w *World) Crash() {
	w.t.Helper()
	if w.disk != nil {
		w.disk = w.disk.Crash(w.rng)
	}
	if n := w.node; n != nil { // there is no node after a Deploy that failed to start
		w.node = nil
		w.must(n.Close())
	}
	w.start()
}

// Deploy is like [World.Crash], but restarts with another release of the game. The world adopts that release's
// manifest, as a server does when it is given the manifest with --world.
func (w *World) Deploy(game *worldd.Game) {
	w.t.Helper()
	w.game = game
	w.opts.Manifest = ""
	w.deployed = nil
	w.opts.Files = nil
	w.Crash()
}

// Checkpoint writes a checkpoint, so that the next recovery begins there.
func (w *World) Checkpoint() {
	w.t.Helper()
	_, err := w.node.Storage.Checkpoint()
	w.must(err)
}

// Hibernate hibernates the given accounts. No handler should be able to tell the difference.
func (w *World) Hibernate(accounts ...string) {
	w.t.Helper()
	results, err := w.node.Hibernator.Hibernate(context.Background(), accounts)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	w.must(err)
}

// Hash returns the hash of the world's whole state. Any write changes it.
func (w *World) Hash() (hash string) {
	_ = w.node.Committed.View(func(s *replay.State) error {
		hash = s.World.Hash()
		return nil
	})
	return hash
}

// errExited undoes the transaction of a function that has called [runtime.Goexit], as t.Fatal does.
var errExited = &worldd.Refusal{Code: "refused", Message: "the test has stopped"}

// Do runs fn in a transaction that may use every account, to set the world up or to look at it. A refusal fails the
// test. Like any handler, fn is run again if it meets a hibernated account.
func (w *World) Do(fn func(*worldd.Tx)) {
	w.t.Helper()
	err := w.epoch().Run("test", "test", func(s *sim.Sim, t *world.Txn) error {
		return s.Run(t, "function given to Do", func(tx *sim.Invocation) error {
			return runIsolated(func() { fn((*worldd.Tx)(tx)) })
		})
	})
	if refusal, ok := errors.AsType[*worldd.Refusal](err); ok && refusal.Message == errExited.Message {
		runtime.Goexit()
	}
	w.must(err)
}

// runIsolated runs fn in a goroutine of its own, so that a t.Fatal in fn cannot end the goroutine that holds the
// engine's lock. It returns errExited in that case, and passes a panic on.
func runIsolated(fn func()) error {
	type outcome struct {
		returned   bool
		panicValue any
	}
	done := make(chan outcome)
	go func() {
		var result outcome
		defer func() {
			result.panicValue = recover()
			done <- result
		}()
		fn()
		result.returned = true
	}()

	result := <-done
	if result.panicValue != nil {
		panic(result.panicValue)
	}
	if !result.returned {
		return errExited
	}
	return nil
}

// Package ticker runs the game while a node leads: it paces the tick, fires timers, and watches for a stuck handler.
//
// Its goroutines end with the epoch. The game stands still while the disk is full.
package ticker

import (
	"crypto/rand"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

const (
	chorePoll = 25 * time.Millisecond
	// A handler holds up the whole world. One that has run for StuckWarning is named, and at StuckLimit the node gives up.
	StuckWarning = time.Second
	StuckLimit   = 10 * time.Second
	stuckPoll    = 250 * time.Millisecond
	// faultInterval is the least time between two log records of one handler.
	faultInterval = 10 * time.Second
)

// Stepper drives a game in place of the node's own clock and loops.
type Stepper struct {
	Now      func() time.Time
	Seed     [32]byte
	OnFault  func(*sim.Fault)
	OnNotice func(*world.World, world.Notice)
}

// Config says which game runs, and how.
type Config struct {
	Rules *sim.Rules
	// Now is the world's time.
	Now func() time.Time
	// OnStuck hears of a handler that will not end. Nothing but the end of the process frees the world.
	OnStuck func(handler string)
	// Stepper is set if a test drives the game.
	Stepper *Stepper
}

// Ticker runs a game in each of one node's epochs.
type Ticker struct {
	*host.Host
	config    Config
	tickTimes tickTimes
}

// New returns a node's ticker.
func New(h *host.Host, config Config) *Ticker { return &Ticker{Host: h, config: config} }

// Start begins the game's part in an epoch. Its goroutines end with that.
func (t *Ticker) Start(e *engine.Epoch, loops *sync.WaitGroup) error {
	logged := map[string]time.Time{} // under the epoch's lock
	env := sim.Env{
		Now: t.config.Now, Draining: t.Retiring.Load, Watch: &sim.Watch{},
		Timed: func(phase string, took time.Duration) { t.Metrics.PhaseSeconds[phase].Observe(took.Seconds()) },
		Failed: func(f *sim.Fault) {
			t.Metrics.GameFailures.WithLabelValues(f.Handler).Inc()
			if time.Since(logged[f.Handler]) >= faultInterval {
				logged[f.Handler] = time.Now()
				t.Log.Error("a handler has failed, and its effects were discarded", "handler", f.Handler, "error", f.Cause, "stack", f.Stack)
			}
		},
	}
	if stepper := t.config.Stepper; stepper != nil {
		env.Seed = stepper.Seed
		env.Failed = stepper.OnFault
		return e.StartGame(t.config.Rules, env)
	}
	_, _ = rand.Read(env.Seed[:]) // it cannot fail
	loops.Go(func() { t.watchHandlers(e, env.Watch) })
	if err := e.StartGame(t.config.Rules, env); err != nil {
		return err
	}
	loops.Go(func() { t.keepChores(e) })
	if rate := e.TickRate(); rate > 0 {
		loops.Go(func() { t.keepTicking(e, rate) })
	}
	return nil
}

func (t *Ticker) keepTicking(e *engine.Epoch, rate int64) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for pace, awake := (sim.Pace{Start: time.Now(), Rate: rate}), false; ; {
		due, skipped := pace.Next(time.Now())
		if skipped > 0 && awake {
			t.Metrics.TicksSkipped.Add(float64(skipped))
			t.Log.Warn("the tick cannot keep up, so the game's clock runs slow")
		}
		timer.Reset(time.Until(due))
		select {
		case <-timer.C:
		case <-e.Ended():
			return
		}
		if t.DiskFull.Load() {
			continue // the game stands still until there is room
		}
		began := time.Now()
		tick := e.Tick()
		awake = tick != 0
		if awake {
			t.tickTimes.note(tick, began)
			t.Metrics.TickSeconds.Observe(time.Since(began).Seconds())
		}
	}
}

// keepChores is apart from the tick, since it can wait for Postgres.
func (t *Ticker) keepChores(e *engine.Epoch) {
	poll := time.NewTicker(chorePoll)
	defer poll.Stop()
	for {
		if !t.DiskFull.Load() {
			if more, err := e.Chores(); more && err == nil {
				continue
			}
		}
		select {
		case <-poll.C:
		case <-e.Ended():
			return
		}
	}
}

// watchHandlers counts its own polls, so that a process that was suspended blames no handler.
func (t *Ticker) watchHandlers(e *engine.Epoch, watch *sim.Watch) {
	var last uint64
	for held := time.Duration(0); ; held += stuckPoll {
		select {
		case <-time.After(stuckPoll):
		case <-e.Ended():
			// Nothing can end while a handler has the lock, so the watch goes on.
			if label, _ := watch.Running(); label != "" {
				time.Sleep(stuckPoll)
			}
		}
		label, turn := watch.Running()
		if label == "" && e.Cause() != nil {
			return
		}
		if label == "" || turn != last {
			last = turn
			held = 0
		}
		if held == StuckWarning {
			t.Log.Error("a handler is stuck, and the world waits for it", "handler", label, "stack", handlerStack())
		} else if held == StuckLimit && t.config.OnStuck != nil {
			t.config.OnStuck(label)
		}
	}
}

func handlerStack() string {
	all := make([]byte, 16<<20)
	for stack := range strings.SplitSeq(string(all[:runtime.Stack(all, true)]), "\n\n") {
		if strings.Contains(stack, "sim.(*Sim).invoke") {
			return stack
		}
	}
	return ""
}

// tickTimes has when this node began its last ticks.
type tickTimes struct {
	mu    sync.Mutex
	ticks [64]int64
	began [64]time.Time
}

func (times *tickTimes) note(tick int64, began time.Time) {
	times.mu.Lock()
	defer times.mu.Unlock()
	times.ticks[tick%64] = tick
	times.began[tick%64] = began
}

// TickBegan returns when a recent tick began, if this node ran it.
func (t *Ticker) TickBegan(tick int64) (time.Time, bool) {
	t.tickTimes.mu.Lock()
	defer t.tickTimes.mu.Unlock()
	return t.tickTimes.began[tick%64], t.tickTimes.ticks[tick%64] == tick
}

// Package ticker runs the game while a node leads: it paces the tick, fires timers, and watches for a stuck handler.
//
// Its goroutines end with the epoch. The game is paused while the disk is full.
package ticker

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

const (
	housekeepingPoll = 25 * time.Millisecond
	// faultInterval is the least time between two log records about the failures of one handler.
	faultInterval = 10 * time.Second
	// recentTicks is how many ticks have their start times remembered.
	recentTicks = 64
)

// Stepper lets a test drive a game, in place of the node's own clock and loops.
type Stepper struct {
	Now      func() time.Time
	Seed     [32]byte
	OnFault  func(*sim.Fault)
	OnLog    func(sim.LogLine) // may be nil
	OnNotice func(*world.World, world.Notice)
}

// Config says which game runs, and how.
type Config struct {
	Rules *sim.Rules
	// Now returns the world's time.
	Now func() time.Time
	// OnStuck is called with the name of a handler that does not return. Only ending the process frees the world.
	OnStuck func(handler string)
	// Development is as in sim.Env.
	Development bool
	// Stepper is set if a test drives the game.
	Stepper *Stepper
}

// Ticker runs a game in each of one node's epochs.
type Ticker struct {
	*host.Host
	config    Config
	tickTimes tickTimes
	// faultLogged has the time.Time at which each handler's failure was last logged, by its label.
	faultLogged sync.Map
	scriptLog   scriptLog
}

// New returns a node's ticker.
func New(h *host.Host, config Config) *Ticker { return &Ticker{Host: h, config: config} }

// Start starts the game in an epoch. Unless a test drives the game, it also starts goroutines in loops, which end with
// the epoch. unfit is why this node cannot run the world's rules, or nil.
func (t *Ticker) Start(e *engine.Epoch, loops *sync.WaitGroup, unfit error) error {
	env := sim.Env{
		Now:         t.config.Now,
		Draining:    t.Retiring.Load,
		Watch:       &sim.Watch{},
		OnPhase:     func(phase string, took time.Duration) { t.Metrics.PhaseSeconds[phase].Observe(took.Seconds()) },
		OnFault:     t.ReportFault,
		OnLog:       t.LogForScript,
		Development: t.config.Development,

		OnStepFailure: t.updateStepAlarm,
	}
	if stepper := t.config.Stepper; stepper != nil {
		env.Seed = stepper.Seed
		return e.StartGame(t.config.Rules, env, unfit)
	}

	_, _ = rand.Read(env.Seed[:]) // it cannot fail
	loops.Go(func() { t.watchHandlers(e, env.Watch) })
	if err := e.StartGame(t.config.Rules, env, unfit); err != nil {
		return err
	}
	loops.Go(func() { t.housekeepingLoop(e) })
	loops.Go(func() { t.tickLoop(e) })
	return nil
}

// ReportFault counts a handler's failure, and logs it unless that handler has been logged lately. Any goroutine may
// call it.
func (t *Ticker) ReportFault(f *sim.Fault) {
	if stepper := t.config.Stepper; stepper != nil {
		stepper.OnFault(f)
		return
	}
	t.Metrics.GameFailures.WithLabelValues(f.Handler).Inc()
	if last, found := t.faultLogged.Load(f.Handler); found && time.Since(last.(time.Time)) < faultInterval {
		return
	}
	t.faultLogged.Store(f.Handler, time.Now())
	t.Log.Error("a handler has failed, and its effects were discarded",
		"handler", f.Handler, "error", f.Cause, "stack", f.Stack)
}

// tickLoop runs the game's ticks until the epoch ends. A deployment can change their rate, or give a world its first
// zone.
func (t *Ticker) tickLoop(e *engine.Epoch) {
	for e.Cause() == nil {
		if rate := e.TickRate(); rate > 0 {
			t.tickAt(e, rate)
			continue
		}
		select {
		case <-time.After(housekeepingPoll):
		case <-e.Ended():
		}
	}
}

// tickAt runs rate ticks in each second, until the epoch ends or has another rate.
func (t *Ticker) tickAt(e *engine.Epoch, rate int64) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	pace := sim.Schedule{Start: time.Now(), Rate: rate}
	awake := false // whether any zone was awake at the last tick
	for e.TickRate() == rate {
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
			continue // the game is paused until there is room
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

// housekeepingLoop does the game's work between ticks. It is separate from tickLoop, since it can wait for Postgres.
func (t *Ticker) housekeepingLoop(e *engine.Epoch) {
	poll := time.NewTicker(housekeepingPoll)
	defer poll.Stop()
	defer t.updateStepAlarm("") // the next leader tries the step again
	for {
		if !t.DiskFull.Load() {
			if more, err := e.RunHousekeeping(); more && err == nil {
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

// tickTimes is a ring that records when this node began each of its recent ticks.
type tickTimes struct {
	mu    sync.Mutex
	ticks [recentTicks]int64
	began [recentTicks]time.Time
}

func (times *tickTimes) note(tick int64, began time.Time) {
	times.mu.Lock()
	defer times.mu.Unlock()
	times.ticks[tick%recentTicks] = tick
	times.began[tick%recentTicks] = began
}

// TickBegan returns when a recent tick began, and whether this node ran it.
func (t *Ticker) TickBegan(tick int64) (time.Time, bool) {
	t.tickTimes.mu.Lock()
	defer t.tickTimes.mu.Unlock()
	return t.tickTimes.began[tick%recentTicks], t.tickTimes.ticks[tick%recentTicks] == tick
}

package node

import (
	"crypto/rand"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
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

// Epoch returns the epoch, while the node leads.
func (n *Node) Epoch() *engine.Epoch { return n.leading() }

// Lifecycle returns booting, running or draining.
func (n *Node) Lifecycle() string {
	switch {
	case n.retiring.Load() || n.life.Err() != nil:
		return "draining"
	case n.booted.Load() || n.Ready():
		n.booted.Store(true)
		return "running"
	}
	return "booting"
}

// startGame begins the game's part in an epoch. Its goroutines end with that.
func (n *Node) startGame(e *engine.Epoch, loops *sync.WaitGroup) error {
	logged := map[string]time.Time{} // under the epoch's lock
	env := sim.Env{
		Now: n.Now, Draining: n.retiring.Load, Watch: &sim.Watch{},
		Timed: func(phase string, took time.Duration) { n.Metrics.PhaseSeconds[phase].Observe(took.Seconds()) },
		Failed: func(f *sim.Fault) {
			n.Metrics.GameFailures.WithLabelValues(f.Handler).Inc()
			if time.Since(logged[f.Handler]) >= faultInterval {
				logged[f.Handler] = time.Now()
				n.log.Error("a handler has failed, and its effects were discarded", "handler", f.Handler, "error", f.Cause, "stack", f.Stack)
			}
		},
	}
	if stepper := n.config.Stepper; stepper != nil {
		env.Seed = stepper.Seed
		env.Failed = stepper.OnFault
		return e.StartGame(n.config.Game, env)
	}
	_, _ = rand.Read(env.Seed[:]) // it cannot fail
	loops.Go(func() { n.watchHandlers(e, env.Watch) })
	if err := e.StartGame(n.config.Game, env); err != nil {
		return err
	}
	loops.Go(func() { n.keepChores(e) })
	loops.Go(func() { n.keepTidying(e) })
	if rate := e.TickRate(); rate > 0 {
		loops.Go(func() { n.keepTicking(e, rate) })
	}
	return nil
}

func (n *Node) keepTicking(e *engine.Epoch, rate int64) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for pace, awake := (sim.Pace{Start: time.Now(), Rate: rate}), false; ; {
		due, skipped := pace.Next(time.Now())
		if skipped > 0 && awake {
			n.Metrics.TicksSkipped.Add(float64(skipped))
			n.log.Warn("the tick cannot keep up, so the game's clock runs slow")
		}
		timer.Reset(time.Until(due))
		select {
		case <-timer.C:
		case <-e.Ended():
			return
		}
		if n.disk.full.Load() {
			continue // the game stands still until there is room
		}
		began := time.Now()
		tick := e.Tick()
		awake = tick != 0
		if awake {
			n.tickTimes.note(tick, began)
			n.Metrics.TickSeconds.Observe(time.Since(began).Seconds())
		}
	}
}

// keepChores is apart from the tick, since it can wait for Postgres.
func (n *Node) keepChores(e *engine.Epoch) {
	poll := time.NewTicker(chorePoll)
	defer poll.Stop()
	for {
		if !n.disk.full.Load() {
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
func (n *Node) watchHandlers(e *engine.Epoch, watch *sim.Watch) {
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
			n.log.Error("a handler is stuck, and the world waits for it", "handler", label, "stack", handlerStack())
		} else if held == StuckLimit && n.config.OnStuck != nil {
			n.config.OnStuck(label)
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

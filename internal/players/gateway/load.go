package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
)

const (
	// Updates slow down by a step when frames take more than busyShare of their time, and speed up below calmShare.
	busyShare = 0.8
	calmShare = 0.45
	// minLoadStepGap is the least time between two steps.
	minLoadStepGap = time.Second
)

// load is how busy the frames are.
type load struct {
	share     float64 // a moving average of the share of its time that a frame takes
	changedAt time.Duration
}

// slowedAtLoad says, for the log, which updates each level of load slows.
var slowedAtLoad = [interest.MaxLoad + 1]string{"none", "cosmetics and far", "cosmetics, far and mid", "all"}

// measureFrame records how long the frame has taken. lastTick is the scene's tick before the frame.
func (f *frames) measureFrame(lastTick int64) {
	took := f.Gateway.now() - f.now
	if len(f.all) > 0 {
		f.metrics.frameTime.Observe(took.Seconds())
		if began, ranHere := f.node.Ticker.TickBegan(lastTick + 1); ranHere && f.scene.Tick > lastTick {
			f.metrics.tickToSent.Observe(time.Since(began).Seconds())
		}
	}
	f.adjustLoad(took)
}

// adjustLoad slows the players' updates while frames take too long, and speeds them up again afterwards.
// The tick has its own goroutine, so it is the updates that give way, and never the game's rules.
func (f *frames) adjustLoad(took time.Duration) {
	const maxShare, smoothing = 2, 8
	allowed := min(max(time.Second/time.Duration(f.scene.Rate), minFrameGap), maxFrameGap)
	share := min(float64(took)/float64(allowed), maxShare)
	f.load.share += (share - f.load.share) / smoothing
	if f.now-f.load.changedAt < minLoadStepGap {
		return
	}

	scene := f.scene
	switch {
	case f.load.share > busyShare && scene.Load < interest.MaxLoad:
		scene.Load++
		f.log.Warn("this node cannot keep up with its players, so it slows their updates; the game's rules are not affected",
			"slowed", slowedAtLoad[scene.Load], "players", len(f.byAccount), "frame", took.Round(time.Millisecond))
	case (f.load.share < calmShare || len(f.all) == 0) && scene.Load > 0:
		scene.Load--
		if scene.Load == 0 {
			f.log.Info("updates to players are at their full rate again")
		}
	default:
		return
	}
	f.load.changedAt = f.now
	f.metrics.load.Set(float64(scene.Load))
}

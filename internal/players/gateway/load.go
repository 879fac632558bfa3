package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
)

const (
	// Updates slow by a step when frames take more than busyShare of their time, and speed up below calmShare.
	busyShare, calmShare = 0.8, 0.45
	loadStep             = time.Second
)

// load is how busy the frames are.
type load struct {
	share     float64 // smoothed
	changedAt time.Duration
}

var slowed = [interest.MaxLoad + 1]string{"none", "cosmetics and far", "cosmetics, far and mid", "all"}

// measure ends a frame. The tick has its own goroutine, so slowing updates is what keeps the game's rules whole.
func (f *frames) measure(lastTick int64) {
	took := f.Gateway.now() - f.now
	m := f.metrics
	if len(f.all) > 0 {
		m.frame.Observe(took.Seconds())
		if began, led := f.node.Ticker.TickBegan(lastTick + 1); led && f.scene.Tick > lastTick {
			m.tickToSent.Observe(time.Since(began).Seconds())
		}
	}
	allowed := min(max(time.Second/time.Duration(f.scene.Rate), minFrameGap), maxFrameGap)
	f.load.share += (min(float64(took)/float64(allowed), 2) - f.load.share) / 8
	switch level := &f.scene.Load; {
	case f.now-f.load.changedAt < loadStep:
		return
	case f.load.share > busyShare && *level < interest.MaxLoad:
		*level++
		f.log.Warn("this node cannot keep up with its players, so it slows their updates; the game's rules are not affected",
			"slowed", slowed[*level], "players", len(f.byAccount), "frame", took.Round(time.Millisecond))
	case (f.load.share < calmShare || len(f.all) == 0) && *level > 0:
		*level--
		if *level == 0 {
			f.log.Info("updates to players are at their full rate again")
		}
	default:
		return
	}
	f.load.changedAt = f.now
	m.load.Set(float64(f.scene.Load))
}

package bots

import (
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/space"
)

// Report is what a fleet saw while it played.
type Report struct {
	Scenario string  `json:"scenario"`
	Bots     int     `json:"bots"`
	Seconds  float64 `json:"seconds"`
	// These are for one bot and a second. Bytes count IP and UDP headers.
	BytesDown   float64 `json:"bytes_down"`
	BytesUp     float64 `json:"bytes_up"`
	PacketsDown float64 `json:"packets_down"`
	// InSight is the mean number of other entities that a bot has. Missing counts the times that it lacked a bot within 40 m, of Looks.
	InSight float64 `json:"in_sight"`
	Looks   int     `json:"looks"`
	Missing int     `json:"missing"`
	// These are the 99th percentiles of how far a bot's reckoning of another was out, a tick ahead, within 10 m and beyond.
	NearErrorMetres float64 `json:"near_error_metres"`
	FarErrorMetres  float64 `json:"far_error_metres"`
	Reconnects      int     `json:"reconnects"`
	// LongestSilenceSeconds is the longest that a bot heard of no new tick. One with nothing to see hears once a second.
	LongestSilenceSeconds float64 `json:"longest_silence_seconds"`
	// Ended counts the sessions that did, by the error.
	Ended map[string]int `json:"ended"`
	// Deeds is set for the scenario game.
	Deeds *Deeds `json:"deeds,omitempty"`
}

const (
	// At each look one bot's view is compared with what the bots in it are told of themselves, once they all must have been.
	lookInterval  = 15 * time.Millisecond
	truthDelay    = 400 * time.Millisecond
	samplesInLook = 48
	pollInterval  = 250 * time.Millisecond

	nearDistance, sureDistance = 10 * space.Metre, 40 * space.Metre
	// A view with so many entities may be full, and lack the farthest by right.
	fullView = 1020
)

// sample is where one bot reckoned another to be.
type sample struct {
	of       *bot
	taken    time.Time
	atMillis int64
	reckoned space.Vec
	known    space.Motion // the other's own, then
	near     bool
}

// errorCounts is a histogram by the centimetre, so that a long run takes no more memory.
type errorCounts [1000]int

func (c *errorCounts) p99() float64 {
	total := 0
	for _, n := range c {
		total += n
	}
	for centimetres, below := 0, 0; total > 0; centimetres++ {
		below += c[centimetres]
		if below*100 >= total*99 {
			return float64(centimetres) / 100
		}
	}
	return 0
}

type watch struct {
	*Fleet
	Report
	began, lookedAt, polledAt time.Time
	before                    player.Status
	samples                   []sample
	near, far                 errorCounts
	view                      []player.Entity
	places                    map[*bot]space.Vec // as of the last poll
	inSight                   int
}

func (f *Fleet) watch() *watch {
	w := &watch{Fleet: f, began: time.Now(), before: f.totals(), places: map[*bot]space.Vec{}}
	for _, b := range f.bots {
		b.tickAt = w.began
	}
	return w
}

func (f *Fleet) totals() (sum player.Status) {
	for _, b := range f.bots {
		s := b.Status()
		sum.BytesIn = sum.BytesIn + s.BytesIn
		sum.BytesOut = sum.BytesOut + s.BytesOut
		sum.PacketsIn = sum.PacketsIn + s.PacketsIn
		sum.Reconnects = sum.Reconnects + s.Reconnects
	}
	return sum
}

// step reports whether any session lasts.
func (w *watch) step(now time.Time) bool {
	if now.Sub(w.lookedAt) >= lookInterval {
		w.lookedAt = now
		w.look(w.bots[w.rng.IntN(len(w.bots))], now)
		w.judge(now)
	}
	if now.Sub(w.polledAt) < pollInterval {
		return true
	}
	w.polledAt = now
	clear(w.places)
	playing := false
	for _, b := range w.bots {
		s := b.Status()
		if s.Tick != b.tick {
			b.tick = s.Tick
			b.tickAt = now
		}
		if b.Err() == nil {
			w.LongestSilenceSeconds = max(w.LongestSilenceSeconds, now.Sub(b.tickAt).Seconds())
			playing = true
		}
		if s.Connected && w.scenario.act != nil {
			w.places[b] = b.Self().Position
		}
	}
	return playing
}

func (w *watch) look(b *bot, now time.Time) {
	s := b.Status()
	if !s.Connected {
		return
	}
	self := b.Self()
	w.view = b.AppendEntities(w.view[:0])
	w.Looks = w.Looks + 1
	w.inSight = w.inSight + len(w.view) - 1
	// It has what was sent by the last tick, and is asked for the next.
	next := (s.Clock.Milliseconds()*s.TickRate/1000 + 1) * 1000 / s.TickRate
	for _, i := range w.rng.Perm(len(w.view))[:min(len(w.view), samplesInLook)] {
		if e := &w.view[i]; w.byEntity[e.ID] != nil && e.ID != self.ID && !e.Away {
			other := w.byEntity[e.ID]
			w.samples = append(w.samples, sample{other, now, next, e.Motion.At(max(next, e.Motion.StartMillis)), other.Self().Motion, e.Position.Near(self.Position, nearDistance)})
		}
	}
	if len(w.view) >= fullView || now.Sub(w.began) < time.Second {
		return
	}
	for other, at := range w.places {
		if at.Near(self.Position, sureDistance) {
			if _, seen := slices.BinarySearchFunc(w.view, other.entity, func(e player.Entity, id int64) int { return int(e.ID - id) }); !seen {
				w.Missing++
			}
		}
	}
}

func (w *watch) judge(now time.Time) {
	for ; len(w.samples) > 0 && now.Sub(w.samples[0].taken) >= truthDelay; w.samples = w.samples[1:] {
		s := &w.samples[0]
		counts := &w.far
		truth := s.of.Self().Motion
		if truth.StartMillis > s.atMillis {
			truth = s.known
		}
		if s.near {
			counts = &w.near
		}
		off := truth.At(max(s.atMillis, truth.StartMillis)).Sub(s.reckoned).Length()
		counts[min(int((off+space.Centimetre-1)/space.Centimetre), len(counts)-1)]++
	}
}

func (w *watch) report() Report {
	r := w.Report
	after := w.totals()
	seconds := time.Since(w.began).Seconds()
	tenth := func(v float64) float64 { return math.Round(10*v) / 10 }
	rate := func(n int64) float64 { return tenth(float64(n) / seconds / float64(len(w.bots))) }
	r.Scenario, r.Bots, r.Seconds, r.Reconnects, r.Ended = w.config.Scenario, len(w.bots), tenth(seconds), after.Reconnects-w.before.Reconnects, map[string]int{}
	r.BytesDown, r.BytesUp, r.PacketsDown = rate(after.BytesIn-w.before.BytesIn), rate(after.BytesOut-w.before.BytesOut), rate(after.PacketsIn-w.before.PacketsIn)
	r.InSight, r.LongestSilenceSeconds = tenth(float64(w.inSight)/float64(max(w.Looks, 1))), tenth(r.LongestSilenceSeconds)
	r.NearErrorMetres = w.near.p99()
	r.FarErrorMetres = w.far.p99()
	if w.ground.lore != nil {
		r.Deeds = new(w.Fleet.Deeds())
	}
	for _, b := range w.bots {
		if err := b.Err(); err != nil {
			r.Ended[err.Error()]++
		}
	}
	return r
}

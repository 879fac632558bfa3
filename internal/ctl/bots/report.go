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
	// BytesDown, BytesUp and PacketsDown are per bot and per second. The bytes include IP and UDP headers.
	BytesDown   float64 `json:"bytes_down"`
	BytesUp     float64 `json:"bytes_up"`
	PacketsDown float64 `json:"packets_down"`
	// InSight is the mean number of other entities that a bot sees.
	InSight float64 `json:"in_sight"`
	// Looks counts the times that a bot's view was checked.
	Looks int `json:"looks"`
	// Missing counts the times that a checked view lacked another bot within 40 m.
	Missing int `json:"missing"`
	// NearErrorMetres and FarErrorMetres are the 99th percentiles of the error in a bot's prediction of another's
	// position one tick ahead, within 10 m and beyond.
	NearErrorMetres float64 `json:"near_error_metres"`
	FarErrorMetres  float64 `json:"far_error_metres"`
	Reconnects      int     `json:"reconnects"`
	// LongestSilenceSeconds is the longest time for which a bot received no new tick. A bot with nothing to see
	// receives one each second.
	LongestSilenceSeconds float64 `json:"longest_silence_seconds"`
	// Ended counts the sessions that ended, by their error.
	Ended map[string]int `json:"ended"`
	// Outcomes is set for the scenario "game".
	Outcomes *Outcomes `json:"deeds,omitempty"`
}

const (
	// lookInterval is how often the view of one random bot is sampled.
	lookInterval = 15 * time.Millisecond
	// truthDelay is how long a sample waits before it is scored. By then the other bot must have been told its own
	// position.
	truthDelay    = 400 * time.Millisecond
	samplesInLook = 48
	// pollInterval is how often every bot's status is read.
	pollInterval = 250 * time.Millisecond

	nearDistance = 10 * space.Metre
	// sureDistance is the range within which a bot must see every other bot.
	sureDistance = 40 * space.Metre
	// fullView is the number of entities at which a view may be full, and so may rightly lack the farthest.
	fullView = 1020
)

// sample is one bot's prediction of where another bot will be.
type sample struct {
	other     *bot
	taken     time.Time
	atMillis  int64 // the time that the prediction is for
	predicted space.Vec
	ownMotion space.Motion // the other bot's motion as it knew it when the sample was taken
	near      bool
}

// errorCounts is a histogram of errors in centimetres, so that a long run takes no more memory than a short one.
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

// observer measures what a fleet sees while it plays.
type observer struct {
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

func (f *Fleet) newObserver() *observer {
	o := &observer{Fleet: f, began: time.Now(), before: f.totals(), places: map[*bot]space.Vec{}}
	for _, b := range f.bots {
		b.tickAt = o.began
	}
	return o
}

func (f *Fleet) totals() (sum player.Status) {
	for _, b := range f.bots {
		s := b.Status()
		sum.BytesIn += s.BytesIn
		sum.BytesOut += s.BytesOut
		sum.PacketsIn += s.PacketsIn
		sum.Reconnects += s.Reconnects
	}
	return sum
}

// step takes the measurements that are due, and reports whether any bot still has a session.
func (o *observer) step(now time.Time) bool {
	if now.Sub(o.lookedAt) >= lookInterval {
		o.lookedAt = now
		o.look(o.bots[o.rng.IntN(len(o.bots))], now)
		o.scoreSamples(now)
	}
	if now.Sub(o.polledAt) < pollInterval {
		return true
	}
	o.polledAt = now
	clear(o.places)
	playing := false
	for _, b := range o.bots {
		s := b.Status()
		if s.Tick != b.tick {
			b.tick = s.Tick
			b.tickAt = now
		}
		if b.Err() == nil {
			o.LongestSilenceSeconds = max(o.LongestSilenceSeconds, now.Sub(b.tickAt).Seconds())
			playing = true
		}
		if s.Connected && o.scenario.act != nil {
			o.places[b] = b.Self().Position
		}
	}
	return playing
}

// look samples one bot's predictions of other bots, and counts the nearby bots that its view lacks.
func (o *observer) look(b *bot, now time.Time) {
	s := b.Status()
	if !s.Connected {
		return
	}
	self := b.Self()
	o.view = b.AppendEntities(o.view[:0])
	o.Looks++
	o.inSight += len(o.view) - 1

	// The bot has what was sent up to the last tick, and predicts the next tick.
	nextTick := s.Clock.Milliseconds()*s.TickRate/1000 + 1
	nextMillis := nextTick * 1000 / s.TickRate
	for _, i := range o.rng.Perm(len(o.view))[:min(len(o.view), samplesInLook)] {
		e := &o.view[i]
		other := o.byEntity[e.ID]
		if other == nil || e.ID == self.ID || e.Away {
			continue
		}
		o.samples = append(o.samples, sample{
			other:     other,
			taken:     now,
			atMillis:  nextMillis,
			predicted: e.Motion.At(max(nextMillis, e.Motion.StartMillis)),
			ownMotion: other.Self().Motion,
			near:      e.Position.Near(self.Position, nearDistance),
		})
	}

	if len(o.view) >= fullView || now.Sub(o.began) < time.Second {
		return
	}
	compareID := func(e player.Entity, id int64) int { return int(e.ID - id) }
	for other, at := range o.places {
		if at.Near(self.Position, sureDistance) {
			if _, seen := slices.BinarySearchFunc(o.view, other.entity, compareID); !seen {
				o.Missing++
			}
		}
	}
}

// scoreSamples compares each sample that is old enough with where the other bot really was.
func (o *observer) scoreSamples(now time.Time) {
	for ; len(o.samples) > 0 && now.Sub(o.samples[0].taken) >= truthDelay; o.samples = o.samples[1:] {
		s := &o.samples[0]
		counts := &o.far
		truth := s.other.Self().Motion
		if truth.StartMillis > s.atMillis {
			truth = s.ownMotion
		}
		if s.near {
			counts = &o.near
		}
		off := truth.At(max(s.atMillis, truth.StartMillis)).Sub(s.predicted).Length()
		counts[min(int((off+space.Centimetre-1)/space.Centimetre), len(counts)-1)]++
	}
}

func (o *observer) report() Report {
	r := o.Report
	after := o.totals()
	seconds := time.Since(o.began).Seconds()
	roundToTenth := func(v float64) float64 { return math.Round(10*v) / 10 }
	rate := func(n int64) float64 { return roundToTenth(float64(n) / seconds / float64(len(o.bots))) }

	r.Scenario = o.config.Scenario
	r.Bots = len(o.bots)
	r.Seconds = roundToTenth(seconds)
	r.Reconnects = after.Reconnects - o.before.Reconnects
	r.Ended = map[string]int{}
	r.BytesDown = rate(after.BytesIn - o.before.BytesIn)
	r.BytesUp = rate(after.BytesOut - o.before.BytesOut)
	r.PacketsDown = rate(after.PacketsIn - o.before.PacketsIn)
	r.InSight = roundToTenth(float64(o.inSight) / float64(max(o.Looks, 1)))
	r.LongestSilenceSeconds = roundToTenth(r.LongestSilenceSeconds)
	r.NearErrorMetres = o.near.p99()
	r.FarErrorMetres = o.far.p99()
	if o.ground.game != nil {
		r.Outcomes = new(o.Fleet.Outcomes())
	}
	for _, b := range o.bots {
		if err := b.Err(); err != nil {
			r.Ended[err.Error()]++
		}
	}
	return r
}

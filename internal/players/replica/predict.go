package replica

import (
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// maxPending bounds the inputs that are kept while the server does not answer.
const maxPending = 64

// prediction is the player's own motion: the server's last word, and then the inputs that this does not reflect yet.
type prediction struct {
	// Body is the server's last word.
	Body     wire.Body
	bodyTick int64
	hasBody  bool

	inputs    []wire.Input
	wish      wire.Input // the last
	inputSent inputSent

	tracks     []wire.Track
	correction blend
}

type inputSent struct {
	number int64
	packet uint32
	at     time.Duration
}

// Steer takes the player's wish. It holds from the next tick that an input can reach in time.
func (w *World) Steer(direction, facing space.Vec, now time.Duration) {
	direction = steering.Direction(direction)
	facing = facing.WithLength(space.Metre)
	if w.tracks != nil && (direction != w.wish.Steer || facing != w.wish.Facing) {
		w.wish.Steer = direction
		w.wish.Facing = facing
		w.correct(now, func() { w.addInput(now) })
	}
}

func (w *World) addInput(now time.Duration) {
	tick := max(w.rate.TickAt(int64(math.Ceil(w.OwnTime(now))))+1, 0)
	w.inputs = slices.DeleteFunc(w.inputs, func(in wire.Input) bool { return in.Tick >= tick })
	w.wish.Number = w.wish.Number + 1
	w.wish.Tick = tick
	w.inputs = append(w.inputs[max(len(w.inputs)-maxPending, 0):], w.wish)
}

// reconcile takes the server's word, and plays the later inputs over it again.
func (w *World) reconcile(body *wire.Body, now time.Duration) {
	w.correct(now, func() {
		w.Body = *body
		w.bodyTick = w.Tick
		w.hasBody = true
		w.inputs = slices.DeleteFunc(w.inputs, func(in wire.Input) bool { return in.Number <= body.Input })
		// A teleport or a silence has halted the player, whose key is still down.
		if len(w.inputs) == 0 && body.Steer == (space.Vec{}) && w.wish.Steer != (space.Vec{}) {
			w.addInput(now)
		}
	})
}

// correct predicts again after a change, and hides the difference.
func (w *World) correct(now time.Duration, change func()) {
	t := w.OwnTime(now)
	first := w.tracks == nil
	drawn := w.predicted(t).Position
	change()
	w.predict()
	w.correction = (blend{})
	if !first {
		w.correction = newBlend(t, drawn, w.predicted(t).Position)
	}
}

// predict does with each input what the server will.
func (w *World) predict() {
	b := &w.Body
	track := b.Track
	w.tracks = append(w.tracks[:0], track)
	for _, in := range w.inputs {
		start := max(w.rate.Millis(max(in.Tick-1, w.bodyTick)), track.Motion.StartMillis)
		if b.Flying {
			start = max(start, w.rate.Millis(w.rate.TickAt(b.Motion.StartMillis+int64(b.Motion.ForMillis))))
		}
		want := in.Steer.Scale(int64(b.Speed), int64(space.Metre))
		then := track.Motion.From(start)
		then.Position = w.walked(&track.Motion, Millis(start))
		if want != track.Motion.Cruise() || track.Motion.ForMillis != 0 {
			then = steering.Toward(then.Position, then.Velocity.Flat(), want, b.Acceleration, start)
		}
		track.Motion = then
		if in.Facing != (space.Vec{}) {
			track.Facing = in.Facing
		}
		w.tracks = append(w.tracks, track)
	}
}

// walked returns where the player is on a motion, given the walls that it knows. The server has seen to those
// before its last word, which in an outage is seconds ago. A slide is short, so that time is walked in steps.
func (w *World) walked(m *space.Motion, t Millis) space.Vec {
	if w.Body.Flying {
		return position(m, t)
	}
	const step, maxSteps = 1000, 5
	steps := min(max(math.Ceil((t-Millis(w.rate.Millis(w.bodyTick)))/step), 1), maxSteps)
	from := position(m, t-steps*step)
	at := from
	for steps--; steps >= 0; steps-- {
		to := position(m, t-steps*step)
		at = w.Land.slide(at, at.Add(to.Sub(from)))
		from = to
	}
	return at
}

func (w *World) predicted(t Millis) (pose Pose) {
	for i := len(w.tracks) - 1; i >= 0; i-- {
		if track := &w.tracks[i]; i == 0 || t >= Millis(track.Motion.StartMillis) {
			pose = poseOn(track, t)
			pose.Position = w.walked(&track.Motion, t).Add(w.correction.left(t))
			pose.Facing = w.tracks[len(w.tracks)-1].Facing
			break
		}
	}
	return pose
}

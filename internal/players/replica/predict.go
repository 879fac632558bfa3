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

// prediction is the player's own motion: the last body that the server has sent, followed by the inputs that this
// body does not reflect yet.
type prediction struct {
	// Body is the last body that the server has sent.
	Body     wire.Body
	bodyTick int64
	hasBody  bool

	inputs    []wire.Input // those that Body does not reflect
	lastInput wire.Input   // what the player last asked for
	inputSent inputSent

	tracks     []wire.Track // the body's, and then one for each input
	correction blend
}

// inputSent describes the last packet that carried inputs.
type inputSent struct {
	number int64  // of its newest input
	packet uint32 // its counter
	at     time.Duration
}

// Steer takes where the player wants to go and to face. That holds from the next tick that an input can reach in time.
func (w *World) Steer(direction, facing space.Vec, now time.Duration) {
	direction = steering.Direction(direction)
	facing = facing.WithLength(space.Metre)
	if w.tracks != nil && (direction != w.lastInput.Steer || facing != w.lastInput.Facing) {
		w.lastInput.Steer = direction
		w.lastInput.Facing = facing
		w.correct(now, func() { w.addInput(now) })
	}
}

// addInput makes an input of what the player last asked for. It replaces any input for the same tick or a later one.
func (w *World) addInput(now time.Duration) {
	tick := max(w.rate.TickAt(int64(math.Ceil(w.OwnTime(now))))+1, 0)
	w.inputs = slices.DeleteFunc(w.inputs, func(in wire.Input) bool { return in.Tick >= tick })
	w.lastInput.Number++
	w.lastInput.Tick = tick
	w.inputs = append(w.inputs[max(len(w.inputs)-maxPending, 0):], w.lastInput)
}

// reconcile takes a body from the server, and replays the later inputs on it.
func (w *World) reconcile(body *wire.Body, now time.Duration) {
	w.correct(now, func() {
		w.Body = *body
		w.bodyTick = w.Tick
		w.hasBody = true
		w.inputs = slices.DeleteFunc(w.inputs, func(in wire.Input) bool { return in.Number <= body.Input })
		// A teleport or a silence has halted the player, whose key is still down.
		if len(w.inputs) == 0 && body.Steer == (space.Vec{}) && w.lastInput.Steer != (space.Vec{}) {
			w.addInput(now)
		}
	})
}

// correct makes a change, predicts again, and smooths the difference over.
func (w *World) correct(now time.Duration, change func()) {
	t := w.OwnTime(now)
	isFirst := w.tracks == nil
	drawn := w.predicted(t).Position
	change()
	w.predict()
	w.correction = blend{}
	if !isFirst {
		w.correction = newBlend(t, drawn, w.predicted(t).Position)
	}
}

// predict does with each input what the server will.
func (w *World) predict() {
	body := &w.Body
	track := body.Track
	w.tracks = append(w.tracks[:0], track)
	for _, in := range w.inputs {
		start := max(w.rate.Millis(max(in.Tick-1, w.bodyTick)), track.Motion.StartMillis)
		if body.Flying {
			// Steering waits until the flight ends.
			start = max(start, w.rate.Millis(w.rate.TickAt(body.Motion.StartMillis+int64(body.Motion.ForMillis))))
		}
		velocity := in.Steer.Scale(int64(body.Speed), int64(space.Metre))
		motion := track.Motion.From(start)
		motion.Position = w.walked(&track.Motion, Millis(start))
		if velocity != track.Motion.Cruise() || track.Motion.ForMillis != 0 {
			motion = steering.Toward(motion.Position, motion.Velocity.Flat(), velocity, body.Acceleration, start)
		}
		track.Motion = motion
		if in.Facing != (space.Vec{}) {
			track.Facing = in.Facing
		}
		w.tracks = append(w.tracks, track)
	}
}

// walked returns where the player is on a motion, given the walls that the client knows. The server has dealt with the
// walls up to its last body, which in an outage is seconds old. slide covers only a short way, so the time since motion
// is walked in steps.
func (w *World) walked(m *space.Motion, t Millis) space.Vec {
	if w.Body.Flying {
		return positionAt(m, t)
	}
	const stepMillis, maxSteps = 1000, 5
	sinceBody := t - Millis(w.rate.Millis(w.bodyTick))
	steps := min(max(math.Ceil(sinceBody/stepMillis), 1), maxSteps)
	from := positionAt(m, t-steps*stepMillis)
	at := from
	for left := steps - 1; left >= 0; left-- {
		to := positionAt(m, t-left*stepMillis)
		at = w.Ground.slide(at, at.Add(to.Sub(from)))
		from = to
	}
	return at
}

// predicted returns the player's pose at a time.
func (w *World) predicted(t Millis) (pose Pose) {
	for i := len(w.tracks) - 1; i >= 0; i-- {
		if track := &w.tracks[i]; i == 0 || t >= Millis(track.Motion.StartMillis) {
			pose = poseOn(track, t)
			pose.Position = w.walked(&track.Motion, t).Add(w.correction.remaining(t))
			pose.Facing = w.tracks[len(w.tracks)-1].Facing
			break
		}
	}
	return pose
}

package replica

import (
	"math"
	"slices"

	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

const (
	// A correction fades to about a third in fadeMillis.
	fadeMillis = 100.0
	// A correction of more than snapDistance is a teleport, and is not smoothed.
	snapDistance = 8 * space.Metre
	// maxSegments bounds the earlier tracks of a path.
	maxSegments = 32
)

// Millis is a time of the game, with its fraction, so that motion is even at any frame rate.
type Millis = float64

// blend smooths a correction over: at the time from, the entity was drawn gap away from its new track.
type blend struct {
	from Millis
	gap  space.Vec
}

func newBlend(at Millis, drawn, truth space.Vec) blend {
	if !drawn.Near(truth, snapDistance) {
		return blend{from: at}
	}
	return blend{from: at, gap: drawn.Sub(truth)}
}

// remaining returns what is left of the gap. That depends on the time alone, and not on the frame rate.
func (b *blend) remaining(t Millis) space.Vec {
	if b.gap == (space.Vec{}) || t-b.from > 10*fadeMillis {
		return space.Vec{}
	}
	const one = 1 << 16 // in fixed point
	share := math.Exp(min(b.from-t, 0) / fadeMillis)
	return b.gap.Scale(int64(one*share), one)
}

// positionAt returns where a motion is at a time, interpolating between whole milliseconds.
func positionAt(m *space.Motion, t Millis) space.Vec {
	whole, fraction := math.Modf(max(t, Millis(m.StartMillis)))
	at := m.At(int64(whole))
	step := m.At(int64(whole) + 1).Sub(at)
	return at.Add(step.Scale(int64(fraction*1024), 1024))
}

func poseOn(track *wire.Track, t Millis) Pose {
	m := &track.Motion
	return Pose{
		Position: positionAt(m, t),
		Velocity: m.From(max(int64(t), m.StartMillis)).Velocity,
		Facing:   track.Direction(),
	}
}

// segment is a track, and the time from which it is drawn.
type segment struct {
	wire.Track
	blend
}

// path is the interpolation buffer: the tracks that are still to be drawn. Past the last, it extrapolates.
type path struct {
	last    segment
	earlier []segment
}

// Track returns the newest track.
func (p *path) Track() wire.Track { return p.last.Track }

// addTrack takes a new track while the entity is being drawn at the time shown. The track takes over at once, or at
// its start if that is later.
func (p *path) addTrack(track *wire.Track, shown Millis) {
	from := max(shown, Millis(track.Motion.StartMillis))
	drawn := positionAt(&p.last.Motion, from).Add(p.last.remaining(from))
	if from == shown {
		p.earlier = p.earlier[:0]
	} else {
		p.earlier = append(p.earlier, p.last)
		for len(p.earlier) > maxSegments || len(p.earlier) > 1 && p.earlier[1].from <= shown {
			p.earlier = slices.Delete(p.earlier, 0, 1)
		}
	}
	p.last = segment{Track: *track, blend: newBlend(from, drawn, positionAt(&track.Motion, from))}
}

// shift moves the path's times.
func (p *path) shift(millis int64) {
	p.last.shift(millis)
	for i := range p.earlier {
		p.earlier[i].shift(millis)
	}
}

func (s *segment) shift(millis int64) {
	s.Motion.StartMillis += millis
	s.from += Millis(millis)
}

func (p *path) poseAt(t Millis) Pose {
	s := &p.last
	for i := len(p.earlier) - 1; i >= 0 && t < s.from; i-- {
		s = &p.earlier[i]
	}
	pose := poseOn(&s.Track, t)
	pose.Position = pose.Position.Add(s.remaining(t))
	return pose
}

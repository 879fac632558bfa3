package replica

import (
	"math"
	"slices"

	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

const (
	// A correction fades to a third in fadeMillis. One of over snapDistance is a teleport, and is not smoothed.
	fadeMillis   = 100.0
	snapDistance = 8 * space.Metre
	maxSegments  = 32
)

// Millis is a time of the game, with its fraction, so that motion is even at any frame rate.
type Millis = float64

// blend hides a correction: it is how far the entity was drawn from its new track, at a time.
type blend struct {
	from Millis
	gap  space.Vec
}

func newBlend(at Millis, drawn, truth space.Vec) blend {
	if !drawn.Near(truth, snapDistance) {
		return blend{from: at}
	}
	return blend{at, drawn.Sub(truth)}
}

// left is what is left of it. That depends on the time alone, and not on how often it is asked.
func (b *blend) left(t Millis) space.Vec {
	if b.gap == (space.Vec{}) || t-b.from > 10*fadeMillis {
		return space.Vec{}
	}
	return b.gap.Scale(int64(1<<16*math.Exp(min(b.from-t, 0)/fadeMillis)), 1<<16)
}

func position(m *space.Motion, t Millis) space.Vec {
	whole, fraction := math.Modf(max(t, Millis(m.StartMillis)))
	at := m.At(int64(whole))
	return at.Add(m.At(int64(whole)+1).Sub(at).Scale(int64(fraction*1024), 1024))
}

func poseOn(track *wire.Track, t Millis) Pose {
	m := &track.Motion
	return Pose{position(m, t), m.From(max(int64(t), m.StartMillis)).Velocity, track.Direction()}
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

// Track returns the newest.
func (p *path) Track() wire.Track { return p.last.Track }

// add takes a track while the entity is being drawn at a time. One that begins later takes over just then.
func (p *path) add(track *wire.Track, shown Millis) {
	from := max(shown, Millis(track.Motion.StartMillis))
	drawn := position(&p.last.Motion, from).Add(p.last.left(from))
	if from == shown {
		p.earlier = p.earlier[:0]
	} else {
		p.earlier = append(p.earlier, p.last)
		for len(p.earlier) > maxSegments || len(p.earlier) > 1 && p.earlier[1].from <= shown {
			p.earlier = slices.Delete(p.earlier, 0, 1)
		}
	}
	p.last = segment{*track, newBlend(from, drawn, position(&track.Motion, from))}
}

func (p *path) at(t Millis) Pose {
	s := &p.last
	for i := len(p.earlier) - 1; i >= 0 && t < s.from; i-- {
		s = &p.earlier[i]
	}
	pose := poseOn(&s.Track, t)
	pose.Position = pose.Position.Add(s.left(t))
	return pose
}

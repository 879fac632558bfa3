package wire

import (
	"math"
	"math/bits"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/space"
)

// Track is what a client knows of another entity's body. Both ends extrapolate from it, so an entity that keeps to its
// track costs no bytes.
type Track struct {
	Motion space.Motion
	Facing space.Vec
}

// Precision is how finely a track is sent.
type Precision uint8

// The precisions. Fine is for the entities near the player, and Coarse for the others.
const (
	Fine Precision = iota
	Coarse
)

var precisions = [...]struct {
	unit                       space.Length
	velocityOrder, facingOrder uint
}{
	Fine:   {unit: 10, velocityOrder: 8, facingOrder: 6},
	Coarse: {unit: 50, velocityOrder: 6, facingOrder: 4},
}

// Unit returns the step of a position, a velocity and a facing, in millimetres.
func (p Precision) Unit() space.Length { return precisions[p].unit }

// Round converts a vector from millimetres to the precision's units. A half is rounded away from zero.
func (p Precision) Round(v space.Vec) space.Vec {
	unit := p.Unit()
	round := func(part space.Length) space.Length {
		sign := part>>31 | 1
		return (part + sign*(unit/2)) / unit
	}
	return space.Vec{X: round(v.X), Y: round(v.Y), Z: round(v.Z)}
}

// expand converts a vector from the precision's units to millimetres.
func (p Precision) expand(v space.Vec) space.Vec {
	return space.Vec{X: v.X * p.Unit(), Y: v.Y * p.Unit(), Z: v.Z * p.Unit()}
}

const (
	// widthBits is the width of the field that says how many bits a whole position's X and Z have.
	widthBits = 5
	// durationOrder is the order of the code for a number of milliseconds.
	durationOrder = 8
)

// Sample is a track in the units of a precision.
type Sample struct {
	Precision
	Position space.Vec
	// From and To are the velocities at the start and at the end of the ramp.
	From, To              space.Vec
	RampMillis, ForMillis int32
	// Facing is zero if the entity faces along To.
	Facing space.Vec
}

// NewSample rounds a motion and a facing.
func NewSample(p Precision, m *space.Motion, facing space.Vec) Sample {
	s := Sample{Precision: p, Position: p.Round(m.Position), To: p.Round(m.Cruise())}
	if from := p.Round(m.Velocity); from != s.To {
		s.From = from
		s.RampMillis = m.RampMillis
	}
	if s.moves() {
		s.ForMillis = m.ForMillis
	}
	if !facing.Near(s.To.WithLength(space.Metre), p.Unit()) {
		s.Facing = p.Round(facing)
	}
	return s
}

func (s *Sample) moves() bool { return s.To != space.Vec{} || s.RampMillis > 0 }

// Track returns the track that a client makes of the sample.
func (s *Sample) Track(startMillis int64) Track {
	motion := steering.Ramp(s.expand(s.Position), s.expand(s.From), s.expand(s.To), s.RampMillis, startMillis)
	motion.ForMillis = s.ForMillis
	return Track{Motion: motion, Facing: s.expand(s.Facing)}
}

// Direction returns the direction in which the entity faces.
func (t *Track) Direction() space.Vec {
	if t.Facing == (space.Vec{}) {
		return t.Motion.Cruise().WithLength(space.Metre)
	}
	return t.Facing
}

// expected returns where a baseline has the entity as the sample begins, in the sample's units.
func (s *Sample) expected(baseline *Track, startMillis int64) space.Vec {
	return s.Round(baseline.Motion.At(max(startMillis, baseline.Motion.StartMillis)))
}

// Write encodes the sample. With a baseline, the position is written as a delta from where the baseline has the entity
// at startMillis.
func (s *Sample) Write(w *BitWriter, baseline *Track, startMillis int64) {
	orders := &precisions[s.Precision]
	w.Flag(s.Precision == Coarse)
	if w.Flag(baseline != nil) {
		w.vec(s.Position.Sub(s.expected(baseline, startMillis)), 0)
	} else {
		x := zigzag(s.Position.X)
		z := zigzag(s.Position.Z)
		width := uint(bits.Len32(x | z))
		w.Bits(uint32(width), widthBits)
		w.Bits(x, width)
		w.signed(s.Position.Y, 0)
		w.Bits(z, width)
	}
	if w.Flag(s.moves()) {
		w.vec(s.To, orders.velocityOrder)
		if w.Flag(s.RampMillis > 0) {
			w.Code(uint64(s.RampMillis), durationOrder)
			w.vec(s.From, orders.velocityOrder)
		}
		if w.Flag(s.ForMillis > 0) {
			w.Code(uint64(s.ForMillis), durationOrder)
		}
	}
	if w.Flag(s.Facing != space.Vec{}) {
		w.vec(s.Facing, orders.facingOrder)
	}
}

// TrackUpdate is a sample that has been read. Its position may still be a delta, which After resolves.
type TrackUpdate struct {
	Sample
	Slot        int
	StartMillis int64
	isDelta     bool
}

// Read decodes the sample.
func (u *TrackUpdate) Read(r *BitReader) {
	u.Sample = Sample{Precision: Precision(r.Bits(1))}
	orders := &precisions[u.Precision]
	farthest := space.MaxCoordinate / u.Unit()
	fastest := 2 * space.MaxSpeed / u.Unit()
	u.isDelta = r.Flag()
	if u.isDelta {
		u.Position = r.vec(0, 2*farthest)
	} else {
		width := uint(r.Bits(widthBits))
		u.Position = space.Vec{
			X: unzigzag(uint32(r.Bits(width))),
			Y: r.signed(0, farthest),
			Z: unzigzag(uint32(r.Bits(width))),
		}
		if !u.Position.Bounded(farthest) {
			r.Fail()
		}
	}
	if moves := r.Flag(); moves {
		u.To = r.vec(orders.velocityOrder, fastest)
		if hasRamp := r.Flag(); hasRamp {
			u.RampMillis = int32(r.Code(durationOrder, space.MaxRampMillis))
			u.From = r.vec(orders.velocityOrder, fastest)
		}
		if ends := r.Flag(); ends {
			u.ForMillis = int32(r.Code(durationOrder, math.MaxInt32))
		}
	}
	if hasFacing := r.Flag(); hasFacing {
		u.Facing = r.vec(orders.facingOrder, 2*space.Metre/u.Unit())
	}
}

// After returns the entity's new track, given the track that it had before.
func (u *TrackUpdate) After(baseline *Track) Track {
	sample := u.Sample
	if u.isDelta {
		sample.Position = sample.Position.Add(u.expected(baseline, u.StartMillis))
	}
	return sample.Track(u.StartMillis)
}

package wire

import (
	"math"
	"math/bits"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/space"
)

// Track is what a client knows of another entity's body. Both ends reckon from it, so one that keeps to it costs nothing.
type Track struct {
	Motion space.Motion
	Facing space.Vec
}

// Precision is how finely a track is sent.
type Precision uint8

// The precisions.
const (
	Fine Precision = iota
	Coarse
)

var precisions = [...]struct {
	unit                       space.Length
	velocityOrder, facingOrder uint
}{Fine: {10, 8, 6}, Coarse: {50, 6, 4}}

// Unit returns the step of a position, a velocity and a facing, in millimetres.
func (p Precision) Unit() space.Length { return precisions[p].unit }

// Round returns a vector in units. A half goes away from zero.
func (p Precision) Round(v space.Vec) space.Vec {
	unit := p.Unit()
	round := func(part space.Length) space.Length { return (part + (part>>31|1)*(unit/2)) / unit }
	return space.Vec{X: round(v.X), Y: round(v.Y), Z: round(v.Z)}
}

func (p Precision) expand(v space.Vec) space.Vec {
	return space.Vec{X: v.X * p.Unit(), Y: v.Y * p.Unit(), Z: v.Z * p.Unit()}
}

const (
	widthBits     = 5
	durationOrder = 8
)

// Sample is a track in the units of a precision.
type Sample struct {
	Precision
	// The velocity goes From one To another during the ramp.
	Position, From, To    space.Vec
	RampMillis, ForMillis int32
	// Facing is zero for the direction of To.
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

// Track returns what a client makes of the sample.
func (s *Sample) Track(startMillis int64) Track {
	t := Track{steering.Ramp(s.expand(s.Position), s.expand(s.From), s.expand(s.To), s.RampMillis, startMillis), s.expand(s.Facing)}
	t.Motion.ForMillis = s.ForMillis
	return t
}

// Direction returns where the entity looks.
func (t *Track) Direction() space.Vec {
	if t.Facing == (space.Vec{}) {
		return t.Motion.Cruise().WithLength(space.Metre)
	}
	return t.Facing
}

func (s *Sample) expected(baseline *Track, startMillis int64) space.Vec {
	return s.Round(baseline.Motion.At(max(startMillis, baseline.Motion.StartMillis)))
}

// Write encodes the sample. With a baseline, its position is the difference from where that has the entity then.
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

// Update is a sample as it is read.
type Update struct {
	Sample
	Slot        int
	StartMillis int64
	delta       bool
}

// Read decodes the sample.
func (s *Update) Read(r *BitReader) {
	s.Sample = Sample{Precision: Precision(r.Bits(1))}
	orders := &precisions[s.Precision]
	farthest := space.MaxCoordinate / s.Unit()
	fastest := 2 * space.MaxSpeed / s.Unit()
	s.delta = r.Flag()
	if s.delta {
		s.Position = r.vec(0, 2*farthest)
	} else {
		width := uint(r.Bits(widthBits))
		s.Position = (space.Vec{X: unzigzag(uint32(r.Bits(width))), Y: r.signed(0, farthest), Z: unzigzag(uint32(r.Bits(width)))})
		if !s.Position.Bounded(farthest) {
			r.Fail()
		}
	}
	if r.Flag() {
		s.To = r.vec(orders.velocityOrder, fastest)
		if r.Flag() {
			s.RampMillis = int32(r.Code(durationOrder, space.MaxRampMillis))
			s.From = r.vec(orders.velocityOrder, fastest)
		}
		if r.Flag() {
			s.ForMillis = int32(r.Code(durationOrder, math.MaxInt32))
		}
	}
	if r.Flag() {
		s.Facing = r.vec(orders.facingOrder, 2*space.Metre/s.Unit())
	}
}

// After returns the track that follows the one which the entity has had.
func (s *Update) After(baseline *Track) Track {
	sample := s.Sample
	if s.delta {
		sample.Position = sample.Position.Add(s.expected(baseline, s.StartMillis))
	}
	return sample.Track(s.StartMillis)
}

package world

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Gait is how a body moves. The numbers are a stored format.
type Gait uint8

// The gaits.
const (
	Placed  Gait = iota // the body stays where it was put
	Steered             // the body follows the ground, as Steer says
	Walking             // the body follows the ground, to the end of its motion
	Flying              // the body does not follow the ground
)

// Body is where an entity is, and how it moves. A child's body has only a parent, an offset and a facing.
type Body struct {
	Parent int64
	Motion space.Motion
	Gait   Gait
	// Paused is set while the entity's zone sleeps. The motion then waits at its start.
	Paused bool
	Facing space.Vec
	// Steer is the wanted direction. Its length is the wanted part of Speed, and one metre means all of it.
	Steer               space.Vec
	Speed, Acceleration space.Length
	// Input is the number of the last input that was taken from the session.
	Input int64
}

// At returns the body's position, or a child's offset.
func (b *Body) At(clockMillis int64) space.Vec {
	if b.Paused {
		return b.Motion.Position
	}
	return b.Motion.At(clockMillis)
}

func (b *Body) vectors() [5]*space.Vec {
	return [...]*space.Vec{&b.Motion.Position, &b.Motion.Velocity, &b.Motion.Acceleration, &b.Facing, &b.Steer}
}

// The bits of an encoded body's first byte.
const (
	gaitMask       = 0b11
	pausedBit      = 1 << 2
	firstVectorBit = 1 << 3 // this and each higher bit says that one of Body.vectors is not zero
)

// encode appends the body's stored form:
//
//	gait, paused and which vectors follow, 1 byte | each vector that is not zero |
//	parent | start | ramp | duration | speed | acceleration | input
func (b *Body) encode(dst []byte) []byte {
	head := len(dst)
	dst = append(dst, byte(b.Gait))
	if b.Paused {
		dst[head] |= pausedBit
	}
	for i, v := range b.vectors() {
		if *v != (space.Vec{}) {
			dst[head] |= firstVectorBit << i
			dst = appendVec(dst, *v)
		}
	}
	m := &b.Motion
	return appendNumbers(dst, b.Parent, m.StartMillis, int64(m.RampMillis), int64(m.ForMillis),
		int64(b.Speed), int64(b.Acceleration), b.Input)
}

func appendVec(dst []byte, v space.Vec) []byte {
	dst = binary.AppendVarint(dst, int64(v.X))
	dst = binary.AppendVarint(dst, int64(v.Y))
	return binary.AppendVarint(dst, int64(v.Z))
}

func readVec(r *codec.Reader) space.Vec {
	return space.Vec{X: space.Length(r.Signed()), Y: space.Length(r.Signed()), Z: space.Length(r.Signed())}
}

// ValidMotion reports whether a motion is within the bounds in which nothing overflows.
func ValidMotion(m *space.Motion) bool {
	isBounded := m.Position.Bounded(space.MaxCoordinate) &&
		m.Velocity.Bounded(space.MaxSpeed) &&
		m.Acceleration.Bounded(space.MaxSpeed)
	hasValidRamp := m.RampMillis >= 0 && m.RampMillis <= space.MaxRampMillis
	return isBounded && hasValidRamp && m.ForMillis >= 0 && m.StartMillis >= 0
}

// DecodeBody reads a body's stored form, and reports whether it is well formed and has a valid motion.
func DecodeBody(data string) (b Body, valid bool) {
	if data == "" {
		return b, false
	}
	r := codec.NewReader(codec.Unview(data[1:]))
	b.Gait = Gait(data[0] & gaitMask)
	b.Paused = data[0]&pausedBit != 0
	for i, v := range b.vectors() {
		if data[0]&(firstVectorBit<<i) != 0 {
			*v = readVec(&r)
		}
	}
	m := &b.Motion
	b.Parent = r.Int()
	m.StartMillis = r.Int()
	m.RampMillis = int32(r.Int())
	m.ForMillis = int32(r.Int())
	b.Speed = space.Length(r.Int())
	b.Acceleration = space.Length(r.Int())
	b.Input = r.Int()
	return b, r.Err() == nil && len(r.Rest()) == 0 && ValidMotion(m)
}

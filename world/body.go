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
	Placed  Gait = iota // it stays where it was put
	Steered             // it follows the ground, as Steer says
	Walking             // it follows the ground, to the end of its motion
	Flying
)

// Body is where an entity is, and how it moves. That of a child has only a parent, an offset and a facing.
type Body struct {
	Parent int64
	Motion space.Motion
	Gait   Gait
	// Paused is set while its zone sleeps. Its motion then waits at its start.
	Paused bool
	Facing space.Vec
	// Steer is the part of Speed that is wanted: a metre long for all of it.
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

// encode gives a byte of the gait, the pause and which vectors are not zero; those vectors; and the numbers.
func (b *Body) encode(dst []byte) []byte {
	head := len(dst)
	dst = append(dst, byte(b.Gait))
	if b.Paused {
		dst[head] |= 4
	}
	for i, v := range b.vectors() {
		if *v != (space.Vec{}) {
			dst[head] |= 8 << i
			dst = appendVec(dst, *v)
		}
	}
	m := &b.Motion
	return appendNumbers(dst, b.Parent, m.StartMillis, int64(m.RampMillis), int64(m.ForMillis), int64(b.Speed), int64(b.Acceleration), b.Input)
}

func appendVec(dst []byte, v space.Vec) []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, int64(v.X)), int64(v.Y)), int64(v.Z))
}

func readVec(r *codec.Reader) space.Vec {
	return space.Vec{X: space.Length(r.Signed()), Y: space.Length(r.Signed()), Z: space.Length(r.Signed())}
}

// ValidMotion reports whether a motion is within the bounds in which nothing overflows.
func ValidMotion(m *space.Motion) bool {
	return m.Position.Bounded(space.MaxCoordinate) && m.Velocity.Bounded(space.MaxSpeed) && m.Acceleration.Bounded(space.MaxSpeed) &&
		m.RampMillis >= 0 && m.RampMillis <= space.MaxRampMillis && m.ForMillis >= 0 && m.StartMillis >= 0
}

func DecodeBody(data string) (b Body, valid bool) {
	if data == "" {
		return b, false
	}
	r := codec.NewReader(codec.Unview(data[1:]))
	b.Gait = Gait(data[0] & 3)
	b.Paused = data[0]&4 != 0
	for i, v := range b.vectors() {
		if data[0]&(8<<i) != 0 {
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

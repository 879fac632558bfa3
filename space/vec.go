// Package space is geometry in whole millimetres: vectors, motion and shapes.
// Every result is the same on every machine.
//
// Y is up. X and Z span the ground.
package space

import "math"

// Length is a distance in millimetres. As a speed it is per second, and as an acceleration per second squared.
type Length int32

// Units, and the bounds within which nothing here overflows.
const (
	Millimetre Length = 1
	Centimetre Length = 10
	Metre      Length = 1000

	// MaxCoordinate bounds each part of a position, either way.
	MaxCoordinate = 500_000 * Metre
	// MaxSpeed bounds each part of a velocity or an acceleration, either way.
	MaxSpeed = 1000 * Metre
)

// Heights of the ground.
const (
	// Wall is the height of a cell that nothing enters.
	Wall Length = math.MaxInt32
	// MaxStep is the most that a walker climbs from one cell to the next.
	MaxStep = 50 * Centimetre
)

// Vec is a position, a direction, a velocity or an acceleration. Near, Length, WithLength and the
// shapes are right for any, so also for one that a player has sent. The rest need it within MaxCoordinate.
type Vec struct {
	X Length `json:"x"`
	Y Length `json:"y"`
	Z Length `json:"z"`
}

// Metres returns the vector of so many whole metres.
func Metres(x, y, z int) Vec { return Vec{Length(x) * Metre, Length(y) * Metre, Length(z) * Metre} }

// Add returns v + o.
func (v Vec) Add(o Vec) Vec { return Vec{v.X + o.X, v.Y + o.Y, v.Z + o.Z} }

// Sub returns v - o.
func (v Vec) Sub(o Vec) Vec { return Vec{v.X - o.X, v.Y - o.Y, v.Z - o.Z} }

// Flat returns v without its height.
func (v Vec) Flat() Vec { return Vec{X: v.X, Z: v.Z} }

// Dot returns the dot product, in square millimetres.
func (v Vec) Dot(o Vec) int64 {
	return int64(v.X)*int64(o.X) + int64(v.Y)*int64(o.Y) + int64(v.Z)*int64(o.Z)
}

// Scale returns v * num / den, rounded toward zero.
func (v Vec) Scale(num, den int64) Vec {
	return Vec{Length(int64(v.X) * num / den), Length(int64(v.Y) * num / den), Length(int64(v.Z) * num / den)}
}

// Bounded reports whether each part of v is within limit, either way.
func (v Vec) Bounded(limit Length) bool {
	return max(v.X, v.Y, v.Z) <= limit && min(v.X, v.Y, v.Z) >= -limit
}

// Near reports whether o is within a distance of v.
func (v Vec) Near(o Vec, distance Length) bool {
	return distance >= 0 && v.squareFrom(o) <= uint64(distance)*uint64(distance)
}

// squareFrom is the square of the distance, or more than any Length's if that would not fit.
func (v Vec) squareFrom(o Vec) uint64 {
	const beyond = math.MaxInt32 + 1
	part := func(a, b Length) uint64 {
		d := min(magnitude(int64(a)-int64(b)), beyond)
		return d * d
	}
	return part(v.X, o.X) + part(v.Y, o.Y) + part(v.Z, o.Z)
}

// Length returns v's length, rounded up, or the largest Length. To compare a distance, Near is quicker.
func (v Vec) Length() Length {
	square := v.squareFrom(Vec{})
	root := uint64(max(math.Sqrt(float64(square))-1, 0)) // only a first guess
	for root*root < square {
		root++
	}
	return Length(min(root, math.MaxInt32))
}

// WithLength returns the vector in v's direction that is as near that length as it can be,
// and no longer. A zero vector stays zero. V may be of any size.
func (v Vec) WithLength(length Length) Vec {
	if v == (Vec{}) {
		return v
	}
	v = v.rescale(28) // so that rounding its length loses nothing
	return v.Scale(int64(length), int64(v.Length()))
}

// rescale doubles or halves a vector that is not zero, until its largest part has that many bits.
func (v Vec) rescale(size int) Vec {
	for !v.Bounded(1<<size - 1) {
		v = v.Scale(1, 2)
	}
	for v.Bounded(1<<(size-1)-1) && v != (Vec{}) {
		v = v.Add(v)
	}
	return v
}

func clamp(v int64) Length { return Length(min(max(v, -int64(MaxCoordinate)), int64(MaxCoordinate))) }

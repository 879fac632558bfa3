// Package space is geometry in whole millimetres: vectors, motion and shapes. Every result is the same on every
// machine, so a server and its clients agree exactly.
//
// Y is up. X and Z span the ground.
package space

import "math"

// Length is a distance in millimetres. As a speed it is millimetres per second, and as an acceleration millimetres per
// second squared.
type Length int32

// Units of length, and the bounds within which nothing in this package overflows.
const (
	Millimetre Length = 1
	Centimetre Length = 10
	Metre      Length = 1000

	// MaxCoordinate bounds the absolute value of each coordinate of a position.
	MaxCoordinate = 500_000 * Metre
	// MaxSpeed bounds the absolute value of each coordinate of a velocity or an acceleration.
	MaxSpeed = 1000 * Metre
)

// Heights of the ground.
const (
	// Wall is the height of a cell that nothing can enter.
	Wall Length = math.MaxInt32
	// MaxStep is the most that a walker climbs from one cell to the next.
	MaxStep = 50 * Centimetre
)

// Vec is a position, a direction, a velocity or an acceleration.
//
// [Vec.Near], [Vec.Length], [Vec.WithLength] and the shapes are correct for any Vec, so they are safe for one that a
// player has sent. The other methods can overflow unless the coordinates are within [MaxCoordinate].
type Vec struct {
	X Length `json:"x"`
	Y Length `json:"y"`
	Z Length `json:"z"`
}

// Metres returns the vector whose coordinates are the given numbers of metres.
func Metres(x, y, z int) Vec { return Vec{Length(x) * Metre, Length(y) * Metre, Length(z) * Metre} }

// Add returns v + o.
func (v Vec) Add(o Vec) Vec { return Vec{v.X + o.X, v.Y + o.Y, v.Z + o.Z} }

// Sub returns v - o.
func (v Vec) Sub(o Vec) Vec { return Vec{v.X - o.X, v.Y - o.Y, v.Z - o.Z} }

// Flat returns v with a Y of 0.
func (v Vec) Flat() Vec { return Vec{X: v.X, Z: v.Z} }

// Dot returns the dot product, in square millimetres.
func (v Vec) Dot(o Vec) int64 {
	return int64(v.X)*int64(o.X) + int64(v.Y)*int64(o.Y) + int64(v.Z)*int64(o.Z)
}

// Scale returns v * num / den, with each coordinate rounded toward zero. It panics if den is 0.
func (v Vec) Scale(num, den int64) Vec {
	return Vec{Length(int64(v.X) * num / den), Length(int64(v.Y) * num / den), Length(int64(v.Z) * num / den)}
}

// Bounded reports whether each coordinate of v is from -limit to limit.
func (v Vec) Bounded(limit Length) bool {
	return max(v.X, v.Y, v.Z) <= limit && min(v.X, v.Y, v.Z) >= -limit
}

// Near reports whether o is at most the given distance from v. It is false for a negative distance.
func (v Vec) Near(o Vec, distance Length) bool {
	return distance >= 0 && v.squaredDistance(o) <= uint64(distance)*uint64(distance)
}

// squaredDistance returns the square of the distance from v to o. If that would overflow, it returns a number that is
// greater than the square of any Length.
func (v Vec) squaredDistance(o Vec) uint64 {
	const beyondAnyLength = math.MaxInt32 + 1
	square := func(a, b Length) uint64 {
		d := min(magnitude(int64(a)-int64(b)), beyondAnyLength)
		return d * d
	}
	return square(v.X, o.X) + square(v.Y, o.Y) + square(v.Z, o.Z)
}

// Length returns v's length, rounded up, or the largest Length if it does not fit. To compare a distance, [Vec.Near] is
// quicker.
func (v Vec) Length() Length {
	square := v.squaredDistance(Vec{})
	// Floating point gives only a first guess, which the loop makes exact.
	root := uint64(max(math.Sqrt(float64(square))-1, 0))
	for root*root < square {
		root++
	}
	return Length(min(root, math.MaxInt32))
}

// WithLength returns the vector in v's direction whose length is as close as possible to the given length, without
// exceeding it. A zero vector stays zero.
func (v Vec) WithLength(length Length) Vec {
	if v == (Vec{}) {
		return v
	}
	v = v.rescale(28) // large enough that rounding its length loses nothing
	return v.Scale(int64(length), int64(v.Length()))
}

// rescale doubles or halves v until its largest coordinate has the given number of bits. A zero vector stays zero.
func (v Vec) rescale(bits int) Vec {
	for !v.Bounded(1<<bits - 1) {
		v = v.Scale(1, 2)
	}
	for v.Bounded(1<<(bits-1)-1) && v != (Vec{}) {
		v = v.Add(v)
	}
	return v
}

// clamp limits a coordinate to MaxCoordinate, in either direction.
func clamp(v int64) Length { return Length(min(max(v, -int64(MaxCoordinate)), int64(MaxCoordinate))) }

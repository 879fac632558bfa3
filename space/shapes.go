package space

import (
	"math"

	"github.com/worlddb/worldd/internal/geo/wide"
)

// Shape is a volume. Its surface is inside it. No test takes a square root.
type Shape interface {
	Contains(Vec) bool
	// Around returns a sphere that holds the shape.
	Around() Sphere
}

// Sphere is all within a distance of a point.
type Sphere struct {
	Centre Vec
	Radius Length
}

// Contains reports whether p is in the sphere.
func (s Sphere) Contains(p Vec) bool { return s.Centre.Near(p, s.Radius) }

// Around returns the sphere itself.
func (s Sphere) Around() Sphere { return s }

// Cone is the part of a sphere that lies about a direction.
type Cone struct {
	Apex, Direction Vec
	Range           Length
	// Degrees is the whole opening, from edge to edge: 1 to 360.
	Degrees int
}

const (
	directionBits = 15
	cosineBits    = 2 * directionBits
)

// squaredCosines are those of half of each opening. Rounding hides how machines differ in the last bits.
var squaredCosines = func() (table [361]uint64) {
	for degrees := range table {
		table[degrees] = uint64(math.Round((1 + math.Cos(float64(degrees)*math.Pi/180)) / 2 * (1 << cosineBits)))
	}
	return table
}()

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// Contains reports whether p is in the cone. One with no direction holds only its apex.
func (c Cone) Contains(p Vec) bool {
	v := p.Sub(c.Apex)
	d := c.Direction.rescale(directionBits)
	if !c.Apex.Near(p, c.Range) || c.Degrees < 1 || d == (Vec{}) && v != (Vec{}) {
		return false
	}
	// The squares of both sides of dot >= cos * |d| * |v|.
	dot := v.Dot(d)
	scaled := magnitude(dot) << directionBits
	edge := squaredCosines[min(c.Degrees, 360)] * uint64(d.Dot(d))
	if c.Degrees <= 180 {
		return dot >= 0 && wide.AtMost(edge, uint64(v.Dot(v)), scaled, scaled)
	}
	return dot >= 0 || wide.AtMost(scaled, scaled, edge, uint64(v.Dot(v)))
}

// Around returns the sphere of the cone's range.
func (c Cone) Around() Sphere { return Sphere{c.Apex, c.Range} }

// Box is a cuboid that stands upright.
type Box struct {
	Centre Vec
	// Half is half its width, height and depth.
	Half Vec
	// Facing is the direction of its depth, along the ground. Zero is +Z.
	Facing Vec
}

// Contains reports whether p is in the box.
func (b Box) Contains(p Vec) bool {
	v := p.Sub(b.Centre)
	ahead := b.Facing.Flat().rescale(directionBits)
	if ahead == (Vec{}) {
		ahead.Z = 1
	}
	within := func(axis Vec, half Length) bool {
		dot := magnitude(v.Dot(axis))
		return half >= 0 && wide.AtMost(dot, dot, uint64(half)*uint64(half), uint64(axis.Dot(axis)))
	}
	return b.Centre.Near(p, math.MaxInt32) && within(Vec{Y: 1}, b.Half.Y) && within(ahead, b.Half.Z) && within(Vec{X: ahead.Z, Z: -ahead.X}, b.Half.X)
}

// Around returns the sphere through the box's corners.
func (b Box) Around() Sphere { return Sphere{b.Centre, b.Half.Length()} }

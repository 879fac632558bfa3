package space

import (
	"math"

	"github.com/worlddb/worldd/internal/geo/wide"
)

// Shape is a volume, which includes its own surface. The shapes of this package test a point without a square root.
type Shape interface {
	// Contains reports whether a point is in the shape.
	Contains(Vec) bool
	// Around returns a sphere that encloses the shape.
	Around() Sphere
}

// Sphere is the set of points within Radius of Centre.
type Sphere struct {
	Centre Vec
	Radius Length
}

// Contains reports whether p is in the sphere.
func (s Sphere) Contains(p Vec) bool { return s.Centre.Near(p, s.Radius) }

// Around returns the sphere itself.
func (s Sphere) Around() Sphere { return s }

// Cone is the part of a sphere that lies around a direction from its centre, such as a field of view.
type Cone struct {
	// Apex is the cone's tip, and Direction is the direction of its axis, of any length.
	Apex, Direction Vec
	// Range is how far the cone reaches from its apex.
	Range Length
	// Degrees is the whole opening angle, from edge to edge: 1 to 360.
	Degrees int
}

const (
	// directionBits is the size to which a direction is scaled, so that the products below cannot overflow.
	directionBits = 15
	// cosineBits is the number of fraction bits in squaredCosines.
	cosineBits = 2 * directionBits
)

// squaredCosines has, for each opening angle in degrees, the squared cosine of half that angle, in fixed point.
// Rounding hides the last bits of math.Cos, in which machines differ.
var squaredCosines = func() (table [361]uint64) {
	for degrees := range table {
		table[degrees] = uint64(math.Round((1 + math.Cos(float64(degrees)*math.Pi/180)) / 2 * (1 << cosineBits)))
	}
	return table
}()

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// Contains reports whether p is in the cone. A cone with a zero direction contains only its apex.
func (c Cone) Contains(p Vec) bool {
	if !c.Apex.Near(p, c.Range) || c.Degrees < 1 {
		return false
	}
	offset := p.Sub(c.Apex)
	axis := c.Direction.rescale(directionBits)
	if axis == (Vec{}) && offset != (Vec{}) {
		return false
	}

	// The point is inside if dot >= cos * |axis| * |offset|. Compare the squares of both sides, and mind their signs.
	dot := offset.Dot(axis)
	scaled := magnitude(dot) << directionBits
	edge := squaredCosines[min(c.Degrees, 360)] * uint64(axis.Dot(axis))
	if c.Degrees <= 180 {
		return dot >= 0 && wide.AtMost(edge, uint64(offset.Dot(offset)), scaled, scaled)
	}
	return dot >= 0 || wide.AtMost(scaled, scaled, edge, uint64(offset.Dot(offset)))
}

// Around returns the sphere of the cone's range around its apex.
func (c Cone) Around() Sphere { return Sphere{c.Apex, c.Range} }

// Box is a cuboid that stands upright, and can be turned around the vertical axis.
type Box struct {
	Centre Vec
	// Half is half of the box's width (X), height (Y) and depth (Z).
	Half Vec
	// Facing is the direction of the box's depth, along the ground. Zero means +Z.
	Facing Vec
}

// Contains reports whether p is in the box.
func (b Box) Contains(p Vec) bool {
	if !b.Centre.Near(p, math.MaxInt32) {
		return false // the offset would overflow
	}
	offset := p.Sub(b.Centre)
	ahead := b.Facing.Flat().rescale(directionBits)
	if ahead == (Vec{}) {
		ahead.Z = 1
	}
	across := Vec{X: ahead.Z, Z: -ahead.X}

	// within reports whether the offset reaches at most half along an axis: |dot| <= half * |axis|, squared.
	within := func(axis Vec, half Length) bool {
		dot := magnitude(offset.Dot(axis))
		return half >= 0 && wide.AtMost(dot, dot, uint64(half)*uint64(half), uint64(axis.Dot(axis)))
	}
	return within(Vec{Y: 1}, b.Half.Y) && within(ahead, b.Half.Z) && within(across, b.Half.X)
}

// Around returns the sphere through the box's corners.
func (b Box) Around() Sphere { return Sphere{b.Centre, b.Half.Length()} }

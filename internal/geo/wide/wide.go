// Package wide compares products that do not fit in 64 bits.
package wide

import "math/bits"

// AtMost reports whether a*b <= c*d.
func AtMost(a, b, c, d uint64) bool {
	hi, lo := bits.Mul64(a, b)
	otherHi, otherLo := bits.Mul64(c, d)
	return hi < otherHi || hi == otherHi && lo <= otherLo
}

// Package wide compares products that do not fit in 64 bits.
package wide

import "math/bits"

// AtMost reports whether a*b <= c*d.
func AtMost(a, b, c, d uint64) bool {
	leftHi, leftLo := bits.Mul64(a, b)
	rightHi, rightLo := bits.Mul64(c, d)
	return leftHi < rightHi || leftHi == rightHi && leftLo <= rightLo
}

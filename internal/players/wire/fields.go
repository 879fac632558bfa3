package wire

import (
	"encoding/binary"
	"math"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// flag returns bit if set is true, and otherwise 0.
func flag(set bool, bit int64) int64 {
	if set {
		return bit
	}
	return 0
}

// appendNumbers appends numbers that are not negative, as varints.
func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

// appendBytes appends data after its length.
func appendBytes(dst, data []byte) []byte { return codec.AppendString(dst, codec.View(data)) }

func appendVec(dst []byte, v space.Vec) []byte {
	dst = binary.AppendVarint(dst, int64(v.X))
	dst = binary.AppendVarint(dst, int64(v.Y))
	return binary.AppendVarint(dst, int64(v.Z))
}

func readVec(r *codec.Reader) space.Vec {
	return space.Vec{X: readLength(r), Y: readLength(r), Z: readLength(r)}
}

func readLength(r *codec.Reader) space.Length {
	v := r.Signed()
	if v < math.MinInt32 || v > math.MaxInt32 {
		r.Fail()
	}
	return space.Length(v)
}

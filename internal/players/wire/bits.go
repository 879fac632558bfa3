package wire

import (
	"encoding/binary"
	"math/bits"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// maxCodeBits bounds a code's value, so that a double holds it.
const maxCodeBits = 48

// BitWriter appends bits to bytes, the most significant first.
type BitWriter struct {
	buf     []byte
	pending uint64
	count   uint // of the pending bits, below 32 between calls
}

// NewBitWriter returns one that goes on from the end of dst.
func NewBitWriter(dst []byte) BitWriter { return BitWriter{buf: dst} }

// Len returns the bits so far, with those of the bytes that it was given.
func (w *BitWriter) Len() int { return 8*len(w.buf) + int(w.count) }

// Bits writes a value that fits n bits, at most 32.
func (w *BitWriter) Bits(v uint32, n uint) {
	w.pending = w.pending<<(n&63) | uint64(v)
	w.count = w.count + n
	if w.count >= 32 {
		w.count -= 32
		w.buf = binary.BigEndian.AppendUint32(w.buf, uint32(w.pending>>(w.count&63)))
	}
}

// Flag writes one bit, and returns it.
func (w *BitWriter) Flag(set bool) bool {
	w.Bits(uint32(flag(set, 1)), 1)
	return set
}

// CodeLen returns the bits that Code writes.
func CodeLen(v uint64, order uint) int { return 2*bits.Len64(v+1<<order) - int(order) - 1 }

// Code writes an exponential Golomb code: v + 2^order, behind a zero for each bit that this has beyond order + 1.
func (w *BitWriter) Code(v uint64, order uint) {
	n := uint(CodeLen(v, order))
	for v += 1 << order; n > 32; n -= 16 {
		w.Bits(uint32(v>>(n-16))&0xffff, 16)
	}
	w.Bits(uint32(v&(1<<n-1)), n)
}

func zigzag(v space.Length) uint32 { return uint32(v<<1 ^ v>>31) }

func unzigzag(v uint32) space.Length { return space.Length(v>>1) ^ -space.Length(v&1) }

func (w *BitWriter) signed(v space.Length, order uint) { w.Code(uint64(zigzag(v)), order) }

// vec expects a height to be small.
func (w *BitWriter) vec(v space.Vec, order uint) {
	w.signed(v.X, order)
	w.signed(v.Y, 0)
	w.signed(v.Z, order)
}

// Copy writes the first n bits of what another writer made, which must be followed by three bytes more.
func (w *BitWriter) Copy(from []byte, n int) {
	for ; n > 0; from, n = from[4:], n-32 {
		take := uint(min(n, 32))
		w.Bits(binary.BigEndian.Uint32(from)>>(32-take), take)
	}
}

// Bytes fills the last byte with zeros, and returns all.
func (w *BitWriter) Bytes() []byte {
	for w.Bits(0, -w.count%8); w.count > 0; w.count -= 8 {
		w.buf = append(w.buf, byte(w.pending>>(w.count-8)))
	}
	return w.buf
}

// BitReader reads what a BitWriter wrote. After a failure every read gives zero.
type BitReader struct {
	data   []byte
	ahead  uint64 // the next bits, at its top
	count  uint
	failed bool
}

// NewBitReader returns a reader of data.
func NewBitReader(data []byte) BitReader { return BitReader{data: data} }

// Fail marks the input as malformed.
func (r *BitReader) Fail() { *r = BitReader{failed: true} }

// Err reports whether any read failed.
func (r *BitReader) Err() error {
	if r.failed {
		return codec.ErrMalformed
	}
	return nil
}

func (r *BitReader) fill() {
	for ; r.count <= 56 && len(r.data) > 0; r.data = r.data[1:] {
		r.ahead = r.ahead | uint64(r.data[0])<<(56-r.count)
		r.count = r.count + 8
	}
}

// Bits reads n bits, at most 56.
func (r *BitReader) Bits(n uint) uint64 {
	if r.count < n {
		r.fill()
		if r.count < n {
			r.Fail()
			return 0
		}
	}
	v := r.ahead >> (64 - n)
	r.ahead = r.ahead << n
	r.count = r.count - n
	return v
}

// Flag reads one bit.
func (r *BitReader) Flag() bool { return r.Bits(1) != 0 }

// Code reads a code, and fails on one above most.
func (r *BitReader) Code(order uint, most uint64) uint64 {
	if r.ahead == 0 {
		r.fill()
	}
	zeros := uint(bits.LeadingZeros64(r.ahead))
	if zeros+order >= maxCodeBits {
		r.Fail()
		return 0
	}
	r.ahead = r.ahead << zeros
	r.count = r.count - zeros
	if v := r.Bits(zeros+order+1) - 1<<order; v <= most && !r.failed {
		return v
	}
	r.Fail()
	return 0
}

func (r *BitReader) signed(order uint, limit space.Length) space.Length {
	return unzigzag(uint32(r.Code(order, 2*uint64(limit))))
}

func (r *BitReader) vec(order uint, limit space.Length) space.Vec {
	return space.Vec{X: r.signed(order, limit), Y: r.signed(0, limit), Z: r.signed(order, limit)}
}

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
	count   uint // how many bits are pending; below 32 between calls
}

// NewBitWriter returns a writer that appends to dst.
func NewBitWriter(dst []byte) BitWriter { return BitWriter{buf: dst} }

// Len returns the number of bits so far, including the bytes that the writer began with.
func (w *BitWriter) Len() int { return 8*len(w.buf) + int(w.count) }

// Bits writes v in n bits. v must fit them, and n is at most 32.
func (w *BitWriter) Bits(v uint32, n uint) {
	w.pending = w.pending<<(n&63) | uint64(v)
	w.count += n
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

// CodeLen returns the number of bits that Code writes.
func CodeLen(v uint64, order uint) int { return 2*bits.Len64(v+1<<order) - int(order) - 1 }

// Code writes an exponential Golomb code: v + 2^order, behind a zero for each bit that this has beyond order + 1.
func (w *BitWriter) Code(v uint64, order uint) {
	n := uint(CodeLen(v, order))
	v += 1 << order
	for ; n > 32; n -= 16 {
		w.Bits(uint32(v>>(n-16))&0xffff, 16)
	}
	w.Bits(uint32(v&(1<<n-1)), n)
}

// zigzag maps 0, -1, 1, -2 to 0, 1, 2, 3, so that a value near zero has a short code.
func zigzag(v space.Length) uint32 { return uint32(v<<1 ^ v>>31) }

func unzigzag(v uint32) space.Length { return space.Length(v>>1) ^ -space.Length(v&1) }

func (w *BitWriter) signed(v space.Length, order uint) { w.Code(uint64(zigzag(v)), order) }

// vec writes X and Z in codes of an order. Y has order 0, because it is usually small.
func (w *BitWriter) vec(v space.Vec, order uint) {
	w.signed(v.X, order)
	w.signed(v.Y, 0)
	w.signed(v.Z, order)
}

// Copy writes the first n bits of what another writer made, which must be followed by at least three more bytes.
func (w *BitWriter) Copy(from []byte, n int) {
	for ; n > 0; n -= 32 {
		take := uint(min(n, 32))
		w.Bits(binary.BigEndian.Uint32(from)>>(32-take), take)
		from = from[4:]
	}
}

// Bytes fills the last byte with zeros, and returns all the bytes.
func (w *BitWriter) Bytes() []byte {
	padding := -w.count % 8
	w.Bits(0, padding)
	for ; w.count > 0; w.count -= 8 {
		w.buf = append(w.buf, byte(w.pending>>(w.count-8)))
	}
	return w.buf
}

// BitReader reads what a BitWriter wrote. After a failure every read gives zero.
type BitReader struct {
	data   []byte
	ahead  uint64 // the next bits, in its most significant ones
	count  uint   // how many bits ahead has
	failed bool
}

// NewBitReader returns a reader of data.
func NewBitReader(data []byte) BitReader { return BitReader{data: data} }

// Fail marks the input as malformed.
func (r *BitReader) Fail() { *r = BitReader{failed: true} }

// Err returns codec.ErrMalformed if any read has failed.
func (r *BitReader) Err() error {
	if r.failed {
		return codec.ErrMalformed
	}
	return nil
}

// fill moves as many whole bytes as fit from data into ahead.
func (r *BitReader) fill() {
	for ; r.count <= 56 && len(r.data) > 0; r.data = r.data[1:] {
		r.ahead |= uint64(r.data[0]) << (56 - r.count)
		r.count += 8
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
	r.ahead <<= n
	r.count -= n
	return v
}

// Flag reads one bit.
func (r *BitReader) Flag() bool { return r.Bits(1) != 0 }

// Code reads an exponential Golomb code, and fails if its value is above limit.
func (r *BitReader) Code(order uint, limit uint64) uint64 {
	if r.ahead == 0 {
		r.fill()
	}
	zeros := uint(bits.LeadingZeros64(r.ahead))
	if zeros+order >= maxCodeBits {
		r.Fail()
		return 0
	}
	r.ahead <<= zeros
	r.count -= zeros
	v := r.Bits(zeros+order+1) - 1<<order
	if v > limit || r.failed {
		r.Fail()
		return 0
	}
	return v
}

func (r *BitReader) signed(order uint, limit space.Length) space.Length {
	return unzigzag(uint32(r.Code(order, 2*uint64(limit))))
}

func (r *BitReader) vec(order uint, limit space.Length) space.Vec {
	return space.Vec{X: r.signed(order, limit), Y: r.signed(0, limit), Z: r.signed(order, limit)}
}

// Package codec reads and writes the primitive values of the stored formats.
//
//	Uint, Int     unsigned varint: 7 bits in each byte, the lowest first
//	Signed        zigzag-encoded varint
//	Fixed         8 bytes, little-endian
//	Bytes, Text   | length (unsigned varint) | bytes |
//
// Reading never copies, and malformed input gives ErrMalformed rather than a panic.
package codec

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// ErrMalformed reports bytes that end early or hold an impossible value.
var ErrMalformed = errors.New("malformed encoding")

// AppendString appends the length of s as a varint, and then s.
func AppendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// View returns b as a string without copying. It is valid until b changes.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Unview returns s as bytes without copying. The caller must not modify them.
func Unview(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Reader decodes a buffer. After a failure every read returns a zero value, so callers check Err once, at the end.
type Reader struct {
	data   []byte
	failed bool
}

// NewReader returns a reader whose strings and slices alias data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Fail marks the input as malformed.
func (r *Reader) Fail() {
	r.data = nil
	r.failed = true
}

// Err returns ErrMalformed if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Rest returns the unread bytes.
func (r *Reader) Rest() []byte { return r.data }

// Take reads the next n bytes, without copying.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.data)) {
		r.Fail()
		return nil
	}
	b := r.data[:n:n]
	r.data = r.data[n:]
	return b
}

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	if len(r.data) > 0 && r.data[0] < 0x80 { // fast path for a varint of one byte
		v := r.data[0]
		r.data = r.data[1:]
		return uint64(v)
	}
	v, n := binary.Uvarint(r.data)
	if n <= 0 {
		r.Fail()
		return 0
	}
	r.data = r.data[n:]
	return v
}

// Int reads an unsigned varint, and fails unless it is below 2^63.
func (r *Reader) Int() int64 {
	v := int64(r.Uint())
	if v < 0 {
		r.Fail()
		return 0
	}
	return v
}

// Signed reads a zigzag-encoded varint, as binary.AppendVarint writes it.
func (r *Reader) Signed() int64 {
	v := r.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Fixed reads a 64-bit little-endian integer.
func (r *Reader) Fixed() uint64 {
	if b := r.Take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Bytes reads a string that AppendString wrote, as a slice of the buffer.
func (r *Reader) Bytes() []byte { return r.Take(r.Uint()) }

// Text reads a string that AppendString wrote. The result aliases the buffer.
func (r *Reader) Text() string { return View(r.Bytes()) }

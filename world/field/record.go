package field

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// Record holds the values of some fields. A field that it lacks reads as zero.
//
// It is stored as varints and length-prefixed strings, in the order of the fields:
//
//	set of text fields | set of number fields | each text | each number
type Record struct {
	Has  Set // the fields that the record has
	Text [TextCount]string
	Int  [IntCount]int64
}

// SetText sets a text field. It leaves an empty text out.
func (r *Record) SetText(f Text, value string) {
	if value != "" {
		r.Has |= f.Bit()
		r.Text[f] = value
	}
}

// SetInt sets a number field. It leaves a false flag out, so that "false" and nothing are the same request.
func (r *Record) SetInt(f Int, value int64) {
	if value != 0 || intSpecs[f].Syntax != SyntaxFlag {
		r.Has |= f.Bit()
		r.Int[f] = value
	}
}

// HasText reports whether the record has a text field.
func (r *Record) HasText(f Text) bool { return r.Has&f.Bit() != 0 }

// HasInt reports whether the record has a number field.
func (r *Record) HasInt(f Int) bool { return r.Has&f.Bit() != 0 }

// Append appends the record's stored form.
func (r *Record) Append(dst []byte) []byte {
	texts := uint32(r.Has)
	ints := uint32(r.Has >> firstIntBit)
	dst = binary.AppendUvarint(dst, uint64(texts))
	dst = binary.AppendUvarint(dst, uint64(ints))
	for ; texts != 0; texts &= texts - 1 { // each turn takes the lowest bit that is set, and clears it
		dst = codec.AppendString(dst, r.Text[bits.TrailingZeros32(texts)])
	}
	for ; ints != 0; ints &= ints - 1 {
		dst = binary.AppendUvarint(dst, uint64(r.Int[bits.TrailingZeros32(ints)]))
	}
	return dst
}

// Read replaces r with the next record from the reader. The texts alias the reader's bytes.
func (r *Record) Read(in *codec.Reader) {
	texts := in.Uint()
	ints := in.Uint()
	if texts>>TextCount != 0 || ints>>IntCount != 0 {
		in.Fail()
		return
	}
	*r = Record{Has: Set(texts | ints<<firstIntBit)}
	for ; texts != 0; texts &= texts - 1 {
		r.Text[bits.TrailingZeros64(texts)] = in.Text()
	}
	for ; ints != 0; ints &= ints - 1 {
		r.Int[bits.TrailingZeros64(ints)] = in.Int()
	}
}

// Describe lists the record's fields and their values, for an error message.
func (r *Record) Describe() string {
	var parts []string
	for f := range TextCount {
		if r.HasText(f) {
			parts = append(parts, fmt.Sprintf("%s=%.100q", f.Spec().Name, r.Text[f]))
		}
	}
	for f := range IntCount {
		if r.HasInt(f) {
			parts = append(parts, fmt.Sprintf("%s=%d", f.Spec().Name, r.Int[f]))
		}
	}
	return strings.Join(parts, " ")
}

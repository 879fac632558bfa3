package schema

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// Order encodes the entries of one index, so that their bytes sort as the index does:
//
//	entry   | the index's id, as a varint | each of its fields | the row's key |
//	text    | its bytes, which have no zero | 0 |
//	number  | 0x80 + n | n bytes, big-endian |              if it is not negative
//	        | 0x7f - n | n bytes, in two's complement |     if it is
//
// A number has as few bytes as it needs. Every bit of a field that descends is flipped.
type Order struct {
	Index
	// Prefix begins each of the index's entries, and no other index's.
	Prefix []byte

	columns []column
}

type column struct {
	Field
	position int
	// flip is 0xff if the field descends, and otherwise 0.
	flip byte
}

const (
	// zeroTag begins the number 0, and minusOneTag the number -1.
	zeroTag     = 0x80
	minusOneTag = 0x7f
)

// IndexPrefix returns the bytes that begin the entries of the index with an id.
func IndexPrefix(id int64) []byte { return binary.AppendUvarint(nil, uint64(id)) }

func newOrder(table *Table, index Index) Order {
	o := Order{Index: index, Prefix: IndexPrefix(index.ID)}
	for _, name := range index.Fields {
		name, descends := strings.CutPrefix(name, "-")
		c := column{position: table.position(name)}
		c.Field = table.Fields[c.position]
		if descends {
			c.flip = 0xff
		}
		o.columns = append(o.columns, c)
	}
	return o
}

// AppendFields appends a row's entry without the row's key. Rows are equal for a unique index if this is equal.
func (o *Order) AppendFields(dst []byte, cells []Cell) []byte {
	dst = append(dst, o.Prefix...)
	for i := range o.columns {
		dst = o.columns[i].append(dst, cells[o.columns[i].position])
	}
	return dst
}

// AppendEntry appends a row's whole entry.
func (o *Order) AppendEntry(dst []byte, cells []Cell, key string) []byte {
	return append(o.AppendFields(dst, cells), key...)
}

// SameFields reports whether two values have the same place in the index.
func (o *Order) SameFields(a, b []Cell) bool {
	for i := range o.columns {
		if position := o.columns[i].position; a[position] != b[position] {
			return false
		}
	}
	return true
}

// AppendValue appends the index's field number i, whose value is given as JSON.
func (o *Order) AppendValue(dst []byte, i int, value string) ([]byte, error) {
	if i >= len(o.columns) {
		return dst, fmt.Errorf("the index %s has only the fields %s", o.Name, strings.Join(o.Fields, ", "))
	}
	c := &o.columns[i]
	s := jsonscan.New(value)
	cell, err := c.Type.read(&s)
	s.End()
	if err != nil {
		return dst, fmt.Errorf("the field %s %w", c.Name, err)
	}
	return c.append(dst, cell), s.Err()
}

func (c *column) append(dst []byte, cell Cell) []byte {
	start := len(dst)
	if c.Type == Text {
		dst = append(dst, cell.Text...)
		dst = append(dst, 0)
	} else {
		dst = appendOrderedInt(dst, cell.Int)
	}
	for i := start; c.flip != 0 && i < len(dst); i++ {
		dst[i] ^= c.flip
	}
	return dst
}

func appendOrderedInt(dst []byte, value int64) []byte {
	size := (bits.Len64(uint64(max(value, ^value))) + 7) / 8
	if value < 0 {
		dst = append(dst, byte(minusOneTag-size))
	} else {
		dst = append(dst, byte(zeroTag+size))
	}
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(value>>shift))
	}
	return dst
}

// RowKey returns the key of the row that one of the index's entries stands for. It aliases the entry.
func (o *Order) RowKey(entry []byte) []byte {
	rest := entry[len(o.Prefix):]
	for i := range o.columns {
		c := &o.columns[i]
		if c.Type == Text {
			rest = rest[bytes.IndexByte(rest, c.flip)+1:]
			continue
		}
		tag := int(rest[0] ^ c.flip)
		rest = rest[1+max(tag-zeroTag, minusOneTag-tag):]
	}
	return rest
}

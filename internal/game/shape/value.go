package shape

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// at is a reflect.Value, and costs no allocation.
func (s *Shape) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(s.goType, p).Elem() }

// Append encodes the value at p.
func (s *Shape) Append(dst []byte, p unsafe.Pointer) []byte {
	switch s.Kind {
	case Struct:
		for _, f := range s.Fields {
			dst = f.Append(dst, unsafe.Add(p, f.offset))
		}
	case Int:
		dst = binary.AppendVarint(dst, int64(load(p, s.Bits)<<(64-s.Bits))>>(64-s.Bits))
	case Uint:
		dst = binary.AppendUvarint(dst, load(p, s.Bits))
	case Bool:
		dst = append(dst, *(*byte)(p))
	case Float:
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.at(p).Float()))
	case String:
		dst = codec.AppendString(dst, *(*string)(p))
	case List:
		list := s.at(p)
		dst = binary.AppendUvarint(dst, uint64(list.Len()))
		for i := range list.Len() {
			dst = s.Elem.Append(dst, unsafe.Pointer(list.Index(i).UnsafeAddr()))
		}
	}
	return dst
}

func load(p unsafe.Pointer, bits int) uint64 {
	switch bits {
	case 8:
		return uint64(*(*uint8)(p))
	case 16:
		return uint64(*(*uint16)(p))
	case 32:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func store(p unsafe.Pointer, bits int, v uint64) {
	switch bits {
	case 8:
		*(*uint8)(p) = uint8(v)
	case 16:
		*(*uint16)(p) = uint16(v)
	case 32:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

// count reads a list's length. No list of elements that take space is longer than the bytes that are left.
func count(r *codec.Reader) int {
	n := r.Uint()
	if n > uint64(len(r.Rest())) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Read decodes a value of a shape that s takes into the zero value at p. Fields go by name.
func (s *Shape) Read(r *codec.Reader, stored *Shape, p unsafe.Pointer) {
	switch stored.Kind {
	case Struct:
		for _, was := range stored.Fields {
			f := was
			if s != stored {
				f = s.field(was.Name)
			}
			if f == nil {
				was.AppendJSON(nil, r)
			} else {
				f.Read(r, was, unsafe.Add(p, f.offset))
			}
		}
	case Int:
		store(p, s.Bits, uint64(r.Signed()))
	case Uint:
		store(p, s.Bits, r.Uint())
	case Bool:
		*(*bool)(p) = r.Uint() != 0
	case Float:
		s.at(p).SetFloat(math.Float64frombits(r.Fixed()))
	case String:
		*(*string)(p) = string(r.Bytes())
	case List:
		list := s.at(p)
		n := count(r)
		if list.Kind() == reflect.Slice && n > 0 {
			list.Grow(n)
			list.SetLen(n)
		}
		for i := range min(n, list.Len()) {
			s.Elem.Read(r, stored.Elem, unsafe.Pointer(list.Index(i).UnsafeAddr()))
		}
	}
}

var shapes sync.Map // by reflect.Type

// Decode sets what a pointer points at to a value of this shape.
func (s *Shape) Decode(data []byte, pointer any) (err error) {
	p := reflect.ValueOf(pointer)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return fmt.Errorf("a %T is no pointer to a value", pointer)
	}
	known, _ := shapes.Load(p.Type())
	own, _ := known.(*Shape)
	if own == nil {
		own, err = Of(p.Type().Elem())
		if err != nil {
			return err
		}
		shapes.Store(p.Type(), own)
	}
	if err := own.Takes(s); err != nil {
		return fmt.Errorf("it does not fit a %s: %w", p.Type().Elem(), err)
	}
	r := codec.NewReader(data)
	p.Elem().SetZero()
	own.Read(&r, s, p.UnsafePointer())
	return r.Err()
}

// AppendJSON spells a value. As in the API, a 64-bit number is a string; so is a float that JSON lacks.
func (s *Shape) AppendJSON(dst []byte, r *codec.Reader) []byte {
	var number string
	quoted := s.Bits == 64
	switch s.Kind {
	case Struct:
		dst = append(dst, '{')
		for _, f := range s.Fields {
			dst = f.AppendJSON(jsonscan.Key(dst, f.Name), r)
		}
		return append(dst, '}')
	case List:
		dst = append(dst, '[')
		for range count(r) {
			dst = s.Elem.AppendJSON(jsonscan.Comma(dst), r)
		}
		return append(dst, ']')
	case Bool:
		return strconv.AppendBool(dst, r.Uint() != 0)
	case String:
		return jsonscan.AppendText(dst, strings.ToValidUTF8(r.Text(), "\uFFFD"))
	case Int:
		number = strconv.FormatInt(r.Signed(), 10)
	case Uint:
		number = strconv.FormatUint(r.Uint(), 10)
	case Float:
		f := math.Float64frombits(r.Fixed())
		number = strconv.FormatFloat(f, 'g', -1, 64)
		quoted = math.IsNaN(f) || math.IsInf(f, 0)
	}
	if quoted {
		return jsonscan.AppendText(dst, number)
	}
	return append(dst, number...)
}

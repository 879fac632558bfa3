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

// valueAt returns the value at p as a reflect.Value, without allocating.
func (s *Shape) valueAt(p unsafe.Pointer) reflect.Value { return reflect.NewAt(s.goType, p).Elem() }

// Append appends the encoding of the value at p to dst.
func (s *Shape) Append(dst []byte, p unsafe.Pointer) []byte {
	switch s.Kind {
	case Struct:
		for _, f := range s.Fields {
			dst = f.Append(dst, unsafe.Add(p, f.offset))
		}
	case Int:
		unusedBits := 64 - s.Bits
		signExtended := int64(loadUint(p, s.Bits)<<unusedBits) >> unusedBits
		dst = binary.AppendVarint(dst, signExtended)
	case Uint:
		dst = binary.AppendUvarint(dst, loadUint(p, s.Bits))
	case Bool:
		dst = append(dst, *(*byte)(p))
	case Float:
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(s.valueAt(p).Float()))
	case String:
		dst = codec.AppendString(dst, *(*string)(p))
	case List:
		list := s.valueAt(p)
		dst = binary.AppendUvarint(dst, uint64(list.Len()))
		for i := range list.Len() {
			dst = s.Elem.Append(dst, unsafe.Pointer(list.Index(i).UnsafeAddr()))
		}
	}
	return dst
}

func loadUint(p unsafe.Pointer, bits int) uint64 {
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

func storeUint(p unsafe.Pointer, bits int, v uint64) {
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

// readLength reads a list's length. Each element takes at least a byte, so it fails the reader if the length exceeds
// the bytes that remain.
func readLength(r *codec.Reader) int {
	n := r.Uint()
	if n > uint64(len(r.Rest())) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Read decodes a value of the stored shape into the zero value at p, matching fields by name. The stored shape must
// have passed s.CheckCanRead.
func (s *Shape) Read(r *codec.Reader, stored *Shape, p unsafe.Pointer) {
	switch stored.Kind {
	case Struct:
		for _, storedField := range stored.Fields {
			field := storedField
			if s != stored {
				field = s.field(storedField.Name)
			}
			if field == nil {
				storedField.AppendJSON(nil, r) // skips the value of a field that has been removed
			} else {
				field.Read(r, storedField, unsafe.Add(p, field.offset))
			}
		}
	case Int:
		storeUint(p, s.Bits, uint64(r.Signed()))
	case Uint:
		storeUint(p, s.Bits, r.Uint())
	case Bool:
		*(*bool)(p) = r.Uint() != 0
	case Float:
		s.valueAt(p).SetFloat(math.Float64frombits(r.Fixed()))
	case String:
		*(*string)(p) = string(r.Bytes())
	case List:
		list := s.valueAt(p)
		n := readLength(r)
		if list.Kind() == reflect.Slice && n > 0 {
			list.Grow(n)
			list.SetLen(n)
		}
		for i := range min(n, list.Len()) {
			s.Elem.Read(r, stored.Elem, unsafe.Pointer(list.Index(i).UnsafeAddr()))
		}
	}
}

// shapeCache maps a pointer's reflect.Type to the shape of the type that it points to.
var shapeCache sync.Map

func shapeOfTarget(pointerType reflect.Type) (*Shape, error) {
	if cached, found := shapeCache.Load(pointerType); found {
		return cached.(*Shape), nil
	}
	target, err := Of(pointerType.Elem())
	if err != nil {
		return nil, err
	}
	shapeCache.Store(pointerType, target)
	return target, nil
}

// Decode decodes data, which has shape s, into the value that pointer points to.
func (s *Shape) Decode(data []byte, pointer any) error {
	p := reflect.ValueOf(pointer)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return fmt.Errorf("a %T is no pointer to a value", pointer)
	}
	target, err := shapeOfTarget(p.Type())
	if err != nil {
		return err
	}
	if err := target.CheckCanRead(s); err != nil {
		return fmt.Errorf("it does not fit a %s: %w", p.Type().Elem(), err)
	}

	r := codec.NewReader(data)
	p.Elem().SetZero()
	target.Read(&r, s, p.UnsafePointer())
	return r.Err()
}

// AppendJSON reads a value from r and appends it to dst as JSON. As in the HTTP API, a 64-bit integer becomes a string.
// So do NaN and the infinities, which JSON lacks.
func (s *Shape) AppendJSON(dst []byte, r *codec.Reader) []byte {
	var number string
	quoted := s.Bits == 64
	switch s.Kind {
	case Struct:
		dst = append(dst, '{')
		for _, f := range s.Fields {
			dst = jsonscan.Key(dst, f.Name)
			dst = f.AppendJSON(dst, r)
		}
		return append(dst, '}')
	case List:
		dst = append(dst, '[')
		for range readLength(r) {
			dst = jsonscan.Comma(dst)
			dst = s.Elem.AppendJSON(dst, r)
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

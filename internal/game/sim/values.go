package sim

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/world"
)

// Scratch returns a pointer to a reusable value of a declared type, so that encoding and decoding allocate nothing.
func (inv *Invocation) Scratch(d *DeclaredType) unsafe.Pointer {
	inv.checkRunning()
	if !inv.sim.rules.includes(d.rules) {
		panic(fmt.Sprintf("worldd: the %s %s is of another game", d.Of, d.Name))
	}
	scratch := &inv.sim.scratchValues[d.index]
	if *scratch == nil {
		*scratch = reflect.New(d.goType).UnsafePointer()
	}
	return *scratch
}

// Encode returns the type id and the stored form of the value at p. The bytes are valid until the next call.
func (inv *Invocation) Encode(d *DeclaredType, p unsafe.Pointer) (typeID int64, data []byte) {
	s := inv.sim
	s.encodeBuf = d.shape.Append(s.encodeBuf[:0], p)
	if len(s.encodeBuf) > contract.MaxValueBytes {
		inv.Refuse("too_complex", "the %s %s would have %d bytes, and the limit is %d",
			d.Of, d.Name, len(s.encodeBuf), contract.MaxValueBytes)
	}
	return s.typeIDs[d.index], s.encodeBuf
}

// Decode reads a stored value into the zero value at p, upgrading it if it is of an earlier version.
func (inv *Invocation) Decode(d *DeclaredType, typeID int64, data []byte, p unsafe.Pointer) {
	stored := inv.sim.storedTypes[typeID]
	if typeID == inv.sim.typeIDs[d.index] {
		stored.shape = d.shape // given its own shape, Read need not match the fields by name
	}
	d.decode(stored, data, p)
}

// decode reads a stored value into the zero value at p. It panics if it cannot.
func (d *DeclaredType) decode(stored storedType, data []byte, p unsafe.Pointer) {
	r := codec.NewReader(data)
	up, hasUpgrade := d.upgrades[stored.version]
	switch {
	case stored.version == d.Version:
		d.shape.Read(&r, stored.shape, p)
	case hasUpgrade:
		old := reflect.New(up.goType).UnsafePointer()
		up.shape.Read(&r, stored.shape, old)
		up.apply(old, p)
	default:
		panic(fmt.Sprintf("worldd: the %s %s is stored at version %d, and this release of the game has only %d",
			d.Of, d.Name, stored.version, d.Version))
	}
	if r.Err() != nil {
		panic(fmt.Sprintf("worldd: the stored %s %s does not fit its type", d.Of, d.Name))
	}
}

// Converter re-encodes a stored value in its declared type's current shape. It reports false if the game's upgrade
// fails or the result is too large.
type Converter func(data []byte) (value []byte, ok bool)

// ConverterFrom returns the converter for values of a stored type, or nil if d cannot read those values.
func (d *DeclaredType) ConverterFrom(from world.Type) Converter {
	parsed, err := shape.Parse(from.Shape)
	if err != nil || from.Version > d.Version {
		return nil
	}
	stored := storedType{version: from.Version, shape: parsed}
	if d.checkCanRead(stored) != nil {
		return nil
	}
	if from.Version == d.Version && d.shape.CheckCanRead(parsed) != nil { // checkCanRead accepts any notice
		return nil
	}

	return func(data []byte) (value []byte, ok bool) {
		defer func() {
			panicked := recover() != nil
			ok = !panicked && len(value) <= contract.MaxValueBytes
		}()
		p := reflect.New(d.goType).UnsafePointer()
		d.decode(stored, data, p)
		return d.shape.Append(nil, p), true
	}
}

// ReadNotice decodes a notice into the value that pointer points to, as a client would.
func ReadNotice(noticeType world.Type, data []byte, pointer any) error {
	stored, err := shape.Parse(noticeType.Shape)
	if err != nil {
		return err
	}
	return stored.Decode(data, pointer)
}

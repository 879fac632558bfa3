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

// MaxValueBytes bounds a component, a timer's arguments and a notice, as stored.
const MaxValueBytes = contract.MaxValueBytes

// Scratch returns the place of a value of the kind, so that reading and writing one allocate nothing.
func (tx *Tx) Scratch(k *Kind) unsafe.Pointer {
	tx.Txn()
	if k.rules != tx.sim.rules {
		panic(fmt.Sprintf("worldd: the %s %s is of another game", k.Of, k.Name))
	}
	return tx.sim.scratch[k.index]
}

// Encode returns the value at p as it is stored, until the next call.
func (tx *Tx) Encode(k *Kind, p unsafe.Pointer) (typeID int64, data []byte) {
	s := tx.sim
	s.buf = k.shape.Append(s.buf[:0], p)
	if len(s.buf) > MaxValueBytes {
		tx.Refuse("too_complex", "the %s %s would have %d bytes, and the limit is %d", k.Of, k.Name, len(s.buf), MaxValueBytes)
	}
	return s.typeIDs[k.index], s.buf
}

// Decode reads a stored value into the zero value at p, and upgrades an old one.
func (tx *Tx) Decode(k *Kind, typeID int64, data []byte, p unsafe.Pointer) {
	stored := tx.sim.stored[typeID]
	if typeID == tx.sim.typeIDs[k.index] {
		stored.shape = k.shape
	}
	k.decode(stored, data, p)
}

func (k *Kind) decode(stored storedType, data []byte, p unsafe.Pointer) {
	r := codec.NewReader(data)
	switch u, old := k.upgrades[stored.version]; {
	case stored.version == k.Version:
		k.shape.Read(&r, stored.shape, p)
	case old:
		value := reflect.New(u.goType).UnsafePointer()
		u.shape.Read(&r, stored.shape, value)
		u.apply(value, p)
	default:
		panic(fmt.Sprintf("worldd: the %s %s is stored at version %d, and this release of the game has only %d", k.Of, k.Name, stored.version, k.Version))
	}
	if r.Err() != nil {
		panic(fmt.Sprintf("worldd: the stored %s %s does not fit its type", k.Of, k.Name))
	}
}

// Converter turns a stored value into the kind's present shape. It reports false if the game's upgrade fails.
type Converter func(data []byte) (value []byte, ok bool)

// ConverterFrom returns the converter for values of a stored type, or nil if the kind cannot read them.
func (k *Kind) ConverterFrom(t world.Type) Converter {
	parsed, err := shape.Parse(t.Shape)
	if err != nil || t.Version > k.Version {
		return nil
	}
	stored := storedType{t.Version, parsed}
	if k.checkStored(stored) != nil || t.Version == k.Version && k.shape.Takes(parsed) != nil {
		return nil
	}
	return func(data []byte) (value []byte, ok bool) {
		defer func() { ok = recover() == nil && len(value) <= MaxValueBytes }()
		p := reflect.New(k.goType).UnsafePointer()
		k.decode(stored, data, p)
		return k.shape.Append(nil, p), true
	}
}

// ReadNotice decodes a notice into what a pointer points at, as a client would.
func ReadNotice(t world.Type, data []byte, pointer any) error {
	stored, err := shape.Parse(t.Shape)
	if err != nil {
		return err
	}
	return stored.Decode(data, pointer)
}

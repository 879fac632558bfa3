package wire

import (
	"encoding/binary"
	"math"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Kind is the first byte of a message of the reliable lane. A reader skips one that it does not know, and what follows the fields that it does.
type Kind byte

// The messages of a node.
const (
	KindSchema Kind = iota + 1
	KindWelcome
	KindNodes
	KindEntity
	KindLeave
	KindViewComplete
	KindZone
	KindNotice
	KindMissed
	KindAnswer
	KindHoldingsReset
	KindHolding
	KindHoldingsComplete
	KindGround
	KindCentre
	KindChunk
	KindGroundComplete
	nodeKindsEnd
)

// FromNode reports whether it is one of those.
func (k Kind) FromNode() bool { return k >= KindSchema && k < nodeKindsEnd }

// The messages of a client.
const (
	KindCommand Kind = iota + 64
	KindTarget
	KindLogout
)

func flag(set bool, bit int64) int64 {
	if set {
		return bit
	}
	return 0
}

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

func appendVec(dst []byte, v space.Vec) []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, int64(v.X)), int64(v.Y)), int64(v.Z))
}

func readVec(r *codec.Reader) space.Vec {
	part := func() space.Length {
		v := r.Signed()
		if v < math.MinInt32 || v > math.MaxInt32 {
			r.Fail()
		}
		return space.Length(v)
	}
	return space.Vec{X: part(), Y: part(), Z: part()}
}

// Begin appends a kind and numbers, which is all that some messages have.
func (k Kind) Begin(dst []byte, numbers ...int64) []byte {
	return appendNumbers(append(dst, byte(k)), numbers...)
}

// With appends a message that has numbers and then a string: a schema, a zone, a notice or an answer.
func (k Kind) With(dst, data []byte, numbers ...int64) []byte {
	return codec.AppendString(k.Begin(dst, numbers...), codec.View(data))
}

// Welcome says that the connection has its session.
type Welcome struct {
	Generation, Entity int64
	Rate               Rate
	Account, Character string
}

// Append encodes the message.
func (m *Welcome) Append(dst []byte) []byte {
	return codec.AppendString(codec.AppendString(KindWelcome.Begin(dst, m.Generation, m.Entity, int64(m.Rate)), m.Account), m.Character)
}

// ReadWelcome decodes what follows the kind, as do the other readers.
func ReadWelcome(r *codec.Reader) Welcome {
	m := Welcome{r.Int(), r.Int(), Rate(r.Int()), string(r.Bytes()), string(r.Bytes())}
	if m.Rate < 1 || m.Rate > MaxTickRate {
		r.Fail()
	}
	return m
}

// The flags of an entity message.
const (
	// Enters gives the slot an entity, or its entity afresh, with no components but those that follow.
	Enters = 1 << iota
	// Partial says that the entity is not to be shown yet, since more of its components follow.
	Partial
	// Tracked is set for an entity that is in sight, and is not the player's own.
	Tracked
	IsPlayer
)

// Entity is the head of an entity message. Components follow it.
type Entity struct {
	Slot, Flags int64
	// These come only as it enters.
	ID, Parent int64
	Offset     space.Vec
	// If it is tracked, Sample has no baseline, and begins at Tick.
	Tick   int64
	Sample []byte
}

// Append encodes the head, of a message with that many components.
func (m *Entity) Append(dst []byte, components int) []byte {
	dst = KindEntity.Begin(dst, m.Slot, m.Flags)
	if m.Flags&Enters != 0 {
		dst = appendNumbers(dst, m.ID, m.Parent)
		if m.Parent != 0 {
			dst = appendVec(dst, m.Offset)
		}
		if m.Flags&Tracked != 0 {
			dst = codec.AppendString(appendNumbers(dst, m.Tick), codec.View(m.Sample))
		}
	}
	return appendNumbers(dst, int64(components))
}

// ReadEntity decodes the head.
func ReadEntity(r *codec.Reader) (m Entity, components int64) {
	m.Slot = r.Int()
	m.Flags = r.Int()
	if m.Flags&Enters != 0 {
		m.ID = r.Int()
		m.Parent = r.Int()
		if m.Parent != 0 {
			m.Offset = readVec(r)
		}
		if m.Flags&Tracked != 0 {
			m.Tick = r.Int()
			m.Sample = r.Bytes()
		}
	}
	if m.Slot >= MaxSlots || m.Tick > MaxTick {
		r.Fail()
	}
	return m, r.Int()
}

// AppendComponent encodes a component's value, or that it has been removed.
func AppendComponent(dst []byte, index int, data []byte, removed bool) []byte {
	dst = appendNumbers(dst, 2*int64(index)+flag(removed, 1))
	if removed {
		return dst
	}
	return codec.AppendString(dst, codec.View(data))
}

// ReadComponent decodes one.
func ReadComponent(r *codec.Reader) (index int64, data []byte, removed bool) {
	index = r.Int()
	if index%2 == 1 {
		return index / 2, nil, true
	}
	return index / 2, r.Bytes(), false
}

// Holding is an item, or else a container's balance, or else a container.
type Holding struct {
	Container, Currency string
	Item                int64
	Gone                bool
	// Amount is a balance, an item's quantity, or a container's capacity, which is -1 for no limit.
	Amount, Version   int64
	Kind, Slot, Attrs string
}

// Append encodes the message.
func (m *Holding) Append(dst []byte) []byte {
	dst = codec.AppendString(codec.AppendString(KindHolding.Begin(dst, flag(m.Gone, 1), m.Item), m.Container), m.Currency)
	if m.Gone {
		return dst
	}
	dst = binary.AppendVarint(dst, m.Amount)
	if m.Item == 0 {
		return dst
	}
	return codec.AppendString(codec.AppendString(codec.AppendString(appendNumbers(dst, m.Version), m.Kind), m.Slot), m.Attrs)
}

// ReadHolding decodes one.
func ReadHolding(r *codec.Reader) Holding {
	m := Holding{Gone: r.Uint()&1 != 0, Item: r.Int(), Container: string(r.Bytes()), Currency: string(r.Bytes())}
	if !m.Gone {
		m.Amount = r.Signed()
		if m.Item != 0 {
			m.Version = r.Int()
			m.Kind = string(r.Bytes())
			m.Slot = string(r.Bytes())
			m.Attrs = string(r.Bytes())
		}
	}
	return m
}

// Command is one of a session's, numbered from 1. The client has the answers up to Heard.
type Command struct {
	Number, Heard int64
	Name          string
	Args          []byte // JSON
}

// Size returns what the command counts toward CommandBytes.
func (m *Command) Size() int { return len(m.Name) + len(m.Args) }

// Append encodes the message.
func (m *Command) Append(dst []byte) []byte {
	return codec.AppendString(codec.AppendString(KindCommand.Begin(dst, m.Number, m.Heard), m.Name), codec.View(m.Args))
}

// ReadCommand decodes one, into memory of its own.
func ReadCommand(r *codec.Reader) Command {
	return Command{r.Int(), r.Int(), string(r.Bytes()), append([]byte{}, r.Bytes()...)}
}

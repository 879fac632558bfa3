package wire

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Kind is the first byte of a message of the reliable lane. A reader skips a message whose kind it does not know,
// and any bytes after the fields that it does know.
type Kind byte

// The kinds of message that a node sends.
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
	KindRows
	KindViewEnded
	KindResult
	KindSchemaEdits
	KindDeployment
	nodeKindsEnd
)

// FromNode reports whether k is a known kind of message that a node sends.
func (k Kind) FromNode() bool { return k >= KindSchema && k < nodeKindsEnd }

// The kinds of message that a client sends.
const (
	KindCommand Kind = iota + 64
	KindTarget
	KindLogout
	KindQuery
	KindSubscribe
	KindUnsubscribe
)

// Append begins a message with its kind and some numbers. Some messages have nothing more.
func (k Kind) Append(dst []byte, numbers ...int64) []byte {
	return appendNumbers(append(dst, byte(k)), numbers...)
}

// AppendWithBytes appends a message that has numbers and then data, such as a notice or an answer.
func (k Kind) AppendWithBytes(dst, data []byte, numbers ...int64) []byte {
	return appendBytes(k.Append(dst, numbers...), data)
}

// Welcome is the message that gives a connection its session.
type Welcome struct {
	Generation, Entity int64
	Rate               Rate
	Account, Character string
}

// Append encodes the message.
func (m *Welcome) Append(dst []byte) []byte {
	dst = KindWelcome.Append(dst, m.Generation, m.Entity, int64(m.Rate))
	dst = codec.AppendString(dst, m.Account)
	return codec.AppendString(dst, m.Character)
}

// ReadWelcome decodes a welcome message.
func ReadWelcome(r *codec.Reader) Welcome {
	m := Welcome{
		Generation: r.Int(),
		Entity:     r.Int(),
		Rate:       Rate(r.Int()),
		Account:    string(r.Bytes()),
		Character:  string(r.Bytes()),
	}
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
	// IsPlayer is set for a player's entity.
	IsPlayer
)

// Entity is the head of an entity message. Components follow it.
type Entity struct {
	Slot, Flags int64
	// These are sent only with Enters.
	ID, Parent int64
	Offset     space.Vec
	// These are sent only with Enters and Tracked. Sample has no baseline, and begins at Tick.
	Tick   int64
	Sample []byte
}

// Append encodes the head of a message that has so many components.
func (m *Entity) Append(dst []byte, components int) []byte {
	dst = KindEntity.Append(dst, m.Slot, m.Flags)
	if m.Flags&Enters != 0 {
		dst = appendNumbers(dst, m.ID, m.Parent)
		if m.Parent != 0 {
			dst = appendVec(dst, m.Offset)
		}
		if m.Flags&Tracked != 0 {
			dst = appendNumbers(dst, m.Tick)
			dst = appendBytes(dst, m.Sample)
		}
	}
	return appendNumbers(dst, int64(components))
}

// ReadEntity decodes the head of an entity message, and how many components follow it.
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
	return appendBytes(dst, data)
}

// ReadComponent decodes a component's index in the schema, and its value or that it has been removed.
func ReadComponent(r *codec.Reader) (index int64, data []byte, removed bool) {
	index = r.Int()
	if index%2 == 1 {
		return index / 2, nil, true
	}
	return index / 2, r.Bytes(), false
}

// Holding is the message about an item, if Item is set. Otherwise it is about a container's balance, if Currency is
// set, or else about the container itself.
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
	dst = KindHolding.Append(dst, flag(m.Gone, 1), m.Item)
	dst = codec.AppendString(dst, m.Container)
	dst = codec.AppendString(dst, m.Currency)
	if m.Gone {
		return dst
	}
	dst = binary.AppendVarint(dst, m.Amount)
	if m.Item == 0 {
		return dst
	}
	dst = appendNumbers(dst, m.Version)
	dst = codec.AppendString(dst, m.Kind)
	dst = codec.AppendString(dst, m.Slot)
	return codec.AppendString(dst, m.Attrs)
}

// ReadHolding decodes a holding message.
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

// Command is the message with which a client asks for one of the game's commands to be run.
type Command struct {
	Number     int64 // counts from 1 through the session
	LastAnswer int64 // the number of the last command whose answer the client has
	Name       string
	Args       []byte // JSON
}

// Size returns what the command counts toward MaxUnansweredBytes.
func (m *Command) Size() int { return len(m.Name) + len(m.Args) }

// Append encodes the message.
func (m *Command) Append(dst []byte) []byte {
	dst = KindCommand.Append(dst, m.Number, m.LastAnswer)
	dst = codec.AppendString(dst, m.Name)
	return appendBytes(dst, m.Args)
}

// ReadCommand decodes a command message, into memory of its own.
func ReadCommand(r *codec.Reader) Command {
	return Command{Number: r.Int(), LastAnswer: r.Int(), Name: string(r.Bytes()), Args: append([]byte{}, r.Bytes()...)}
}

package world

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Reach is the kind of a notice's scope. The numbers are a stored format.
type Reach uint8

// The kinds of scope.
const (
	ToAccount Reach = iota
	ToGroup
	ToRadius
	ToZone
	ToAll
)

// Scope says which players are sent a notice.
type Scope struct {
	Reach  Reach
	Target string       // the account, the group, or the zone; for ToAll, the ids of those left out, as uvarints
	Around space.Sphere // for ToRadius
}

// AllExcept returns the scope of every player whose entity is not one of the given ones.
func AllExcept(entities []int64) Scope {
	var target []byte
	for _, id := range entities {
		target = binary.AppendUvarint(target, uint64(id))
	}
	return Scope{Reach: ToAll, Target: string(target)}
}

// Excepted returns the set of the entities that a ToAll scope leaves out.
func (s Scope) Excepted() map[int64]bool {
	excepted := map[int64]bool{}
	for rest := []byte(s.Target); len(rest) > 0; {
		id, size := binary.Uvarint(rest)
		if size <= 0 {
			break
		}
		excepted[int64(id)] = true
		rest = rest[size:]
	}
	return excepted
}

// Notice is a message to the players who are in its scope when it is committed. It is stored with its transaction,
// but it is not an event: it changes no state and takes no seq.
type Notice struct {
	Scope
	Type int64
	Data []byte
}

// Notify adds a notice to the transaction.
func (t *Txn) Notify(n Notice) error {
	t.checkWritable()
	t.notices = append(t.notices, byte(n.Reach))
	t.notices = codec.AppendString(t.notices, n.Target)
	t.notices = appendVec(t.notices, n.Around.Centre)
	t.notices = appendNumbers(t.notices, int64(n.Around.Radius), n.Type)
	t.notices = codec.AppendString(t.notices, codec.View(n.Data))
	if len(t.notices) > MaxNoticeBytes {
		return t.refuse("too_complex", "a transaction has at most %d bytes of notices", MaxNoticeBytes)
	}
	return nil
}

// EachNotice calls fn for each of the transaction's notices. They alias the transaction.
func (tx *Transaction) EachNotice(fn func(Notice)) {
	for r := codec.NewReader(tx.notices); len(r.Rest()) > 0; {
		var n Notice
		n.Reach = Reach(r.Uint())
		n.Target = r.Text()
		n.Around = space.Sphere{Centre: readVec(&r), Radius: space.Length(r.Int())}
		n.Type = r.Int()
		n.Data = r.Bytes()
		if r.Err() == nil {
			fn(n)
		}
	}
}

// InScope reports whether an account's player is within a scope.
func (w *World) InScope(account string, s Scope) bool {
	p, online := w.Player(account)
	if !online {
		return false
	}
	entity, _ := w.Entity(p.Entity)
	zone, at := w.Locate(entity)
	switch s.Reach {
	case ToAccount:
		return account == s.Target
	case ToGroup:
		return w.InGroup(p.Entity, s.Target)
	case ToRadius:
		// A radius crosses the borders of the open world's zones, but never enters or leaves an instance.
		_, inInstance := Template(zone)
		_, fromInstance := Template(s.Target)
		isSamePlace := zone == s.Target || !inInstance && !fromInstance
		return isSamePlace && s.Around.Contains(at)
	case ToZone:
		return zone == s.Target
	}
	return s.Reach == ToAll && !s.Excepted()[p.Entity]
}

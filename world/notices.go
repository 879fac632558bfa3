package world

import (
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

// Scope says who hears a notice.
type Scope struct {
	Reach  Reach
	Target string // the account, the group, or the zone
	Around space.Sphere
}

// Notice is a message to the players who are there. It rides with its transaction, and is no event.
type Notice struct {
	Scope
	Type int64
	Data []byte
}

// Notify adds a notice to the transaction.
func (t *Txn) Notify(n Notice) error {
	t.notices = appendVec(codec.AppendString(append(t.notices, byte(n.Reach)), n.Target), n.Around.Centre)
	t.notices = codec.AppendString(appendNumbers(t.notices, int64(n.Around.Radius), n.Type), codec.View(n.Data))
	if len(t.notices) > MaxNoticeBytes {
		return t.refuse("too_complex", "a transaction has at most %d bytes of notices", MaxNoticeBytes)
	}
	return nil
}

// EachNotice gives the transaction's notices, which alias it.
func (tx *Tx) EachNotice(fn func(Notice)) {
	for r := codec.NewReader(tx.notices); len(r.Rest()) > 0; {
		n := Notice{Scope{Reach(r.Uint()), r.Text(), space.Sphere{Centre: readVec(&r), Radius: space.Length(r.Int())}}, r.Int(), r.Bytes()}
		if r.Err() == nil {
			fn(n)
		}
	}
}

// Hears reports whether an account's player is within a scope.
func (w *World) Hears(account string, s Scope) bool {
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
		_, inside := Template(zone)
		_, fromInside := Template(s.Target)
		return (zone == s.Target || !inside && !fromInside) && s.Around.Contains(at)
	case ToZone:
		return zone == s.Target
	}
	return s.Reach == ToAll
}

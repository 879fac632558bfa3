package world

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// A hold keeps its goods in a container, "account/hold/name", so they are conserved, audited and hibernated as any
// others are. A container's name cannot have a '/', so no ordinary op can name that one. The hold's source and expiry
// are in hot rows, which stay in memory while the account hibernates.

// holdInfix stands between the account and the hold's name in the name of a hold's container.
const holdInfix = "/hold/"

var errNoHold = errors.New("there is no such hold")

// LiveHold is a hold that has not been captured, released or expired. Its strings are copies.
type LiveHold struct {
	Account, Name string
	// From is the holder that the goods came from, and go back to.
	From          string
	ExpiresMicros int64
	// SplitFrom is the stack in From that some of the held items were split off, or 0.
	SplitFrom int64
	// Restored marks a hold that a restore brought back, or that a line of a restore list made again.
	Restored bool
}

// Container returns the name of the container that has the hold's goods.
func (h *LiveHold) Container() string { return HoldContainer(h.Account, h.Name) }

// HoldContainer returns the name of the container that has a hold's goods.
func HoldContainer(account, name string) string { return account + holdInfix + name }

// SplitHold returns the account and the hold's name of a holder that is a hold's container.
func SplitHold(holder string) (account, name string, isHold bool) {
	account = AccountOf(holder)
	name, isHold = strings.CutPrefix(holder[len(account):], holdInfix)
	return account, name, isHold
}

// IsHold reports whether a holder is a hold's container.
func IsHold(holder string) bool {
	_, _, isHold := SplitHold(holder)
	return isHold
}

// IsOfHold reports whether events of this kind begin or end a hold.
func (k EventKind) IsOfHold() bool { return k >= EventHold && k <= EventExpire }

func decodeHold(key, value []byte) LiveHold {
	account, name, _ := SplitHold(string(key))
	r := codec.NewReader(value)
	return LiveHold{
		Account:       account,
		Name:          name,
		ExpiresMicros: r.Int(),
		SplitFrom:     r.Int(),
		Restored:      r.Int() == 1,
		From:          string(r.Rest()),
	}
}

// expiryKey returns the hold's key in holdExpiryTable.
func (h *LiveHold) expiryKey() []byte {
	return append(numberKey(nil, h.ExpiresMicros), h.Container()...)
}

// Hold finds one of an account's live holds, also if the account is hibernated.
func (w *World) Hold(account, name string) (LiveHold, bool) {
	key := []byte(HoldContainer(account, name))
	w.dependOn(holdTable, key)
	value, found := w.tables[holdTable].Get(key)
	if !found {
		return LiveHold{}, false
	}
	return decodeHold(key, value), true
}

// EachHold calls fn for an account's live holds, in the order of their names, until fn returns false.
// If account is "", it goes through those of all accounts. fn must not write to the world.
func (w *World) EachHold(account string, fn func(LiveHold) bool) {
	var prefix []byte
	if account != "" {
		prefix = []byte(account + holdInfix)
	}
	w.scan(holdTable, prefix, func(key, value []byte) bool { return fn(decodeHold(key, value)) })
}

// NextExpiredHold returns the hold that expired first, if any has by the given time. If after is not nil, it looks only
// at the holds that follow that one in the order of expiry.
func (w *World) NextExpiredHold(nowMicros int64, after *LiveHold) (hold LiveHold, found bool) {
	var from []byte
	if after != nil {
		from = append(after.expiryKey(), 0)
	}
	w.tables[holdExpiryTable].Ascend(from, func(key, _ []byte) bool {
		if readNumberKey(key) <= nowMicros {
			account, name, _ := SplitHold(codec.View(key[numberBytes:]))
			hold, found = w.Hold(account, name)
		}
		return false
	})
	return hold, found
}

// holdEvent begins an event that begins or ends a hold.
func (t *Txn) holdEvent(kind EventKind, h *LiveHold) *Event {
	e := t.newEvent(kind)
	e.SetText(field.From, h.From)
	e.SetText(field.Holder, h.Container())
	e.SetText(field.Hold, h.Name)
	return e
}

// beginHold emits the event that makes a hold, with an empty container.
func (t *Txn) beginHold(h *LiveHold) error {
	e := t.holdEvent(EventHold, h)
	e.SetInt(field.Time, h.ExpiresMicros)
	if h.SplitFrom != 0 {
		e.SetInt(field.Onto, h.SplitFrom)
	}
	if h.Restored {
		e.SetInt(field.Flags, 1)
	}
	return t.emit(e)
}

func (w *World) applyHold(e *Event) error {
	hold := LiveHold{Account: AccountOf(e.Text[field.From]), Name: e.Text[field.Hold], ExpiresMicros: e.Int[field.Time]}
	if e.Text[field.Holder] != hold.Container() {
		return errors.New("the container is not the hold's")
	}
	if err := w.applyCreateContainer(e); err != nil {
		return err
	}
	row := appendNumbers(nil, hold.ExpiresMicros, e.Int[field.Onto], e.Int[field.Flags])
	w.put(holdTable, []byte(hold.Container()), append(row, e.Text[field.From]...))
	w.put(holdExpiryTable, hold.expiryKey(), nil)
	return nil
}

// applyEndHold needs an empty container: earlier events have moved the goods out.
func (w *World) applyEndHold(e *Event) error {
	hold, found := w.Hold(AccountOf(e.Text[field.From]), e.Text[field.Hold])
	if !found || e.Text[field.Holder] != hold.Container() {
		return errNoHold
	}
	w.markIfExpired(e.Kind, &hold)
	w.remove(holdTable, []byte(hold.Container()))
	w.remove(holdExpiryTable, hold.expiryKey())
	return w.applyDeleteContainer(e)
}

// auditHolds checks that each hold will expire, and that an awake account has a container for each hold and no more.
func (w *World) auditHolds() error {
	if w.tables[holdTable].Len() != w.tables[holdExpiryTable].Len() {
		return errors.New("a hold has no expiry, or an expiry has no hold")
	}
	err := w.checkRows(holdTable, func(key, value []byte) error {
		hold := decodeHold(key, value)
		_, expires := w.tables[holdExpiryTable].Get(hold.expiryKey())
		_, hasContainer := w.holder(hold.Container())
		if !expires || hasContainer != w.IsAwake(hold.Account) {
			return fmt.Errorf("the hold %s has no expiry or no container", key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.checkRows(holderTable, func(key, _ []byte) error {
		name := key[holderHashBytes:]
		if bytes.Count(name, []byte{'/'}) < 2 {
			return nil
		}
		if _, isLive := w.tables[holdTable].Get(name); !isLive {
			return fmt.Errorf("the container %s belongs to no hold", name)
		}
		return nil
	})
}

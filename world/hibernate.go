package world

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// ErrStaysAwake is wrapped by the error for an account that cannot hibernate.
var ErrStaysAwake = errors.New("it stays awake")

// Asleep is the error of a request that needs a hibernated account. Wake it, and execute the request again.
type Asleep struct{ Account string }

// Error implements error.
func (a *Asleep) Error() string { return "the account " + a.Account + " is hibernated" }

// isAsleep reports whether an account that has no hot row is hibernated.
func (t *Txn) isAsleep(account string) (bool, error) {
	if t.sleepers == 0 {
		return false, nil
	}
	if t.reading != nil {
		sleeper, err := t.reading.outside.FindSleeper(account)
		return sleeper != nil, err
	}
	row, err := t.getCold(t.cold, coldSleeper, account)
	return len(row) > 0, err
}

// lastActive returns the seq at which an account last changed, woke or left the world.
func (w *World) lastActive(account holderRow) uint64 {
	row, _ := w.tables[directoryTable].Get([]byte(account.name))
	woke, _ := binary.Uvarint(row)
	return max(woke, account.revision)
}

// IdleAccounts looks at up to limit holders from a cursor on. It returns the accounts among them that have not been
// active after the seq since, other than system accounts. Begin with a nil cursor; next is nil after the last holder.
func (w *World) IdleAccounts(since uint64, cursor []byte, limit int) (idle []string, next []byte) {
	w.tables[holderTable].Ascend(cursor, func(key, value []byte) bool {
		limit--
		if limit < 0 {
			next = append(next, key...)
			return false
		}
		h := decodeHolder(codec.View(key[holderHashBytes:]), value)
		mayHibernate := h.flags&(flagSystem|flagDeleted) == 0 && !isContainer(h.name)
		// The revision is at hand, and often saves the lookup in lastActive.
		if mayHibernate && h.revision <= since && w.lastActive(h) <= since {
			idle = append(idle, string(key[holderHashBytes:]))
		}
		return true
	})
	return idle, next
}

// fitsInBlob reports whether an account is within the limits of a blob. It stops counting once it has passed them.
func (w *World) fitsInBlob(account holderRow) bool {
	rows := 0
	bytes := 0
	within := func() bool { return rows <= MaxBlobRows && bytes <= MaxBlobBytes }
	weigh := func(key, value []byte) bool {
		rows++
		bytes += len(key) + len(value)
		return within()
	}
	weighHolder := func(h holderRow) bool {
		w.scan(stackTable, numberKey(nil, h.number), weigh)
		return weigh([]byte(h.name), h.balances)
	}
	w.scan(docTable, numberKey(nil, account.number), weigh)
	w.scan(characterTable, numberKey(nil, account.number), weigh)
	weighHolder(account)
	w.eachContainer(account.name, weighHolder)
	w.txn.work += rows
	return within()
}

// ExecuteHibernate hibernates an account of the working world, and appends that transaction to batch.
// It does nothing if the account is asleep already, or has been active after the seq since.
func (w *World) ExecuteHibernate(id string, since uint64, cold Cold, batch []byte) ([]byte, error) {
	t := w.startTxn(cold)
	account, found := w.holder(id)
	_, online := w.Player(id)
	switch {
	case !found || isContainer(id):
		if asleep, err := t.isAsleep(id); asleep || err != nil {
			return batch, err
		}
		return batch, fmt.Errorf("account %s: %w", id, ErrNotFound)
	case w.lastActive(account) > since:
		return batch, nil
	case online:
		return batch, fmt.Errorf("%s is in the world, so %w", id, ErrStaysAwake)
	case account.flags&flagSystem != 0:
		return batch, fmt.Errorf("%s is a system account, so %w", id, ErrStaysAwake)
	case !w.fitsInBlob(account):
		return batch, fmt.Errorf("%s has over %d stacks, containers and documents, or over %d bytes of them, so %w",
			id, MaxBlobRows, MaxBlobBytes, ErrStaysAwake)
	}
	return t.executeInternal(t.accountEvent(EventHibernate, id), batch)
}

// ExecuteWake wakes a sleeper that FindSleeper has just returned, and appends that transaction to batch.
// The event carries the blob, so that replay needs no vault.
func (w *World) ExecuteWake(s *Sleeper, batch []byte) ([]byte, error) {
	if err := s.Check(); err != nil {
		return batch, err
	}
	t := w.startTxn(nil)
	e := t.accountEvent(EventWake, s.Account)
	e.SetText(field.Blob, codec.View(s.Blob))
	e.SetInt(field.Slept, int64(s.Seq))
	if s.Vaulted {
		e.SetInt(field.Vaulted, 1)
	}
	return t.executeInternal(e, batch)
}

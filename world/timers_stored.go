package world

import (
	"errors"
	"math"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// The timers of a hibernated account can leave memory too. They are stored as one cold row until the first of them is
// nearly due, or a transaction uses one. An account has either that row or hot timers, and never both.

// maxStoredTimerBytes bounds the cold row of one account's timers. An account with more keeps its timers in memory.
const maxStoredTimerBytes = 1 << 20

// StoredTimerCount returns the number of timers that are not in memory.
func (w *World) StoredTimerCount() int64 { return w.total(storedTimersTable, 0) }

// SleepersWithTimers looks at up to limit timers from a cursor on, and returns the hibernated accounts that own one
// which is due after a time. Begin with a nil cursor; next is nil after the last timer.
func (w *World) SleepersWithTimers(afterMicros int64, cursor []byte, limit int) (accounts []string, next []byte) {
	w.tables[timerTable].Ascend(cursor, func(key, value []byte) bool {
		if limit == 0 {
			next = append(next, key...)
			return false
		}
		limit--
		owner, _, _ := strings.Cut(codec.View(key), "\x00")
		r := codec.NewReader(value)
		isNew := len(accounts) == 0 || accounts[len(accounts)-1] != owner
		if isNew && w.isAccountOutOfMemory(owner) && r.Int() > afterMicros {
			accounts = append(accounts, strings.Clone(owner))
		}
		return true
	})
	return accounts, next
}

// isAccountOutOfMemory reports whether a timer's owner is an account that is not in memory.
// Such an account is hibernated, because a deleted account has no timers.
func (w *World) isAccountOutOfMemory(owner string) bool {
	return owner != "" && !isContainer(owner) && !w.IsAwake(owner)
}

// encodeTimersOf returns an owner's hot timers in the form of the cold row: the key and then the value of each.
// It stops once the row has passed maxStoredTimerBytes.
func (w *World) encodeTimersOf(owner string) (row []byte) {
	w.scan(timerTable, append([]byte(owner), 0), func(key, value []byte) bool {
		row = codec.AppendString(row, codec.View(key))
		row = codec.AppendString(row, codec.View(value))
		return len(row) <= maxStoredTimerBytes
	})
	return row
}

func decodeStoredTimers(row []byte) (timers []Timer, earliestMicros int64, err error) {
	earliestMicros = math.MaxInt64
	r := codec.NewReader(row)
	for len(r.Rest()) > 0 && r.Err() == nil {
		id := decodeTimerID(r.Bytes())
		timer := decodeTimer(id, r.Bytes())
		timers = append(timers, timer)
		earliestMicros = min(earliestMicros, timer.DueMicros)
	}
	if len(timers) == 0 || r.Err() != nil {
		return nil, 0, errors.New("the account has no timers, or their row is malformed")
	}
	return timers, earliestMicros, nil
}

func storedDueKey(dueMicros int64, account string) string {
	return string(numberKey(nil, dueMicros)) + account
}

// StoreTimers takes a hibernated account's timers out of memory, if all of them are due after a time.
func (t *Txn) StoreTimers(account string, afterMicros int64) error {
	row := t.encodeTimersOf(account)
	if !t.isAccountOutOfMemory(account) || len(row) == 0 || len(row) > maxStoredTimerBytes {
		return nil
	}
	_, earliest, err := decodeStoredTimers(row)
	if err != nil || earliest <= afterMicros {
		return err
	}
	return t.emit(t.accountEvent(EventStoreTimers, account))
}

func (w *World) applyStoreTimers(e *Event) error {
	account := e.Text[field.Account]
	row := w.encodeTimersOf(account)
	timers, earliest, err := decodeStoredTimers(row)
	if err != nil {
		return err
	}
	for _, timer := range timers {
		w.dropTimer(timer.TimerID)
	}
	w.stageCold(coldTimers, account, nil, row)
	w.stageCold(coldDue, storedDueKey(earliest, account), nil, present)
	return w.addTotal(storedTimersTable, 0, int64(len(timers)))
}

// LoadTimers brings an owner's stored timers into memory, if it has any. Call it before any use of the owner's timers.
func (t *Txn) LoadTimers(owner string) error {
	t.checkWritable()
	if owner == "" || t.StoredTimerCount() == 0 {
		return nil
	}
	row, err := t.getCold(t.cold, coldTimers, owner)
	if err != nil || len(row) == 0 {
		return err
	}
	e := t.accountEvent(EventLoadTimers, owner)
	e.SetText(field.Blob, codec.View(row)) // Apply cannot read cold rows
	return t.emit(e)
}

func (w *World) applyLoadTimers(e *Event) error {
	account := e.Text[field.Account]
	row := []byte(e.Text[field.Blob])
	timers, earliest, err := decodeStoredTimers(row)
	if err != nil {
		return err
	}
	for _, timer := range timers {
		w.putTimer(timer)
	}
	w.stageCold(coldTimers, account, row, nil)
	w.stageCold(coldDue, storedDueKey(earliest, account), present, nil)
	return w.addTotal(storedTimersTable, 0, -int64(len(timers)))
}

// StoredTimersDue returns up to limit accounts that have a stored timer due by a time, earliest first, and the cursor
// after them. Begin with an empty cursor. Some of the accounts may have loaded their timers since the last checkpoint.
func (w *World) StoredTimersDue(
	cold ColdIndex, byMicros int64, cursor string, limit int,
) (accounts []string, next string, err error) {
	keys, err := w.coldKeys(cold, coldDue, cursor, limit)
	if err != nil {
		return nil, cursor, err
	}
	next = cursor
	for _, key := range keys {
		if readNumberKey([]byte(key)) > byMicros {
			break
		}
		accounts = append(accounts, key[numberBytes:])
		next = key + "\x00"
	}
	return accounts, next, nil
}

package world

import (
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// TimerID names a timer. Its Account is an account, an instance, or nobody.
type TimerID struct{ Account, Name, Key string }

// Timer is a call that the world owes the game.
type Timer struct {
	TimerID
	DueMicros int64
	Tries     int64 // that have failed
	Type      int64
	Data      string
}

func (id TimerID) key() []byte { return []byte(id.Account + "\x00" + id.Name + "\x00" + id.Key) }

func decodeTimerID(key []byte) (id TimerID) {
	id.Account, id.Name, _ = strings.Cut(string(key), "\x00")
	id.Name, id.Key, _ = strings.Cut(id.Name, "\x00")
	return id
}

// dueKey begins with the name, so that timers which the game no longer declares are in nobody's way.
func (t *Timer) dueKey() []byte {
	return append(numberKey([]byte(t.Name+"\x00"), t.DueMicros), t.key()...)
}

// Timer returns a timer that is set and in memory. Txn.LoadTimers makes sure of that.
func (w *World) Timer(id TimerID) (Timer, bool) {
	row, found := w.tables[timerTable].Get(id.key())
	return decodeTimer(id, row), found
}

func decodeTimer(id TimerID, row []byte) Timer {
	r := codec.NewReader(row)
	return Timer{id, r.Int(), r.Int(), r.Int(), string(r.Rest())}
}

// DueTimer returns the earliest timer of a name, if it is due.
func (w *World) DueTimer(name string, nowMicros int64) (t Timer, due bool) {
	var buf keyBuffer
	w.scan(dueTable, append(append(buf[:0], name...), 0), func(key, _ []byte) bool {
		key = key[len(name)+1:]
		if int64(bigEndian.Uint64(key)) <= nowMicros {
			t, due = w.Timer(decodeTimerID(key[8:]))
		}
		return false
	})
	return t, due
}

// TimerCount returns the number of timers that are set.
func (w *World) TimerCount() int64 { return w.tables[timerTable].Len() + w.StoredTimerCount() }

func (e *Event) timerID() TimerID {
	return TimerID{e.Text[field.Account], e.Text[field.Name], e.Text[field.Key]}
}

func (w *World) applySetTimer(e *Event) error {
	t := Timer{e.timerID(), e.Int[field.Time], e.Int[field.Tries], e.Int[field.Type], e.Text[field.Blob]}
	if !w.hasType(t.Type) || strings.Contains(t.Account+t.Name, "\x00") {
		return errNoType
	}
	w.dropTimer(t.TimerID)
	w.putTimer(t)
	return nil
}

func (w *World) putTimer(t Timer) {
	w.put(timerTable, t.key(), append(appendNumbers(nil, t.DueMicros, t.Tries, t.Type), t.Data...))
	w.put(dueTable, t.dueKey(), nil)
}

// applyEndTimer is in the transaction that has the timer's effects, so it fires once.
func (w *World) applyEndTimer(e *Event) error {
	if !w.dropTimer(e.timerID()) {
		return errors.New("there is no such timer")
	}
	return nil
}

func (w *World) dropTimersOf(owner string) {
	for _, key := range w.keysWithPrefix(timerTable, append([]byte(owner), 0)) {
		w.dropTimer(decodeTimerID(key))
	}
}

func (w *World) dropTimer(id TimerID) bool {
	t, found := w.Timer(id)
	if found {
		w.remove(timerTable, t.key())
		w.remove(dueTable, t.dueKey())
	}
	return found
}

package world

import (
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// TimerID names a timer. Its Account is the timer's owner: an account, an instance, or "" for none.
type TimerID struct{ Account, Name, Key string }

// Timer is a call to one of the game's handlers that is due at a certain time.
type Timer struct {
	TimerID
	DueMicros int64
	Tries     int64 // how many calls have failed
	Type      int64 // the id of the Type that describes Data
	Data      string
}

func (id TimerID) key() []byte { return []byte(id.Account + "\x00" + id.Name + "\x00" + id.Key) }

func decodeTimerID(key []byte) (id TimerID) {
	id.Account, id.Name, _ = strings.Cut(string(key), "\x00")
	id.Name, id.Key, _ = strings.Cut(id.Name, "\x00")
	return id
}

// dueKey returns the timer's key in dueTable. It begins with the name, so that timers which the game no longer declares
// do not stand in the way of the others.
func (t *Timer) dueKey() []byte {
	return append(numberKey([]byte(t.Name+"\x00"), t.DueMicros), t.key()...)
}

// Timer returns a timer that is set and in memory. To be sure that it is in memory, call Txn.LoadTimers first.
func (w *World) Timer(id TimerID) (Timer, bool) {
	row, found := w.tables[timerTable].Get(id.key())
	return decodeTimer(id, row), found
}

func decodeTimer(id TimerID, row []byte) Timer {
	r := codec.NewReader(row)
	return Timer{TimerID: id, DueMicros: r.Int(), Tries: r.Int(), Type: r.Int(), Data: string(r.Rest())}
}

// DueTimer returns the earliest of the timers that have a name, if it is due.
func (w *World) DueTimer(name string, nowMicros int64) (t Timer, due bool) {
	var buf keyBuffer
	w.scan(dueTable, append(append(buf[:0], name...), 0), func(key, _ []byte) bool {
		key = key[len(name)+1:]
		if readNumberKey(key) <= nowMicros {
			t, due = w.Timer(decodeTimerID(key[numberBytes:]))
		}
		return false
	})
	return t, due
}

// TimerCount returns the number of timers that are set.
func (w *World) TimerCount() int64 { return w.tables[timerTable].Len() + w.StoredTimerCount() }

// timerOf returns the id of the timer that an op or an event names.
func timerOf(f *field.Record) TimerID {
	return TimerID{Account: f.Text[field.Account], Name: f.Text[field.Name], Key: f.Text[field.Key]}
}

func (w *World) applySetTimer(e *Event) error {
	t := Timer{
		TimerID:   timerOf(&e.Record),
		DueMicros: e.Int[field.Time],
		Tries:     e.Int[field.Tries],
		Type:      e.Int[field.Type],
		Data:      e.Text[field.Blob],
	}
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

// applyEndTimer removes a timer. The event is in the same transaction as the timer's effects, so a timer fires once.
func (w *World) applyEndTimer(e *Event) error {
	if !w.dropTimer(timerOf(&e.Record)) {
		return errors.New("there is no such timer")
	}
	return nil
}

func (w *World) dropTimersOf(owner string) {
	for _, key := range w.keysWithPrefix(timerTable, append([]byte(owner), 0)) {
		w.dropTimer(decodeTimerID(key))
	}
}

// dropTimer removes a timer, and reports whether it was set.
func (w *World) dropTimer(id TimerID) bool {
	t, found := w.Timer(id)
	if found {
		w.remove(timerTable, t.key())
		w.remove(dueTable, t.dueKey())
	}
	return found
}

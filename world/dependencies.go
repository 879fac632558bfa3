package world

import (
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// A view is evaluated again when a row that it has read is written. This file has both halves: a transaction that only
// reads notes the keys that it looks for, found or not, and a committed world logs the keys that it writes.
//
// Every change to an account's containers, items and documents also writes the account's own row, so that row stands
// for them all. A new way for a handler to read any other table must call dependOn, and the table must be in isWatched.

// maxWriteLogBytes bounds a WriteLog. Beyond it, the log says only that anything may have changed.
const maxWriteLogBytes = 4 << 20

// isWatched has the tables whose reads and writes are noted.
var isWatched = [tableCount]bool{
	holderTable:    true,
	nameTable:      true,
	entityTable:    true,
	componentTable: true,
	childTable:     true,
	zoneTable:      true,
	playerTable:    true,
	groupTable:     true,
	gameRowTable:   true,
	gameIndexTable: true,
	indexWorkTable: true,
	holdTable:      true,
}

// Dependency is a hot row that has been looked for, or all the rows whose keys begin alike.
type Dependency struct {
	// Key begins with a byte for the table.
	Key      string
	IsPrefix bool
}

// CountAccounts returns how many accounts some dependencies are on.
func CountAccounts(reads []Dependency) int {
	var accounts []string
	for _, read := range reads {
		if read.Key[0] == holderTable.prefix() && !read.IsPrefix {
			accounts = append(accounts, read.Key)
		}
	}
	slices.Sort(accounts)
	return len(slices.Compact(accounts))
}

// dependOn notes that the running handler has looked for a row.
func (w *World) dependOn(t table, key []byte) {
	if w.reads != nil {
		w.addDependency(t, key, false)
	}
}

// dependOnPrefix notes that the running handler has looked for the rows whose keys begin with prefix.
func (w *World) dependOnPrefix(t table, prefix []byte) {
	if w.reads != nil {
		w.addDependency(t, prefix, true)
	}
}

func (w *World) addDependency(t table, key []byte, isPrefix bool) {
	if isWatched[t] {
		*w.reads = append(*w.reads, Dependency{Key: string([]byte{t.prefix()}) + string(key), IsPrefix: isPrefix})
	}
}

// dependOnAccount notes that the running handler has read something of a holder's account.
func (w *World) dependOnAccount(holder string) {
	if w.reads != nil {
		w.addDependency(holderTable, holderKey(nil, AccountOf(holder)), false)
	}
}

// nameChanges has the seq at which a display name was last claimed or given up, by a hash of the name.
type nameChanges [1 << 10]uint64

func (c *nameChanges) of(coldKey []byte) *uint64 { return &c[hashKey(coldKey)>>1%uint32(len(c))] }

// MayHaveChanged reports whether a cold row of a committed world may be other than it was at a recent seq. It knows
// only of display names, which are the one kind of cold row that a snapshot's reader cannot check for itself.
func (w *World) MayHaveChanged(coldKey []byte, since uint64) bool {
	return coldKey[0] == coldName && w.nameChanges != nil && *w.nameChanges.of(coldKey) > since
}

func (w *World) noteNameChange(coldKey []byte) {
	if w.nameChanges == nil {
		w.nameChanges = &nameChanges{}
	}
	*w.nameChanges.of(coldKey) = w.seq
}

// WriteLog has the keys of the rows that a committed world has written, in the form of Dependency.Key.
type WriteLog struct {
	// Everything says that the log is incomplete, or that the catalog has changed, so that any row may read otherwise.
	Everything bool

	keys []byte // each behind its length
}

// EachKey calls fn for each key that was written. A key may come many times, and is valid only during the call.
func (l *WriteLog) EachKey(fn func(key []byte)) {
	for r := codec.NewReader(l.keys); len(r.Rest()) > 0; {
		fn(r.Bytes())
	}
}

func (l *WriteLog) add(t table, key []byte) {
	switch {
	case l.Everything:
	case t == catalogTable || len(l.keys) > maxWriteLogBytes:
		l.Everything = true
	case isWatched[t]:
		l.keys = appendNumbers(l.keys, 1+len(key))
		l.keys = append(append(l.keys, t.prefix()), key...)
	}
}

// TakeWrites replaces the contents of log with the writes since the last call, and goes on logging. The first call
// gives Everything. The log has one reader, and for everybody else this and StopLoggingWrites count as reads.
func (w *World) TakeWrites(log *WriteLog) {
	if w.writes == nil {
		w.writes = &WriteLog{Everything: true}
	}
	taken := *w.writes
	*w.writes = WriteLog{keys: log.keys[:0]}
	*log = taken
}

// StopLoggingWrites drops the log that TakeWrites has begun.
func (w *World) StopLoggingWrites() { w.writes = nil }

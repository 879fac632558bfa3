// Package raftstore gives hashicorp/raft its three stores: the journal as its log,
// a sealed file for its vote, and checkpoints as its snapshots.
package raftstore

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/journal"
)

// The tail stays in memory, since Raft reads each entry back to replicate and apply it.
const (
	tailBytes   = 16 << 20
	tailEntries = 4096
)

// Log is a raft.LogStore.
type Log struct {
	journal *journal.Journal

	mu       sync.Mutex
	tail     []journal.Entry
	tailSize int

	reading sync.Mutex
	reader  *journal.Reader
}

// NewLog returns the log over a writable journal.
func NewLog(j *journal.Journal) *Log { return &Log{journal: j, reader: j.NewReader()} }

// Close releases the log's open file. The journal stays open.
func (l *Log) Close() {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.reader.Close()
}

// Entry returns a Raft entry as the journal has it.
func Entry(log *raft.Log) journal.Entry {
	return journal.Entry{Index: log.Index, Term: log.Term, Type: uint8(log.Type), Data: log.Data}
}

// bounds are both zero for an empty log, as Raft expects.
func (l *Log) bounds() (first, last uint64) {
	if first, last = l.journal.Bounds(); first > last {
		return 0, 0
	}
	return first, last
}

func (l *Log) FirstIndex() (uint64, error) {
	first, _ := l.bounds()
	return first, nil
}

func (l *Log) LastIndex() (uint64, error) {
	_, last := l.bounds()
	return last, nil
}

func (l *Log) GetLog(index uint64, log *raft.Log) error {
	e, err := l.get(index)
	if errors.Is(err, io.EOF) || errors.Is(err, journal.ErrPruned) {
		return raft.ErrLogNotFound // bare: Raft compares with ==
	}
	*log = raft.Log{Index: e.Index, Term: e.Term, Type: raft.LogType(e.Type), Data: e.Data}
	return err
}

func (l *Log) get(index uint64) (journal.Entry, error) {
	l.mu.Lock()
	if len(l.tail) > 0 && index-l.tail[0].Index < uint64(len(l.tail)) {
		defer l.mu.Unlock()
		return l.tail[index-l.tail[0].Index], nil
	}
	l.mu.Unlock()
	l.reading.Lock()
	defer l.reading.Unlock()
	e, err := l.reader.Read(index)
	e.Data = bytes.Clone(e.Data)
	return e, err
}

func (l *Log) StoreLog(log *raft.Log) error { return l.StoreLogs([]*raft.Log{log}) }

func (l *Log) StoreLogs(logs []*raft.Log) error {
	entries, size := make([]journal.Entry, len(logs)), 0
	for i, log := range logs {
		entries[i], size = Entry(log), size+cap(log.Data)
	}
	if err := l.journal.Append(entries); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail, l.tailSize = append(l.tail, entries...), l.tailSize+size
	for len(l.tail) > tailEntries || l.tailSize > tailBytes {
		l.tailSize -= cap(l.tail[0].Data)
		l.tail[0], l.tail = journal.Entry{}, l.tail[1:]
	}
	return nil
}

// DeleteRange drops a suffix that a new leader has overruled. Raft takes no snapshots
// here, so it never compacts a prefix: that is retention's work.
func (l *Log) DeleteRange(from, _ uint64) error {
	l.mu.Lock()
	l.tail, l.tailSize = nil, 0
	l.mu.Unlock()
	return l.journal.Cut(from)
}

// Package raftstore adapts worldd's storage to hashicorp/raft: the journal is Raft's log, and the checkpoints are its
// snapshots. Raft's third store, for its vote, is package journal/vote.
//
// Raft never takes a snapshot or compacts the log here. It only sends and receives the checkpoints that the node
// writes.
package raftstore

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

// These bound the tail of the log that stays in memory, since Raft reads each entry back to replicate and apply it.
const (
	tailBytes   = 16 << 20
	tailEntries = 4096
)

// Log is a raft.LogStore over the journal.
type Log struct {
	journal   *journal.Journal
	onDamage  func(error)
	appending atomic.Pointer[time.Time] // when the append under way began, or nil

	mu       sync.Mutex
	tail     []journal.Entry
	tailSize int
	// floor hides older entries from Raft, which then sends a checkpoint in their place.
	floor uint64
	// anchor stands for the last entry of the checkpoint after which the journal begins, since Raft asks for its term.
	anchor journal.Entry
	// staleLast is the last index of a log that a checkpoint has replaced, until the next append.
	staleLast uint64
	// covered is the index of the newest checkpoint.
	covered uint64

	reading sync.Mutex // guards reader
	reader  *journal.Reader
}

// NewLog returns the log over a writable journal. If an entry that no checkpoint covers cannot be read, onDamage is
// called, and must stop the node.
func NewLog(j *journal.Journal, onDamage func(error)) *Log {
	return &Log{journal: j, reader: j.NewReader(), onDamage: onDamage}
}

// SetCheckpoints tells the log which checkpoints are kept. floor is the oldest entry that is worth sending to a
// follower.
func (l *Log) SetCheckpoints(kept []replay.Position, floor uint64) {
	first, _ := l.journal.Bounds()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.floor = floor
	for _, p := range kept {
		l.covered = max(l.covered, p.Index)
		if p.Index+1 == first {
			l.anchor = journal.Entry{Index: p.Index, Term: p.Term, Type: uint8(raft.LogNoop)}
		}
	}
}

// ContinueFrom makes the log continue after a checkpoint from the leader. A log that has the checkpoint's last entry is
// kept, since this node may have acknowledged the entries after it. Any other log is discarded.
func (l *Log) ContinueFrom(p replay.Position) error {
	if has, err := l.journal.Has(p.Index, p.Term); has && err == nil {
		return nil
	}
	_, last := l.journal.Bounds()
	l.mu.Lock()
	l.tail = nil
	l.tailSize = 0
	l.staleLast = max(l.staleLast, last)
	l.mu.Unlock()
	err := l.journal.Reset(p.Index + 1)
	l.SetCheckpoints([]replay.Position{p}, 0)
	return err
}

// Appending returns how long the append under way has lasted, or 0 if there is none.
func (l *Log) Appending() time.Duration {
	if began := l.appending.Load(); began != nil {
		return time.Since(*began)
	}
	return 0
}

// Close releases the log's open file. The journal stays open.
func (l *Log) Close() {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.reader.Close()
}

// Entry converts a Raft entry to a journal entry.
func Entry(log *raft.Log) journal.Entry {
	return journal.Entry{Index: log.Index, Term: log.Term, Type: uint8(log.Type), Data: log.Data}
}

// bounds returns the first and last index. Both are zero for an empty log, as Raft expects.
func (l *Log) bounds() (first, last uint64) {
	first, last = l.journal.Bounds()
	if first > last {
		return 0, 0
	}
	return first, last
}

// FirstIndex implements raft.LogStore.
func (l *Log) FirstIndex() (uint64, error) {
	first, _ := l.bounds()
	return first, nil
}

// LastIndex implements raft.LogStore.
func (l *Log) LastIndex() (uint64, error) {
	_, last := l.bounds()
	return last, nil
}

// GetLog implements raft.LogStore.
func (l *Log) GetLog(index uint64, log *raft.Log) error {
	e, err := l.get(index)
	*log = raft.Log{Index: e.Index, Term: e.Term, Type: raft.LogType(e.Type), Data: e.Data}
	return err
}

// get returns an entry, from the tail if possible. It never wraps raft.ErrLogNotFound, since Raft compares with ==.
func (l *Log) get(index uint64) (journal.Entry, error) {
	l.mu.Lock()
	tail := l.tail
	anchor := l.anchor
	floor := l.floor
	staleLast := l.staleLast
	covered := l.covered
	if len(tail) > 0 && index-tail[0].Index < uint64(len(tail)) {
		defer l.mu.Unlock()
		return tail[index-tail[0].Index], nil
	}
	l.mu.Unlock()

	switch {
	case index < floor:
		return journal.Entry{}, raft.ErrLogNotFound
	case index > 0 && index == anchor.Index:
		return anchor, nil
	case index > anchor.Index && index <= staleLast:
		// Raft still believes in the log that the checkpoint replaced. If these entries were missing, it would refuse every
		// append and be sent checkpoints for ever. A term of 0 makes it overwrite them.
		return journal.Entry{Index: index, Type: uint8(raft.LogNoop)}, nil
	}

	l.reading.Lock()
	defer l.reading.Unlock()
	e, err := l.reader.Read(index)
	isAbsent := errors.Is(err, io.EOF) || errors.Is(err, journal.ErrPruned)
	checkpointCanReplace := err != nil && index < covered
	if isAbsent || checkpointCanReplace {
		return e, raft.ErrLogNotFound
	}
	if err != nil {
		l.onDamage(err)
	}
	e.Data = bytes.Clone(e.Data)
	return e, err
}

// StoreLog implements raft.LogStore.
func (l *Log) StoreLog(log *raft.Log) error { return l.StoreLogs([]*raft.Log{log}) }

// StoreLogs implements raft.LogStore. It appends the entries to the journal, and then to the tail in memory.
func (l *Log) StoreLogs(logs []*raft.Log) error {
	entries := make([]journal.Entry, len(logs))
	size := 0
	for i, log := range logs {
		entries[i] = Entry(log)
		size += cap(log.Data)
	}
	l.appending.Store(new(time.Now()))
	defer l.appending.Store(nil)
	if err := l.journal.Append(entries); err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail, entries...)
	l.tailSize += size
	l.staleLast = 0
	for len(l.tail) > tailEntries || l.tailSize > tailBytes {
		l.tailSize -= cap(l.tail[0].Data)
		l.tail[0] = journal.Entry{} // so that its data can be freed
		l.tail = l.tail[1:]
	}
	return nil
}

// DeleteRange implements raft.LogStore. It drops a suffix that a new leader has overruled. Raft takes no snapshots
// here, so it never deletes a prefix: retention does that.
func (l *Log) DeleteRange(from, _ uint64) error {
	l.mu.Lock()
	l.tail = nil
	l.tailSize = 0
	l.mu.Unlock()
	return l.journal.Cut(from)
}

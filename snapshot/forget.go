package snapshot

import (
	"bytes"
	"context"
	"errors"
	"math"
	"path/filepath"
	"sync/atomic"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

// The world forgets dated keys by raising a floor, and their rows count as absent from then on. The store deletes those
// rows in passes over the keys. Each checkpoint reads one slice of a pass, and a compaction in the background frees the
// space.
//
// A slice is read and deleted under writeMu, so no row changes in between. If a forgotten key is used anew, its row
// either is stored already, and has a later date, or is stored after the deletion.

// passShare is the share of the cold rows, as one in so many, that must be forgotten before a pass begins. It bounds
// the rows that are read for each one that is deleted.
const passShare = 64

// sliceFactor is how many rows a slice reads for each key that its checkpoint has stored. A pass thus outruns the
// writes, and the forgotten rows stay at about a quarter of the keys or less.
const sliceFactor = 4

var (
	// minSliceRows is read by every slice, so that a pass also ends in a quiet world.
	minSliceRows int64 = 500_000
	// compactionRows is about the most rows that one compaction covers, since it needs room for a copy of them.
	compactionRows int64 = 8_000_000
)

// A pass begins where the keys of the SDKs do, and wraps around. Those keys sort by date, so in a world with no other
// dated keys the pass finds all that it seeks at once.
var (
	firstKeyRow  = []byte{world.KeyRows}
	firstSDKRow  = append([]byte{world.KeyRows}, "dk1_"...)
	afterKeyRows = []byte{world.KeyRows + 1}
)

// Forgetting says how far a store has got with deleting the rows of forgotten keys.
type Forgetting struct {
	// DatedRows is an upper bound on the rows of dated keys, forgotten or not.
	DatedRows int64 `json:"dated_rows,omitempty"`
	// Next is the row at which the pass goes on. It is nil between passes.
	Next []byte `json:"next,omitempty"`
	// Floor is the world's floor at the start of the pass. Sought is an upper bound on the rows before that floor.
	Floor  int64 `json:"floor,omitempty"`
	Sought int64 `json:"sought,omitempty"`
	// Deleted is the range whose deleted rows still take space.
	Deleted DeletedRange `json:"deleted,omitzero"`
}

// DeletedRange is a range of keys in which rows have been deleted, and not yet compacted away.
type DeletedRange struct {
	From []byte `json:"from"`
	To   []byte `json:"to"`   // exclusive
	Rows int64  `json:"rows"` // about how many it has, deleted or not
	// Closed is set when the range waits for its compaction. The pass then waits too.
	Closed bool `json:"closed"`
}

// IsUnfinished reports whether a later checkpoint would be smaller, even if the world did not change.
func (f *Forgetting) IsUnfinished() bool { return f.Next != nil || f.Deleted.From != nil }

// compaction is the state of the compaction of a DeletedRange.
type compaction struct{ running, succeeded atomic.Bool }

// isDated reports whether a cold row is that of a dated key.
func isDated(key, value []byte) bool { return world.IsForgotten(key, value, math.MaxInt64) }

// forget does one checkpoint's share of deleting forgotten keys. The checkpoint has stored the image, with so many new
// cold rows. A failure only costs space, so it does not fail the checkpoint.
func (s *Store) forget(image *world.Image, newRows int64) {
	f := &s.forgetting
	if s.compaction.succeeded.Swap(false) {
		f.Deleted = DeletedRange{}
	}
	s.beginPass(image)
	budget := minSliceRows + sliceFactor*newRows
	for budget > 0 && f.Next != nil && !f.Deleted.Closed {
		read, err := s.deleteSlice(image.KeyFloor, budget)
		if err != nil {
			s.opts.Logger.Warn("cannot delete forgotten keys; the next checkpoint tries again", "error", disk.ExplainFull(err))
			break
		}
		budget -= read
		s.beginPass(image)
	}
	// A compaction would keep the rows that a Frozen can still read.
	if f.Deleted.Closed && !s.HasFrozen() {
		s.startCompaction(f.Deleted)
	}
}

// beginPass begins a pass if none is under way and enough rows are forgotten.
func (s *Store) beginPass(image *world.Image) {
	f := &s.forgetting
	forgotten := f.DatedRows - image.DatedKeys
	if f.Next == nil && image.KeyFloor > 0 && forgotten > s.coldRows/passShare {
		f.Next = firstSDKRow
		f.Floor = image.KeyFloor
		f.Sought = forgotten
	}
}

// slice is what one stretch of a pass has found.
type slice struct {
	read, deleted int64
	// sought counts the deleted rows that are dated before the floor of the pass.
	sought int64
	// first and last are the keys of deleted rows.
	first, last []byte
	// next is the first row that was not read. It is nil if the slice has reached its upper bound.
	next []byte
}

// deleteSlice deletes the forgotten rows among the next rows of the pass, and returns how many rows it has read.
func (s *Store) deleteSlice(floor, limit int64) (read int64, err error) {
	f := &s.forgetting
	end := afterKeyRows
	hasWrapped := bytes.Compare(f.Next, firstSDKRow) < 0
	if hasWrapped {
		end = firstSDKRow
	}
	found, err := s.ingestDeletions(end, floor, limit)
	if err != nil {
		return 0, err
	}

	s.countDeleted(found.deleted)
	f.Sought -= found.sought
	f.Next = found.next
	switch {
	case f.Sought == 0, found.next == nil && hasWrapped:
		// The rows that the pass has not found were counted twice, or have been replaced.
		s.countDeleted(f.Sought)
		*f = Forgetting{DatedRows: f.DatedRows, Deleted: f.Deleted}
	case found.next == nil:
		f.Next = firstKeyRow
	}
	f.Deleted.extend(found, found.next == nil || f.Next == nil)
	return found.read, nil
}

func (s *Store) countDeleted(rows int64) {
	s.forgetting.DatedRows -= rows
	s.coldRows -= rows
	s.filters.stale += rows
}

// extend adds a slice to the range. It closes the range if that is large, or if no slice follows on from this one.
func (r *DeletedRange) extend(found slice, isLast bool) {
	if r.From == nil && found.deleted == 0 {
		return
	}
	if r.From == nil {
		r.From = found.first
	}
	if found.deleted > 0 {
		r.To = append(found.last, 0)
	}
	r.Rows += found.read
	r.Closed = isLast || r.Rows >= compactionRows
}

// ingestDeletions reads at most limit rows of the pass that are below end, and deletes those before the floor.
func (s *Store) ingestDeletions(end []byte, floor, limit int64) (found slice, err error) {
	f := &s.forgetting
	path := filepath.Join(s.dir, "forgotten.sst")
	defer func() { _ = s.fs.Remove(path) }() // Pebble has moved it, unless it is empty or something failed
	table, err := s.newTable(path)
	if err != nil {
		return found, err
	}

	err = s.scan(f.Next, end, func(key, value []byte) error {
		if found.read == limit || found.sought == f.Sought {
			found.next = bytes.Clone(key)
			return errLimitReached
		}
		found.read++
		if !world.IsForgotten(key, value, floor) {
			return nil
		}
		if world.IsForgotten(key, value, f.Floor) {
			found.sought++
		}
		if found.deleted == 0 {
			found.first = bytes.Clone(key)
		}
		found.deleted++
		found.last = append(found.last[:0], key...)
		return table.Delete(key)
	})
	if errors.Is(err, errLimitReached) {
		err = nil
	}
	err = errors.Join(err, table.Close())
	if err != nil || found.deleted == 0 {
		return found, err
	}
	return found, s.asDamage(s.db.Ingest(context.Background(), []string{path}))
}

// startCompaction frees the space of a range's deleted rows in the background, unless that is under way. Pebble by
// itself would seldom compact the oldest keys of the SDKs, since no new key falls among them.
func (s *Store) startCompaction(r DeletedRange) {
	// The order of these loads matters: the compaction sets succeeded before it clears running.
	if s.compaction.running.Load() || s.compaction.succeeded.Load() {
		return
	}
	s.compaction.running.Store(true)
	s.background.Go(func() {
		defer s.compaction.running.Store(false)
		err := s.db.Compact(s.life, r.From, r.To, false)
		s.compaction.succeeded.Store(err == nil)
		if err != nil && s.life.Err() == nil {
			s.opts.Logger.Warn("cannot free the space of forgotten keys; the next checkpoint tries again",
				"error", disk.ExplainFull(s.asDamage(err)))
		}
	})
}

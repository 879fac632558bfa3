package recovery

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

const (
	// startCheckBytes bounds how much of a checkpoint the server's start checksums, so
	// that the start does not slow with the number of old keys.
	startCheckBytes = 256 << 20
	checkAll        = math.MaxInt64
)

// spillEvents bounds the memory of a long replay.
var spillEvents uint64 = 2_000_000

// Loaded is a world that has been recovered.
type Loaded struct {
	Store *snapshot.Store
	State *replay.State
	// From is the checkpoint that it began with, or nil for the first event.
	From *snapshot.Checkpoint
	// Replayed counts the events after that.
	Replayed uint64
	// Damaged are the checkpoints that were passed over, by id.
	Damaged map[string]error

	coldDropped bool
}

// plan says how to load.
type plan struct {
	checkpoint string // use only this one
	fromStart  bool   // use only the timeline's base, if it has one
	checkBytes int64
	// writeTo is where the store will write. Without it, the load changes nothing.
	writeTo *snapshot.Shelf
	// beyond tells the transactions that the load must leave out.
	beyond func(seq uint64, timeMicros int64) bool
	// visit sees the state after each entry.
	visit func(*replay.State) error
}

// Unrecoverable reports damage that no checkpoint gets past.
type Unrecoverable struct {
	Cause error
	Dir   string
	// IntactSeq is the last transaction before the damage.
	IntactSeq uint64
}

func (e *Unrecoverable) Unwrap() error { return e.Cause }

func (e *Unrecoverable) Error() string {
	return fmt.Sprintf("%v\nThe world is intact up to seq %d, and nothing has been changed. Put the file back from a copy, or save what is intact with:\n"+
		"  worldctl recover --from checkpoint --data %s --until-seq %d --into NEW", e.Cause, e.IntactSeq, e.Dir, e.IntactSeq)
}

func (d *Dir) load(p plan) (*Loaded, error) {
	l := &Loaded{Damaged: map[string]error{}}
	if err := d.loadCheckpoint(p, l); err != nil {
		return nil, err
	}
	before := l.State.Seq
	err := d.replay(p, l)
	if disk.IsDamage(err) {
		err = &Unrecoverable{Cause: errors.Join(append(l.damage(), err)...), Dir: d.Dir, IntactSeq: l.State.Seq}
	}
	if err != nil {
		return nil, errors.Join(err, l.Store.Close())
	}
	l.Replayed = l.State.Seq - before
	return l, nil
}

func (l *Loaded) damage() (errs []error) {
	for _, id := range slices.Sorted(maps.Keys(l.Damaged)) {
		errs = append(errs, l.Damaged[id])
	}
	return errs
}

// loadCheckpoint takes the newest intact checkpoint that the plan allows and the journal continues.
func (d *Dir) loadCheckpoint(p plan, l *Loaded) error {
	ids, err := d.Shelf.IDs()
	if err != nil {
		return err
	}
	if p.checkpoint != "" {
		if !slices.Contains(ids, p.checkpoint) {
			return fmt.Errorf("%s has no checkpoint %q; it has [%s]", d.Dir, p.checkpoint, strings.Join(ids, " "))
		}
		ids = []string{p.checkpoint}
	}
	first, _ := d.Journal.Bounds()
	for _, id := range ids {
		c, err := d.Shelf.Read(id)
		if err == nil {
			if at := c.Position; at.Index+1 < first || p.fromStart && !c.IsBase() || p.beyond != nil && p.beyond(at.Seq, at.TimeMicros) {
				continue
			}
			err = d.openStore(p, c, l)
		}
		if !disk.IsDamage(err) || p.checkpoint != "" {
			return err
		}
		l.Damaged[id] = err
	}
	switch {
	case p.checkpoint != "":
		return fmt.Errorf("checkpoint %s is after the point asked for, or the journal no longer continues it: leave out --checkpoint", p.checkpoint)
	case first == 1:
		return d.openStore(p, nil, l)
	case p.fromStart || p.beyond != nil:
		err = errors.New("the history before the oldest checkpoint has been pruned: recover from a checkpoint, and to a point after it")
	default:
		err = disk.Damaged(d.path("checkpoints"), "the journal begins at entry %d, and no intact checkpoint leads up to it: put one back from a copy", first)
	}
	return errors.Join(append(l.damage(), err)...)
}

func (d *Dir) openStore(p plan, c *snapshot.Checkpoint, l *Loaded) (err error) {
	shelf, source := d.Shelf, c
	if p.writeTo != nil {
		shelf = *p.writeTo
	}
	if c != nil {
		d.Progress("loading checkpoint "+c.ID, 0, 0)
		if err := d.Shelf.Check(c, p.checkBytes); err != nil {
			return err
		}
		if shelf != d.Shelf {
			if source, err = d.Shelf.CopyTo(shelf, c); err != nil {
				return err
			}
		}
	}
	l.From = c
	l.Store, l.State, err = shelf.Open(source, snapshot.Options{ReadOnly: p.writeTo == nil, Logger: d.Logger, OnDamage: d.OnDamage})
	return err
}

// replay applies every intact entry: on a sole voter, what is on disk is committed.
func (d *Dir) replay(p plan, l *Loaded) error {
	state, spilled := l.State, l.State.Seq
	entries := d.Journal.NewReader()
	defer entries.Close()
	_, last := d.Journal.Bounds()
	for start := state.Index; ; {
		e, err := entries.Read(state.Index + 1)
		switch {
		case errors.Is(err, io.EOF) && state.Index > last:
			return disk.Damaged(d.path("journal"), "it ends at entry %d, and a checkpoint shows that it reached entry %d", last, state.Index)
		case errors.Is(err, io.EOF):
			return nil
		case disk.IsDamage(err) && p.beyond != nil && p.beyond(state.Seq+1, state.TimeMicros):
			return nil // the damage is in what is left out
		case err != nil:
			return err
		}
		if stop, err := p.apply(state, e); stop || err != nil {
			return err
		}
		if state.Seq-spilled >= spillEvents {
			if err := l.spill(p); err != nil {
				return err
			}
			spilled = state.Seq
		}
		d.Progress("replaying the journal", int64(state.Index-start), int64(last-start))
	}
}

// spill frees the memory of the keys that have been replayed. A load that may not write drops them.
func (l *Loaded) spill(p plan) (err error) {
	w := l.State.World
	if w.Seal(); p.writeTo == nil {
		l.coldDropped = true
	} else if err := l.Store.Spill(w.Image()); err != nil {
		return err
	}
	w.Evict(w.Seq())
	return nil
}

func (p plan) apply(state *replay.State, e journal.Entry) (stop bool, err error) {
	if _, stop, err = state.ApplyUntil(e, p.beyond); err == nil && p.visit != nil {
		err = p.visit(state)
	}
	return stop, err
}

func (d *Dir) audit(l *Loaded) error {
	d.Progress("auditing the world", 0, 0)
	scanCold := l.Store.ScanCold
	if l.coldDropped {
		scanCold = nil
	}
	if err := l.State.World.Audit(scanCold); err != nil {
		return fmt.Errorf("the audit at seq %d failed: %w", l.State.Seq, err)
	}
	return nil
}

package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
)

const (
	// startCheckBytes bounds how much of a checkpoint the server's start checksums, so
	// that the start does not slow with the number of old keys.
	startCheckBytes = 256 << 20
	checkAll        = snapshot.CheckAll
)

// spillEvents bounds the memory of a long replay: after this many events, the cold rows leave memory. Tests lower it.
var spillEvents uint64 = 2_000_000

// spillBytes of cold rows have the same effect. It is more than the server lets gather between checkpoints.
const spillBytes = 512 << 20

// Loaded is a world that has been recovered.
type Loaded struct {
	Store *snapshot.Store
	State *replay.State
	// From is the checkpoint that the load began with, or nil if it began with the first event.
	From *snapshot.Checkpoint
	// Replayed counts the events that were applied after that.
	Replayed uint64
	// Members is the last configuration in the journal, whether or not it is committed.
	Members raftconf.Members
	// Unconfirmed counts the events at the end of a cluster node's log that it does not know to be committed.
	Unconfirmed uint64
	// LastIndex and LastTerm are those of the log's last entry.
	LastIndex, LastTerm uint64
	// Damaged has the damage of each checkpoint that was skipped, by id.
	Damaged map[string]error
	// Repaired is damage that a twin has made up for.
	Repaired []error

	// stoppedAfter is set if replay stopped inside an entry. It is the position before that entry.
	stoppedAfter *replay.Position
	// coldDropped is set if a read-only load has had to drop cold rows, which therefore cannot be audited.
	coldDropped bool
	lost        lostBlobs
	// staleLog is set if a crash came between installing a checkpoint and dropping the log that it replaces.
	staleLog bool
}

// loadPlan says where a load begins, where it stops, and whether it may write.
type loadPlan struct {
	checkpoint      string // if set, the id of the only checkpoint that may be used
	fromStart       bool   // use no checkpoint but the timeline's base, if it has one
	checkBytes      int64  // how many bytes of the checkpoint's tables to check
	keepUnconfirmed bool   // also replay the entries that are not known to be committed
	// writeTo is where the store will write. If it is nil, the load changes nothing.
	writeTo *snapshot.Checkpoints
	// leavesOut, if set, reports whether a transaction is past the point at which the load must stop.
	leavesOut func(seq uint64, timeMicros int64) bool
	// corrections are all the world's corrections of the clock. The times that leavesOut gets are corrected by them.
	corrections replay.Corrections
	// visit, if set, is called with the state after each entry.
	visit func(*replay.State) error
}

// isPastTarget reports whether a position includes a transaction that the load must leave out.
func (p loadPlan) isPastTarget(at replay.Position) bool {
	return p.leavesOut != nil && p.leavesOut(at.Seq, p.corrections.Since(at).Time(at.Seq, at.TimeMicros))
}

// load loads a checkpoint and replays the journal after it, as the plan says. The caller closes the result's store.
func (d *Dir) load(p loadPlan) (*Loaded, error) {
	l := &Loaded{Damaged: map[string]error{}}
	if err := d.loadCheckpoint(p, l); err != nil {
		return nil, err
	}
	before := l.State.Seq
	err := d.replay(p, l)
	if disk.IsDamage(err) {
		err = &Unrecoverable{
			Cause:     errors.Join(append(l.checkpointDamage(), err)...),
			Dir:       d.Dir,
			IntactSeq: l.State.Seq,
			Clustered: d.identity.Node != "",
		}
	}
	if err != nil {
		return nil, errors.Join(err, l.Store.Close())
	}
	l.Replayed = l.State.Seq - before
	return l, nil
}

// checkpointDamage returns the errors in l.Damaged, in order of id.
func (l *Loaded) checkpointDamage() (errs []error) {
	for _, id := range slices.Sorted(maps.Keys(l.Damaged)) {
		errs = append(errs, l.Damaged[id])
	}
	return errs
}

// loadCheckpoint loads the newest intact checkpoint that the plan allows and the journal continues. If there is none
// and the journal has never been pruned, it loads the empty world.
func (d *Dir) loadCheckpoint(p loadPlan, l *Loaded) error {
	ids, err := d.Checkpoints.IDs()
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
		c, err := d.readCheckpoint(id)
		if err == nil {
			if err := d.checkNotBeforeRestore(p, c.Position); err != nil {
				return err
			}
			journalContinues := c.Position.Index+1 >= first
			if !journalContinues || p.fromStart && !c.IsBase() || p.isPastTarget(c.Position) {
				continue
			}
			err = d.openStore(p, c, l)
		}
		if !disk.IsDamage(err) || p.checkpoint != "" {
			return err
		}
		l.Damaged[id] = err
	}

	if p.checkpoint != "" {
		return fmt.Errorf("checkpoint %s is after the point asked for, or the journal no longer continues it: "+
			"leave out --checkpoint", p.checkpoint)
	}
	if first == 1 {
		return d.openStore(p, nil, l)
	}
	return errors.Join(append(l.checkpointDamage(), d.noCheckpointError(p, first))...)
}

// checkNotBeforeRestore returns an error if the plan stops before the restore with which a checkpoint's timeline began.
func (d *Dir) checkNotBeforeRestore(p loadPlan, at replay.Position) error {
	base := replay.Position{Seq: at.Restored.Seq, TimeMicros: at.Restored.TimeMicros, Corrections: at.Corrections}
	if base.Seq > 0 && p.isPastTarget(base) {
		return fmt.Errorf("%s was restored at seq %d, and has nothing earlier: "+
			"use the old directory, or a backup from before the point", d.Dir, base.Seq)
	}
	return nil
}

// noCheckpointError explains why no checkpoint fits the plan, in a directory whose journal has been pruned up to index
// first.
func (d *Dir) noCheckpointError(p loadPlan, first uint64) error {
	if !p.fromStart && p.leavesOut == nil {
		return disk.Damaged(d.path("checkpoints"),
			"the journal begins at entry %d, and no intact checkpoint leads up to it: put one back from a copy", first)
	}
	err := errors.New("the history before the oldest checkpoint has been pruned: " +
		"recover from a checkpoint, and to a point after it")
	kept, _ := d.Checkpoints.List()
	if len(kept) == 0 {
		return err
	}
	oldest := kept[len(kept)-1].Position
	return fmt.Errorf("%w, which is seq %d at %s; for an earlier point, use a backup and the archive",
		err, oldest.Seq, replay.FormatTime(oldest.TimeMicros))
}

// readCheckpoint returns a checkpoint's description. It reports a checkpoint of another timeline as damage.
func (d *Dir) readCheckpoint(id string) (*snapshot.Checkpoint, error) {
	c, err := d.Checkpoints.Read(id)
	if err != nil {
		return nil, err
	}
	own := d.Identity().Timeline
	if own != "" && c.Position.Timeline != "" && c.Position.Timeline != own {
		return nil, disk.Damaged(d.Checkpoints.Path(id),
			"it is of another world: its timeline is %s, and this directory's %s", c.Position.Timeline, own)
	}
	return c, nil
}

// openStore loads a checkpoint, or makes an empty store if c is nil. If the checkpoint is damaged, a load that writes
// to this directory repairs it from its twin, and any other load reads the twin instead.
func (d *Dir) openStore(p loadPlan, c *snapshot.Checkpoint, l *Loaded) error {
	if c == nil {
		return d.openFrom(d.Checkpoints, p, nil, l)
	}
	d.Progress("loading checkpoint "+c.ID, 0, 0)
	if !d.Checkpoints.HasTwin(c.ID) {
		p.checkBytes = checkAll // damage that is found later could not be repaired in place
	}
	err := d.openFrom(d.Checkpoints, p, c, l)
	if !disk.IsDamage(err) || !d.Checkpoints.HasTwin(c.ID) {
		return err
	}

	if p.writeTo == nil || *p.writeTo != d.Checkpoints {
		if d.openFrom(d.Checkpoints.Twins(), p, c, l) != nil {
			return err
		}
		l.Repaired = append(l.Repaired, err)
		return nil
	}
	found, err := d.Checkpoints.Repair(c, checkAll)
	l.Repaired = append(l.Repaired, found.Repaired...)
	if err != nil || len(found.Lost) > 0 {
		return cmp.Or(err, errors.Join(found.Lost...))
	}
	return d.openFrom(d.Checkpoints, p, c, l)
}

// openFrom checks one copy of a checkpoint, and loads it into l. If the plan writes elsewhere, the checkpoint is copied
// there first.
func (d *Dir) openFrom(source snapshot.Checkpoints, p loadPlan, c *snapshot.Checkpoint, l *Loaded) (err error) {
	target := source
	if p.writeTo != nil {
		target = *p.writeTo
	}
	l.From = c
	if c != nil {
		err = source.Check(c, p.checkBytes)
		if err == nil && target != source {
			c, err = source.CopyTo(target, c)
		}
		if err != nil {
			return err
		}
	}
	opts := snapshot.Options{ReadOnly: p.writeTo == nil, Logger: d.Logger, OnDamage: d.OnDamage}
	l.Store, l.State, err = target.Open(c, opts)
	return err
}

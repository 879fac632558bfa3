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

// spillEvents bounds the memory of a long replay.
var spillEvents uint64 = 2_000_000

// spillBytes of cold rows do the same. It is above what the server lets gather between checkpoints.
const spillBytes = 512 << 20

// Loaded is a world that has been recovered.
type Loaded struct {
	Store *snapshot.Store
	State *replay.State
	// From is the checkpoint that it began with, or nil for the first event.
	From *snapshot.Checkpoint
	// Replayed counts the events after that.
	Replayed uint64
	// Members are the latest that the log has, committed or not.
	Members raftconf.Members
	// Unconfirmed counts the events at the end of a cluster node's log that it does not know to be committed.
	Unconfirmed uint64
	// LastIndex and LastTerm are those of the log's last entry.
	LastIndex, LastTerm uint64
	// Damaged are the checkpoints that were passed over, by id.
	Damaged map[string]error
	// Repaired is damage that a twin has made up for.
	Repaired []error

	// stoppedAfter is set if replay ended within the entry that follows it.
	stoppedAfter *replay.Position
	coldDropped  bool
	lost         lostBlobs
	// staleLog is set if a crash came between installing a checkpoint and dropping the log that it replaces.
	staleLog bool
}

// plan says how to load.
type plan struct {
	checkpoint  string // use only this one
	fromStart   bool   // use only the timeline's base, if it has one
	checkBytes  int64
	unconfirmed bool // also replay what is not known to be committed
	// writeTo is where the store will write. Without it, the load changes nothing.
	writeTo *snapshot.Shelf
	// beyond tells the transactions that the load must leave out.
	beyond func(seq uint64, timeMicros int64) bool
	// corrections are all that the world has had. Beyond is given corrected times.
	corrections replay.Corrections
	// visit sees the state after each entry.
	visit func(*replay.State) error
}

// isBeyond reports whether a position has a transaction that the load must leave out.
func (p plan) isBeyond(at replay.Position) bool {
	return p.beyond != nil && p.beyond(at.Seq, p.corrections.Since(at).Time(at.Seq, at.TimeMicros))
}

// Unrecoverable reports damage that no checkpoint gets past.
type Unrecoverable struct {
	Cause error
	Dir   string
	// IntactSeq is the last transaction before the damage.
	IntactSeq uint64
	Clustered bool
}

func (e *Unrecoverable) Unwrap() error { return e.Cause }

// RebuildAdvice is the next step for a damaged node of a cluster.
const RebuildAdvice = "To rebuild this node from its peers, start it once with --rebuild."

func (e *Unrecoverable) Error() string {
	if e.Clustered {
		return fmt.Sprintf("%v\nThis node is intact up to seq %d, and nothing has been changed. %s", e.Cause, e.IntactSeq, RebuildAdvice)
	}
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
		err = &Unrecoverable{Cause: errors.Join(append(l.damage(), err)...), Dir: d.Dir, IntactSeq: l.State.Seq, Clustered: d.identity.Node != ""}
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
		c, err := d.readCheckpoint(id)
		if err == nil {
			base := replay.Position{Seq: c.Position.Restored.Seq, TimeMicros: c.Position.Restored.TimeMicros, Corrections: c.Position.Corrections}
			if base.Seq > 0 && p.isBeyond(base) {
				return fmt.Errorf("%s was restored at seq %d, and has nothing earlier: use the old directory, or a backup from before the point", d.Dir, base.Seq)
			}
			if at := c.Position; at.Index+1 < first || p.fromStart && !c.IsBase() || p.isBeyond(at) {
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
		if kept, _ := d.Shelf.List(); len(kept) > 0 {
			at := kept[len(kept)-1].Position
			err = fmt.Errorf("%w, which is seq %d at %s; for an earlier point, use a backup and the archive", err, at.Seq, replay.FormatTime(at.TimeMicros))
		}
	default:
		err = disk.Damaged(d.path("checkpoints"), "the journal begins at entry %d, and no intact checkpoint leads up to it: put one back from a copy", first)
	}
	return errors.Join(append(l.damage(), err)...)
}

// readCheckpoint returns the description of a checkpoint that is of this directory's world.
func (d *Dir) readCheckpoint(id string) (*snapshot.Checkpoint, error) {
	c, err := d.Shelf.Read(id)
	if err != nil {
		return nil, err
	}
	own := d.Identity().Timeline
	if own != "" && c.Position.Timeline != "" && c.Position.Timeline != own {
		return nil, disk.Damaged(d.Shelf.Path(id), "it is of another world: its timeline is %s, and this directory's %s", c.Position.Timeline, own)
	}
	return c, nil
}

// openStore loads a checkpoint, or with none makes an empty store.
func (d *Dir) openStore(p plan, c *snapshot.Checkpoint, l *Loaded) error {
	if c == nil {
		return d.openFrom(d.Shelf, p, nil, l)
	}
	d.Progress("loading checkpoint "+c.ID, 0, 0)
	if !d.Shelf.HasTwin(c.ID) {
		p.checkBytes = checkAll // damage that is found later could not be repaired in place
	}
	err := d.openFrom(d.Shelf, p, c, l)
	if !disk.IsDamage(err) || !d.Shelf.HasTwin(c.ID) {
		return err
	}
	if p.writeTo == nil || *p.writeTo != d.Shelf {
		if d.openFrom(d.Shelf.Twins(), p, c, l) != nil {
			return err
		}
		l.Repaired = append(l.Repaired, err)
		return nil
	}
	found, err := d.Shelf.Mend(c, checkAll)
	l.Repaired = append(l.Repaired, found.Repaired...)
	if err != nil || len(found.Lost) > 0 {
		return cmp.Or(err, errors.Join(found.Lost...))
	}
	return d.openFrom(d.Shelf, p, c, l)
}

func (d *Dir) openFrom(source snapshot.Shelf, p plan, c *snapshot.Checkpoint, l *Loaded) (err error) {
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
	l.Store, l.State, err = target.Open(c, snapshot.Options{ReadOnly: p.writeTo == nil, Logger: d.Logger, OnDamage: d.OnDamage})
	return err
}

func (d *Dir) audit(l *Loaded) error {
	d.Progress("auditing the world", 0, 0)
	err := l.State.World.Audit()
	if err == nil && !l.coldDropped {
		err = l.State.World.AuditCold(l.Store, d.fetch(), l.lost.add)
	}
	if errors.Is(err, errVaultUnread) {
		return err
	}
	if err != nil {
		return fmt.Errorf("the audit at seq %d failed: %w", l.State.Seq, err)
	}
	return nil
}

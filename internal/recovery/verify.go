package recovery

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/internal/replay"
	"github.com/worlddb/worldd/internal/snapshot"
)

// Verify checks every checksum in a data directory, audits the world that a start would
// load, and checks that replay leads from each checkpoint to the next. It changes
// nothing. What it finds is in the report; an error means that it could not look.
func Verify(opts Options) (report Report, err error) {
	d, err := Open(opts)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, d.Close()) }()

	total := d.Journal.Bytes()
	faults := d.Journal.Verify(func(done int64) { d.Progress("checking the journal", done, total) })
	intact, checkpointFaults := d.checkCheckpoints()
	faults = append(append(faults, d.ownDamage()), checkpointFaults...)

	l, err := d.load(plan{checkBytes: checkAll})
	if err == nil {
		faults = append(faults, d.audit(l), l.Store.Close(), d.retrace(intact))
		report = d.report(l)
	}
	if unread := errors.Join(faults...); errors.Is(unread, errVaultUnread) {
		return report, unread
	}
	if unrecoverable, is := errors.AsType[*Unrecoverable](err); is {
		report.Seq, err = unrecoverable.IntactSeq, unrecoverable.Cause
	}
	report.addDamage(append(faults, err)...)
	return report, nil
}

// checkCheckpoints returns the intact ones, newest first, and the faults of the others.
func (d *Dir) checkCheckpoints() (intact []*snapshot.Checkpoint, faults []error) {
	ids, err := d.Shelf.IDs()
	faults = append(faults, err)
	for i, id := range ids {
		d.Progress("checking checkpoints", int64(i), int64(len(ids)))
		c, err := d.Shelf.Read(id)
		if err == nil {
			err = d.Shelf.Check(c, checkAll)
		}
		if err == nil {
			intact = append(intact, c)
		}
		faults = append(faults, err)
	}
	return intact, faults
}

// retrace replays all the history that is kept, and compares the state with each checkpoint that it passes.
func (d *Dir) retrace(checkpoints []*snapshot.Checkpoint) error {
	first, _ := d.Journal.Bounds()
	p := plan{fromStart: first == 1}
	for _, c := range checkpoints {
		if first > 1 && c.Position.Index+1 >= first {
			p.checkpoint = c.ID
		}
	}
	p.visit = func(s *replay.State) error {
		for _, c := range checkpoints {
			if c.Position.Index == s.Index && c.Hash != s.World.Hash() {
				return fmt.Errorf("checkpoint %s has the hash %s at seq %d, and replay gives %s", c.ID, c.Hash, s.Seq, s.World.Hash())
			}
		}
		return nil
	}
	l, err := d.load(p)
	if err == nil {
		return l.Store.Close()
	}
	if disk.IsDamage(err) {
		return nil // the checksums have told of it
	}
	return err
}

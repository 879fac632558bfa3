package recovery

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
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
	found := d.Journal.Verify(func(done int64) { d.Progress("checking the journal", done, total) })
	found.Add(d.identityFiles().Check())
	found.Add(vote.Files(d.FS, d.Dir).Check())
	found.Add(d.checkLedger())
	intact, inCheckpoints := d.checkCheckpoints()
	found.Add(inCheckpoints)
	faults := found.Lost

	l, err := d.load(plan{checkBytes: checkAll})
	if err == nil {
		faults = append(faults, d.audit(l), l.Store.Close(), d.retrace(intact))
		report = d.report(l)
	}
	if unread := errors.Join(faults...); errors.Is(unread, errVaultUnread) {
		return report, unread
	}
	if unrecoverable, is := errors.AsType[*Unrecoverable](err); is {
		report.Seq = unrecoverable.IntactSeq
		err = unrecoverable.Cause
	}
	report.addDamage(append(faults, err)...)
	report.addRepairable(found.Repaired...)
	return report, nil
}

// checkCheckpoints returns those that can be loaded, newest first, and the damage to all.
func (d *Dir) checkCheckpoints() (intact []*snapshot.Checkpoint, found disk.Findings) {
	ids, err := d.Shelf.IDs()
	found.Lost = append(found.Lost, err)
	checker := &snapshot.Checker{FS: d.FS, Budget: checkAll}
	for i, id := range ids {
		d.Progress("checking checkpoints", int64(i), int64(len(ids)))
		var own disk.Findings
		c, err := d.Shelf.Read(id)
		if err == nil {
			own, err = d.Shelf.Inspect(c, checker)
		}
		if err == nil && len(own.Lost) == 0 {
			intact = append(intact, c)
		}
		found.Add(own)
		found.Lost = append(found.Lost, err)
	}
	return intact, found
}

func (d *Dir) checkLedger() (found disk.Findings) {
	files := d.Ledger.Files()
	for i, f := range files {
		d.Progress("checking history files", int64(i), int64(len(files)))
		own, err := d.Ledger.Inspect(f, nil)
		found.Add(own)
		found.Lost = append(found.Lost, err)
	}
	return found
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

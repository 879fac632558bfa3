package recovery

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal/vote"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
)

// Verify checks every checksum in a data directory, audits the world that a start would load, and checks that replay
// leads from each checkpoint to the next. It changes nothing. Damage is listed in the report; an error means that
// Verify could not do its checks.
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
	found.Add(d.checkHistoryFiles())
	intact, inCheckpoints := d.checkCheckpoints()
	found.Add(inCheckpoints)
	faults := found.Lost

	l, err := d.load(loadPlan{checkBytes: checkAll})
	if err == nil {
		faults = append(faults, d.audit(l), l.Store.Close(), d.compareWithReplay(intact))
		report = d.report(l)
	}
	if unread := errors.Join(faults...); errors.Is(unread, errVaultUnread) {
		return report, unread
	}
	if unrecoverable, ok := errors.AsType[*Unrecoverable](err); ok {
		report.Seq = unrecoverable.IntactSeq
		err = unrecoverable.Cause
	}
	report.addDamage(append(faults, err)...)
	report.addRepairable(found.Repaired...)
	return report, nil
}

// checkCheckpoints returns the checkpoints that can be loaded, newest first, and the damage to all checkpoints.
func (d *Dir) checkCheckpoints() (intact []*snapshot.Checkpoint, found disk.Findings) {
	ids, err := d.Checkpoints.IDs()
	found.Lost = append(found.Lost, err)
	checker := &snapshot.Checker{FS: d.FS, Budget: checkAll}
	for i, id := range ids {
		d.Progress("checking checkpoints", int64(i), int64(len(ids)))
		var own disk.Findings
		c, err := d.Checkpoints.Read(id)
		if err == nil {
			own, err = d.Checkpoints.Inspect(c, checker)
		}
		if err == nil && len(own.Lost) == 0 {
			intact = append(intact, c)
		}
		found.Add(own)
		found.Lost = append(found.Lost, err)
	}
	return intact, found
}

func (d *Dir) checkHistoryFiles() (found disk.Findings) {
	files := d.HistoryFiles.List()
	for i, f := range files {
		d.Progress("checking history files", int64(i), int64(len(files)))
		own, err := d.HistoryFiles.Inspect(f, nil)
		found.Add(own)
		found.Lost = append(found.Lost, err)
	}
	return found
}

// compareWithReplay replays all the history that is kept, and compares the state hash with that of each checkpoint
// which it passes.
func (d *Dir) compareWithReplay(checkpoints []*snapshot.Checkpoint) error {
	first, _ := d.Journal.Bounds()
	p := loadPlan{fromStart: first == 1}
	for _, c := range checkpoints {
		if first > 1 && c.Position.Index+1 >= first {
			p.checkpoint = c.ID
		}
	}
	p.visit = func(s *replay.State) error {
		for _, c := range checkpoints {
			if c.Position.Index == s.Index && c.Hash != s.World.Hash() {
				return fmt.Errorf("checkpoint %s has the hash %s at seq %d, and replay gives %s",
					c.ID, c.Hash, s.Seq, s.World.Hash())
			}
		}
		return nil
	}
	l, err := d.load(p)
	if err == nil {
		return l.Store.Close()
	}
	if disk.IsDamage(err) {
		return nil // the checks of the files have reported it
	}
	return err
}

// audit checks the loaded world's invariants, and its cold rows and blobs if the load has kept them.
func (d *Dir) audit(l *Loaded) error {
	d.Progress("auditing the world", 0, 0)
	err := l.State.World.Audit()
	if err == nil && !l.coldDropped {
		err = l.State.World.AuditCold(l.Store, d.vaultFetcher(), l.lost.add)
	}
	if errors.Is(err, errVaultUnread) {
		return err
	}
	if err != nil {
		return fmt.Errorf("the audit at seq %d failed: %w", l.State.Seq, err)
	}
	return nil
}

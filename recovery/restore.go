package recovery

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// restore makes a new data directory from a backup, and from the archive's entries after it.
func restore(opts Options, p loadPlan, req Request) (report Report, err error) {
	b, err := backup.Open(opts.FS, req.Backup)
	if err != nil {
		return report, err
	}
	defer b.Close()

	var entries replay.Entries = noEntries{}
	var last uint64
	if req.Archive != "" {
		archived, err := backup.Archive{FS: opts.FS, Dir: req.Archive}.After(b.Position)
		if err != nil {
			return report, err
		}
		defer archived.Close()
		entries = archived
		last = archived.Last()
		if !req.UntilTime.IsZero() {
			// This loads the newest file's head, which has all the corrections. The replay reports damage that matters.
			_, _ = archived.Read(last)
			p.corrections = archived.Position.Corrections
		}
		p.visit = func(s *replay.State) error {
			if s.Index == archived.Position.Index && s.World.Hash() != archived.Hash {
				return fmt.Errorf("%s does not continue %s: at seq %d the state is not the one that the server had",
					req.Archive, req.Backup, s.Seq)
			}
			return nil
		}
	}
	if at := b.Position; p.isPastTarget(at) {
		return report, fmt.Errorf("%s is of seq %d, at %s, which is after the point asked for: give an earlier backup",
			req.Backup, at.Seq, replay.FormatTime(at.TimeMicros))
	}

	// The backup stands in for the source directory.
	opts.Dir = req.Backup
	opts.Vault = nil
	d := &Dir{Options: opts}
	return d.fillNewDir(req, func(target *Dir) (report Report, err error) {
		l, err := d.loadBackup(b, target)
		if err != nil {
			return report, err
		}
		defer func() { err = errors.Join(err, l.Store.Close()) }()

		p.writeTo = &target.Checkpoints
		stopped, err := d.replayUntil(p, l, entries, math.MaxUint64, last)
		l.Replayed = l.State.Seq - b.Position.Seq
		endsTooSoon := !stopped && req.UntilSeq != nil && l.State.Seq < *req.UntilSeq
		switch {
		case disk.IsDamage(err):
			err = fmt.Errorf("%w\nThe archive is intact up to seq %d. To restore that much, add --until-seq %[2]d",
				err, l.State.Seq)
		case err == nil && endsTooSoon:
			err = fmt.Errorf("the backup and the archive end at seq %d, before seq %d", l.State.Seq, *req.UntilSeq)
		case err == nil:
			err = d.audit(l)
		}

		report = l.report()
		report.EndsEarly = !stopped && !req.UntilTime.IsZero()
		if err != nil || req.DryRun {
			return report, err
		}
		err = target.startTimeline(l, entries, unreachableIDs(l.State.World.LastIDs()), req.HoldTimers, &report)
		return report, err
	})
}

// loadBackup loads a backup's rows into a store in the target directory, and checks them against the backup's state
// hash.
func (d *Dir) loadBackup(b *backup.Backup, target *Dir) (*Loaded, error) {
	d.Progress("reading the backup", 0, 0)
	readAll := false // until then, an error is the backup's or the store's own, and needs no more context
	store, w, err := target.Checkpoints.Fill(snapshot.Options{Logger: d.Logger}, func(fn world.RowFunc) ([]byte, error) {
		head, err := b.Rows(fn)
		readAll = err == nil
		return head, err
	})
	if err != nil {
		if readAll {
			err = fmt.Errorf("load %s: %w", d.Dir, err)
		}
		return nil, err
	}
	err = w.KeepBlobs(store)
	if w.Hash() != b.Hash {
		err = disk.Damaged(d.Dir, "its rows have the hash %s, and had %s", w.Hash(), b.Hash)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &Loaded{Store: store, State: &replay.State{Position: b.Position, World: w}}, nil
}

// noEntries is the replay.Entries of a restore without an archive.
type noEntries struct{}

func (noEntries) Read(uint64) (entry journal.Entry, _ error) { return entry, io.EOF }
func (noEntries) Close()                                     {}

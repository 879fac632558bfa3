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

// restore makes a new directory of a backup, and of the archive after it.
func restore(opts Options, p plan, req Request) (report Report, err error) {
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
			_, _ = archived.Read(last) // this finds the newest head; the replay reports damage that matters
			p.corrections = archived.Position.Corrections
		}
		p.visit = func(s *replay.State) error {
			if s.Index == archived.Position.Index && s.World.Hash() != archived.Hash {
				return fmt.Errorf("%s does not continue %s: at seq %d the state is not the one that the server had", req.Archive, req.Backup, s.Seq)
			}
			return nil
		}
	}
	if at := b.Position; p.isBeyond(at) {
		return report, fmt.Errorf("%s is of seq %d, at %s, which is after the point asked for: give an earlier backup", req.Backup, at.Seq, replay.FormatTime(at.TimeMicros))
	}
	opts.Dir = req.Backup
	opts.Vault = nil
	d := &Dir{Options: opts}
	return d.into(req, func(target *Dir) (report Report, err error) {
		l, err := d.loadBackup(b, target)
		if err != nil {
			return report, err
		}
		defer func() { err = errors.Join(err, l.Store.Close()) }()
		p.writeTo = &target.Shelf
		stopped, err := d.replayUntil(p, l, entries, math.MaxUint64, last)
		if disk.IsDamage(err) {
			err = fmt.Errorf("%w\nThe archive is intact up to seq %d. To restore that much, add --until-seq %[2]d", err, l.State.Seq)
		} else if err == nil && !stopped && req.UntilSeq != nil && l.State.Seq < *req.UntilSeq {
			err = fmt.Errorf("the backup and the archive end at seq %d, before seq %d", l.State.Seq, *req.UntilSeq)
		}
		l.Replayed = l.State.Seq - b.Position.Seq
		if err == nil {
			err = d.audit(l)
		}
		report = l.report()
		report.EndsEarly = !stopped && !req.UntilTime.IsZero()
		if err != nil || req.DryRun {
			return report, err
		}
		err = target.adopt(l, entries, beyondReach(l.State.World.LastIDs()), req.HoldTimers, &report)
		return report, err
	})
}

func (d *Dir) loadBackup(b *backup.Backup, target *Dir) (*Loaded, error) {
	d.Progress("reading the backup", 0, 0)
	read := false
	store, w, err := target.Shelf.Fill(snapshot.Options{Logger: d.Logger}, func(fn world.RowFunc) ([]byte, error) {
		head, err := b.Rows(fn)
		read = err == nil
		return head, err
	})
	if err != nil {
		if read {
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

type noEntries struct{}

func (noEntries) Read(uint64) (entry journal.Entry, _ error) { return entry, io.EOF }
func (noEntries) Close()                                     {}

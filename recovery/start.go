package recovery

import (
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Start opens a data directory for the server, loads its world, and makes its journal writable. If the directory holds
// no world, Start creates one, or with blank set leaves that to the cluster. The check function can refuse what was
// loaded, before the journal is written. The caller closes the store and then the directory.
func Start(opts Options, blank bool, check func(Identity, *Loaded) error) (*Dir, *Loaded, error) {
	opts = opts.withDefaults()
	if err := disk.MkdirAll(opts.FS, opts.Dir); err != nil {
		return nil, nil, fmt.Errorf("make the data directory: %w", err)
	}
	d, err := open(opts, func(d *Dir) error {
		if err := check(Identity{}, &Loaded{State: &replay.State{World: world.New()}}); err != nil {
			return err
		}
		check = func(Identity, *Loaded) error { return nil } // the empty world has just passed it
		return d.create(blank)
	})
	if err != nil {
		return nil, nil, err
	}
	if err := d.identityOrVoteDamage(); err != nil {
		return nil, nil, errors.Join(d.withSalvageAdvice(err), d.Close())
	}
	if d.MakeRoom != nil {
		d.MakeRoom(d)
	}

	l, err := d.load(loadPlan{writeTo: &d.Checkpoints, checkBytes: startCheckBytes})
	if err != nil {
		return nil, nil, errors.Join(err, d.Close())
	}
	err = check(d.identity, l)
	if err == nil {
		err = d.resume(l)
	}
	if err != nil {
		return nil, nil, errors.Join(err, l.Store.Close(), d.Close())
	}
	return d, l, nil
}

// create makes a standalone world, or a blank directory that a cluster will fill.
func (d *Dir) create(blank bool) error {
	if err := d.beginFilling(workCreate); err != nil {
		return err
	}
	if blank {
		return d.finishFilling("", 1)
	}
	members := journal.Entry{Index: 1, Term: 1, Type: replay.TypeMembers, Data: standaloneMembers}
	return d.finishFilling(replay.NewTimeline(), 1, members)
}

// resume makes what was loaded durable and the journal writable. It then clears away the files that recovery could not
// use.
func (d *Dir) resume(l *Loaded) error {
	// This also gives the identity this release's format, so that an older release refuses the directory at once.
	found, err := d.RepairIdentity()
	if err != nil {
		return err
	}
	l.Repaired = slices.Concat(l.Repaired, found.Repaired, d.Journal.Covered())

	if !l.staleLog {
		d.Journal.SetCommitted(l.State.Index)
	}
	if err := d.Journal.StartWriting(); err != nil {
		return err
	}
	if l.staleLog {
		if err := d.Journal.Reset(l.State.Index + 1); err != nil {
			return err
		}
	}

	for id := range l.Damaged {
		if err := d.Checkpoints.SetAside(id); err != nil {
			return err
		}
	}
	return errors.Join(d.Checkpoints.Sweep(), d.HistoryFiles.Sweep())
}

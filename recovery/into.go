package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// baseIndex is where a new timeline's log begins. It is not 1, which Raft would send to
// a new node as if it were the whole history before it.
const baseIndex = 2

// into has fill make a new directory. After a failure or a dry run it is empty again.
func (d *Dir) into(req Request, fill func(target *Dir) (Report, error)) (report Report, err error) {
	target, err := d.claim(req.Into)
	if err != nil {
		return report, err
	}
	defer func() {
		if (err != nil || req.DryRun) && target.lists().Remove() == nil && target.clear() == nil {
			_ = d.FS.Remove(target.path(identityFile)) // if it stays, it says that the work is unfinished
		}
		err = errors.Join(err, target.Close())
	}()
	report, err = fill(target)
	if err != nil || req.DryRun {
		return report, err
	}
	// The source's checkpoint was copied here only to build on.
	ids, err := target.Shelf.IDs()
	for i := 0; err == nil && i < len(ids); i++ {
		if ids[i] != report.Written {
			err = target.Shelf.Remove(ids[i])
		}
	}
	if err != nil {
		return report, err
	}
	return report, target.finish(report.Timeline, baseIndex+1)
}

func (d *Dir) lists() restorelist.Dir { return restorelist.Dir{FS: d.FS, Path: d.Dir} }

// adopt makes a world the base of a new timeline, and lists the entries that it leaves out.
// The old history cannot have issued ids beyond those that are taken.
func (d *Dir) adopt(l *Loaded, entries replay.Entries, taken world.IDs, holdTimers bool, report *Report) (err error) {
	w := l.State.World
	w.SkipIDs(taken)
	d.Progress("listing what is left out", 0, 0)
	from := cmp.Or(l.stoppedAfter, &l.State.Position)
	report.LeftOut, err = d.lists().Write(restorelist.Restored{State: l.State, Cold: l.Store, Entries: entries, From: *from})
	if err != nil {
		return err
	}
	if report.LeftOut != nil {
		// The hole that a command was switched off for is still there.
		for _, command := range report.LeftOut.DisabledCommands {
			w.KeepDisabled(command)
		}
		for _, name := range report.LeftOut.RevokedTokens {
			w.KeepRevoked(name)
		}
	}
	if holdTimers {
		w.KeepDisabled(world.AllTimers)
	}
	report.TimersHeld = w.IsDisabled(world.AllTimers)
	report.Hash = w.Hash()
	base := l.State.Branch()
	base.Index = baseIndex
	base.Term = 1
	base.Members = standalone
	base.MembersIndex = baseIndex
	// Even a whole directory may be an old copy, which lacks a revocation.
	base.TokensSuspended = base.Seq
	l.State.Position = base
	report.Timeline = base.Timeline
	for _, token := range w.Tokens() {
		report.SuspendedTokens = append(report.SuspendedTokens, token.Name)
	}
	return d.checkpoint(l, report)
}

func (d *Dir) recoverInto(p plan, req Request) (Report, error) {
	return d.into(req, func(target *Dir) (Report, error) {
		taken := d.takenIDs()
		p.writeTo = &target.Shelf
		return d.recoverWith(p, req, func(l *Loaded, report *Report) error {
			entries := d.Journal.NewReader()
			defer entries.Close()
			if err := d.embedBlobs(p, l, req); err != nil {
				return err
			}
			*report = d.report(l)
			return target.adopt(l, entries, taken, req.HoldTimers, report)
		})
	})
}

// claim locks a directory that is empty, or holds only an interrupted recovery, and begins a recovery there.
func (d *Dir) claim(path string) (*Dir, error) {
	opts := d.Options
	opts.Dir = filepath.Clean(path)
	source, _ := filepath.Abs(d.Dir)
	if into, _ := filepath.Abs(path); strings.HasPrefix(into+"/", source+"/") {
		return nil, fmt.Errorf("--into %s is the source directory, or inside it: give a new directory", path)
	}
	if err := disk.MkdirAll(d.FS, opts.Dir); err != nil {
		return nil, err
	}
	target, err := lock(opts)
	if err != nil {
		return nil, err
	}
	names, err := d.FS.List(opts.Dir)
	names = slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" || name == identityFile+".tmp" })
	if len(names) > 0 && (!errors.Is(target.readIdentity(), errNoWorld) || target.identity.Unfinished != restoring) {
		err = fmt.Errorf("--into %s is not empty, and recovery overwrites nothing: give a new directory", path)
	}
	if err == nil {
		err = target.lists().Remove()
	}
	if err == nil {
		err = target.begin(restoring)
	}
	if err != nil {
		return nil, errors.Join(err, target.Close())
	}
	return target, nil
}

// takenIDs reads the source to its end. Damage may hide that, and in a cluster other nodes may know more.
func (d *Dir) takenIDs() world.IDs {
	var ids world.IDs
	p := plan{checkBytes: checkAll, unconfirmed: true, visit: func(s *replay.State) error {
		ids = s.World.LastIDs()
		return nil
	}}
	l := &Loaded{Damaged: map[string]error{}}
	err := d.loadCheckpoint(p, l)
	if err == nil {
		ids = l.State.World.LastIDs()
		err = errors.Join(d.replay(p, l), l.Store.Close())
	}
	if err != nil || d.identity.Node != "" {
		return beyondReach(ids)
	}
	return ids
}

// beyondReach returns ids that no history which went on from these can have reached.
func beyondReach(ids world.IDs) world.IDs {
	const hidden = 1 << 40
	return world.IDs{Item: ids.Item + hidden, Version: ids.Version + hidden, Entity: ids.Entity + hidden}
}

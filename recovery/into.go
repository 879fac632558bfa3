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

// baseIndex is the index of the checkpoint with which a new timeline begins. It is not 1, because Raft would then send
// a new node the log as if that were the whole history.
const baseIndex = 2

// fillNewDir claims req.Into, calls fill to write a checkpoint there, and completes the directory. After a failure or a
// dry run, the directory is empty again.
func (d *Dir) fillNewDir(req Request, fill func(target *Dir) (Report, error)) (report Report, err error) {
	target, err := d.claimTarget(req.Into)
	if err != nil {
		return report, err
	}
	defer func() {
		if err != nil || req.DryRun {
			target.abandon()
		}
		err = errors.Join(err, target.Close())
	}()
	report, err = fill(target)
	if err != nil || req.DryRun {
		return report, err
	}

	// The source's checkpoint was copied here only to build on.
	ids, err := target.Checkpoints.IDs()
	if err != nil {
		return report, err
	}
	for _, id := range ids {
		if id == report.Written {
			continue
		}
		if err := target.Checkpoints.Remove(id); err != nil {
			return report, err
		}
	}
	return report, target.finishFilling(report.Timeline, baseIndex+1)
}

// abandon empties a directory that was being filled. The identity goes last, so that whatever cannot be removed stays
// marked as unfinished.
func (d *Dir) abandon() {
	if d.restoreLists().Remove() == nil && d.clear() == nil {
		_ = d.FS.Remove(d.path(identityFile))
	}
}

func (d *Dir) restoreLists() restorelist.Dir { return restorelist.Dir{FS: d.FS, Path: d.Dir} }

// startTimeline writes a loaded world to d as the base of a new timeline, and writes the restore lists for the entries
// that it leaves out. The old history has issued no id above those in issued, and the new timeline goes on from there.
func (d *Dir) startTimeline(
	l *Loaded, entries replay.Entries, issued world.IDs, holdTimers bool, report *Report,
) error {
	w := l.State.World
	w.SkipIDs(issued)

	d.Progress("listing what is left out", 0, 0)
	from := cmp.Or(l.stoppedAfter, &l.State.Position)
	restored := restorelist.Restored{State: l.State, Cold: l.Store, Entries: entries, From: *from}
	var err error
	report.LeftOut, err = d.restoreLists().Write(restored)
	if err != nil {
		return err
	}
	if report.LeftOut != nil {
		// A command that was switched off stays off, since the restored world still has the flaw that was the reason.
		for _, command := range report.LeftOut.DisabledCommands {
			w.KeepDisabled(command)
		}
		for _, name := range report.LeftOut.RevokedTokens {
			w.KeepRevoked(name)
		}
		w.MarkHoldsRestored()
	}
	if holdTimers {
		w.KeepDisabled(world.AllTimers)
	}
	report.TimersHeld = w.IsDisabled(world.AllTimers)
	report.Hash = w.Hash()

	base := l.State.Branch()
	base.Index = baseIndex
	base.Term = 1
	base.Members = standaloneMembers
	base.MembersIndex = baseIndex
	// Tokens are suspended even if nothing was left out: the source may be an old copy, which lacks a revocation.
	base.TokensSuspended = base.Seq
	l.State.Position = base
	report.Timeline = base.Timeline
	for _, token := range w.Tokens() {
		report.SuspendedTokens = append(report.SuspendedTokens, token.Name)
	}
	return d.writeCheckpoint(l, report)
}

// recoverInto recovers d's world into the new directory req.Into.
func (d *Dir) recoverInto(p loadPlan, req Request) (Report, error) {
	return d.fillNewDir(req, func(target *Dir) (Report, error) {
		issued := d.issuedIDs()
		p.writeTo = &target.Checkpoints
		return d.loadAndAudit(p, req, func(l *Loaded, report *Report) error {
			entries := d.Journal.NewReader()
			defer entries.Close()
			if err := d.embedBlobs(p, l, req); err != nil {
				return err
			}
			*report = d.report(l)
			return target.startTimeline(l, entries, issued, req.HoldTimers, report)
		})
	})
}

// claimTarget locks the directory at path, and begins a recovery there. The directory must be empty, or hold only an
// interrupted recovery.
func (d *Dir) claimTarget(path string) (*Dir, error) {
	opts := d.Options
	opts.Dir = filepath.Clean(path)
	source, _ := filepath.Abs(d.Dir)
	if into, _ := filepath.Abs(path); strings.HasPrefix(into+"/", source+"/") {
		return nil, fmt.Errorf("--into %s is the source directory, or inside it: give a new directory", path)
	}
	if err := disk.MkdirAll(d.FS, opts.Dir); err != nil {
		return nil, err
	}
	target, err := lockDir(opts)
	if err != nil {
		return nil, err
	}
	if err := target.beginRestore(path); err != nil {
		return nil, errors.Join(err, target.Close())
	}
	return target, nil
}

// beginRestore checks that d holds nothing of value, and marks it as an unfinished restore. The error for a directory
// that is not empty names it as the operator did, by path.
func (d *Dir) beginRestore(path string) error {
	names, err := d.FS.List(d.Dir)
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == "lost+found" || name == identityFile+".tmp"
	})
	if len(names) > 0 {
		wasInterrupted := errors.Is(d.readIdentity(), errNoWorld) && d.identity.Unfinished == workRestore
		if !wasInterrupted {
			return fmt.Errorf("--into %s is not empty, and recovery overwrites nothing: give a new directory", path)
		}
	}
	if err != nil {
		return err
	}
	if err := d.restoreLists().Remove(); err != nil {
		return err
	}
	return d.beginFilling(workRestore)
}

// issuedIDs returns an upper bound on the ids that d's history has issued, by replaying it to its end. It adds a wide
// margin if damage hides the end, or in a cluster, where other nodes may have gone further.
func (d *Dir) issuedIDs() world.IDs {
	var ids world.IDs
	p := loadPlan{checkBytes: checkAll, keepUnconfirmed: true, visit: func(s *replay.State) error {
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
		return unreachableIDs(ids)
	}
	return ids
}

// unreachableIDs returns ids so far above the given ones that no history which went on from those can have reached
// them.
func unreachableIDs(ids world.IDs) world.IDs {
	const margin = 1 << 40
	return world.IDs{Item: ids.Item + margin, Version: ids.Version + margin, Entity: ids.Entity + margin}
}

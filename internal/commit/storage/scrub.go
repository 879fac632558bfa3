package storage

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/snapshot"
)

const (
	// A scrub reads scrubBytes and then rests for scrubRest, which limits it to 32 MiB a second.
	scrubBytes = 1 << 20
	scrubRest  = time.Second / 32
	// The pause after a pass grows with the bytes that it read, so that on average the scrub reads scrubAverage bytes a
	// second.
	scrubAverage  = 256 << 10
	minScrubPause = 10 * time.Second
	maxScrubPause = 24 * time.Hour
	// maxUnsettledPause replaces maxScrubPause after a pass that left damage, or could not check everything.
	maxUnsettledPause = time.Hour
	// hurriedPause is the least time between two passes that failed reads have asked for.
	hurriedPause = 250 * time.Millisecond
)

// scrubber is the state of the scrub, which checks every stored file in the background.
type scrubber struct {
	mu sync.Mutex // held for a pass
	// wake asks for a pass at full speed.
	wake chan struct{}
	// read counts the bytes that the present pass has read. readAtRest is that count at its last rest.
	read, readAtRest int64
	// extra has the functions that were given to AlsoScrub.
	extra atomic.Pointer[[]repairFunc]
}

// repairFunc checks and repairs a small file, and returns the damage that it found.
type repairFunc = func() (disk.Findings, error)

// SuspectDamage starts a scrub at full speed, to find and repair the damage that a read has met.
func (k *Keeper) SuspectDamage(cause error) {
	k.Log.Warn("a read has met damage, which the node now repairs", "error", cause)
	select {
	case k.scrubber.wake <- struct{}{}:
	default:
	}
}

// scrubLoop makes one pass after another, until the node stops.
func (k *Keeper) scrubLoop() {
	hurry := false
	for k.Life.Err() == nil {
		read, settled := k.scrub(hurry)
		pause := min(minScrubPause+time.Duration(read/scrubAverage)*time.Second, maxScrubPause)
		if !settled {
			// Reads keep meeting damage that cannot be repaired, and that must not keep the disk busy.
			k.Pause(minScrubPause)
			pause = min(pause, maxUnsettledPause)
		}
		select {
		case <-k.scrubber.wake:
			hurry = true
			k.Pause(hurriedPause)
		case <-time.After(pause):
			hurry = false
		case <-k.Life.Done():
		}
	}
}

// Scrub checks every stored file now, and repairs what it can. It reports its findings as alarms.
func (k *Keeper) Scrub() { k.scrub(true) }

// scrub makes one pass, without rests if hurry is set. It returns the bytes that it has read, and whether every file is
// intact afterwards.
func (k *Keeper) scrub(hurry bool) (read int64, settled bool) {
	s := &k.scrubber
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read = 0
	s.readAtRest = 0
	pace := func(bytes int64) error {
		s.read += bytes
		if !hurry && len(s.wake) == 0 && s.read-s.readAtRest >= scrubBytes {
			s.readAtRest = s.read
			k.Pause(scrubRest)
		}
		return k.Life.Err()
	}

	var lost []error
	var failure error
	// The present state comes first, and history last.
	checks := []func(disk.Pace) (disk.Findings, error){
		k.scrubCheckpoints, k.scrubSmallFiles, k.scrubJournal, k.scrubHistoryFiles,
	}
	for _, check := range checks {
		found, err := check(pace)
		k.ReportRepairs(found)
		lost = append(lost, found.Lost...)
		failure = errors.Join(failure, err)
	}

	switch {
	case k.Life.Err() != nil:
	case len(lost) > 0:
		k.Alarms.Raise(alarmDamaged, fmt.Sprintf("%v; no intact copy is left on this node", lost[0]))
	case failure != nil:
		k.Log.Warn("cannot check or repair every stored file now", "error", failure)
	default:
		k.Alarms.Clear(alarmDamaged)
		k.Metrics.Scrubs.Inc()
	}
	return s.read, len(lost) == 0 && failure == nil
}

// ReportRepairs raises the alarm for damage that has been repaired.
func (k *Keeper) ReportRepairs(found disk.Findings) {
	for _, damage := range found.Repaired {
		k.Metrics.Repairs.Inc()
		k.Alarms.RaiseEvent(alarmDamageRepaired, fmt.Sprintf(
			"%v; it has been repaired and nothing is lost, but the disk may be failing", damage))
	}
}

// scrubSmallFiles checks the identity, the vote, and the files that were added with AlsoScrub.
func (k *Keeper) scrubSmallFiles(disk.Pace) (found disk.Findings, failure error) {
	repairs := []repairFunc{k.Dir.RepairIdentity, k.vote.Repair}
	if extra := k.scrubber.extra.Load(); extra != nil {
		repairs = append(repairs, *extra...)
	}
	for _, repair := range repairs {
		findings, err := repair()
		found.Add(findings)
		failure = errors.Join(failure, err)
	}
	return found, failure
}

// AlsoScrub adds one of the caller's files to the scrub. It calls repair, which checks and repairs that file, at once
// and then in every pass. Calls must not overlap.
func (k *Keeper) AlsoScrub(repair repairFunc) error {
	found, err := repair()
	k.ReportRepairs(found)
	all := []repairFunc{repair}
	if earlier := k.scrubber.extra.Load(); earlier != nil {
		all = append(all, *earlier...)
	}
	k.scrubber.extra.Store(&all)
	return err
}

// scrubJournal checks the journal. If a segment has no intact copy, it tries to make that segment unnecessary.
func (k *Keeper) scrubJournal(pace disk.Pace) (disk.Findings, error) {
	// The ledger history in older segments gets its second copy from retention, in history files.
	found, err := k.Dir.Journal.Scrub(k.checkpoints.latest().index, pace)
	if len(found.Lost) == 0 || err != nil {
		return found, err
	}

	oldest := k.History().Oldest().Seq
	// Once there is a checkpoint after the damage, the present state no longer depends on the damaged segment.
	if _, err := k.Checkpoint(); err != nil {
		return found, err
	}
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	k.retain(retentionPatience)
	isPruned := !slices.ContainsFunc(k.Dir.Journal.Spans(), func(s journal.Span) bool { return s.Damaged })
	if isPruned && k.History().Oldest().Seq == oldest {
		return disk.Findings{Repaired: found.All()}, nil // the history files have all of the segment's ledger history
	}
	return found, nil
}

// scrubHistoryFiles checks the history files, newest first. It takes the lock only to repair one.
func (k *Keeper) scrubHistoryFiles(pace disk.Pace) (found disk.Findings, err error) {
	for _, file := range slices.Backward(k.Dir.HistoryFiles.List()) {
		suspect, err := k.Dir.HistoryFiles.Inspect(file, pace)
		if err != nil {
			return found, err
		}
		if len(suspect.All()) == 0 {
			continue
		}
		k.checkpoints.mu.Lock()
		findings, err := k.Dir.HistoryFiles.Repair(file)
		k.checkpoints.mu.Unlock()
		found.Add(findings)
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// scrubCheckpoints checks the checkpoints without the lock, since that is slow. If it finds anything, the repair checks
// again with the lock held.
func (k *Keeper) scrubCheckpoints(pace disk.Pace) (disk.Findings, error) {
	checker := &snapshot.Checker{FS: k.Dir.FS, Budget: snapshot.CheckAll, Pace: pace}
	ids, isNewestSafe, err := k.settledCheckpoints()
	if err != nil {
		return disk.Findings{}, err
	}
	if !isNewestSafe {
		return k.repairCheckpoints()
	}
	for _, id := range ids {
		c, err := k.Dir.Checkpoints.Read(id)
		var found disk.Findings
		if err == nil {
			found, err = k.Dir.Checkpoints.Inspect(c, checker)
		}
		if err == nil && len(found.All()) == 0 {
			continue
		}
		// Retention may have removed the checkpoint meanwhile.
		if kept, _, _ := k.settledCheckpoints(); slices.Contains(kept, id) {
			return k.repairCheckpoints()
		}
	}
	if k.storeDamage(checker) != nil {
		return k.repairCheckpoints()
	}
	return disk.Findings{}, nil
}

// settledCheckpoints lists the checkpoints at a moment when none is being written or removed. It reports whether the
// newest is present with its twin.
func (k *Keeper) settledCheckpoints() (ids []string, isNewestSafe bool, err error) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	ids, err = k.Dir.Checkpoints.IDs()
	isNewestSafe = !k.isNewestCheckpointGone(ids) && (len(ids) == 0 || k.Dir.Checkpoints.HasTwin(ids[0]))
	return ids, isNewestSafe, err
}

// isNewestCheckpointGone reports whether the last checkpoint that the node wrote or loaded is missing from ids.
func (k *Keeper) isNewestCheckpointGone(ids []string) bool {
	newest := k.checkpoints.latest().ID
	return newest != "" && !slices.Contains(ids, newest)
}

// storeDamage checks the tables that the running store reads, and returns the first damage. Tables that a compaction
// has just made are in no checkpoint yet, so nothing else checks them.
func (k *Keeper) storeDamage(checker *snapshot.Checker) error {
	for path, want := range k.Committed.Tables() {
		err := checker.Check(path, want)
		if disk.IsDamage(err) && k.Committed.Tables()[path] == want {
			return err
		}
	}
	return nil
}

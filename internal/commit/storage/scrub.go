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
	// A scrub reads scrubBytes and then rests for scrubRest, so at most 32 MiB a second.
	scrubBytes = 1 << 20
	scrubRest  = time.Second / 32
	// The pause between two passes grows with what they read, so that on average they read scrubAverage bytes a second.
	scrubAverage  = 256 << 10
	minScrubPause = 10 * time.Second
	maxScrubPause = 24 * time.Hour
	// hurriedPause is the least time between two passes that a failed read has asked for.
	hurriedPause = 250 * time.Millisecond
)

// scrubber checks every stored file in the background.
type scrubber struct {
	mu sync.Mutex // held for a pass
	// wake asks for a pass at full speed.
	wake chan struct{}
	// read counts the bytes of the pass under way, and rested those that it has rested for.
	read, rested int64
	extra        atomic.Pointer[[]mender]
}

// mender repairs a small file, and returns its damage.
type mender = func() (disk.Findings, error)

// SuspectDamage has the scrubber look for the damage that a read has met.
func (k *Keeper) SuspectDamage(cause error) {
	k.Log.Warn("a read has met damage, which the node now repairs", "error", cause)
	select {
	case k.scrubber.wake <- struct{}{}:
	default:
	}
}

func (k *Keeper) keepScrubbing() {
	hurry := false
	for k.Life.Err() == nil {
		read, settled := k.scrub(hurry)
		pause := min(minScrubPause+time.Duration(read/scrubAverage)*time.Second, maxScrubPause)
		if !settled {
			// Damage that stays is met again and again, and must not keep the disk busy.
			k.Pause(minScrubPause)
			pause = min(pause, time.Hour)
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

// Scrub checks every stored file now, and repairs what it can. The alarms tell what it has found.
func (k *Keeper) Scrub() { k.scrub(true) }

// scrub makes one pass. It returns the bytes that it has read, and whether all is well now.
func (k *Keeper) scrub(hurry bool) (read int64, settled bool) {
	s := &k.scrubber
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read = 0
	s.rested = 0
	pace := func(bytes int64) error {
		s.read += bytes
		if !hurry && len(s.wake) == 0 && s.read-s.rested >= scrubBytes {
			s.rested = s.read
			k.Pause(scrubRest)
		}
		return k.Life.Err()
	}
	var lost []error
	var failure error
	// The present state comes first, and history last.
	for _, check := range []func(disk.Pace) (disk.Findings, error){k.scrubCheckpoints, k.scrubSmallFiles, k.scrubJournal, k.scrubHistoryFiles} {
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
		k.Alarms.RaiseEvent(alarmDamageRepaired, fmt.Sprintf("%v; it has been repaired and nothing is lost, but the disk may be failing", damage))
	}
}

func (k *Keeper) scrubSmallFiles(disk.Pace) (found disk.Findings, failure error) {
	menders := []mender{k.Dir.MendIdentity, k.vote.Mend}
	if extra := k.scrubber.extra.Load(); extra != nil {
		menders = append(menders, *extra...)
	}
	for _, mend := range menders {
		own, err := mend()
		found.Add(own)
		failure = errors.Join(failure, err)
	}
	return found, failure
}

// AlsoScrub has each pass call mend, which repairs a file of the caller's. It calls it at once too. Calls must not overlap.
func (k *Keeper) AlsoScrub(mend mender) error {
	found, err := mend()
	k.ReportRepairs(found)
	all := []mender{mend}
	if earlier := k.scrubber.extra.Load(); earlier != nil {
		all = append(all, *earlier...)
	}
	k.scrubber.extra.Store(&all)
	return err
}

func (k *Keeper) scrubJournal(pace disk.Pace) (disk.Findings, error) {
	// Retention gives the older segments' ledger its second copy, in history files.
	found, err := k.Dir.Journal.Scrub(k.checkpoints.latest().index, pace)
	if len(found.Lost) == 0 || err != nil {
		return found, err
	}
	oldest := k.History().Oldest().Seq
	// With a checkpoint behind the damage, the present state no longer depends on it.
	if _, err := k.Checkpoint(); err != nil {
		return found, err
	}
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	k.retain(retentionPatience)
	isPruned := !slices.ContainsFunc(k.Dir.Journal.Spans(), func(s journal.Span) bool { return s.Damaged })
	if isPruned && k.History().Oldest().Seq == oldest {
		return disk.Findings{Repaired: found.All()}, nil // history files have all of its ledger
	}
	return found, nil
}

func (k *Keeper) scrubHistoryFiles(pace disk.Pace) (found disk.Findings, err error) {
	for _, f := range slices.Backward(k.Dir.Ledger.Files()) {
		suspect, err := k.Dir.Ledger.Inspect(f, pace)
		if err != nil {
			return found, err
		}
		if len(suspect.All()) == 0 {
			continue
		}
		k.checkpoints.mu.Lock()
		own, err := k.Dir.Ledger.Mend(f)
		k.checkpoints.mu.Unlock()
		found.Add(own)
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// scrubCheckpoints looks without a lock, since it is slow. Only if it finds something does the repair look again, with one.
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
		c, err := k.Dir.Shelf.Read(id)
		var found disk.Findings
		if err == nil {
			found, err = k.Dir.Shelf.Inspect(c, checker)
		}
		if err == nil && len(found.All()) == 0 {
			continue
		}
		// Retention may have removed it meanwhile.
		if kept, _, _ := k.settledCheckpoints(); slices.Contains(kept, id) {
			return k.repairCheckpoints()
		}
	}
	if k.storeDamage(checker) != nil {
		return k.repairCheckpoints()
	}
	return disk.Findings{}, nil
}

// settledCheckpoints lists the checkpoints while none is being written or removed, and reports whether the newest is there with its twin.
func (k *Keeper) settledCheckpoints() (ids []string, isNewestSafe bool, err error) {
	k.checkpoints.mu.Lock()
	defer k.checkpoints.mu.Unlock()
	ids, err = k.Dir.Shelf.IDs()
	return ids, !k.isNewestCheckpointGone(ids) && (len(ids) == 0 || k.Dir.Shelf.HasTwin(ids[0])), err
}

func (k *Keeper) isNewestCheckpointGone(ids []string) bool {
	newest := k.checkpoints.latest().ID
	return newest != "" && !slices.Contains(ids, newest)
}

// storeDamage checks the tables that the running store reads. Those that a compaction has just made are in no checkpoint yet.
func (k *Keeper) storeDamage(checker *snapshot.Checker) error {
	for path, want := range k.Committed.Tables() {
		err := checker.Check(path, want)
		if disk.IsDamage(err) && k.Committed.Tables()[path] == want {
			return err
		}
	}
	return nil
}

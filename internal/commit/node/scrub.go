package node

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

// suspectDamage has the scrubber look for the damage that a read has met.
func (n *Node) suspectDamage(cause error) {
	n.log.Warn("a read has met damage, which the node now repairs", "error", cause)
	select {
	case n.scrubber.wake <- struct{}{}:
	default:
	}
}

func (n *Node) keepScrubbing() {
	hurry := false
	for n.life.Err() == nil {
		read, settled := n.scrub(hurry)
		pause := min(minScrubPause+time.Duration(read/scrubAverage)*time.Second, maxScrubPause)
		if !settled {
			// Damage that stays is met again and again, and must not keep the disk busy.
			n.pause(minScrubPause)
			pause = min(pause, time.Hour)
		}
		select {
		case <-n.scrubber.wake:
			hurry = true
			n.pause(hurriedPause)
		case <-time.After(pause):
			hurry = false
		case <-n.life.Done():
		}
	}
}

// Scrub checks every stored file now, and repairs what it can. The alarms tell what it has found.
func (n *Node) Scrub() { n.scrub(true) }

// scrub makes one pass. It returns the bytes that it has read, and whether all is well now.
func (n *Node) scrub(hurry bool) (read int64, settled bool) {
	s := &n.scrubber
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read = 0
	s.rested = 0
	pace := func(bytes int64) error {
		s.read += bytes
		if !hurry && len(s.wake) == 0 && s.read-s.rested >= scrubBytes {
			s.rested = s.read
			n.pause(scrubRest)
		}
		return n.life.Err()
	}
	var lost []error
	var failure error
	// The present state comes first, and history last.
	for _, check := range []func(disk.Pace) (disk.Findings, error){n.scrubCheckpoints, n.scrubSmallFiles, n.scrubJournal, n.scrubHistoryFiles} {
		found, err := check(pace)
		n.reportRepairs(found)
		lost = append(lost, found.Lost...)
		failure = errors.Join(failure, err)
	}
	switch {
	case n.life.Err() != nil:
	case len(lost) > 0:
		n.raiseAlarm(alarmDamaged, fmt.Sprintf("%v; no intact copy is left on this node", lost[0]))
	case failure != nil:
		n.log.Warn("cannot check or repair every stored file now", "error", failure)
	default:
		n.clearAlarm(alarmDamaged)
		n.Metrics.Scrubs.Inc()
	}
	return s.read, len(lost) == 0 && failure == nil
}

func (n *Node) reportRepairs(found disk.Findings) {
	for _, damage := range found.Repaired {
		n.Metrics.Repairs.Inc()
		n.raiseEventAlarm(alarmDamageRepaired, fmt.Sprintf("%v; it has been repaired and nothing is lost, but the disk may be failing", damage))
	}
}

func (n *Node) scrubSmallFiles(disk.Pace) (found disk.Findings, failure error) {
	menders := []mender{n.dir.MendIdentity, n.vote.Mend}
	if extra := n.scrubber.extra.Load(); extra != nil {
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
func (n *Node) AlsoScrub(mend mender) error {
	found, err := mend()
	n.reportRepairs(found)
	all := []mender{mend}
	if earlier := n.scrubber.extra.Load(); earlier != nil {
		all = append(all, *earlier...)
	}
	n.scrubber.extra.Store(&all)
	return err
}

func (n *Node) scrubJournal(pace disk.Pace) (disk.Findings, error) {
	// Retention gives the older segments' ledger its second copy, in history files.
	found, err := n.dir.Journal.Scrub(n.checkpoints.latest().index, pace)
	if len(found.Lost) == 0 || err != nil {
		return found, err
	}
	oldest := n.History().Oldest().Seq
	// With a checkpoint behind the damage, the present state no longer depends on it.
	if _, err := n.Checkpoint(); err != nil {
		return found, err
	}
	n.checkpoints.mu.Lock()
	defer n.checkpoints.mu.Unlock()
	n.retain(retentionPatience)
	isPruned := !slices.ContainsFunc(n.dir.Journal.Spans(), func(s journal.Span) bool { return s.Damaged })
	if isPruned && n.History().Oldest().Seq == oldest {
		return disk.Findings{Repaired: found.All()}, nil // history files have all of its ledger
	}
	return found, nil
}

func (n *Node) scrubHistoryFiles(pace disk.Pace) (found disk.Findings, err error) {
	for _, f := range slices.Backward(n.dir.Ledger.Files()) {
		suspect, err := n.dir.Ledger.Inspect(f, pace)
		if err != nil {
			return found, err
		}
		if len(suspect.All()) == 0 {
			continue
		}
		n.checkpoints.mu.Lock()
		own, err := n.dir.Ledger.Mend(f)
		n.checkpoints.mu.Unlock()
		found.Add(own)
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// scrubCheckpoints looks without a lock, since it is slow. Only if it finds something does the repair look again, with one.
func (n *Node) scrubCheckpoints(pace disk.Pace) (disk.Findings, error) {
	checker := &snapshot.Checker{FS: n.dir.FS, Budget: snapshot.CheckAll, Pace: pace}
	ids, isNewestSafe, err := n.settledCheckpoints()
	if err != nil {
		return disk.Findings{}, err
	}
	if !isNewestSafe {
		return n.repairCheckpoints()
	}
	for _, id := range ids {
		c, err := n.dir.Shelf.Read(id)
		var found disk.Findings
		if err == nil {
			found, err = n.dir.Shelf.Inspect(c, checker)
		}
		if err == nil && len(found.All()) == 0 {
			continue
		}
		// Retention may have removed it meanwhile.
		if kept, _, _ := n.settledCheckpoints(); slices.Contains(kept, id) {
			return n.repairCheckpoints()
		}
	}
	if n.storeDamage(checker) != nil {
		return n.repairCheckpoints()
	}
	return disk.Findings{}, nil
}

// settledCheckpoints lists the checkpoints while none is being written or removed, and reports whether the newest is there with its twin.
func (n *Node) settledCheckpoints() (ids []string, isNewestSafe bool, err error) {
	n.checkpoints.mu.Lock()
	defer n.checkpoints.mu.Unlock()
	ids, err = n.dir.Shelf.IDs()
	return ids, !n.isNewestCheckpointGone(ids) && (len(ids) == 0 || n.dir.Shelf.HasTwin(ids[0])), err
}

func (n *Node) isNewestCheckpointGone(ids []string) bool {
	newest := n.checkpoints.latest().ID
	return newest != "" && !slices.Contains(ids, newest)
}

// storeDamage checks the tables that the running store reads. Those that a compaction has just made are in no checkpoint yet.
func (n *Node) storeDamage(checker *snapshot.Checker) error {
	for path, want := range n.Committed.Tables() {
		err := checker.Check(path, want)
		if disk.IsDamage(err) && n.Committed.Tables()[path] == want {
			return err
		}
	}
	return nil
}

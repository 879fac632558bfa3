package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
)

const (
	alarmArchiveFailing = "archive_failing"
	alarmArchiveDamaged = "archive_damaged"
	alarmArchiveGap     = "archive_gap"

	// gapGrace and two intervals are the time that the other nodes get to fill a gap in an archive that they may share.
	gapGrace = 5 * time.Second
	// scrubPause is the least time between two steps of the archive's scrub.
	scrubPause = 2 * time.Second
)

// archiver copies the committed journal to the archive. Each pass lists the archive
// anew and writes only what it lacks, since other nodes and operators change it too.
type archiver struct {
	backup.Archive
	// next is the first index that the archive lacks and the journal has, or 0 until that is known.
	next atomic.Uint64
	// whole is when it last had everything, in Unix milliseconds.
	whole atomic.Int64
	// foreign is set while the archive is of another copy of the data directory.
	foreign atomic.Bool

	mu sync.Mutex
	// gapsSeen has, for the first index of each gap, when this node first saw it.
	gapsSeen map[uint64]time.Time
	// counted is the first index of the latest gap that has raised the alarm.
	counted uint64

	scrubbedTo uint64
	scrubbedAt time.Time
}

func (n *Node) startArchiving() {
	a := n.archiver
	a.whole.Store(time.Now().UnixMilli())
	n.Metrics.Gauge("worldd_archive_lag_seconds", "The time since the archive last had all that was committed.", func() float64 {
		return time.Since(time.UnixMilli(a.whole.Load())).Seconds()
	})
	n.workers.Go(func() {
		n.AwaitReady(n.life)
		// The pass after the node has stopped leaves nothing out of a clean shutdown.
		for alive := true; ; {
			err := n.Archive()
			if err != nil {
				n.log.Error("cannot write the archive; the journal waits for it", "archive", a.Dir, "error", err)
			}
			if !alive {
				return
			}
			if errors.Is(err, errOriginalsArchive) {
				alive = n.awaitTakeOver(n.config.ArchiveInterval)
			} else {
				alive = n.pause(n.config.ArchiveInterval)
			}
		}
	})
}

// awaitTakeOver is a pause that ends early once the database has been handed over to this copy.
func (n *Node) awaitTakeOver(limit time.Duration) (alive bool) {
	deadline := time.Now().Add(limit)
	for n.pause(min(sinkAlarmPoll, limit)) {
		if !n.Sink.IsCopy() || time.Now().After(deadline) {
			return true
		}
	}
	return false
}

var errArchiveAhead = fmt.Errorf("this data directory is an old copy: the archive is ahead of it, and so %w", backup.ErrOtherHistory)

// withRemedies says what to do about an archive that another copy of the data directory has written.
func withRemedies(err error) error {
	if !errors.Is(err, backup.ErrOtherHistory) {
		return err
	}
	return fmt.Errorf("%w. To get the archive's transactions, restore with worldctl recover --from backup --backup FILE --archive DIR --into NEW. "+
		"To go on without them, give an empty --archive. With --postgres, run worldctl sink rebuild --take-over after either", err)
}

// CheckNotOldCopy refuses a single node whose archive is ahead of it. It changes nothing, and
// comes before Open, since each start adds entries, which would soon hide that the node was behind.
func CheckNotOldCopy(config Config) error {
	if config.Archive == "" || config.Cluster != nil {
		return nil // a follower may lag behind a shared archive
	}
	d, err := recovery.Open(recovery.Options{Dir: config.Dir, FS: config.FS})
	if err != nil {
		return nil //nolint:nilerr // Open makes the directory, or reports what is wrong with it
	}
	defer d.Close()
	id := d.Identity()
	if id.Timeline == "" || id.Node != "" && !id.Growing {
		return nil // Open reports a member of a cluster that is started alone
	}
	end, err := backup.Archive{FS: d.FS, Dir: config.Archive}.End(id.Timeline)
	if err != nil {
		return err
	}
	_, last := d.Journal.Bounds()
	if end > last {
		return withRemedies(errArchiveAhead)
	}
	return nil
}

// CheckArchive reports an archive, if the node has one, that its timeline cannot be added to.
func (n *Node) CheckArchive() error {
	at, _ := n.Committed.Position()
	if n.archiver == nil || at.Timeline == "" {
		return nil
	}
	if _, err := n.archiver.Survey(at); err != nil {
		return withRemedies(err)
	}
	return n.archiver.Probe(at.Timeline)
}

// Archive writes what the archive lacks, and keeps its alarms up to date.
func (n *Node) Archive() error {
	a := n.archiver
	a.mu.Lock()
	defer a.mu.Unlock()
	began := time.Now()
	var head backup.Head
	err := n.Committed.View(func(s *replay.State) error {
		head = backup.Head{Position: s.Position, Hash: s.World.Hash()}
		return nil
	})
	if err != nil || head.Position.Timeline == "" {
		return err
	}
	n.scrubArchive(head.Position)
	err = n.fillArchive(head)
	a.foreign.Store(errors.Is(err, backup.ErrOtherHistory))
	if err != nil {
		n.raiseAlarm(alarmArchiveFailing, fmt.Sprintf("the archive %s cannot be written, and the journal waits for it: %v", a.Dir, withRemedies(err)))
		return err
	}
	n.clearAlarm(alarmArchiveFailing)
	a.whole.Store(began.UnixMilli())
	return nil
}

func (n *Node) fillArchive(head backup.Head) error {
	a := n.archiver
	survey, err := a.Survey(head.Position)
	if err != nil {
		return err
	}
	// In a cluster, that is what a follower sees of a shared archive.
	if n.network == nil && survey.End() > head.Position.Index {
		return errArchiveAhead
	}
	if len(survey.Runs) > 0 && a.next.Load() == 0 && n.isRefusedCopy() {
		return errOriginalsArchive
	}
	// What lies before the oldest file has been deleted on purpose, unless this node has yet to write it.
	journalFirst, _ := n.dir.Journal.Bounds()
	from := journalFirst
	if len(survey.Runs) > 0 {
		from = survey.Runs[0].First
	}
	if next := a.next.Load(); next != 0 {
		from = min(from, next)
	}
	n.reportGaps(survey.Lacking(backup.Run{First: max(from, survey.BackedUp+1), Last: journalFirst - 1}))
	entries := n.dir.Journal.NewReader()
	defer entries.Close()
	for _, run := range survey.Lacking(backup.Run{First: max(from, journalFirst), Last: head.Position.Index}) {
		for run.First <= run.Last {
			a.next.Store(run.First)
			last, err := a.Append(head, entries, run)
			if err != nil {
				return err
			}
			run.First = last + 1
		}
	}
	a.next.Store(head.Position.Index + 1)
	return nil
}

var errOriginalsArchive = errors.New("the database serves another copy of this data directory, and so may the archive: " +
	"give this copy an empty --archive, or hand both over with worldctl sink rebuild --take-over")

// isRefusedCopy reports whether Postgres says that the data directory is a copy. Its first file in the original's archive would lock the original out.
func (n *Node) isRefusedCopy() bool {
	if n.Sink == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(n.life, vault.FetchTimeout)
	defer cancel()
	n.Sink.AwaitContact(ctx)
	return n.Sink.IsCopy()
}

// reportGaps raises the alarm for the entries that both the archive and this node's journal lack, and that no backup follows.
func (n *Node) reportGaps(gaps []backup.Run) {
	a := n.archiver
	var grace time.Duration
	if n.network != nil {
		grace = 2*n.config.ArchiveInterval + gapGrace
	}
	earlier := a.gapsSeen
	a.gapsSeen = map[uint64]time.Time{}
	var latest *backup.Run
	for _, gap := range gaps {
		seen, known := earlier[gap.First]
		if !known {
			seen = time.Now()
		}
		a.gapsSeen[gap.First] = seen
		if time.Since(seen) >= grace {
			latest = &gap
		}
	}
	if latest == nil {
		n.clearAlarm(alarmArchiveGap)
		return
	}
	if latest.First != a.counted {
		a.counted = latest.First
		n.Metrics.ArchiveGaps.Inc()
	}
	n.raiseAlarm(alarmArchiveGap, fmt.Sprintf("the archive lacks the entries %d to %d, which the journal no longer has; take a backup from this node, since older ones cannot be replayed past them",
		latest.First, latest.Last))
}

// noteBackup ends the alarm for the gaps that a backup has made harmless.
func (n *Node) noteBackup(at replay.Position) error {
	a := n.archiver
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.gapsSeen) == 0 {
		return nil
	}
	if err := a.NoteBackup(at); err != nil {
		return err
	}
	n.reportGaps(nil)
	return nil
}

// scrubArchive checks the next few files. The pass that follows writes a damaged one again, if the journal has its entries.
func (n *Node) scrubArchive(at replay.Position) {
	a := n.archiver
	if time.Since(a.scrubbedAt) < scrubPause || n.life.Err() != nil {
		return
	}
	next, damage, err := a.Scrub(at, a.scrubbedTo)
	a.scrubbedTo = next
	a.scrubbedAt = time.Now()
	if err != nil {
		n.log.Warn("cannot check the archive's files", "error", err)
	}
	if len(damage) > 0 {
		n.raiseEventAlarm(alarmArchiveDamaged, fmt.Sprintf("%v; it has been set aside, and is written again if the journal has its entries", damage[0]))
	}
}

// Package archiver copies the committed journal to the archive, and checks the archive's files.
//
// It never writes into the archive of another copy of the data directory. Retention keeps the journal that the archive
// still lacks, and a gap that no node can fill raises an alarm.
package archiver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
)

const (
	takeOverPoll        = 250 * time.Millisecond
	alarmArchiveFailing = "archive_failing"
	alarmArchiveDamaged = "archive_damaged"
	alarmArchiveGap     = "archive_gap"

	// gapGrace and two intervals are the time that the other nodes get to fill a gap in an archive that they may share.
	gapGrace = 5 * time.Second
	// scrubPause is the least time between two steps of the archive's scrub.
	scrubPause = 2 * time.Second
)

// Archiver copies the committed journal to the archive. Each pass lists the archive
// anew and writes only what it lacks, since other nodes and operators change it too.
type Archiver struct {
	*host.Host
	files    backup.Archive
	interval time.Duration
	router   *forward.Router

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

// New returns the archiver of a node that has recovered its data directory.
func New(h *host.Host, router *forward.Router, dir string, interval time.Duration) *Archiver {
	return &Archiver{Host: h, files: backup.Archive{FS: h.Dir.FS, Dir: dir}, interval: interval, router: router}
}

// NextIndex returns the first index that the archive lacks and the journal has, or 0 until that is known.
func (a *Archiver) NextIndex() uint64 { return a.next.Load() }

// IsForeign reports whether the archive belongs to another copy of the data directory.
func (a *Archiver) IsForeign() bool { return a.foreign.Load() }

// Blobs returns the archive's store of a timeline's blobs.
func (a *Archiver) Blobs(timeline string) *backup.Blobs { return a.files.Blobs(timeline) }

// SeesGap reports a gap that the last pass saw, even one for which the other nodes still have time.
func (a *Archiver) SeesGap() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.gapsSeen) > 0
}

// Start begins to archive at each interval.
func (a *Archiver) Start() {
	a.whole.Store(time.Now().UnixMilli())
	a.Metrics.Gauge("worldd_archive_lag_seconds", "The time since the archive last had all that was committed.", func() float64 {
		return time.Since(time.UnixMilli(a.whole.Load())).Seconds()
	})
	a.Go(func() {
		a.router.AwaitReady(a.Life)
		// The pass after the node has stopped leaves nothing out of a clean shutdown.
		for alive := true; ; {
			err := a.Sync()
			if err != nil {
				a.Log.Error("cannot write the archive; the journal waits for it", "archive", a.files.Dir, "error", err)
			}
			if !alive {
				return
			}
			if errors.Is(err, errOriginalsArchive) {
				alive = a.awaitTakeOver(a.interval)
			} else {
				alive = a.Pause(a.interval)
			}
		}
	})
}

// awaitTakeOver is a pause that ends early once the database has been handed over to this copy.
func (a *Archiver) awaitTakeOver(limit time.Duration) (alive bool) {
	deadline := time.Now().Add(limit)
	for a.Pause(min(takeOverPoll, limit)) {
		if !a.Sink.IsCopy() || time.Now().After(deadline) {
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
func CheckNotOldCopy(fsys disk.FS, dataDir, archiveDir string) error {
	d, err := recovery.Open(recovery.Options{Dir: dataDir, FS: fsys})
	if err != nil {
		return nil //nolint:nilerr // Open makes the directory, or reports what is wrong with it
	}
	defer d.Close()
	id := d.Identity()
	if id.Timeline == "" || id.Node != "" && !id.Growing {
		return nil // Open reports a member of a cluster that is started alone
	}
	end, err := backup.Archive{FS: d.FS, Dir: archiveDir}.End(id.Timeline)
	if err != nil {
		return err
	}
	_, last := d.Journal.Bounds()
	if end > last {
		return withRemedies(errArchiveAhead)
	}
	return nil
}

// Check reports an archive that the node's timeline cannot be added to.
func (a *Archiver) Check() error {
	at, _ := a.Committed.Position()
	if at.Timeline == "" {
		return nil
	}
	if _, err := a.files.Survey(at); err != nil {
		return withRemedies(err)
	}
	return a.files.Probe(at.Timeline)
}

// Sync writes what the archive lacks, and keeps its alarms up to date.
func (a *Archiver) Sync() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	began := time.Now()
	var head backup.Head
	err := a.Committed.View(func(s *replay.State) error {
		head = backup.Head{Position: s.Position, Hash: s.World.Hash()}
		return nil
	})
	if err != nil || head.Position.Timeline == "" {
		return err
	}
	a.scrubArchive(head.Position)
	err = a.fillArchive(head)
	a.foreign.Store(errors.Is(err, backup.ErrOtherHistory))
	if err != nil {
		a.Alarms.Raise(alarmArchiveFailing, fmt.Sprintf("the archive %s cannot be written, and the journal waits for it: %v", a.files.Dir, withRemedies(err)))
		return err
	}
	a.Alarms.Clear(alarmArchiveFailing)
	a.whole.Store(began.UnixMilli())
	return nil
}

func (a *Archiver) fillArchive(head backup.Head) error {
	survey, err := a.files.Survey(head.Position)
	if err != nil {
		return err
	}
	// In a cluster, that is what a follower sees of a shared archive.
	if !a.Clustered && survey.End() > head.Position.Index {
		return errArchiveAhead
	}
	if len(survey.Runs) > 0 && a.next.Load() == 0 && a.isRefusedCopy() {
		return errOriginalsArchive
	}
	// What lies before the oldest file has been deleted on purpose, unless this node has yet to write it.
	journalFirst, _ := a.Dir.Journal.Bounds()
	from := journalFirst
	if len(survey.Runs) > 0 {
		from = survey.Runs[0].First
	}
	if next := a.next.Load(); next != 0 {
		from = min(from, next)
	}
	a.reportGaps(survey.Lacking(backup.Run{First: max(from, survey.BackedUp+1), Last: journalFirst - 1}))
	entries := a.Dir.Journal.NewReader()
	defer entries.Close()
	for _, run := range survey.Lacking(backup.Run{First: max(from, journalFirst), Last: head.Position.Index}) {
		for run.First <= run.Last {
			a.next.Store(run.First)
			last, err := a.files.Append(head, entries, run)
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
func (a *Archiver) isRefusedCopy() bool {
	if a.Sink == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(a.Life, vault.FetchTimeout)
	defer cancel()
	a.Sink.AwaitContact(ctx)
	return a.Sink.IsCopy()
}

// reportGaps raises the alarm for the entries that both the archive and this node's journal lack, and that no backup follows.
func (a *Archiver) reportGaps(gaps []backup.Run) {
	var grace time.Duration
	if a.Clustered {
		grace = 2*a.interval + gapGrace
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
		a.Alarms.Clear(alarmArchiveGap)
		return
	}
	if latest.First != a.counted {
		a.counted = latest.First
		a.Metrics.ArchiveGaps.Inc()
	}
	a.Alarms.Raise(alarmArchiveGap, fmt.Sprintf("the archive lacks the entries %d to %d, which the journal no longer has; take a backup from this node, since older ones cannot be replayed past them",
		latest.First, latest.Last))
}

// NoteBackup ends the alarm for the gaps that a backup has made harmless.
func (a *Archiver) NoteBackup(at replay.Position) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.gapsSeen) == 0 {
		return nil
	}
	if err := a.files.NoteBackup(at); err != nil {
		return err
	}
	a.reportGaps(nil)
	return nil
}

// scrubArchive checks the next few files. The pass that follows writes a damaged one again, if the journal has its entries.
func (a *Archiver) scrubArchive(at replay.Position) {
	if time.Since(a.scrubbedAt) < scrubPause || a.Life.Err() != nil {
		return
	}
	next, damage, err := a.files.Scrub(at, a.scrubbedTo)
	a.scrubbedTo = next
	a.scrubbedAt = time.Now()
	if err != nil {
		a.Log.Warn("cannot check the archive's files", "error", err)
	}
	if len(damage) > 0 {
		a.Alarms.RaiseEvent(alarmArchiveDamaged, fmt.Sprintf("%v; it has been set aside, and is written again if the journal has its entries", damage[0]))
	}
}

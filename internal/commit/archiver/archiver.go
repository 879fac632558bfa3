// Package archiver copies the committed journal to the archive, and checks the archive's files.
//
// It never writes into an archive that belongs to another copy of the data directory. Retention keeps the part of the
// journal that the archive still lacks, and a gap that no node can fill raises an alarm.
package archiver

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
)

const (
	takeOverPoll        = 250 * time.Millisecond
	alarmArchiveFailing = "archive_failing"
	alarmArchiveDamaged = "archive_damaged"
	alarmArchiveGap     = "archive_gap"

	// The other nodes may share the archive, so they get two intervals plus gapGrace to fill a gap in it.
	gapGrace = 5 * time.Second
	// scrubPause is the least time between two steps of the archive's scrub.
	scrubPause = 2 * time.Second
)

// Archiver copies the committed journal to the archive. Each pass lists the archive again and writes only what it
// lacks, since other nodes and operators change the archive too.
type Archiver struct {
	*host.Host
	files    backup.Archive
	interval time.Duration
	router   *forward.Router

	// next is the first index that the archive lacks and the journal has, or 0 until that is known.
	next atomic.Uint64
	// completeAt is when the archive last had all that was committed, in Unix milliseconds.
	completeAt atomic.Int64
	// foreign is set while the archive belongs to another copy of the data directory.
	foreign atomic.Bool

	// mu is held for a pass, and guards the fields below.
	mu sync.Mutex
	// gapsSeen has, for the first index of each gap, when this node first saw it.
	gapsSeen map[uint64]time.Time
	// countedGap is the first index of the latest gap that has raised the alarm.
	countedGap uint64

	// scrubbedTo is where the scrub goes on, and scrubbedAt is when it took its last step.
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

// Start starts the goroutine that archives at each interval.
func (a *Archiver) Start() {
	a.completeAt.Store(time.Now().UnixMilli())
	a.Metrics.Gauge("worldd_archive_lag_seconds", "The time since the archive last had all that was committed.",
		func() float64 { return time.Since(time.UnixMilli(a.completeAt.Load())).Seconds() })
	a.Go(a.syncLoop)
}

// syncLoop makes a pass at each interval. It makes one more after the node has stopped, so that a clean shutdown
// leaves nothing out of the archive.
func (a *Archiver) syncLoop() {
	a.router.AwaitReady(a.Life)
	alive := true
	for {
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
}

// Check returns an error if the node's timeline cannot be added to the archive.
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

// Sync makes one pass: it writes what the archive lacks, and updates the archive's alarms.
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
		a.Alarms.Raise(alarmArchiveFailing, fmt.Sprintf(
			"the archive %s cannot be written, and the journal waits for it: %v", a.files.Dir, withRemedies(err)))
		return err
	}
	a.Alarms.Clear(alarmArchiveFailing)
	a.completeAt.Store(began.UnixMilli())
	return nil
}

// fillArchive appends the entries up to head that the archive lacks and the journal has, and reports the gaps that it
// cannot fill.
func (a *Archiver) fillArchive(head backup.Head) error {
	survey, err := a.files.Survey(head.Position)
	if err != nil {
		return err
	}
	// In a cluster this is normal, since a follower may lag behind a shared archive.
	if !a.Clustered && survey.End() > head.Position.Index {
		return errArchiveAhead
	}
	if len(survey.Runs) > 0 && a.next.Load() == 0 && a.isRefusedCopy() {
		return errOriginalsArchive
	}

	// Entries before the archive's oldest file have been deleted on purpose, unless this node has yet to write them.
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

// scrubArchive checks the archive's next few files, and sets a damaged one aside. The pass that follows writes it
// again, if the journal still has its entries.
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
		a.Alarms.RaiseEvent(alarmArchiveDamaged, fmt.Sprintf(
			"%v; it has been set aside, and is written again if the journal has its entries", damage[0]))
	}
}

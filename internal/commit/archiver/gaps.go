package archiver

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
)

// SeesGap reports whether the last pass saw a gap, even one that the other nodes still have time to fill.
func (a *Archiver) SeesGap() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.gapsSeen) > 0
}

// reportGaps updates the alarm for gaps: runs of entries that both the archive and this node's journal lack, and that
// no later backup covers.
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
	if latest.First != a.countedGap {
		a.countedGap = latest.First
		a.Metrics.ArchiveGaps.Inc()
	}
	a.Alarms.Raise(alarmArchiveGap, fmt.Sprintf(
		"the archive lacks the entries %d to %d, which the journal no longer has; take a backup from this node, "+
			"since older ones cannot be replayed past them",
		latest.First, latest.Last))
}

// NoteBackup records a backup in an archive that has gaps, and clears the alarm, since the backup makes them harmless.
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

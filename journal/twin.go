package journal

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// twinSyncDelay is how long a twin's bytes may stay in the kernel's cache. No commit waits for them.
	twinSyncDelay = time.Second
	// twinSyncBytes of unsynced bytes start a sync at once, since a commit's own sync would queue behind a larger write.
	twinSyncBytes = 2 << 20
	// twinWriteBytes is how much may gather in memory, for up to markDelay, so that few commits pay for a second write.
	twinWriteBytes = 256 << 10
)

// twinState says how far a segment's twin can be relied on.
type twinState uint8

const (
	noTwin twinState = iota
	// twinUnsure may be incomplete: an earlier process wrote it and may have crashed, or its sync has failed.
	twinUnsure
	// twinWritten has every record, though not all of them may be on the disk.
	twinWritten
	// twinSynced has every record on the disk, and will get no more.
	twinSynced
)

func (j *Journal) twinPath(number uint64) string {
	if j.opts.TwinDir == "" {
		return ""
	}
	return filepath.Join(j.opts.TwinDir, segmentName(number))
}

func (j *Journal) setTwinState(seg *segment, state twinState) {
	j.mu.Lock()
	defer j.mu.Unlock()
	seg.twin = state
}

func (j *Journal) twinStateOf(seg *segment) twinState {
	j.mu.Lock()
	defer j.mu.Unlock()
	return seg.twin
}

// beginTwin makes the twin of the newest segment. If that fails, as on a full disk, the journal goes on without the
// twin, and Scrub makes it later.
func (j *Journal) beginTwin(seg *segment) {
	j.closeTwin()
	if seg.twinPath == "" || disk.MkdirAll(j.fs, j.opts.TwinDir) != nil {
		return
	}
	f, err := j.fs.Create(seg.twinPath)
	if err != nil {
		return
	}
	j.twinFile = f
	j.setTwinState(seg, twinWritten)
	j.writeTwin(seg.encode(), 0)
	j.flushTwin()
}

func (j *Journal) closeTwin() {
	if j.twinFile != nil {
		_ = j.twinFile.Close() // syncTwins reports what did not reach the disk
		j.twinFile = nil
	}
}

// writeTwin queues bytes for the twin that the newest segment has already synced. A record in a twin therefore proves
// that the record was not part of a torn tail.
func (j *Journal) writeTwin(data []byte, offset int64) {
	if j.twinFile == nil {
		return
	}
	if len(j.twinBuf) == 0 {
		j.twinBufOffset = offset
	}
	j.twinBuf = append(j.twinBuf, data...)
	if len(j.twinBuf) >= twinWriteBytes {
		j.flushTwin()
	}
}

// flushTwin writes the queued bytes to the twin, and schedules a sync.
func (j *Journal) flushTwin() {
	data := j.twinBuf
	if len(data) == 0 {
		return
	}
	j.twinBuf = data[:0]
	if cap(data) > 4*twinWriteBytes {
		j.twinBuf = nil // one large append must not make the journal keep its memory
	}
	if _, err := j.twinFile.WriteAt(data, j.twinBufOffset); err != nil {
		j.closeTwin()
		_ = j.discardTwin(j.newest()) // whether or not this works, Scrub rebuilds the twin
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.twinTimer == nil {
		j.twinSyncs.Add(1)
		j.twinTimer = time.AfterFunc(twinSyncDelay, j.syncTwinsWhenDue)
	}
	j.twinUnsynced += len(data)
	if j.twinUnsynced >= twinSyncBytes && j.twinTimer.Stop() {
		j.twinTimer.Reset(0)
	}
}

// discardTwin removes a twin durably. A twin that was never synced must not come back after a power loss, because it
// would look damaged.
func (j *Journal) discardTwin(seg *segment) error {
	j.setTwinState(seg, twinUnsure)
	if err := disk.RemoveDurably(j.fs, seg.twinPath); err != nil {
		return err
	}
	j.setTwinState(seg, noTwin)
	return nil
}

func (j *Journal) syncTwinsWhenDue() {
	defer j.twinSyncs.Done()
	j.mu.Lock()
	j.twinTimer = nil
	j.twinUnsynced = 0
	j.mu.Unlock()
	j.syncTwins(false)
}

// stopTwinSyncs cancels a sync that is due, and waits for one that is running.
func (j *Journal) stopTwinSyncs() {
	j.mu.Lock()
	if j.twinTimer != nil && j.twinTimer.Stop() {
		j.twinTimer = nil
		j.twinSyncs.Done()
	}
	j.mu.Unlock()
	j.twinSyncs.Wait()
}

// syncTwins syncs every twin that is in the state twinWritten. The newest segment's twin stays in that state unless the
// journal is closing, since it will get more records.
func (j *Journal) syncTwins(closing bool) {
	j.mu.Lock()
	var written []*segment
	for _, seg := range j.segments {
		if seg.twin == twinWritten {
			written = append(written, seg)
		}
	}
	newest := j.newest()
	j.mu.Unlock()
	for _, seg := range written {
		err := j.syncTwin(seg)
		j.mu.Lock()
		switch {
		case seg.twin != twinWritten: // the state has changed during the sync
		case err != nil:
			seg.twin = twinUnsure
		case seg != newest || closing:
			seg.twin = twinSynced
		}
		j.mu.Unlock()
	}
}

// syncTwin syncs a twin, and its directory the first time. It opens the file separately, so that appends do not wait
// for it.
func (j *Journal) syncTwin(seg *segment) error {
	f, err := j.fs.OpenWrite(seg.twinPath)
	if err != nil {
		return err
	}
	err = errors.Join(f.Sync(), f.Close())
	if err == nil && !seg.twinListed.Load() {
		err = j.fs.SyncDir(j.opts.TwinDir)
		seg.twinListed.Store(err == nil)
	}
	return err
}

// firstUnsyncedTwin returns the number of the first segment whose twin a crash could leave incomplete.
func (j *Journal) firstUnsyncedTwin() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, seg := range j.segments {
		if seg.twin == twinUnsure || seg.twin == twinWritten {
			return seg.number
		}
	}
	return j.newest().number + 1
}

// DropTwins removes the twins of the segments whose entries are all before index keep.
func (j *Journal) DropTwins(keep uint64) error {
	j.maintenanceMu.Lock()
	defer j.maintenanceMu.Unlock()
	for _, seg := range j.segmentsBefore(keep) {
		if j.twinStateOf(seg) == noTwin {
			continue
		}
		if err := j.discardTwin(seg); err != nil {
			return err
		}
	}
	return nil
}

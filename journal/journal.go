package journal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// markDelay is how often the journal checks whether appends have paused. So a mark follows the last append
	// within twice this time.
	markDelay = 50 * time.Millisecond

	defaultSegmentBytes = 64 << 20
)

var errNotWriting = errors.New("the journal is not open for writing")

// Options tune a journal. The zero value is right for a server.
type Options struct {
	// SegmentBytes is the size that segments grow to. The default is 64 MiB.
	SegmentBytes int64
	// TwinDir is the directory in which each new segment gets a twin. If it is empty, segments have no twins.
	TwinDir string
	// AwaitRoom, if set, is called when the disk is full. The write is tried again unless it returns false.
	AwaitRoom func() bool
	// OnFailure is called once, when a write or sync has failed. No write succeeds after that.
	OnFailure func(error)
	// OnSync is called with the size and the duration of each append.
	OnSync func(bytes int, took time.Duration)

	// Tests replace these to get the same bytes in every run.
	now    func() time.Time
	random io.Reader
}

// Journal is an open log. It is safe for concurrent use, and reads do not wait for the disk's syncs.
type Journal struct {
	fs        disk.FS
	dir       string
	opts      Options
	committed atomic.Uint64 // the watermark

	// Open sets these, and they do not change afterwards.
	tornBytes      int64
	damagedRecords []error // bad records between good records of the newest segment
	endDamage      error   // damage that may hide entries after the last one that can be read
	headDamage     error   // damage to HEAD

	// The locks are taken in this order: maintenanceMu, writeMu, mu.
	maintenanceMu sync.Mutex     // held to remove or replace files
	twinSyncs     sync.WaitGroup // the background syncs of twins that are due or running

	writeMu         sync.Mutex // held across I/O; guards the fields of this paragraph
	file            disk.File  // the newest segment, once the journal is writable
	synced          int64      // how much of the newest segment Open knew to be on the disk
	buf             []byte     // the records that are being written
	failure         error      // why no write can succeed any more
	spare           *spare
	awaitingRoom    bool        // a write is waiting for room, and will begin again at the same offset
	twinFile        disk.File   // the newest segment's twin, or nil
	twinBuf         []byte      // the bytes that twinFile still lacks
	twinBufOffset   int64       // where they belong
	markTimer       *time.Timer // set while a mark is due
	markedEnd       int64       // the end of the newest segment's last mark
	markedCommitted uint64      // the watermark in that mark

	// Changing segments or last needs writeMu as well as mu, so either lock is enough to read them.
	mu       sync.Mutex
	segments []*segment // oldest first
	last     uint64     // the index of the last entry

	// mu alone guards these.
	twinTimer    *time.Timer // set while a sync of the twins is due
	twinUnsynced int         // bytes written to twins since twinTimer was set
}

func newJournal(fsys disk.FS, dir string, opts Options) *Journal {
	opts.SegmentBytes = cmp.Or(opts.SegmentBytes, defaultSegmentBytes)
	if opts.now == nil {
		opts.now = time.Now
		opts.random = rand.Reader
	}
	return &Journal{fs: fsys, dir: dir, opts: opts}
}

func (j *Journal) newest() *segment { return j.segments[len(j.segments)-1] }

// Bounds returns the indexes of the first and the last entry. In an empty journal, first is last+1.
func (j *Journal) Bounds() (first, last uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	first = j.last + 1
	for _, s := range j.segments {
		first = min(first, s.first)
	}
	return first, j.last
}

// Bytes returns the size of all records.
func (j *Journal) Bytes() (total int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.segments {
		total += s.end
	}
	return total
}

// TornBytes returns the size of the half-written tail that Open left out.
func (j *Journal) TornBytes() int64 { return j.tornBytes }

// Committed returns the watermark: an index up to which entries are known to be committed.
func (j *Journal) Committed() uint64 { return j.committed.Load() }

// SetCommitted raises the watermark. Later records and marks store it.
func (j *Journal) SetCommitted(index uint64) { j.committed.Store(max(index, j.committed.Load())) }

// checkWritable returns an error if the journal has failed, or is not open for writing.
func (j *Journal) checkWritable() error {
	if j.failure == nil && j.file == nil {
		return errNotWriting
	}
	return j.failure
}

// fail ends all writing if err is not nil, and returns the error that writes get from then on. A failed sync cannot be
// retried: the kernel may have dropped the data, and a second sync would report success.
func (j *Journal) fail(err error) error {
	if err == nil {
		return nil
	}
	j.failure = fmt.Errorf("write the journal: %w", err)
	if j.opts.OnFailure != nil {
		j.opts.OnFailure(j.failure)
	}
	return j.failure
}

// Stop ends all writing because of a failure outside the journal. Later writes return the cause.
func (j *Journal) Stop(cause error) {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	j.failure = cmp.Or(j.failure, cause)
}

// Append stores entries, which continue the log, and returns once they are on disk.
func (j *Journal) Append(entries []Entry) error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if err := j.checkWritable(); err != nil {
		return err
	}
	var size int64
	for i, e := range entries {
		if want := j.last + 1 + uint64(i); e.Index != want || len(e.Data) > maxEntryBytes {
			return fmt.Errorf("entry %d, of %d bytes, cannot be stored as entry %d", e.Index, len(e.Data), want)
		}
		size += recordHeaderBytes + int64(len(e.Data))
	}
	return j.retryWhileFull(func() error { return j.writeEntries(entries, size) })
}

// writeEntries writes and syncs entries whose records take size bytes, and then makes them visible to readers.
func (j *Journal) writeEntries(entries []Entry, size int64) error {
	if err := j.rollIfFull(size); err != nil {
		return err
	}
	seg := j.newest()
	began := time.Now()
	j.buf = j.buf[:0]
	for _, e := range entries {
		r := record{Entry: e, synced: seg.end, committed: j.committed.Load()}
		j.buf = r.encode(j.buf, seg.salt, seg.end+int64(len(j.buf)))
	}
	if err := j.writeAndSync(seg.end); err != nil {
		return err
	}

	j.mu.Lock()
	for _, e := range entries {
		seg.addWaypoint(e.Index, seg.end)
		seg.end += recordHeaderBytes + int64(len(e.Data))
		j.last++
	}
	j.mu.Unlock()

	if j.opts.OnSync != nil {
		j.opts.OnSync(len(j.buf), time.Since(began))
	}
	if j.markTimer == nil {
		j.markWhenIdle()
	}
	return nil
}

// writeAndSync writes j.buf at an offset of the newest segment, syncs it, and queues it for the twin.
func (j *Journal) writeAndSync(off int64) error {
	if _, err := j.file.WriteAt(j.buf, off); err != nil {
		return retriable(err)
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	j.writeTwin(j.buf, off)
	return nil
}

// markWhenIdle writes a mark once appends pause. Until then none is needed, since each append vouches for the one
// before.
func (j *Journal) markWhenIdle() {
	last := j.last
	j.markTimer = time.AfterFunc(markDelay, func() {
		j.writeMu.Lock()
		defer j.writeMu.Unlock()
		j.markTimer = nil
		defer j.flushTwin()

		if j.checkWritable() != nil || j.awaitingRoom {
			return
		}
		if j.last != last {
			j.markWhenIdle() // appends have not paused yet
			return
		}
		err := j.writeMark()
		if isNoRoom(err) {
			return // the next append vouches for the last one instead
		}
		if j.fail(err) == nil && j.markedCommitted < j.last {
			j.markWhenIdle() // the watermark has yet to catch up
		}
	})
}

// writeMark appends a mark, unless no record has been added and the watermark has not moved since the last mark.
func (j *Journal) writeMark() error {
	seg := j.newest()
	committed := j.committed.Load()
	if seg.end == j.markedEnd && committed == j.markedCommitted {
		return nil
	}
	r := record{Entry: Entry{Index: j.last + 1}, isMark: true, synced: seg.end, committed: committed}
	j.buf = r.encode(j.buf[:0], seg.salt, seg.end)
	if err := j.writeAndSync(seg.end); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	seg.end += r.size()
	j.markedEnd = seg.end
	j.markedCommitted = committed
	return nil
}

// writeHead durably replaces HEAD, which will name oldest as the number of the oldest segment.
func (j *Journal) writeHead(oldest uint64) error {
	h := head{Oldest: oldest, Newest: j.newest().number, Synced: j.newest().end, UnsyncedTwin: j.firstUnsyncedTwin()}
	if j.file == nil {
		h.Synced = j.synced // StartWriting has yet to sync the rest
	}
	return disk.Replace(j.fs, filepath.Join(j.dir, headFile), disk.Seal(h))
}

// Close ends a writable journal with a mark, so that no damage to its end can be mistaken for a torn tail. It also
// syncs the twins and closes the files.
func (j *Journal) Close() (err error) {
	defer j.stopTwinSyncs()
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if j.file == nil {
		return nil
	}
	if j.markTimer != nil {
		j.markTimer.Stop()
	}
	j.dropSpare()
	if j.failure == nil && !j.awaitingRoom {
		err = j.writeMark()
		j.flushTwin()
		j.syncTwins(true)
		if err == nil {
			err = j.writeHead(j.segments[0].number)
		}
		if disk.IsFull(err) && j.opts.AwaitRoom != nil {
			err = nil // the next start reads the journal as after a crash
		}
	}
	j.flushTwin()
	j.closeTwin()
	err = errors.Join(err, j.file.Close())
	j.file = nil
	return err
}

// noRoomError wraps the error of a full disk, from a step that has changed nothing and so can be tried again.
type noRoomError struct{ error }

func (e noRoomError) Unwrap() error { return e.error }

// retriable wraps err in a noRoomError if the disk is full. It is only for steps that can be tried again.
func retriable(err error) error {
	if disk.IsFull(err) {
		return noRoomError{err}
	}
	return err
}

func isNoRoom(err error) bool { return errors.As(err, &noRoomError{}) }

// retryWhileFull runs write, and while the disk is full, waits for room and runs it again. Any other failure ends all
// writing. The caller holds writeMu, which is released during the wait so that Prune can make room.
func (j *Journal) retryWhileFull(write func() error) error {
	for {
		err := write()
		if !isNoRoom(err) || j.opts.AwaitRoom == nil {
			return j.fail(err)
		}
		j.awaitingRoom = true
		j.writeMu.Unlock()
		again := j.opts.AwaitRoom()
		j.writeMu.Lock()
		j.awaitingRoom = false
		if !again {
			j.failure = cmp.Or(j.failure, err)
		}
		if err := j.checkWritable(); err != nil {
			return err
		}
	}
}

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

// markDelay is how long after the last append a mark vouches for it, at most twice over.
const markDelay = 50 * time.Millisecond

var errNotWriting = errors.New("the journal is not open for writing")

// Options tune a journal. The zero value is right for a server.
type Options struct {
	// SegmentBytes is the size that segments grow to. The default is 64 MiB.
	SegmentBytes int64
	// TwinDir, if set, is where each new segment gets a twin.
	TwinDir string
	// AwaitRoom, if set, is called when the disk is full. The write is tried again unless it returns false.
	AwaitRoom func() bool
	// OnFailure is called once, when a write or sync has failed. No write succeeds after that.
	OnFailure func(error)
	// OnSync is told the size and duration of each append.
	OnSync func(bytes int, took time.Duration)

	now    func() time.Time
	random io.Reader
}

// Journal is an open log. It is safe for concurrent use, and reads do not wait for the disk's syncs.
type Journal struct {
	fs         disk.FS
	dir        string
	opts       Options
	committed  atomic.Uint64
	torn       int64
	holes      []error // damaged records amid the good ones of the newest segment
	endDamage  error   // why the log may have been longer than it reads
	headDamage error   // what Open found wrong with HEAD

	maintenance sync.Mutex // held to remove or replace files; taken before writing
	twinSyncs   sync.WaitGroup

	writing   sync.Mutex // held across I/O; taken before mu
	file      disk.File  // the newest segment, once writable
	synced    int64
	buf       []byte
	failure   error
	spare     *spare
	waiting   bool      // a write waits for room, and will begin again at the same place
	twinFile  disk.File // of the newest segment, unless that has none
	twinBuf   []byte    // what that still lacks, from twinBufAt on
	twinBufAt int64
	markTimer *time.Timer // set while a mark is due
	marked    int64       // the newest segment's end after its last mark
	markedAt  uint64      // the watermark in that mark

	mu       sync.Mutex // changing these needs writing as well
	segments []*segment
	last     uint64

	twinTimer    *time.Timer // set while a sync of the twins is due; mu alone guards it
	twinUnsynced int         // bytes written since that was set; mu guards it too
}

func newJournal(fsys disk.FS, dir string, opts Options) *Journal {
	opts.SegmentBytes = cmp.Or(opts.SegmentBytes, 64<<20)
	if opts.now == nil {
		opts.now = time.Now
		opts.random = rand.Reader
	}
	return &Journal{fs: fsys, dir: dir, opts: opts}
}

func (j *Journal) newest() *segment { return j.segments[len(j.segments)-1] }

// Bounds returns the first and last index. In an empty journal first is last+1.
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
func (j *Journal) TornBytes() int64 { return j.torn }

// Committed returns the watermark: an index up to which entries are known to be committed.
func (j *Journal) Committed() uint64 { return j.committed.Load() }

// SetCommitted raises the watermark. Later records and marks store it.
func (j *Journal) SetCommitted(index uint64) { j.committed.Store(max(index, j.committed.Load())) }

func (j *Journal) writable() error {
	if j.failure == nil && j.file == nil {
		return errNotWriting
	}
	return j.failure
}

// fail ends all writing. After a failed sync the kernel may have dropped the
// data, and a second sync would report success for it.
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

// Stop ends all writing, for a cause outside the journal.
func (j *Journal) Stop(cause error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.failure = cmp.Or(j.failure, cause)
}

// Append stores entries, which continue the log, and returns once they are on disk.
func (j *Journal) Append(entries []Entry) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.writable(); err != nil {
		return err
	}
	var size int64
	for i, e := range entries {
		if want := j.last + 1 + uint64(i); e.Index != want || len(e.Data) > maxEntryBytes {
			return fmt.Errorf("entry %d, of %d bytes, cannot be stored as entry %d", e.Index, len(e.Data), want)
		}
		size += recordHeaderBytes + int64(len(e.Data))
	}
	return j.whenRoom(func() error { return j.write(entries, size) })
}

func (j *Journal) write(entries []Entry, size int64) error {
	if err := j.makeRoom(size); err != nil {
		return err
	}
	seg := j.newest()
	began := time.Now()
	j.buf = j.buf[:0]
	for _, e := range entries {
		r := record{Entry: e, synced: seg.end, committed: j.committed.Load()}
		j.buf = r.encode(j.buf, seg.salt, seg.end+int64(len(j.buf)))
	}
	if err := j.flush(seg.end); err != nil {
		return err
	}
	j.mu.Lock()
	for _, e := range entries {
		seg.note(e.Index, seg.end)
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

func (j *Journal) flush(off int64) error {
	if _, err := j.file.WriteAt(j.buf, off); err != nil {
		return retriable(err)
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	j.writeTwin(j.buf, off)
	return nil
}

// markWhenIdle writes a mark once appends pause. While they go on, each vouches for the one before.
func (j *Journal) markWhenIdle() {
	last := j.last
	j.markTimer = time.AfterFunc(markDelay, func() {
		j.writing.Lock()
		defer j.writing.Unlock()
		j.markTimer = nil
		defer j.flushTwin()
		switch {
		case j.writable() != nil || j.waiting:
		case j.last != last:
			j.markWhenIdle()
		default:
			err := j.mark()
			if isNoRoom(err) {
				return // the next append vouches in its place
			}
			if j.fail(err) == nil && j.markedAt < j.last {
				j.markWhenIdle() // the watermark has yet to catch up
			}
		}
	})
}

func (j *Journal) mark() error {
	seg := j.newest()
	committed := j.committed.Load()
	if seg.end == j.marked && committed == j.markedAt {
		return nil
	}
	r := record{Entry: Entry{Index: j.last + 1}, mark: true, synced: seg.end, committed: committed}
	j.buf = r.encode(j.buf[:0], seg.salt, seg.end)
	if err := j.flush(seg.end); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	seg.end += r.size()
	j.marked = seg.end
	j.markedAt = committed
	return nil
}

func (j *Journal) writeHead(oldest uint64) error {
	h := head{Oldest: oldest, Newest: j.newest().number, Synced: j.newest().end, UnsyncedTwin: j.firstUnsyncedTwin()}
	if j.file == nil {
		h.Synced = j.synced // StartWriting has yet to sync the rest
	}
	return disk.Replace(j.fs, filepath.Join(j.dir, headFile), disk.Seal(h))
}

// Close marks the end of a writable journal, so that no damage to it can pass for a torn tail.
func (j *Journal) Close() (err error) {
	defer j.stopTwinSyncs()
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.file == nil {
		return nil
	}
	if j.markTimer != nil {
		j.markTimer.Stop()
	}
	j.dropSpare()
	if j.failure == nil && !j.waiting {
		err = j.mark()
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

package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

// firstSegmentBytes keeps start-up quick and a small world small. Each full segment's successor is larger.
const firstSegmentBytes = 1 << 20

// noRoom is a full disk's error from a step that has changed nothing, and so can be tried again.
type noRoom struct{ error }

func (e noRoom) Unwrap() error { return e.error }

// retriable marks the error of such a step, if it is that of a full disk.
func retriable(err error) error {
	if disk.IsFull(err) {
		return noRoom{err}
	}
	return err
}

func isNoRoom(err error) bool { return errors.As(err, &noRoom{}) }

// whenRoom runs a write, and again after each wait for a full disk. Any other failure ends all writing.
// The caller holds the writing lock, which a wait lets go of, so that Prune can make the room.
func (j *Journal) whenRoom(write func() error) error {
	for {
		err := write()
		if !isNoRoom(err) || j.opts.AwaitRoom == nil {
			return j.fail(err)
		}
		j.waiting = true
		j.writing.Unlock()
		again := j.opts.AwaitRoom()
		j.writing.Lock()
		j.waiting = false
		if !again {
			j.failure = cmp.Or(j.failure, err)
		}
		if err := j.writable(); err != nil {
			return err
		}
	}
}

// spare is the next segment, zero-filled in the background. Overwriting zeros
// changes no file metadata, which halves the time of a sync.
type spare struct {
	ready chan struct{}
	size  int64
	err   error
}

func (j *Journal) prepareSpare(size int64) {
	s := &spare{ready: make(chan struct{}), size: min(size, j.opts.SegmentBytes)}
	j.spare = s
	go func() {
		defer close(s.ready)
		s.err = disk.WriteZeros(j.fs, filepath.Join(j.dir, spareFile), s.size)
	}()
}

func (j *Journal) dropSpare() {
	if j.spare != nil {
		<-j.spare.ready
		j.spare = nil
		_ = j.fs.Remove(filepath.Join(j.dir, spareFile)) // the next spare replaces a leftover
	}
}

// makeRoom moves on to the spare when the newest segment is full. Until the spare
// is ready the segment grows instead, so a commit does not wait for the zeros.
func (j *Journal) makeRoom(size int64) error {
	seg := j.newest()
	if j.spare == nil && seg.end+size > seg.size/2 {
		j.prepareSpare(4 * seg.size)
	}
	if seg.end+size <= seg.size || seg.end == headerBytes {
		return nil
	}
	if seg.end < 2*j.opts.SegmentBytes {
		select {
		case <-j.spare.ready:
		default:
			return nil
		}
	}
	return j.roll(j.last+1, 0)
}

// roll begins a new segment whose first entry will be first.
func (j *Journal) roll(first uint64, flags uint32) error {
	j.flushTwin()
	if j.spare == nil {
		j.prepareSpare(firstSegmentBytes)
	}
	// The disk may have been full when the spare was made, and have room now. A commit waits for this one, so it is small.
	// So is the one that replaces a spare which somebody has deleted or cut short.
	<-j.spare.ready
	if j.spare.err != nil || disk.CheckSize(j.fs, filepath.Join(j.dir, spareFile), j.spare.size) != nil {
		j.prepareSpare(firstSegmentBytes)
	}
	spare := j.spare
	<-spare.ready
	j.spare = nil
	if spare.err != nil {
		return retriable(spare.err)
	}
	h := header{flags: flags, number: 1, first: first, size: spare.size, committed: j.committed.Load(), createdUnix: j.opts.now().Unix()}
	if len(j.segments) > 0 {
		h.number = j.newest().number + 1
		h.previousEnd = j.newest().end
	}
	var salt [4]byte
	if _, err := io.ReadFull(j.opts.random, salt[:]); err != nil {
		return err
	}
	h.salt = le.Uint32(salt[:])
	seg := &segment{header: h, path: filepath.Join(j.dir, segmentName(h.number)), twinPath: j.twinPath(h.number), end: headerBytes}
	f, err := j.publish(seg)
	if err != nil {
		return err
	}
	if j.file != nil {
		// Only now may the old segment shrink: while it is the newest, a short file is damage.
		_ = j.file.Truncate(h.previousEnd) // this only saves space
		_ = j.file.Close()
	}
	j.file = f
	j.marked = headerBytes
	j.markedAt = h.committed
	j.mu.Lock()
	if flags&flagBase != 0 {
		j.segments = nil
	}
	j.segments = append(j.segments, seg)
	j.last = first - 1
	j.mu.Unlock()
	j.beginTwin(seg)
	// Open also finds a segment that HEAD does not name, so a full disk may leave it as it is.
	if err := j.writeHead(j.segments[0].number); err != nil && (!disk.IsFull(err) || j.opts.AwaitRoom == nil) {
		return err
	}
	return nil
}

// Roll begins a new segment, so that the entries so far can be pruned.
func (j *Journal) Roll() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	return j.rollUnlessFull()
}

// rollUnlessFull is for work that can wait: a full disk fails it, and leaves the journal writable.
func (j *Journal) rollUnlessFull() error {
	if err := j.writable(); err != nil {
		return err
	}
	err := j.roll(j.last+1, 0)
	if isNoRoom(err) {
		return err
	}
	return j.fail(err)
}

// publish turns the spare into seg, durably, and opens it for writing.
func (j *Journal) publish(seg *segment) (disk.File, error) {
	path := filepath.Join(j.dir, spareFile)
	f, err := j.fs.OpenWrite(path)
	if err != nil {
		return nil, err
	}
	_, err = f.WriteAt(seg.encode(), 0)
	if err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, retriable(err)
	}
	if err := j.fs.Rename(path, seg.path); err != nil {
		return nil, retriable(err)
	}
	if err := j.fs.SyncDir(j.dir); err != nil {
		return nil, err
	}
	return j.fs.OpenWrite(seg.path)
}

// Cut durably drops the entries from index on.
func (j *Journal) Cut(index uint64) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.writable(); err != nil || index > j.last {
		return err
	}
	if index <= j.committed.Load() {
		return j.fail(fmt.Errorf("entry %d is committed and cannot be dropped", index))
	}
	return j.whenRoom(func() error { return j.roll(index, 0) })
}

// Reset durably drops every entry. The next will be first.
func (j *Journal) Reset(first uint64) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.writable(); err != nil {
		return err
	}
	j.SetCommitted(first - 1)
	return j.whenRoom(func() error { return j.roll(first, flagBase) })
}

package journal

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/disk"
)

const (
	// firstSegmentBytes keeps start-up quick and a small world small. Each full segment's successor is larger.
	firstSegmentBytes = 1 << 20
	// zeroFillBytes are synced at a time, so that a commit never queues behind much of them.
	zeroFillBytes = 1 << 20
)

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
		path := filepath.Join(j.dir, spareFile)
		if s.err = zeroFill(j.fs, path, s.size); s.err != nil {
			_ = j.fs.Remove(path) // on a full disk, give the space back
		}
	}()
}

func zeroFill(fsys disk.FS, path string, size int64) error {
	f, err := fsys.Create(path)
	if err != nil {
		return err
	}
	zeros := make([]byte, min(size, zeroFillBytes))
	for off := int64(0); off < size && err == nil; off += zeroFillBytes {
		if _, err = f.WriteAt(zeros[:min(zeroFillBytes, size-off)], off); err == nil {
			err = f.Sync()
		}
	}
	return errors.Join(err, f.Close())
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
	if j.spare == nil {
		j.prepareSpare(firstSegmentBytes)
	}
	// The disk may have been full when the spare was made, and have room now. A commit waits for this one, so it is small.
	if <-j.spare.ready; j.spare.err != nil {
		j.prepareSpare(firstSegmentBytes)
	}
	spare := j.spare
	<-spare.ready
	if j.spare = nil; spare.err != nil {
		return spare.err
	}
	h := header{flags: flags, number: 1, first: first, size: spare.size, committed: j.committed.Load(), createdUnix: j.opts.now().Unix()}
	if len(j.segments) > 0 {
		h.number, h.previousEnd = j.newest().number+1, j.newest().end
	}
	var salt [4]byte
	if _, err := io.ReadFull(j.opts.random, salt[:]); err != nil {
		return err
	}
	h.salt = le.Uint32(salt[:])
	seg := &segment{header: h, path: filepath.Join(j.dir, segmentName(h.number)), end: headerBytes}
	f, err := j.publish(seg)
	if err != nil {
		return err
	}
	if j.file != nil {
		// Only now may the old segment shrink: while it is the newest, a short file is damage.
		_ = j.file.Truncate(h.previousEnd) // this only saves space
		_ = j.file.Close()
	}
	j.file, j.marked, j.markedAt = f, headerBytes, h.committed
	j.mu.Lock()
	if flags&flagBase != 0 {
		j.segments = nil
	}
	j.segments, j.last = append(j.segments, seg), first-1
	j.mu.Unlock()
	return j.writeHead(j.segments[0].number)
}

// publish turns the spare into seg, durably, and opens it for writing.
func (j *Journal) publish(seg *segment) (disk.File, error) {
	path := filepath.Join(j.dir, spareFile)
	f, err := j.fs.OpenWrite(path)
	if err != nil {
		return nil, err
	}
	if _, err = f.WriteAt(seg.encode(), 0); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	if err := j.fs.Rename(path, seg.path); err != nil {
		return nil, err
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
	return j.fail(j.roll(index, 0))
}

// Reset durably drops every entry. The next will be first.
func (j *Journal) Reset(first uint64) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.writable(); err != nil {
		return err
	}
	j.SetCommitted(first - 1)
	return j.fail(j.roll(first, flagBase))
}

// Retention says how much history Prune keeps. A zero field sets no limit.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Prune removes the oldest segments while they are beyond either limit, but keeps
// every entry from keep on.
func (j *Journal) Prune(keep uint64, limit Retention) error {
	oldest, err := j.forget(keep, limit)
	if err != nil {
		return err
	}
	// Unlinking can be slow, so appends do not wait for it. This also finds what a crash left.
	numbers, err := j.listSegments()
	for _, number := range numbers {
		if number < oldest && err == nil {
			err = j.fs.Remove(filepath.Join(j.dir, segmentName(number)))
		}
	}
	return err
}

// forget takes segments out of the journal and returns the number of the oldest that stays.
func (j *Journal) forget(keep uint64, limit Retention) (uint64, error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.writable(); err != nil {
		return 0, err
	}
	olderThan := func(s *segment, age time.Duration) bool {
		return limit.Age > 0 && j.opts.now().Sub(time.Unix(s.createdUnix, 0)) > age
	}
	// A quiet world fills no segment, and its history would never age out.
	if seg := j.newest(); j.last >= seg.first && olderThan(seg, limit.Age/8) {
		if err := j.fail(j.roll(j.last+1, 0)); err != nil {
			return 0, err
		}
	}
	drop, bytes := 0, j.Bytes()
	for i, next := range j.segments[1:] {
		if next.first > keep {
			break
		}
		if next.damage == nil && (olderThan(next, limit.Age) || limit.Bytes > 0 && bytes > limit.Bytes) {
			drop = i + 1
		}
		bytes -= j.segments[i].end
	}
	if drop > 0 {
		if err := j.writeHead(j.segments[drop].number); err != nil {
			return 0, err
		}
		j.mu.Lock()
		j.segments = slices.Clone(j.segments[drop:])
		j.mu.Unlock()
	}
	return j.segments[0].number, nil
}

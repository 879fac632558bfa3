package journal

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// firstSegmentBytes is the size of the first segment after a start. It is small so that the start is quick and a
	// small world takes little room.
	firstSegmentBytes = 1 << 20
	// segmentGrowth is how many times larger a full segment's successor is, up to Options.SegmentBytes.
	segmentGrowth = 4
)

// spare is the file that will be the next segment. It is filled with zeros in the background, because overwriting zeros
// changes no file metadata, which halves the time of a sync.
type spare struct {
	ready chan struct{} // closed once the file is written, or err is set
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

// rollIfFull begins a new segment if size more bytes do not fit in the newest one. Until the spare is ready the segment
// grows instead, up to twice Options.SegmentBytes, so that a commit does not wait for the zeros.
func (j *Journal) rollIfFull(size int64) error {
	seg := j.newest()
	if j.spare == nil && seg.end+size > seg.size/2 {
		j.prepareSpare(segmentGrowth * seg.size)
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

// roll begins a new segment whose first entry will have the index first.
func (j *Journal) roll(first uint64, flags uint32) error {
	j.flushTwin()
	size, err := j.takeSpare()
	if err != nil {
		return err
	}
	seg, err := j.nextSegment(first, flags, size)
	if err != nil {
		return err
	}
	f, err := j.activateSpare(seg)
	if err != nil {
		return err
	}

	if j.file != nil {
		// Only now may the old segment shrink: while it is the newest, a short file is damage.
		_ = j.file.Truncate(seg.previousEnd) // this only saves space
		_ = j.file.Close()
	}
	j.file = f
	j.markedEnd = headerBytes
	j.markedCommitted = seg.committed

	j.mu.Lock()
	if flags&flagBase != 0 {
		j.segments = nil
	}
	j.segments = append(j.segments, seg)
	j.last = first - 1
	j.mu.Unlock()

	j.beginTwin(seg)
	err = j.writeHead(j.segments[0].number)
	if disk.IsFull(err) && j.opts.AwaitRoom != nil {
		return nil // Open also finds a segment that HEAD does not name
	}
	return err
}

// takeSpare waits until the spare file is ready, and returns its size.
func (j *Journal) takeSpare() (size int64, err error) {
	if j.spare == nil {
		j.prepareSpare(firstSegmentBytes)
	}
	<-j.spare.ready
	// The disk may have been full when the spare was made, and have room now. Or somebody may have deleted the spare,
	// or cut it short. The replacement is small, because a commit is waiting for it.
	if j.spare.err != nil || disk.CheckSize(j.fs, filepath.Join(j.dir, spareFile), j.spare.size) != nil {
		j.prepareSpare(firstSegmentBytes)
	}
	taken := j.spare
	<-taken.ready
	j.spare = nil
	return taken.size, retriable(taken.err)
}

// nextSegment describes the segment that will follow the newest. It touches no file.
func (j *Journal) nextSegment(first uint64, flags uint32, size int64) (*segment, error) {
	h := header{
		flags:       flags,
		number:      1,
		first:       first,
		size:        size,
		committed:   j.committed.Load(),
		createdUnix: j.opts.now().Unix(),
	}
	if len(j.segments) > 0 {
		h.number = j.newest().number + 1
		h.previousEnd = j.newest().end
	}
	var salt [4]byte
	if _, err := io.ReadFull(j.opts.random, salt[:]); err != nil {
		return nil, err
	}
	h.salt = le.Uint32(salt[:])
	return &segment{
		header:   h,
		path:     filepath.Join(j.dir, segmentName(h.number)),
		twinPath: j.twinPath(h.number),
		end:      headerBytes,
	}, nil
}

// Roll begins a new segment, so that the entries so far can be pruned.
func (j *Journal) Roll() error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	return j.rollUnlessFull()
}

// rollUnlessFull begins a new segment for work that can wait. On a full disk it returns an error at once, and leaves
// the journal writable.
func (j *Journal) rollUnlessFull() error {
	if err := j.checkWritable(); err != nil {
		return err
	}
	err := j.roll(j.last+1, 0)
	if isNoRoom(err) {
		return err
	}
	return j.fail(err)
}

// activateSpare writes seg's header into the spare, durably gives the file seg's name, and opens it for writing.
func (j *Journal) activateSpare(seg *segment) (disk.File, error) {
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

// Cut durably drops the entries from index on. An attempt to drop a committed entry ends all writing.
func (j *Journal) Cut(index uint64) error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if err := j.checkWritable(); err != nil || index > j.last {
		return err
	}
	if index <= j.committed.Load() {
		return j.fail(fmt.Errorf("entry %d is committed and cannot be dropped", index))
	}
	return j.retryWhileFull(func() error { return j.roll(index, 0) })
}

// Reset durably drops every entry. The next entry to be appended will have the index first.
func (j *Journal) Reset(first uint64) error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if err := j.checkWritable(); err != nil {
		return err
	}
	j.SetCommitted(first - 1)
	return j.retryWhileFull(func() error { return j.roll(first, flagBase) })
}

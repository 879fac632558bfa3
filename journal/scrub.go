package journal

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// rebuildSuffix marks a copy of a segment that is not finished.
const rebuildSuffix = ".rebuild"

// copyFaults is the first fault in each file of a segment.
type copyFaults struct{ own, twin error }

// Verify checks every record of a journal that is not being written, in each segment and its twin, and changes nothing.
// It tells progress how many bytes it has read.
func (j *Journal) Verify(progress func(bytes int64)) (found disk.Findings) {
	found.Lost = j.Lost()
	if j.headDamage != nil {
		found.Repaired = append(found.Repaired, j.headDamage)
	}
	var done int64
	for i, seg := range j.segments {
		// A segment's end is in the next one's header.
		if seg.damage != nil || i+1 < len(j.segments) && j.segments[i+1].damage != nil {
			continue
		}
		faults := j.checkCopies(seg, nil)
		if seg.twin == twinUnsure {
			faults.twin = nil
		}
		fault := cmp.Or(faults.own, faults.twin, seg.covered)
		switch {
		case fault == nil:
		case j.eachRecord(seg, seg.scanBoth(j.fs), seg.end, nil) == nil:
			found.Repaired = append(found.Repaired, fault)
		default:
			found.Lost = append(found.Lost, fault)
		}
		done += seg.end
		progress(done)
	}
	return found
}

// Scrub checks every record of a writable journal, newest first, and makes each damaged file again from the good records.
// A segment that has entries from twinFrom on is given a twin if it has none. The pace may be nil.
func (j *Journal) Scrub(twinFrom uint64, pace disk.Pace) (found disk.Findings, err error) {
	found.Repaired, err = j.mendHead()
	if err != nil {
		return found, err
	}
	j.mu.Lock()
	segments := slices.Clone(j.segments)
	j.mu.Unlock()
	wantsTwin := j.opts.TwinDir != ""
	var next *segment
	for _, seg := range slices.Backward(segments) {
		switch {
		case seg.damage != nil:
			found.Lost = append(found.Lost, seg.damage)
		case next == nil || next.damage == nil:
			wantsTwin = wantsTwin && (next == nil || next.first > twinFrom)
			segmentFound, err := j.scrubSegment(seg, wantsTwin, pace)
			found.Add(segmentFound)
			if err != nil {
				return found, err
			}
		}
		next = seg
	}
	return found, nil
}

func (j *Journal) mendHead() ([]error, error) {
	path := filepath.Join(j.dir, headFile)
	damage := disk.CheckSealed(j.fs, path, &head{})
	if !disk.IsDamage(damage) {
		return nil, damage
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	return []error{damage}, j.writeHead(j.segments[0].number)
}

func (j *Journal) scrubSegment(seg *segment, wantsTwin bool, pace disk.Pace) (found disk.Findings, err error) {
	shortened, err := j.sealIfShortened(seg)
	if err != nil {
		return found, err
	}
	state := j.twinOf(seg)
	faults := j.checkCopies(seg, pace)
	if faults.own == nil && shortened != nil {
		found.Repaired = []error{shortened}
	}
	for _, fault := range []error{faults.own, faults.twin} {
		if fault != nil && !disk.IsDamage(fault) {
			return found, fault
		}
	}
	if faults == (copyFaults{}) && state != twinUnsure && (state != noTwin || !wantsTwin) {
		return found, nil
	}

	j.maintenance.Lock()
	defer j.maintenance.Unlock()
	if !j.holds(seg) || j.twinOf(seg) == noTwin && state != noTwin {
		return found, nil // retention or a full disk has taken a file during the check
	}
	if err := j.seal(seg); err != nil {
		return found, err
	}
	// The segment may have grown since the check, and from here on it cannot.
	faults = j.checkCopies(seg, nil)
	if faults.own != nil {
		err = j.rebuild(seg, seg.path, seg.end)
	}
	if err == nil && (faults.twin != nil || state == noTwin && wantsTwin) {
		err = j.rebuild(seg, seg.twinPath, seg.end)
	} else if err == nil && state != noTwin {
		err = j.syncTwin(seg)
	}
	if state == twinUnsure {
		faults.twin = nil // a crash is no damage
	}
	fault := cmp.Or(faults.own, faults.twin)
	switch {
	case disk.IsDamage(err):
		found.Lost = []error{cmp.Or(fault, err)}
		j.noteLoss(seg)
		return found, nil
	case err != nil:
		return found, err
	case fault != nil:
		found.Repaired = []error{fault}
	}
	if state != noTwin || wantsTwin {
		j.setTwin(seg, twinSynced)
	}
	return found, nil
}

func (j *Journal) noteLoss(seg *segment) {
	j.mu.Lock()
	defer j.mu.Unlock()
	seg.hasLoss = true
}

func (j *Journal) holds(seg *segment) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Contains(j.segments, seg)
}

// sealIfShortened notices a newest segment that has lost some of its zeros, which the next Open would take for damage.
func (j *Journal) sealIfShortened(seg *segment) (damage, err error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	if seg != j.newest() {
		return nil, nil
	}
	info, statErr := j.fs.Stat(seg.path)
	if statErr == nil && info.Size() < seg.size {
		return disk.Damaged(seg.path, "it has %d bytes and had %d", info.Size(), seg.size), j.rollUnlessFull()
	}
	return nil, nil
}

// seal begins a new segment if seg is the newest, since a file that is being written cannot be replaced.
func (j *Journal) seal(seg *segment) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if seg != j.newest() {
		return nil
	}
	return j.rollUnlessFull()
}

// checkCopies reads each file of a segment by itself.
func (j *Journal) checkCopies(seg *segment, pace disk.Pace) (faults copyFaults) {
	j.writing.Lock()
	j.flushTwin()
	j.mu.Lock()
	end := seg.end
	twin := seg.twin
	j.mu.Unlock()
	j.writing.Unlock()
	faults.own = j.checkCopy(seg, seg.path, end, pace)
	if twin != noTwin {
		faults.twin = j.checkCopy(seg, seg.twinPath, end, pace)
	}
	return faults
}

func (j *Journal) checkCopy(seg *segment, path string, end int64, pace disk.Pace) error {
	f, err := disk.OpenToCheck(j.fs, path, pace)
	if err != nil {
		return err
	}
	s := &scanner{fs: j.fs, seg: seg, path: path, file: f}
	if _, _, err := readHeader(j.fs, path, seg.number); err != nil {
		s.close()
		return err
	}
	return j.eachRecord(seg, s, end, func(r record, _ int64) error {
		if pace == nil {
			return nil
		}
		return pace(r.size())
	})
}

// eachRecord gives a segment's records with their offsets, and closes the scanner. The function may be nil.
func (j *Journal) eachRecord(seg *segment, s *scanner, end int64, fn func(record, int64) error) error {
	defer s.close()
	s.at = waypoint{seg.first, headerBytes}
	for s.at.off < end {
		offset := s.at.off
		r, err := s.next(end)
		if err == nil && fn != nil {
			err = fn(r, offset)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rebuild durably replaces one file of a segment. It takes each record from whichever file has it intact.
func (j *Journal) rebuild(seg *segment, path string, size int64) (err error) {
	if err := disk.MkdirAll(j.fs, filepath.Dir(path)); err != nil {
		return err
	}
	partial := path + rebuildSuffix
	f, err := j.fs.Create(partial)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = j.fs.Remove(partial) // Prune gets what is left
		}
	}()
	if err := errors.Join(j.writeRecords(seg, f, size), f.Close()); err != nil {
		return err
	}
	if err := j.fs.Rename(partial, path); err != nil {
		return err
	}
	return j.fs.SyncDir(filepath.Dir(path))
}

func (j *Journal) writeRecords(seg *segment, f disk.File, size int64) error {
	out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), readAheadMax)
	_, _ = out.Write(seg.encode()) // Flush reports a failure
	var buf []byte
	err := j.eachRecord(seg, seg.scanBoth(j.fs), seg.end, func(r record, offset int64) error {
		buf = r.encode(buf[:0], seg.salt, offset)
		_, err := out.Write(buf)
		return err
	})
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if err := f.Truncate(size); err != nil {
		return err
	}
	return f.Sync()
}

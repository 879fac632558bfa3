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

// copyErrors is the first error that a check met in each copy of a segment.
type copyErrors struct{ own, twin error }

// Verify checks every record in each segment and its twin, and changes nothing. The journal must not be in use for
// writing. Verify calls progress with the number of bytes that it has checked so far.
func (j *Journal) Verify(progress func(bytes int64)) (found disk.Findings) {
	found.Lost = j.Lost()
	if j.headDamage != nil {
		found.Repaired = append(found.Repaired, j.headDamage)
	}
	var done int64
	for i, seg := range j.segments {
		// A segment's end is in the next segment's header, so it cannot be checked if either header is lost.
		endUnknown := i+1 < len(j.segments) && j.segments[i+1].headerDamage != nil
		if seg.headerDamage != nil || endUnknown {
			continue
		}
		faults := j.checkCopies(seg, nil)
		if seg.twin == twinUnsure {
			faults.twin = nil
		}
		fault := cmp.Or(faults.own, faults.twin, seg.coveredDamage)
		switch {
		case fault == nil:
		case j.eachRecord(seg, seg.newScanner(j.fs), seg.end, nil) == nil:
			found.Repaired = append(found.Repaired, fault)
		default:
			found.Lost = append(found.Lost, fault)
		}
		done += seg.end
		progress(done)
	}
	return found
}

// Scrub checks every record of a writable journal, newest segment first, and rebuilds each damaged file from the good
// records. It also makes the missing twin of any segment that has entries from index twinFrom on. The pace may be nil.
func (j *Journal) Scrub(twinFrom uint64, pace disk.Pace) (found disk.Findings, err error) {
	found.Repaired, err = j.repairHead()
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
		case seg.headerDamage != nil:
			found.Lost = append(found.Lost, seg.headerDamage)
		case next == nil || next.headerDamage == nil:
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

// repairHead rewrites HEAD if it is damaged, and returns the damage.
func (j *Journal) repairHead() ([]error, error) {
	path := filepath.Join(j.dir, headFile)
	damage := disk.CheckSealed(j.fs, path, &head{})
	if !disk.IsDamage(damage) {
		return nil, damage
	}
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	return []error{damage}, j.writeHead(j.segments[0].number)
}

// scrubSegment checks both copies of a segment, and repairs them if they need it.
func (j *Journal) scrubSegment(seg *segment, wantsTwin bool, pace disk.Pace) (found disk.Findings, err error) {
	shortened, err := j.rollIfShortened(seg)
	if err != nil {
		return found, err
	}
	state := j.twinStateOf(seg)
	faults := j.checkCopies(seg, pace)
	if faults.own == nil && shortened != nil {
		found.Repaired = []error{shortened}
	}
	for _, fault := range []error{faults.own, faults.twin} {
		if fault != nil && !disk.IsDamage(fault) {
			return found, fault
		}
	}
	lacksTwin := state == noTwin && wantsTwin
	if faults == (copyErrors{}) && state != twinUnsure && !lacksTwin {
		return found, nil
	}
	err = j.repairSegment(seg, state, wantsTwin, &found)
	return found, err
}

// repairSegment rebuilds each copy of a segment that is damaged or missing, and records the outcome in found. The state
// is the one that the twin had when the segment was checked.
func (j *Journal) repairSegment(seg *segment, state twinState, wantsTwin bool, found *disk.Findings) (err error) {
	j.maintenanceMu.Lock()
	defer j.maintenanceMu.Unlock()
	hadTwin := state != noTwin
	if !j.hasSegment(seg) || j.twinStateOf(seg) == noTwin && hadTwin {
		return nil // retention or a full disk has removed a file during the check
	}
	if err := j.rollIfNewest(seg); err != nil {
		return err
	}

	// The segment may have grown since the check. From here on it cannot, so it is checked once more.
	faults := j.checkCopies(seg, nil)
	if faults.own != nil {
		err = j.rebuild(seg, seg.path, seg.end)
	}
	rebuildTwin := faults.twin != nil || !hadTwin && wantsTwin
	if err == nil && rebuildTwin {
		err = j.rebuild(seg, seg.twinPath, seg.end)
	} else if err == nil && hadTwin {
		err = j.syncTwin(seg)
	}

	if state == twinUnsure {
		faults.twin = nil // a twin that a crash cut short does not count as damage
	}
	fault := cmp.Or(faults.own, faults.twin)
	switch {
	case disk.IsDamage(err):
		found.Lost = []error{cmp.Or(fault, err)}
		j.noteLoss(seg)
		return nil
	case err != nil:
		return err
	case fault != nil:
		found.Repaired = []error{fault}
	}
	if hadTwin || wantsTwin {
		j.setTwinState(seg, twinSynced)
	}
	return nil
}

func (j *Journal) noteLoss(seg *segment) {
	j.mu.Lock()
	defer j.mu.Unlock()
	seg.hasLoss = true
}

func (j *Journal) hasSegment(seg *segment) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Contains(j.segments, seg)
}

// rollIfShortened begins a new segment if seg is the newest and has lost some of its zeros, which the next Open would
// report as damage. It returns that damage.
func (j *Journal) rollIfShortened(seg *segment) (damage, err error) {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if seg != j.newest() {
		return nil, nil
	}
	info, statErr := j.fs.Stat(seg.path)
	if statErr == nil && info.Size() < seg.size {
		return disk.Damaged(seg.path, "it has %d bytes and had %d", info.Size(), seg.size), j.rollUnlessFull()
	}
	return nil, nil
}

// rollIfNewest begins a new segment if seg is the newest, since a file that is being written cannot be replaced.
func (j *Journal) rollIfNewest(seg *segment) error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if seg != j.newest() {
		return nil
	}
	return j.rollUnlessFull()
}

// checkCopies reads each copy of a segment separately, without falling back on the other.
func (j *Journal) checkCopies(seg *segment, pace disk.Pace) (faults copyErrors) {
	j.writeMu.Lock()
	j.flushTwin()
	j.mu.Lock()
	end := seg.end
	twin := seg.twin
	j.mu.Unlock()
	j.writeMu.Unlock()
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

// eachRecord calls fn with each record of a segment and its offset, and closes the scanner. If fn is nil, it only
// checks the records.
func (j *Journal) eachRecord(seg *segment, s *scanner, end int64, fn func(record, int64) error) error {
	defer s.close()
	s.pos = waypoint{seg.first, headerBytes}
	for s.pos.off < end {
		offset := s.pos.off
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

// rebuild durably replaces the copy of a segment at path with a file of the given size. It takes each record from
// whichever copy has it intact.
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
			_ = j.fs.Remove(partial) // if this fails, Prune removes the file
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

// writeRecords writes a segment's header and records to f, sets f's size, and syncs it.
func (j *Journal) writeRecords(seg *segment, f disk.File, size int64) error {
	out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), readAheadMax)
	_, _ = out.Write(seg.encode()) // Flush reports a failure
	var buf []byte
	err := j.eachRecord(seg, seg.newScanner(j.fs), seg.end, func(r record, offset int64) error {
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

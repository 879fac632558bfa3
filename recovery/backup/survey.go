package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
)

// backupMarkFormat is the name of an empty file which says that a backup was taken at an index.
const backupMarkFormat = "%012d.backup-taken"

// Run is the entries from index First to index Last.
type Run struct{ First, Last uint64 }

// Survey says which entries of one history an archive has, whichever nodes wrote them.
type Survey struct {
	// Runs are the entries that the archive has, in order. There is a gap between each run and the next.
	Runs []Run
	// BackedUp is the index of the last backup that NoteBackup has recorded.
	BackedUp uint64
}

// Survey lists the archive of the history that a node's position is in. Its error wraps ErrOtherHistory if the last
// file is not of that history.
func (a Archive) Survey(at replay.Position) (Survey, error) {
	var survey Survey
	spans, err := a.spans(at.Timeline)
	if errors.Is(err, fs.ErrNotExist) {
		return survey, nil
	}
	if err != nil {
		return survey, err
	}
	if err := a.checkLast(at, spans); err != nil {
		return survey, err
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	for _, s := range spans {
		last := len(survey.Runs) - 1
		if last >= 0 && s.first <= survey.Runs[last].Last+1 {
			survey.Runs[last].Last = max(survey.Runs[last].Last, s.last)
		} else {
			survey.Runs = append(survey.Runs, Run{s.first, s.last})
		}
	}
	if len(survey.Runs) > 0 {
		survey.BackedUp, err = a.lastBackup(at.Timeline)
	}
	return survey, err
}

// End returns the last index that the archive has of a timeline, or 0.
func (a Archive) End(timeline string) (uint64, error) {
	spans, err := a.spans(timeline)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	if len(spans) == 0 {
		return 0, nil
	}
	return spans[len(spans)-1].last, nil
}

// checkLast checks that the last readable file is of a node's history. It skips damaged files, which Scrub deals with.
func (a Archive) checkLast(at replay.Position, spans []span) error {
	for _, s := range slices.Backward(spans) {
		var head Head
		r, err := openReader(a.FS, a.path(at.Timeline, s), archiveKind, &head)
		if isBroken(err) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		r.close()
		return checkSameHistory(r.path, head.Position, at)
	}
	return nil
}

// isBroken reports whether err says that a file is damaged, or is not an archive's file at all.
func isBroken(err error) bool {
	_, wrongKind := errors.AsType[*kindError](err)
	return wrongKind || disk.IsDamage(err)
}

// End returns the last index that the archive has, or 0.
func (s Survey) End() uint64 {
	if len(s.Runs) == 0 {
		return 0
	}
	return s.Runs[len(s.Runs)-1].Last
}

// Lacking returns the parts of a run that the archive does not have.
func (s Survey) Lacking(wanted Run) []Run {
	var lacking []Run
	next := wanted.First
	for _, have := range s.Runs {
		if have.First > next && next <= wanted.Last {
			lacking = append(lacking, Run{next, min(have.First-1, wanted.Last)})
		}
		next = max(next, have.Last+1)
	}
	if next <= wanted.Last {
		lacking = append(lacking, Run{next, wanted.Last})
	}
	return lacking
}

// NoteBackup records that a backup was taken at a position. A gap in the archive before that position then prevents no
// restore.
func (a Archive) NoteBackup(at replay.Position) error {
	return disk.WriteFile(a.FS, filepath.Join(a.Dir, at.Timeline, fmt.Sprintf(backupMarkFormat, at.Index)), nil)
}

// lastBackup returns the highest index that NoteBackup has recorded, or 0.
func (a Archive) lastBackup(timeline string) (last uint64, _ error) {
	names, err := a.FS.List(filepath.Join(a.Dir, timeline))
	for _, name := range names {
		var index uint64
		if _, err := fmt.Sscanf(name, "%d.backup-taken", &index); err == nil {
			last = max(last, index)
		}
	}
	return last, err
}

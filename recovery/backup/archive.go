package backup

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

var archiveKind = fileKind{magic: "WORLDDAR", name: "a file of a worldd archive"}

const (
	fileNameFormat = "%012d-%012d.archive"
	// maxFileBytes is the size of entries at which a file ends.
	maxFileBytes = 256 << 20
)

// Archive is a directory that holds committed entries and blobs, by timeline. The package comment lists its files.
type Archive struct {
	FS disk.FS
	// Dir is the archive's path. It has a directory for each timeline.
	Dir string
}

// span is the first and the last index of a file of entries.
type span struct{ first, last uint64 }

func (a Archive) path(timeline string, s span) string {
	return filepath.Join(a.Dir, timeline, fmt.Sprintf(fileNameFormat, s.first, s.last))
}

// spans lists a timeline's files of entries, sorted by their last index.
func (a Archive) spans(timeline string) (spans []span, _ error) {
	names, err := a.FS.List(filepath.Join(a.Dir, timeline))
	for _, name := range names {
		var s span
		_, parseErr := fmt.Sscanf(name, "%d-%d", &s.first, &s.last)
		if parseErr == nil && name == fmt.Sprintf(fileNameFormat, s.first, s.last) {
			spans = append(spans, s)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.last, b.last) })
	return spans, err
}

// ErrOtherHistory is wrapped in the error for an archive that another history wrote. A node must not add to such an
// archive.
var ErrOtherHistory = errors.New("is of another history: " +
	"another world wrote it, or another copy of this one's data directory")

// checkSameHistory returns an error for a file of another timeline, or from a copy of the data directory whose history
// has diverged from ours.
func checkSameHistory(path string, theirs, ours replay.Position) error {
	seq := min(theirs.Seq, ours.Seq)
	theirOrigin, ourOrigin := theirs.Origin(seq), ours.Origin(seq)
	diverged := theirOrigin != 0 && ourOrigin != 0 && theirOrigin != ourOrigin
	if theirs.Timeline != ours.Timeline || diverged {
		return fmt.Errorf("%s %w", path, ErrOtherHistory)
	}
	return nil
}

// Probe checks that the archive can be written, by making and removing a file in a timeline's directory. If timeline is
// empty, it uses Dir itself.
func (a Archive) Probe(timeline string) error {
	f, partial, err := a.create(timeline)
	if err != nil {
		return err
	}
	return cmp.Or(f.Close(), a.FS.Remove(partial))
}

// create makes a file with a temporary name in a timeline's directory, and returns it with its path.
func (a Archive) create(timeline string) (f disk.File, partial string, err error) {
	dir := filepath.Join(a.Dir, timeline)
	if err := disk.MkdirAll(a.FS, dir); err != nil {
		return nil, "", err
	}
	partial = filepath.Join(dir, rand.Text()+partialSuffix) // random, since nodes may share the directory
	f, err = a.FS.Create(partial)
	return f, partial, err
}

// Append durably writes one file, with as many of the run's first entries as fit. The run must not go beyond the head's
// position. Append returns the last index that it wrote.
func (a Archive) Append(head Head, entries *journal.Reader, run Run) (last uint64, err error) {
	f, partial, err := a.create(head.Position.Timeline)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), bufferBytes)
	head.Position.Clock = nil
	head.Format = disk.Format
	last, err = writeSpan(out, head, entries, run)
	err = cmp.Or(err, out.Flush(), f.Sync(), f.Close())
	if err == nil {
		err = a.FS.Rename(partial, a.path(head.Position.Timeline, span{run.First, last}))
	}
	if err != nil {
		_ = a.FS.Remove(partial) // a restore ignores one that stays
		return 0, err
	}
	return last, a.FS.SyncDir(filepath.Dir(partial))
}

// writeSpan writes the content of Append's file, and returns its last index.
func writeSpan(out io.Writer, head Head, entries *journal.Reader, run Run) (last uint64, _ error) {
	w, err := newWriter(out, archiveKind, head)
	if err != nil {
		return 0, err
	}
	var key []byte
	size := 0
	for index := run.First; index <= run.Last && size < maxFileBytes; index++ {
		e, err := entries.Read(index)
		if err != nil {
			return 0, err
		}
		key = binary.AppendUvarint(key[:0], e.Index)
		key = binary.AppendUvarint(key, e.Term)
		key = append(key, e.Type)
		if err := w.put(key, e.Data); err != nil {
			return 0, err
		}
		last = index
		size += len(e.Data)
	}
	return last, w.finish(struct{}{})
}

// checkFile reads a whole file of entries, and returns its head if the file is intact.
func (a Archive) checkFile(path string) (head Head, _ error) {
	r, err := openReader(a.FS, path, archiveKind, &head)
	if err != nil {
		return head, err
	}
	defer r.close()
	for more := true; more; {
		more, err = r.next()
		if err != nil {
			return head, err
		}
	}
	return head, r.finish(&struct{}{})
}

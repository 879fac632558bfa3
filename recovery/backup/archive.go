package backup

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

var archiveKind = kind{"WORLDDAR", "a file of a worldd archive"}

const (
	spanFormat = "%012d-%012d.archive"
	// spanBytes of entries end a file.
	spanBytes = 256 << 20
)

// Archive is the committed entries of one timeline, in files that never change: TIMELINE/FIRST-LAST.archive.
// A record's key is an entry's index, term and type, as varints, and its value is the data.
type Archive struct {
	FS disk.FS
	// Dir holds a directory for each timeline.
	Dir string
}

// span is the indexes of a file.
type span struct{ first, last uint64 }

func (a Archive) path(timeline string, s span) string {
	return filepath.Join(a.Dir, timeline, fmt.Sprintf(spanFormat, s.first, s.last))
}

// spans lists the files by their last index.
func (a Archive) spans(timeline string) (spans []span, _ error) {
	names, err := a.FS.List(filepath.Join(a.Dir, timeline))
	for _, name := range names {
		var s span
		if _, err := fmt.Sscanf(name, "%d-%d", &s.first, &s.last); err == nil && name == fmt.Sprintf(spanFormat, s.first, s.last) {
			spans = append(spans, s)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.last, b.last) })
	return spans, err
}

// ErrOtherHistory is in the error for an archive that a node must not add to.
var ErrOtherHistory = errors.New("is of another history: another world wrote it, or another copy of this one's data directory")

// sameHistory refuses a file from a copy of the data directory that has gone its own way.
func sameHistory(path string, theirs, ours replay.Position) error {
	seq := min(theirs.Seq, ours.Seq)
	if a, b := theirs.Origin(seq), ours.Origin(seq); theirs.Timeline != ours.Timeline || a != b && a != 0 && b != 0 {
		return fmt.Errorf("%s %w", path, ErrOtherHistory)
	}
	return nil
}

// Probe makes and removes a file where those of a timeline go, or with no timeline in Dir.
func (a Archive) Probe(timeline string) error {
	f, partial, err := a.create(timeline)
	if err != nil {
		return err
	}
	return cmp.Or(f.Close(), a.FS.Remove(partial))
}

func (a Archive) create(timeline string) (f disk.File, partial string, err error) {
	dir := filepath.Join(a.Dir, timeline)
	if err := disk.MkdirAll(a.FS, dir); err != nil {
		return nil, "", err
	}
	partial = filepath.Join(dir, rand.Text()+".partial") // another node may share the directory
	f, err = a.FS.Create(partial)
	return f, partial, err
}

// Append durably writes one file, with the first entries of a run, which ends at the head or before. It returns the last index.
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

func writeSpan(out io.Writer, head Head, entries *journal.Reader, run Run) (last uint64, _ error) {
	w, err := newWriter(out, archiveKind, head)
	var key []byte
	for index, size := run.First, 0; err == nil && index <= run.Last && size < spanBytes; index++ {
		var e journal.Entry
		e, err = entries.Read(index)
		if err == nil {
			key = append(binary.AppendUvarint(binary.AppendUvarint(key[:0], e.Index), e.Term), e.Type)
			last = index
			size = size + len(e.Data)
			err = w.put(key, e.Data)
		}
	}
	if err != nil {
		return 0, err
	}
	return last, w.finish(struct{}{})
}

// Entries reads an archive from a backup's place on, fastest in order. The caller closes it.
type Entries struct {
	// Head is that of the file which the last entry came from.
	Head

	archive Archive
	from    replay.Position
	spans   []span
	r       *reader
	left    span // of the open file
}

// After opens the archive of a backup's history.
func (a Archive) After(from replay.Position) (*Entries, error) {
	spans, err := a.spans(from.Timeline)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(spans) == 0 {
		err = fmt.Errorf("%s has no archive of the backup's timeline, %s: give the directory that the server had as --archive", a.Dir, from.Timeline)
	}
	return &Entries{archive: a, from: from, spans: spans}, err
}

// Last returns the highest index.
func (e *Entries) Last() uint64 { return e.spans[len(e.spans)-1].last }

// Read returns an entry, whose data is valid until the next Read, or io.EOF past the last.
func (e *Entries) Read(index uint64) (journal.Entry, error) {
	if e.r == nil || index < e.left.first || index > e.left.last {
		if err := e.seek(index); err != nil {
			return journal.Entry{}, err
		}
	}
	for {
		more, err := e.r.next()
		key := codec.NewReader(e.r.key)
		entry := journal.Entry{Index: key.Uint(), Term: key.Uint(), Type: uint8(key.Uint()), Data: e.r.value}
		if err == nil && (!more || entry.Index != e.left.first) {
			err = disk.Damaged(e.r.path, "it does not have the entries that its name says")
		}
		e.left.first++
		if err != nil || entry.Index == index {
			return entry, err
		}
	}
}

// seek opens a file that has an index, once all of that has proved intact.
func (e *Entries) seek(index uint64) (err error) {
	e.Close()
	from, _ := slices.BinarySearchFunc(e.spans, index, func(s span, index uint64) int { return cmp.Compare(s.last, index) })
	if from == len(e.spans) {
		return io.EOF
	}
	i := slices.IndexFunc(e.spans[from:], func(s span) bool { return s.first <= index })
	if i < 0 {
		return disk.Damaged(filepath.Join(e.archive.Dir, e.from.Timeline), "no file has the entries %d to %d", index, e.spans[from].first-1)
	}
	e.left = e.spans[from+i]
	path := e.archive.path(e.from.Timeline, e.left)
	if err := e.check(path); err != nil {
		return err
	}
	e.r, err = openReader(e.archive.FS, path, archiveKind, new(Head))
	return err
}

func (e *Entries) check(path string) error {
	head, err := e.archive.readWhole(path)
	if err != nil {
		return err
	}
	e.Head = head
	return sameHistory(path, head.Position, e.from)
}

// readWhole returns a file's head, once all of the file has proved intact.
func (a Archive) readWhole(path string) (head Head, _ error) {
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

// Close releases the open file. The entries can still be read.
func (e *Entries) Close() {
	if e.r != nil {
		e.r.close()
		e.r = nil
	}
}

package backup

import (
	"cmp"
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

// Entries reads the entries of an archive that continue a backup, and is fastest when they are read in order. The
// caller closes it.
type Entries struct {
	// Head is the head of the file that the last entry came from.
	Head

	archive Archive
	from    replay.Position // the backup's position
	spans   []span
	reader  *reader // of the open file, or nil
	unread  span    // the entries of the open file that have not been read yet
}

// After returns a reader of the entries that continue a backup, whose position is from.
func (a Archive) After(from replay.Position) (*Entries, error) {
	spans, err := a.spans(from.Timeline)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(spans) == 0 {
		err = fmt.Errorf("%s has no archive of the backup's timeline, %s: "+
			"give the directory that the server had as --archive", a.Dir, from.Timeline)
	}
	return &Entries{archive: a, from: from, spans: spans}, err
}

// Last returns the highest index in the archive.
func (e *Entries) Last() uint64 { return e.spans[len(e.spans)-1].last }

// Read returns an entry, whose data is valid until the next Read, or io.EOF past the last.
func (e *Entries) Read(index uint64) (journal.Entry, error) {
	if e.reader == nil || index < e.unread.first || index > e.unread.last {
		if err := e.seek(index); err != nil {
			return journal.Entry{}, err
		}
	}
	for {
		more, err := e.reader.next()
		key := codec.NewReader(e.reader.key)
		entry := journal.Entry{Index: key.Uint(), Term: key.Uint(), Type: uint8(key.Uint()), Data: e.reader.value}
		if err == nil && (!more || entry.Index != e.unread.first) {
			err = disk.Damaged(e.reader.path, "it does not have the entries that its name says")
		}
		e.unread.first++
		if err != nil || entry.Index == index {
			return entry, err
		}
	}
}

// seek opens a file that has the entry at index, after checking the whole file.
func (e *Entries) seek(index uint64) (err error) {
	e.Close()
	from, _ := slices.BinarySearchFunc(e.spans, index, func(s span, index uint64) int {
		return cmp.Compare(s.last, index)
	})
	if from == len(e.spans) {
		return io.EOF
	}
	i := slices.IndexFunc(e.spans[from:], func(s span) bool { return s.first <= index })
	if i < 0 {
		dir := filepath.Join(e.archive.Dir, e.from.Timeline)
		return disk.Damaged(dir, "no file has the entries %d to %d", index, e.spans[from].first-1)
	}
	e.unread = e.spans[from+i]
	path := e.archive.path(e.from.Timeline, e.unread)
	if err := e.checkAndReadHead(path); err != nil {
		return err
	}
	e.reader, err = openReader(e.archive.FS, path, archiveKind, new(Head))
	return err
}

// checkAndReadHead checks that a file is intact and of the backup's history, and sets e.Head.
func (e *Entries) checkAndReadHead(path string) error {
	head, err := e.archive.checkFile(path)
	if err != nil {
		return err
	}
	e.Head = head
	return checkSameHistory(path, head.Position, e.from)
}

// Close releases the open file. The entries can still be read.
func (e *Entries) Close() {
	if e.reader != nil {
		e.reader.close()
		e.reader = nil
	}
}

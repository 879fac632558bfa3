package backup

import (
	"fmt"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

var backupKind = kind{"WORLDDBK", "a backup that worldctl backup wrote"}

// Head is the place in history of a backup, or of the node that wrote a file of an archive.
type Head struct {
	Position replay.Position `json:"position"`
	Hash     string          `json:"hash"`
	// Format repeats the format's byte of an archive's file, which no checksum covers. Release 1 left it out.
	Format uint64 `json:"format,omitempty"`
}

type backupTail struct {
	// World is the state that is not in rows.
	World []byte `json:"world"`
	// Error is why the server gave up.
	Error string `json:"error,omitempty"`
}

// Write writes a backup, whose records are the rows that World.Copy gives. If that fails, the file says why.
func Write(out io.Writer, head Head, rows func(world.RowFunc) ([]byte, error)) error {
	w, err := newWriter(out, backupKind, head)
	if err != nil {
		return err
	}
	var tail backupTail
	tail.World, err = rows(func(key, value []byte) error { return w.put(key, value) })
	if err != nil {
		_ = w.finish(backupTail{Error: err.Error()}) // the reader may be what has failed
		return err
	}
	return w.finish(tail)
}

// Backup is one that is open.
type Backup struct {
	Head
	r *reader
}

// Open reads a backup's head. The caller closes it.
func Open(fsys disk.FS, path string) (b *Backup, err error) {
	b = new(Backup)
	b.r, err = openReader(fsys, path, backupKind, &b.Head)
	return b, err
}

// Rows gives them once, and returns the world's head. They are intact only if it returns no error.
func (b *Backup) Rows(fn world.RowFunc) ([]byte, error) {
	more, err := b.r.next()
	for ; more; more, err = b.r.next() {
		if err := fn(b.r.key, b.r.value); err != nil {
			return nil, err
		}
	}
	var tail backupTail
	if err == nil {
		err = b.r.finish(&tail)
	}
	if err == nil && tail.Error != "" {
		err = fmt.Errorf("the server could not finish the backup: %s", tail.Error)
	}
	return tail.World, err
}

// Close closes the file.
func (b *Backup) Close() { b.r.close() }

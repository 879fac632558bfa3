package backup

import (
	"fmt"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

var backupKind = fileKind{magic: "WORLDDBK", name: "a backup that worldctl backup wrote"}

// Head begins a backup, or an archive's file of entries. It has the position and the state hash of the backup, or of
// the node at the time when it wrote the file.
type Head struct {
	Position replay.Position `json:"position"`
	Hash     string          `json:"hash"`
	// Format repeats the format byte of an archive's file, because no checksum covers that byte. Release 1 left it out.
	Format uint64 `json:"format,omitempty"`
}

// backupTail ends a backup.
type backupTail struct {
	// World is the world's head: the part of its state that is not in rows.
	World []byte `json:"world"`
	// Error is set if the server could not finish the backup, and says why.
	Error string `json:"error,omitempty"`
}

// Write writes a backup of the rows that the rows function produces, as World.Copy does. If that function fails, the
// file ends with its error.
func Write(out io.Writer, head Head, rows func(world.RowFunc) ([]byte, error)) error {
	w, err := newWriter(out, backupKind, head)
	if err != nil {
		return err
	}
	var tail backupTail
	tail.World, err = rows(func(key, value []byte) error { return w.put(key, value) })
	if err != nil {
		_ = w.finish(backupTail{Error: err.Error()}) // this fails too if the cause was out itself
		return err
	}
	return w.finish(tail)
}

// Backup is a backup file that is open for reading.
type Backup struct {
	Head
	reader *reader
}

// Open opens a backup and reads its head. The caller closes the backup.
func Open(fsys disk.FS, path string) (b *Backup, err error) {
	b = new(Backup)
	b.reader, err = openReader(fsys, path, backupKind, &b.Head)
	return b, err
}

// Rows calls fn with each row, and returns the world's head. It can be called only once. The rows are known to be
// intact only if it returns no error.
func (b *Backup) Rows(fn world.RowFunc) ([]byte, error) {
	for {
		more, err := b.reader.next()
		if err != nil {
			return nil, err
		}
		if !more {
			break
		}
		if err := fn(b.reader.key, b.reader.value); err != nil {
			return nil, err
		}
	}
	var tail backupTail
	err := b.reader.finish(&tail)
	if err == nil && tail.Error != "" {
		err = fmt.Errorf("the server could not finish the backup: %s", tail.Error)
	}
	return tail.World, err
}

// Close closes the file.
func (b *Backup) Close() { b.reader.close() }

package restorelist

import (
	"bufio"
	"errors"
	"io"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

// The lists that a restore to the past writes in the new directory, for worldctl tx.
const (
	LeftOutFile    = "left-out.jsonl"
	EverythingFile = "everything.jsonl"
	ReceiptsFile   = "receipts.jsonl"
	HeldFile       = "held.jsonl"
	RevertedFile   = "reverted.jsonl"
	FreezesFile    = "freezes.jsonl"
	DeletionsFile  = "deletions.jsonl"
)

// Dir is the directory that has the lists.
type Dir struct {
	FS   disk.FS
	Path string
}

func (d Dir) file(name string) string { return filepath.Join(d.Path, name) }

// lists writes those files. Each is made at its first line.
type lists struct {
	dir  Dir
	open map[string]*list
	// err is the first failure. Nothing is written after it.
	err error
}

type list struct {
	file disk.File
	out  *bufio.Writer
}

func (l *lists) add(name string, line []byte) {
	if l.err != nil {
		return
	}
	if l.open[name] == nil {
		file, err := l.dir.FS.Create(l.dir.file(name))
		if err != nil {
			l.err = err
			return
		}
		l.open[name] = &list{file, bufio.NewWriter(io.NewOffsetWriter(file, 0))}
	}
	_, l.err = l.open[name].out.Write(line)
}

func (l *lists) close() error {
	err := l.err
	for _, open := range l.open {
		err = errors.Join(err, open.out.Flush(), open.file.Sync(), open.file.Close())
	}
	return err
}

// Remove deletes the lists, none of which may be open.
func (d Dir) Remove() (err error) {
	for _, name := range []string{LeftOutFile, EverythingFile, ReceiptsFile, HeldFile, RevertedFile, FreezesFile, DeletionsFile} {
		err = errors.Join(err, disk.RemoveAll(d.FS, d.file(name)))
	}
	return err
}

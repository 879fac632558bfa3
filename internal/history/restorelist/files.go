package restorelist

import (
	"bufio"
	"errors"
	"io"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

// These are the lists that a restore to the past writes in the new directory, for worldctl tx.
const (
	LeftOutFile    = "left-out.jsonl"   // every transaction that can be repeated
	EverythingFile = "everything.jsonl" // also the ledger's half of what changed entities or the ground
	ReceiptsFile   = "receipts.jsonl"   // the transactions that have a once and need no other line
	HeldFile       = "held.jsonl"       // the lines that are held back, each with the reason
	RevertedFile   = "reverted.jsonl"   // what later reverts undid
	FreezesFile    = "freezes.jsonl"    // the freezing of accounts
	DeletionsFile  = "deletions.jsonl"  // the deletion of accounts
)

// Dir is the directory that has the lists.
type Dir struct {
	FS   disk.FS
	Path string
}

func (d Dir) file(name string) string { return filepath.Join(d.Path, name) }

// lists writes the files of the lists. Each file is created when its first line is added.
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
		l.open[name] = &list{file: file, out: bufio.NewWriter(io.NewOffsetWriter(file, 0))}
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
	names := []string{LeftOutFile, EverythingFile, ReceiptsFile, HeldFile, RevertedFile, FreezesFile, DeletionsFile}
	for _, name := range names {
		err = errors.Join(err, disk.RemoveAll(d.FS, d.file(name)))
	}
	return err
}

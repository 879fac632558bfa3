// Package snapshot keeps checkpoints of the world in Pebble.
//
// A checkpoint is a directory, checkpoints/<id>/, with a whole Pebble store and a
// CHECKPOINT file that gives its place in the log and the size and CRC32C of each
// other file. It is built under another name and published by one rename.
// Checkpoints share their unchanged tables through hard links.
//
// The store that the server works on, in scratch/, is remade from a checkpoint at
// every start, so nothing in it has to survive a crash.
package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/internal/replay"
)

const (
	metaFile      = "CHECKPOINT"
	partialSuffix = ".partial"
	damagedSuffix = ".damaged"
)

// Checkpoint describes one published checkpoint.
type Checkpoint struct {
	ID       string          `json:"-"`
	Position replay.Position `json:"position"`
	Hash     string          `json:"hash"`
	Head     []byte          `json:"head"`
	ColdRows int64           `json:"cold_rows"` // at most; only those that the filter covers
	// HotEntries counts, at most, the versions and deletions of hot rows that a load has to read.
	HotEntries int64 `json:"hot_entries"`
	// Received marks one that came from another node, and so may be ahead of this node's journal.
	Received bool   `json:"received,omitempty"`
	Files    []File `json:"files"`
}

// IsBase reports whether a timeline begins with the checkpoint. Any other comes after an epoch entry.
func (c *Checkpoint) IsBase() bool { return c.Position.Epoch == 0 && c.Position.Timeline != "" }

// File is one file of a checkpoint.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	CRC  uint32 `json:"crc32c"`
}

// Bytes returns the size of the checkpoint's files.
func (c *Checkpoint) Bytes() (total int64) {
	for _, f := range c.Files {
		total += f.Size
	}
	return total
}

// Shelf is the checkpoints of one data directory.
type Shelf struct {
	FS      disk.FS
	DataDir string
}

func (s Shelf) dir() string { return filepath.Join(s.DataDir, "checkpoints") }

// Path returns the directory of a checkpoint.
func (s Shelf) Path(id string) string { return filepath.Join(s.dir(), id) }

func (s Shelf) names() ([]string, error) {
	names, err := s.FS.List(s.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// IDs returns the ids of the published checkpoints, newest first.
func (s Shelf) IDs() ([]string, error) {
	names, err := s.names()
	ids := slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, "0123456789") != "" })
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a)) })
	return ids, err
}

// Read returns a checkpoint's description.
func (s Shelf) Read(id string) (*Checkpoint, error) {
	c, path := &Checkpoint{ID: id}, filepath.Join(s.Path(id), metaFile)
	err := disk.ReadSealed(s.FS, path, c)
	if errors.Is(err, fs.ErrNotExist) {
		err = disk.Damaged(path, "the file is missing")
	}
	if err != nil {
		return nil, err
	}
	return c, c.checkNames(path)
}

func (c *Checkpoint) checkNames(path string) error {
	for _, f := range c.Files {
		if !filepath.IsLocal(f.Name) || filepath.Base(f.Name) != f.Name || f.Name == metaFile {
			return disk.Damaged(path, "%q cannot be a file of a checkpoint", f.Name)
		}
	}
	return nil
}

// List returns the checkpoints whose description can be read, newest first.
func (s Shelf) List() ([]*Checkpoint, error) {
	ids, err := s.IDs()
	var list []*Checkpoint
	for _, id := range ids {
		if c, err := s.Read(id); err == nil {
			list = append(list, c)
		}
	}
	return list, err
}

// Check compares a checkpoint's files with its description. It reads tables only
// up to budget bytes in all; Pebble checks the blocks of the rest as they are used.
func (s Shelf) Check(c *Checkpoint, budget int64) error {
	for _, want := range slices.Backward(c.Files) {
		if isTable(want.Name) {
			budget -= want.Size
		}
		if err := checkFile(s.FS, filepath.Join(s.Path(c.ID), want.Name), want, budget >= 0 || !isTable(want.Name)); err != nil {
			return err
		}
	}
	return nil
}

func checkFile(fsys disk.FS, path string, want File, read bool) error {
	f, err := fsys.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return disk.Damaged(path, "the file is missing")
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() != want.Size {
		return disk.Damaged(path, "it has %d bytes and had %d", info.Size(), want.Size)
	}
	if !read {
		return nil
	}
	got := &summer{}
	if _, err := io.Copy(got, io.NewSectionReader(f, 0, want.Size)); err != nil {
		return err
	}
	if got.CRC != want.CRC {
		return disk.Damaged(path, "wrong checksum")
	}
	return nil
}

// summer takes the size and checksum of what is written to it.
type summer File

func (s *summer) Write(p []byte) (int, error) {
	s.Size, s.CRC = s.Size+int64(len(p)), disk.Checksum(s.CRC, p)
	return len(p), nil
}

// begin makes the directory in which a checkpoint is built, and returns the id that it will have.
func (s Shelf) begin() (id string, err error) {
	names, err := s.names()
	if err != nil {
		return "", err
	}
	var last uint64
	for _, name := range names {
		digits, _, _ := strings.Cut(name, ".")
		if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
			last = max(last, n)
		}
	}
	id = fmt.Sprintf("%06d", last+1)
	return id, disk.MkdirAll(s.FS, s.Path(id)+partialSuffix)
}

// publish makes a checkpoint, whose files are synced, visible and durable.
func (s Shelf) publish(c *Checkpoint) error {
	partial := s.Path(c.ID) + partialSuffix
	if err := disk.WriteFile(s.FS, filepath.Join(partial, metaFile), disk.Seal(c)); err != nil {
		return err
	}
	if err := s.FS.SyncDir(partial); err != nil {
		return err
	}
	return s.rename(partial, s.Path(c.ID))
}

func (s Shelf) rename(from, to string) error {
	if err := s.FS.Rename(from, to); err != nil {
		return err
	}
	return s.FS.SyncDir(s.dir())
}

// Remove deletes a checkpoint. It is unpublished first, so a crash leaves no half of one.
func (s Shelf) Remove(id string) error {
	if err := s.rename(s.Path(id), s.Path(id)+partialSuffix); err != nil {
		return err
	}
	return disk.RemoveAll(s.FS, s.Path(id)+partialSuffix)
}

// SetAside takes a damaged checkpoint out of use, and leaves it for the operator.
func (s Shelf) SetAside(id string) error { return s.rename(s.Path(id), s.Path(id)+damagedSuffix) }

// Sweep deletes the checkpoints that a crash left unfinished.
func (s Shelf) Sweep() error {
	names, err := s.names()
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, partialSuffix) {
			err = disk.RemoveAll(s.FS, s.Path(name))
		}
	}
	return err
}

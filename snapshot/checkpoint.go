// Package snapshot keeps checkpoints of the world in Pebble.
//
// A checkpoint is a directory, checkpoints/<id>/, with a whole Pebble store and a
// CHECKPOINT file that gives its place in the log and the size and CRC32C of each
// other file. It is built under another name and published by one rename.
// Checkpoints share their unchanged tables through hard links. So that one bad sector
// cannot damage them all, each has a twin: the same files again, in twins/checkpoints/<id>/.
//
// The store that the server works on, in scratch/, is remade from a checkpoint at
// every start, so nothing in it has to survive a crash.
package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
)

// Dir is the folder of a data directory that holds the checkpoints.
const Dir = "checkpoints"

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
	// RewrittenMicros is the time before which nothing that was deleted is left in its files. It is 0 if that is unknown.
	RewrittenMicros int64 `json:"rewritten_micros,omitempty"`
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

func (f File) sum() disk.Sum { return disk.Sum{Size: f.Size, CRC: f.CRC} }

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

func (s Shelf) dir() string { return filepath.Join(s.DataDir, Dir) }

// Path returns the directory of a checkpoint.
func (s Shelf) Path(id string) string { return filepath.Join(s.dir(), id) }

func (s Shelf) ownNames() ([]string, error) {
	names, err := s.FS.List(s.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// names lists the shelf and its twins together, since either may have lost a checkpoint.
func (s Shelf) names() ([]string, error) {
	own, err := s.ownNames()
	twins, twinsErr := s.Twins().ownNames()
	names := append(own, twins...)
	slices.Sort(names)
	return slices.Compact(names), errors.Join(err, twinsErr)
}

// IDs returns the ids of the published checkpoints, newest first.
func (s Shelf) IDs() ([]string, error) {
	names, err := s.names()
	ids := slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, "0123456789") != "" })
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a)) })
	return ids, err
}

// Read returns a checkpoint's description, from its twin if need be.
func (s Shelf) Read(id string) (*Checkpoint, error) {
	c := &Checkpoint{ID: id}
	pair := disk.Pair{FS: s.FS, DataDir: s.DataDir, Name: filepath.Join(Dir, id, metaFile)}
	path := filepath.Join(s.Path(id), metaFile)
	if err := pair.Read(c); err != nil {
		return nil, disk.AsDamage(path, err)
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

// Check compares a checkpoint's own files with its description. It reads tables only
// up to budget bytes in all; Pebble checks the blocks of the rest as they are used.
func (s Shelf) Check(c *Checkpoint, budget int64) error {
	checker := Checker{FS: s.FS, Budget: budget}
	for _, want := range slices.Backward(c.Files) {
		if err := checker.Check(filepath.Join(s.Path(c.ID), want.Name), want); err != nil {
			return err
		}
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

// Remove deletes a checkpoint and its twin. Each is unpublished first, so a crash leaves no half of one.
func (s Shelf) Remove(id string) error {
	for _, shelf := range []Shelf{s.Twins(), s} {
		if err := shelf.unpublish(id, partialSuffix); err != nil {
			return err
		}
		if err := disk.RemoveAll(s.FS, shelf.Path(id)+partialSuffix); err != nil {
			return err
		}
	}
	return nil
}

func (s Shelf) unpublish(id, suffix string) error {
	if _, err := s.FS.Stat(s.Path(id)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.rename(s.Path(id), s.Path(id)+suffix)
}

// SetAside takes a damaged checkpoint and its twin out of use. They stay until RemoveSetAside.
func (s Shelf) SetAside(id string) error {
	if err := s.Twins().unpublish(id, damagedSuffix); err != nil {
		return err
	}
	return s.unpublish(id, damagedSuffix)
}

// RemoveSetAside deletes the damaged checkpoints, which may hold data that has been erased since.
func (s Shelf) RemoveSetAside() error { return s.removeEach(damagedSuffix) }

// Sweep deletes the checkpoints that a crash left unfinished.
func (s Shelf) Sweep() error { return s.removeEach(partialSuffix) }

func (s Shelf) removeEach(suffix string) error {
	names, err := s.names()
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, suffix) {
			err = errors.Join(disk.RemoveAll(s.FS, s.Twins().Path(name)), disk.RemoveAll(s.FS, s.Path(name)))
		}
	}
	return err
}

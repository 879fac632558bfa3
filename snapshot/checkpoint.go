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

// Checkpoint is the description of one published checkpoint, which its CHECKPOINT file holds.
type Checkpoint struct {
	ID       string          `json:"-"` // the name of its directory
	Position replay.Position `json:"position"`
	Hash     string          `json:"hash"` // the state hash
	Head     []byte          `json:"head"` // the part of the world's state that is not in rows
	// ColdRows is an upper bound on the number of cold rows that the Bloom filter covers.
	ColdRows int64 `json:"cold_rows"`
	// HotEntries is an upper bound on the versions and deletions of hot rows that a load has to read.
	HotEntries int64 `json:"hot_entries"`
	// RewrittenMicros says that nothing which was deleted before this time is left in the files. It is 0 if unknown.
	RewrittenMicros int64 `json:"rewritten_micros,omitempty"`
	// Forgetting is zero in a world that has no dated keys.
	Forgetting Forgetting `json:"forgetting,omitzero"`
	// Received is set if the checkpoint came from another node, and so may be ahead of this node's journal.
	Received bool   `json:"received,omitempty"`
	Files    []File `json:"files"`
}

// IsBase reports whether a timeline begins with the checkpoint. Every other checkpoint comes after an epoch entry.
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

// Checkpoints is the folder of checkpoints in one data directory.
type Checkpoints struct {
	FS      disk.FS
	DataDir string
}

func (cs Checkpoints) dir() string { return filepath.Join(cs.DataDir, Dir) }

// Path returns the directory of a checkpoint.
func (cs Checkpoints) Path(id string) string { return filepath.Join(cs.dir(), id) }

// listOwn returns the names in the folder, without those that only the twins' folder has.
func (cs Checkpoints) listOwn() ([]string, error) {
	names, err := cs.FS.List(cs.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// listWithTwins returns the names in the folder and in the twins' folder, since either may have lost a checkpoint.
func (cs Checkpoints) listWithTwins() ([]string, error) {
	own, err := cs.listOwn()
	twins, twinsErr := cs.Twins().listOwn()
	names := append(own, twins...)
	slices.Sort(names)
	return slices.Compact(names), errors.Join(err, twinsErr)
}

// IDs returns the ids of the published checkpoints, newest first.
func (cs Checkpoints) IDs() ([]string, error) {
	names, err := cs.listWithTwins()
	ids := slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, "0123456789") != "" })
	// The ids are numbers, so a longer one is newer.
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a)) })
	return ids, err
}

// Read returns a checkpoint's description, from the twin if the first copy is damaged.
func (cs Checkpoints) Read(id string) (*Checkpoint, error) {
	c := &Checkpoint{ID: id}
	pair := disk.Pair{FS: cs.FS, DataDir: cs.DataDir, Name: filepath.Join(Dir, id, metaFile)}
	path := filepath.Join(cs.Path(id), metaFile)
	if err := pair.Read(c); err != nil {
		return nil, disk.AsDamage(path, err)
	}
	return c, c.checkNames(path)
}

// checkNames returns damage if the description names a file that would lie outside the checkpoint's directory, or would
// replace CHECKPOINT. The path is used only in the error.
func (c *Checkpoint) checkNames(path string) error {
	for _, f := range c.Files {
		if !filepath.IsLocal(f.Name) || filepath.Base(f.Name) != f.Name || f.Name == metaFile {
			return disk.Damaged(path, "%q cannot be a file of a checkpoint", f.Name)
		}
	}
	return nil
}

// List returns the checkpoints whose description can be read, newest first.
func (cs Checkpoints) List() ([]*Checkpoint, error) {
	ids, err := cs.IDs()
	var list []*Checkpoint
	for _, id := range ids {
		if c, err := cs.Read(id); err == nil {
			list = append(list, c)
		}
	}
	return list, err
}

// Check compares a checkpoint's files, but not its twin's, with its description. It reads at most budget bytes of
// tables. Pebble checks the blocks of the other tables as it uses them.
func (cs Checkpoints) Check(c *Checkpoint, budget int64) error {
	checker := Checker{FS: cs.FS, Budget: budget}
	for _, want := range slices.Backward(c.Files) {
		if err := checker.Check(filepath.Join(cs.Path(c.ID), want.Name), want); err != nil {
			return err
		}
	}
	return nil
}

// fileSummer is a writer that keeps only the size and the checksum of what is written to it.
type fileSummer File

func (s *fileSummer) Write(p []byte) (int, error) {
	s.Size += int64(len(p))
	s.CRC = disk.Checksum(s.CRC, p)
	return len(p), nil
}

// begin makes the directory in which a checkpoint is built, and returns the id that it will have.
func (cs Checkpoints) begin() (id string, err error) {
	names, err := cs.listWithTwins()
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
	return id, disk.MkdirAll(cs.FS, cs.Path(id)+partialSuffix)
}

// publish writes the description of a checkpoint whose other files are synced, and durably gives the directory its
// final name.
func (cs Checkpoints) publish(c *Checkpoint) error {
	partial := cs.Path(c.ID) + partialSuffix
	if err := disk.WriteFile(cs.FS, filepath.Join(partial, metaFile), disk.Seal(c)); err != nil {
		return err
	}
	if err := cs.FS.SyncDir(partial); err != nil {
		return err
	}
	return cs.rename(partial, cs.Path(c.ID))
}

func (cs Checkpoints) rename(from, to string) error {
	if err := cs.FS.Rename(from, to); err != nil {
		return err
	}
	return cs.FS.SyncDir(cs.dir())
}

// Remove deletes a checkpoint and its twin. Each is renamed first, so a crash leaves no half of a published checkpoint.
func (cs Checkpoints) Remove(id string) error {
	for _, folder := range []Checkpoints{cs.Twins(), cs} {
		if err := folder.unpublish(id, partialSuffix); err != nil {
			return err
		}
		if err := disk.RemoveAll(cs.FS, folder.Path(id)+partialSuffix); err != nil {
			return err
		}
	}
	return nil
}

// unpublish durably adds a suffix to the name of a checkpoint's directory, if that directory exists.
func (cs Checkpoints) unpublish(id, suffix string) error {
	if _, err := cs.FS.Stat(cs.Path(id)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cs.rename(cs.Path(id), cs.Path(id)+suffix)
}

// SetAside takes a damaged checkpoint and its twin out of use. Their files stay until RemoveSetAside.
func (cs Checkpoints) SetAside(id string) error {
	if err := cs.Twins().unpublish(id, damagedSuffix); err != nil {
		return err
	}
	return cs.unpublish(id, damagedSuffix)
}

// RemoveSetAside deletes the checkpoints that were set aside, which may hold data that has been erased since.
func (cs Checkpoints) RemoveSetAside() error { return cs.removeWithSuffix(damagedSuffix) }

// Sweep deletes the checkpoints that a crash left unfinished.
func (cs Checkpoints) Sweep() error { return cs.removeWithSuffix(partialSuffix) }

func (cs Checkpoints) removeWithSuffix(suffix string) error {
	names, err := cs.listWithTwins()
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, suffix) {
			err = errors.Join(disk.RemoveAll(cs.FS, cs.Twins().Path(name)), disk.RemoveAll(cs.FS, cs.Path(name)))
		}
	}
	return err
}

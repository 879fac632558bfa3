package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// CheckAll is the budget that reads every table.
const CheckAll = math.MaxInt64

// Twins returns the shelf that has the second copy of each checkpoint. Twins share unchanged tables with each other,
// and never with the checkpoints that they copy.
func (s Shelf) Twins() Shelf {
	return Shelf{FS: s.FS, DataDir: filepath.Join(s.DataDir, disk.TwinDir)}
}

// HasTwin reports whether a checkpoint's twin has been made.
func (s Shelf) HasTwin(id string) bool {
	_, err := s.FS.Stat(s.Twins().Path(id))
	return err == nil
}

// Checker compares files with their sums, and reads a file with several links only once.
type Checker struct {
	FS disk.FS
	// Budget is how many bytes of tables it still reads. Of the others it checks only the size.
	Budget int64
	Pace   disk.Pace

	intact map[checkedFile]bool
}

type checkedFile struct {
	id  any
	sum disk.Sum
}

// Check returns the damage to a file.
func (c *Checker) Check(path string, want File) error {
	info, err := c.FS.Stat(path)
	if err != nil {
		return disk.AsDamage(path, err)
	}
	key := checkedFile{disk.FileID(info), want.sum()}
	if c.intact[key] {
		return nil
	}
	if isTable(want.Name) {
		if want.Size > c.Budget {
			return disk.CheckSize(c.FS, path, want.Size)
		}
		c.Budget -= want.Size
	}
	if err := disk.CheckFile(c.FS, path, want.sum(), c.Pace); err != nil {
		return err
	}
	if c.intact == nil {
		c.intact = map[checkedFile]bool{}
	}
	c.intact[key] = true
	return nil
}

// fault is a damaged file of a checkpoint or of its twin.
type fault struct {
	damage error
	file   File
	path   string
	// source is the other copy, or empty if that is no better.
	source string
}

// faults compares both copies of a checkpoint with its description, the newest tables first.
func (s Shelf) faults(c *Checkpoint, checker *Checker) (faults []fault, err error) {
	dirs := []string{s.Path(c.ID)}
	if s.HasTwin(c.ID) {
		dirs = append(dirs, s.Twins().Path(c.ID))
	}
	for _, file := range slices.Backward(append(slices.Clone(c.Files), File{Name: metaFile})) {
		var bad []fault
		var good string
		for _, dir := range dirs {
			path := filepath.Join(dir, file.Name)
			switch err := s.checkOne(path, file, checker); {
			case err == nil:
				good = path
			case disk.IsDamage(err):
				bad = append(bad, fault{damage: err, file: file, path: path})
			default:
				return nil, err
			}
		}
		for _, f := range bad {
			f.source = good
			faults = append(faults, f)
		}
	}
	return faults, nil
}

func (s Shelf) checkOne(path string, file File, checker *Checker) error {
	if file.Name == metaFile {
		return disk.CheckSealed(s.FS, path, &Checkpoint{})
	}
	return checker.Check(path, file)
}

// Inspect returns the damage to a checkpoint and to its twin, and changes nothing.
func (s Shelf) Inspect(c *Checkpoint, checker *Checker) (found disk.Findings, err error) {
	faults, err := s.faults(c, checker)
	for _, f := range faults {
		if f.source == "" {
			found.Lost = append(found.Lost, f.damage)
		} else {
			found.Repaired = append(found.Repaired, f.damage)
		}
	}
	return found, err
}

// Mend repairs each damaged file of a checkpoint or its twin from the other. It reads tables up to budget bytes in all.
func (s Shelf) Mend(c *Checkpoint, budget int64) (found disk.Findings, err error) {
	faults, err := s.faults(c, &Checker{FS: s.FS, Budget: budget})
	if err != nil {
		return found, err
	}
	for _, f := range faults {
		if f.source == "" {
			found.Lost = append(found.Lost, f.damage)
			continue
		}
		switch err := s.repair(c, f); {
		case err == nil:
			found.Repaired = append(found.Repaired, f.damage)
		case disk.IsDamage(err): // the source was beyond the budget
			found.Lost = append(found.Lost, f.damage, err)
		default:
			return found, fmt.Errorf("repair %s: %w", f.path, err)
		}
	}
	return found, nil
}

func (s Shelf) repair(c *Checkpoint, f fault) error {
	dir := filepath.Dir(f.path)
	if err := disk.MkdirAll(s.FS, dir); err != nil {
		return err
	}
	if f.file.Name == metaFile {
		return disk.Replace(s.FS, f.path, disk.Seal(c))
	}
	// The copy overwrites in place, so a bad source would spoil what is still good there.
	if err := disk.CheckFile(s.FS, f.source, f.file.sum(), nil); err != nil {
		return err
	}
	if err := disk.CopyChecked(s.FS, f.source, f.path, f.file.sum()); err != nil {
		return err
	}
	return s.FS.SyncDir(dir)
}

// MakeTwin gives a checkpoint its twin, unless it has one. Each file that it copies is checked as it is read.
func (s Shelf) MakeTwin(c *Checkpoint) (err error) {
	if s.HasTwin(c.ID) {
		return nil
	}
	twins := s.Twins()
	existing, err := twins.tablePaths()
	if err != nil {
		return err
	}
	dir := twins.Path(c.ID) + partialSuffix
	if err := errors.Join(disk.RemoveAll(s.FS, dir), disk.MkdirAll(s.FS, dir)); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = disk.RemoveAll(s.FS, dir) // Sweep gets what is left
		}
	}()
	for _, file := range c.Files {
		path := filepath.Join(dir, file.Name)
		err = fs.ErrNotExist
		if source, shared := existing[file]; shared {
			err = s.FS.Link(source, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = disk.CopyChecked(s.FS, filepath.Join(s.Path(c.ID), file.Name), path, file.sum())
		}
		if err != nil {
			return err
		}
	}
	return twins.publish(c)
}

// tablePaths returns a path for each table that the shelf's checkpoints have.
func (s Shelf) tablePaths() (map[File]string, error) {
	all, err := s.List()
	paths := map[File]string{}
	for _, c := range all {
		for _, file := range c.Files {
			if isTable(file.Name) {
				paths[file] = filepath.Join(s.Path(c.ID), file.Name)
			}
		}
	}
	return paths, err
}

package snapshot

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// CheckAll is the budget with which a check reads every table.
const CheckAll = math.MaxInt64

// Checker compares files with their sizes and checksums. It reads an intact file only once, however many hard links it
// has.
type Checker struct {
	FS disk.FS
	// Budget is how many more bytes of tables it may read. For a table beyond the budget it checks only the size.
	Budget int64
	// Pace throttles the reads. It may be nil.
	Pace disk.Pace

	intact map[checkedFile]bool
}

type checkedFile struct {
	id  any // from disk.FileID
	sum disk.Sum
}

// Check returns a DamageError if the file at path does not match want.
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

// damagedFile is a damaged file of a checkpoint or of its twin.
type damagedFile struct {
	damage error
	file   File
	path   string
	// source is the path of the other copy. It is empty if that copy is missing or damaged too.
	source string
}

// findDamage compares both copies of a checkpoint with its description, the newest tables first.
func (cs Checkpoints) findDamage(c *Checkpoint, checker *Checker) (damaged []damagedFile, err error) {
	dirs := []string{cs.Path(c.ID)}
	if cs.HasTwin(c.ID) {
		dirs = append(dirs, cs.Twins().Path(c.ID))
	}
	for _, file := range slices.Backward(append(slices.Clone(c.Files), File{Name: metaFile})) {
		var bad []damagedFile
		var good string
		for _, dir := range dirs {
			path := filepath.Join(dir, file.Name)
			switch err := cs.checkOne(path, file, checker); {
			case err == nil:
				good = path
			case disk.IsDamage(err):
				bad = append(bad, damagedFile{damage: err, file: file, path: path})
			default:
				return nil, err
			}
		}
		for _, f := range bad {
			f.source = good
			damaged = append(damaged, f)
		}
	}
	return damaged, nil
}

func (cs Checkpoints) checkOne(path string, file File, checker *Checker) error {
	if file.Name == metaFile {
		return disk.CheckSealed(cs.FS, path, &Checkpoint{})
	}
	return checker.Check(path, file)
}

// Inspect returns the damage to a checkpoint and to its twin, and changes nothing.
func (cs Checkpoints) Inspect(c *Checkpoint, checker *Checker) (found disk.Findings, err error) {
	damaged, err := cs.findDamage(c, checker)
	for _, f := range damaged {
		if f.source == "" {
			found.Lost = append(found.Lost, f.damage)
		} else {
			found.Repaired = append(found.Repaired, f.damage)
		}
	}
	return found, err
}

// Repair restores each damaged file of a checkpoint or its twin from the other copy. To find the damage, it reads
// at most budget bytes of tables.
func (cs Checkpoints) Repair(c *Checkpoint, budget int64) (found disk.Findings, err error) {
	damaged, err := cs.findDamage(c, &Checker{FS: cs.FS, Budget: budget})
	if err != nil {
		return found, err
	}
	for _, f := range damaged {
		if f.source == "" {
			found.Lost = append(found.Lost, f.damage)
			continue
		}
		switch err := cs.repair(c, f); {
		case err == nil:
			found.Repaired = append(found.Repaired, f.damage)
		case disk.IsDamage(err): // the source is damaged too, and was beyond the check's budget
			found.Lost = append(found.Lost, f.damage, err)
		default:
			return found, fmt.Errorf("repair %s: %w", f.path, err)
		}
	}
	return found, nil
}

// repair restores one damaged file: CHECKPOINT from c, and any other file from its other copy.
func (cs Checkpoints) repair(c *Checkpoint, f damagedFile) error {
	dir := filepath.Dir(f.path)
	if err := disk.MkdirAll(cs.FS, dir); err != nil {
		return err
	}
	if f.file.Name == metaFile {
		return disk.Replace(cs.FS, f.path, disk.Seal(c))
	}
	// The copy overwrites in place, so a bad source would spoil what is still good there.
	if err := disk.CheckFile(cs.FS, f.source, f.file.sum(), nil); err != nil {
		return err
	}
	if err := disk.CopyChecked(cs.FS, f.source, f.path, f.file.sum()); err != nil {
		return err
	}
	return cs.FS.SyncDir(dir)
}

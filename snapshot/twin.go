package snapshot

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Twins returns the folder that has the second copy of each checkpoint. Twins share unchanged tables with each other,
// but never with the checkpoints that they copy.
func (cs Checkpoints) Twins() Checkpoints {
	return Checkpoints{FS: cs.FS, DataDir: filepath.Join(cs.DataDir, disk.TwinDir)}
}

// HasTwin reports whether a checkpoint's twin has been made.
func (cs Checkpoints) HasTwin(id string) bool {
	_, err := cs.FS.Stat(cs.Twins().Path(id))
	return err == nil
}

// MakeTwin gives a checkpoint its twin, unless it has one. Each file that it copies is checked as it is read.
func (cs Checkpoints) MakeTwin(c *Checkpoint) (err error) {
	if cs.HasTwin(c.ID) {
		return nil
	}
	twins := cs.Twins()
	existing, err := twins.tablePaths()
	if err != nil {
		return err
	}
	dir := twins.Path(c.ID) + partialSuffix
	if err := errors.Join(disk.RemoveAll(cs.FS, dir), disk.MkdirAll(cs.FS, dir)); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = disk.RemoveAll(cs.FS, dir) // if this fails, Sweep removes the rest
		}
	}()

	for _, file := range c.Files {
		from := filepath.Join(cs.Path(c.ID), file.Name)
		if err := linkOrCopy(cs.FS, existing[file], from, filepath.Join(dir, file.Name), file); err != nil {
			return err
		}
	}
	return twins.publish(c)
}

// linkOrCopy makes the file at to. It links to shared, which is the same table in another twin. If shared is empty or
// that file is missing, it copies from instead.
func linkOrCopy(fsys disk.FS, shared, from, to string, file File) error {
	if shared != "" {
		if err := fsys.Link(shared, to); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return disk.CopyChecked(fsys, from, to, file.sum())
}

// tablePaths returns one path for each distinct table in the folder's checkpoints.
func (cs Checkpoints) tablePaths() (map[File]string, error) {
	all, err := cs.List()
	paths := map[File]string{}
	for _, c := range all {
		for _, file := range c.Files {
			if isTable(file.Name) {
				paths[file] = filepath.Join(cs.Path(c.ID), file.Name)
			}
		}
	}
	return paths, err
}

package backup

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/worlddb/worldd/replay"
)

// One call of Scrub ends with the file that reaches either bound.
const (
	scrubFiles = 32
	scrubBytes = 32 << 20
)

// Scrub checks some of the files of entries, beginning with the first that ends beyond index after. It renames a
// damaged file to NAME.damaged, so that its entries count as missing, and returns the damage. The next call passes next
// as after. It is 0 once all files have been checked.
func (a Archive) Scrub(at replay.Position, after uint64) (next uint64, damage []error, _ error) {
	spans, err := a.spans(at.Timeline)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil, nil
	}
	if err != nil {
		return after, nil, err
	}

	files := 0
	var bytes int64
	next = after
	for _, s := range spans {
		if s.last <= after {
			continue
		}
		if s.last > next && (files >= scrubFiles || bytes >= scrubBytes) {
			return next, damage, nil
		}
		next = s.last
		files++
		path := a.path(at.Timeline, s)
		if info, err := a.FS.Stat(path); err == nil {
			bytes += info.Size()
		}
		_, err := a.checkFile(path)
		if isBroken(err) {
			damage = append(damage, err)
			err = a.setAside(path)
		}
		// An operator, or another node, may have removed the file.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return next, damage, err
		}
	}
	return 0, damage, nil
}

func (a Archive) setAside(path string) error {
	if err := a.FS.Rename(path, path+".damaged"); err != nil {
		return err
	}
	return a.FS.SyncDir(filepath.Dir(path))
}

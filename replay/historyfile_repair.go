package replay

import (
	"slices"

	"github.com/worlddb/worldd/internal/system/disk"
)

// checkCopies returns the damage to a history file, and then the damage to its twin if it has one.
func (hf *HistoryFiles) checkCopies(f HistoryFile, pace disk.Pace) (faults [2]error, err error) {
	for i, path := range hf.paths(f) {
		if i == 1 && !f.HasTwin {
			break
		}
		faults[i] = checkHistoryFile(hf.fs, path, pace)
		if faults[i] != nil && !disk.IsDamage(faults[i]) {
			return faults, faults[i]
		}
	}
	return faults, nil
}

// Inspect returns the damage to a history file and its twin, and changes nothing. The pace may be nil.
func (hf *HistoryFiles) Inspect(f HistoryFile, pace disk.Pace) (found disk.Findings, err error) {
	faults, err := hf.checkCopies(f, pace)
	if err != nil {
		return found, err
	}
	switch {
	case faults[0] != nil && (faults[1] != nil || !f.HasTwin):
		found.Lost = faults[:1]
	case faults[0] != nil:
		found.Repaired = faults[:1]
	case faults[1] != nil:
		found.Repaired = faults[1:]
	}
	return found, nil
}

// Repair restores a history file or its twin from the other copy.
// It does nothing if the file has been removed.
func (hf *HistoryFiles) Repair(f HistoryFile) (found disk.Findings, err error) {
	files := hf.List()
	i := slices.IndexFunc(files, func(kept HistoryFile) bool { return kept.name() == f.name() })
	if i < 0 {
		return found, nil
	}
	f = files[i]
	found, err = hf.Inspect(f, nil)
	if err != nil || len(found.Repaired) == 0 {
		return found, err
	}
	paths := hf.paths(f)
	from, to := paths[0], paths[1]
	if checkHistoryFile(hf.fs, from, nil) != nil {
		from, to = to, from
	}
	if err := hf.copyFile(from, to); err != nil {
		return disk.Findings{}, err
	}
	return found, nil
}

package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/system/disk"
)

// LedgerDir is the folder of a data directory that holds the history files.
const LedgerDir = "history"

const (
	ledgerNameFormat = "%016d-%016d.ledger"
	partialLedger    = "partial"
)

// Ledger is a data directory's history files. Each has the transactions of a run of seqs, compressed and without the
// events of the simulation, so the ledger's history outlasts the journal that motion fills. Replay never reads them.
//
// Reads are safe beside anything. The methods that change files must not overlap.
type Ledger struct {
	fs            disk.FS
	dir, twinsDir string
	compressor    *zstd.Encoder
	decompressor  *zstd.Decoder

	mu    sync.Mutex
	files []LedgerFile // oldest first; replaced, and never changed in place
}

// LedgerFile describes one history file.
type LedgerFile struct {
	// After and Last are the seq before its first event, and that of its last.
	After, Last uint64
	Bytes       int64
	HasTwin     bool
	// The summary is zero if damage has made it unreadable.
	ledgerSummary
}

func (f LedgerFile) name() string { return fmt.Sprintf(ledgerNameFormat, f.After+1, f.Last) }

// paths returns where a file and its twin are, or would be.
func (l *Ledger) paths(f LedgerFile) [2]string {
	return [2]string{filepath.Join(l.dir, f.name()), filepath.Join(l.twinsDir, f.name())}
}

// OpenLedger lists the history files of a data directory, and changes nothing.
func OpenLedger(fsys disk.FS, dataDir string) (*Ledger, error) {
	l := &Ledger{fs: fsys, dir: filepath.Join(dataDir, LedgerDir), twinsDir: filepath.Join(dataDir, disk.TwinDir, LedgerDir)}
	// With constant options, neither of these can fail. Each takes its memory when it is first used.
	l.compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockBytes))
	l.decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockBytes))
	var names []string
	for _, dir := range []string{l.dir, l.twinsDir} {
		listed, err := fsys.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		names = append(names, listed...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var f LedgerFile
		var first uint64
		_, err := fmt.Sscanf(name, ledgerNameFormat, &first, &f.Last)
		f.After = first - 1
		if err != nil || name != f.name() {
			continue
		}
		if err := l.describe(&f); err != nil {
			return nil, err
		}
		l.files = append(l.files, f)
	}
	return l, nil
}

func (l *Ledger) describe(f *LedgerFile) error {
	for i, path := range l.paths(*f) {
		info, err := l.fs.Stat(path)
		if err != nil {
			continue
		}
		f.Bytes = max(f.Bytes, info.Size())
		f.HasTwin = i == 1
		if f.ledgerSummary == (ledgerSummary{}) {
			f.ledgerSummary, err = readLedgerSummary(l.fs, path)
		}
		if err != nil && !disk.IsDamage(err) {
			return err
		}
	}
	return nil
}

// Files returns the history files, oldest first. The caller must not change the list. A nil ledger has none.
func (l *Ledger) Files() []LedgerFile {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.files
}

func (l *Ledger) setFiles(files []LedgerFile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.files = files
}

// MakeTwin gives a history file the twin that it lacks.
func (l *Ledger) MakeTwin(f LedgerFile) error {
	files := slices.Clone(l.Files())
	i := slices.Index(files, f)
	if i < 0 {
		return nil
	}
	paths := l.paths(f)
	if err := checkLedgerFile(l.fs, paths[0], nil); err != nil {
		return err
	}
	if err := l.copyFile(paths[0], paths[1]); err != nil {
		return err
	}
	files[i].HasTwin = true
	l.setFiles(files)
	return nil
}

// Bytes returns the size of the history files, and that of their twins.
func (l *Ledger) Bytes() (own, twins int64) {
	for _, f := range l.Files() {
		own += f.Bytes
		if f.HasTwin {
			twins += f.Bytes
		}
	}
	return own, twins
}

// find returns the file that has the event after a seq.
func (l *Ledger) find(after uint64) (LedgerFile, bool) {
	files := l.Files()
	i, _ := slices.BinarySearchFunc(files, after, func(f LedgerFile, after uint64) int {
		if f.Last <= after {
			return -1
		}
		return 1
	})
	if i == len(files) || files[i].After > after {
		return LedgerFile{}, false
	}
	return files[i], true
}

// RemoveOldest deletes the oldest history file, which must exist.
func (l *Ledger) RemoveOldest() error {
	files := l.Files()
	l.setFiles(files[1:])
	return l.remove(files[0])
}

// DropOldestTwin deletes the oldest twin, and reports whether there was one.
func (l *Ledger) DropOldestTwin() (bool, error) {
	files := slices.Clone(l.Files())
	i := slices.IndexFunc(files, func(f LedgerFile) bool { return f.HasTwin })
	if i < 0 {
		return false, nil
	}
	// The twin may be the only copy that is intact.
	if _, err := l.Mend(files[i]); err != nil {
		return false, err
	}
	files[i].HasTwin = false
	l.setFiles(files)
	return true, disk.RemoveAll(l.fs, l.paths(files[i])[1])
}

// copyFaults returns the damage to a history file, and to its twin if it has one.
func (l *Ledger) copyFaults(f LedgerFile, pace disk.Pace) (faults [2]error, err error) {
	for i, path := range l.paths(f) {
		if i == 1 && !f.HasTwin {
			break
		}
		faults[i] = checkLedgerFile(l.fs, path, pace)
		if faults[i] != nil && !disk.IsDamage(faults[i]) {
			return faults, faults[i]
		}
	}
	return faults, nil
}

// Inspect returns the damage to a history file and its twin, and changes nothing. The pace may be nil.
func (l *Ledger) Inspect(f LedgerFile, pace disk.Pace) (found disk.Findings, err error) {
	faults, err := l.copyFaults(f, pace)
	switch {
	case err != nil:
	case faults[0] != nil && (faults[1] != nil || !f.HasTwin):
		found.Lost = faults[:1]
	case faults[0] != nil:
		found.Repaired = faults[:1]
	case faults[1] != nil:
		found.Repaired = faults[1:]
	}
	return found, err
}

// Mend repairs a history file or its twin from the other. It passes over one that has been removed.
func (l *Ledger) Mend(f LedgerFile) (found disk.Findings, err error) {
	files := l.Files()
	i := slices.IndexFunc(files, func(kept LedgerFile) bool { return kept.name() == f.name() })
	if i < 0 {
		return found, nil
	}
	f = files[i]
	found, err = l.Inspect(f, nil)
	if err != nil || len(found.Repaired) == 0 {
		return found, err
	}
	paths := l.paths(f)
	if checkLedgerFile(l.fs, paths[0], nil) != nil {
		slices.Reverse(paths[:])
	}
	if err := l.copyFile(paths[0], paths[1]); err != nil {
		return disk.Findings{}, err
	}
	return found, nil
}

// copyFile durably replaces one copy of a history file with the other.
func (l *Ledger) copyFile(from, to string) error {
	source, err := l.fs.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return l.publish(filepath.Dir(to), func(f disk.File) (string, error) {
		_, err := io.Copy(io.NewOffsetWriter(f, 0), io.NewSectionReader(source, 0, math.MaxInt64))
		return filepath.Base(to), err
	})
}

// publish has fill write a file, and durably gives it the name that fill returns.
func (l *Ledger) publish(dir string, fill func(disk.File) (name string, err error)) error {
	partial := filepath.Join(dir, partialLedger)
	if err := disk.MkdirAll(l.fs, dir); err != nil {
		return err
	}
	f, err := l.fs.Create(partial)
	if err != nil {
		return err
	}
	name, err := fill(f)
	if err == nil {
		err = f.Sync()
	}
	err = errors.Join(err, f.Close())
	if err == nil {
		err = l.fs.Rename(partial, filepath.Join(dir, name))
	}
	if err != nil {
		return errors.Join(err, disk.RemoveAll(l.fs, partial))
	}
	return l.fs.SyncDir(dir)
}

// Sweep deletes what a crash left unfinished.
func (l *Ledger) Sweep() error {
	return errors.Join(disk.RemoveAll(l.fs, filepath.Join(l.dir, partialLedger)), disk.RemoveAll(l.fs, filepath.Join(l.twinsDir, partialLedger)))
}

// add takes in a file that has been published, and gives it a twin if there is room.
func (l *Ledger) add(file LedgerFile) error {
	files := slices.Clone(l.Files())
	// An empty file only marks a place in the journal, which the new one now does.
	if n := len(files); n > 0 && files[n-1].After == files[n-1].Last {
		empty := files[n-1]
		files = files[:n-1]
		if empty.name() != file.name() {
			defer func() { _ = l.remove(empty) }() // a leftover is harmless
		}
	}
	paths := l.paths(file)
	err := l.copyFile(paths[0], paths[1])
	file.HasTwin = err == nil
	l.setFiles(append(files, file))
	if disk.IsFull(err) {
		return nil
	}
	return err
}

// remove deletes the twin first, since a twin that outlived its file would pass for damage.
func (l *Ledger) remove(f LedgerFile) error {
	paths := l.paths(f)
	if err := disk.RemoveDurably(l.fs, paths[1]); err != nil {
		return err
	}
	return disk.RemoveDurably(l.fs, paths[0])
}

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

// HistoryDir is the folder of a data directory that holds the history files.
const HistoryDir = "history"

const (
	historyNameFormat = "%016d-%016d.ledger"
	partialFile       = "partial"
)

// HistoryFiles is a data directory's history files, which the package comment describes. They are compressed and
// have no events of the simulation, so the history of items and currency outlasts a journal that is mostly motion.
//
// Reads are safe at any time. Calls of the methods that change files must not overlap.
type HistoryFiles struct {
	fs            disk.FS
	dir, twinsDir string
	compressor    *zstd.Encoder
	decompressor  *zstd.Decoder

	mu    sync.Mutex
	files []HistoryFile // oldest first; replaced, and never changed in place
}

// HistoryFile describes one history file.
type HistoryFile struct {
	// After is the seq before the file's first event, and Last is the seq of its last event.
	After, Last uint64
	Bytes       int64
	HasTwin     bool
	// The header is zero if damage has made it unreadable.
	fileHeader
}

func (f HistoryFile) name() string { return fmt.Sprintf(historyNameFormat, f.After+1, f.Last) }

// paths returns the path of a history file and then the path of its twin, whether or not they exist.
func (hf *HistoryFiles) paths(f HistoryFile) [2]string {
	return [2]string{filepath.Join(hf.dir, f.name()), filepath.Join(hf.twinsDir, f.name())}
}

// OpenHistoryFiles lists the history files of a data directory and reads their headers. It changes nothing.
func OpenHistoryFiles(fsys disk.FS, dataDir string) (*HistoryFiles, error) {
	hf := &HistoryFiles{
		fs:       fsys,
		dir:      filepath.Join(dataDir, HistoryDir),
		twinsDir: filepath.Join(dataDir, disk.TwinDir, HistoryDir),
	}
	// With constant options, neither of these can fail. Each takes its memory when it is first used.
	hf.compressor, _ = zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockBytes))
	hf.decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockBytes))

	var names []string
	for _, dir := range []string{hf.dir, hf.twinsDir} {
		listed, err := fsys.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		names = append(names, listed...)
	}
	slices.Sort(names)

	for _, name := range slices.Compact(names) {
		var f HistoryFile
		var first uint64
		_, err := fmt.Sscanf(name, historyNameFormat, &first, &f.Last)
		f.After = first - 1
		if err != nil || name != f.name() {
			continue
		}
		if err := hf.describe(&f); err != nil {
			return nil, err
		}
		hf.files = append(hf.files, f)
	}
	return hf, nil
}

// describe fills in a file's size, header and HasTwin from the copies that exist.
func (hf *HistoryFiles) describe(f *HistoryFile) error {
	for i, path := range hf.paths(*f) {
		info, err := hf.fs.Stat(path)
		if err != nil {
			continue
		}
		f.Bytes = max(f.Bytes, info.Size())
		f.HasTwin = i == 1
		if f.fileHeader == (fileHeader{}) {
			f.fileHeader, err = readFileHeader(hf.fs, path)
		}
		if err != nil && !disk.IsDamage(err) {
			return err
		}
	}
	return nil
}

// List returns the history files, oldest first. The caller must not change the list. A nil receiver has no files.
func (hf *HistoryFiles) List() []HistoryFile {
	if hf == nil {
		return nil
	}
	hf.mu.Lock()
	defer hf.mu.Unlock()
	return hf.files
}

func (hf *HistoryFiles) setFiles(files []HistoryFile) {
	hf.mu.Lock()
	defer hf.mu.Unlock()
	hf.files = files
}

// MakeTwin checks a history file that lacks a twin, and gives it one. It does nothing if the file has been removed.
func (hf *HistoryFiles) MakeTwin(f HistoryFile) error {
	files := slices.Clone(hf.List())
	i := slices.Index(files, f)
	if i < 0 {
		return nil
	}
	paths := hf.paths(f)
	if err := checkHistoryFile(hf.fs, paths[0], nil); err != nil {
		return err
	}
	if err := hf.copyFile(paths[0], paths[1]); err != nil {
		return err
	}
	files[i].HasTwin = true
	hf.setFiles(files)
	return nil
}

// Bytes returns the total size of the history files, and the total size of their twins.
func (hf *HistoryFiles) Bytes() (own, twins int64) {
	for _, f := range hf.List() {
		own += f.Bytes
		if f.HasTwin {
			twins += f.Bytes
		}
	}
	return own, twins
}

// find returns the file that has the event whose seq is after+1.
func (hf *HistoryFiles) find(after uint64) (HistoryFile, bool) {
	files := hf.List()
	i, _ := slices.BinarySearchFunc(files, after, func(f HistoryFile, after uint64) int {
		if f.Last <= after {
			return -1
		}
		return 1
	})
	if i == len(files) || files[i].After > after {
		return HistoryFile{}, false
	}
	return files[i], true
}

// RemoveOldest deletes the oldest history file, which must exist.
func (hf *HistoryFiles) RemoveOldest() error {
	files := hf.List()
	hf.setFiles(files[1:])
	return hf.remove(files[0])
}

// DropOldestTwin deletes the twin of the oldest file that has one, and reports whether there was such a file.
func (hf *HistoryFiles) DropOldestTwin() (bool, error) {
	files := slices.Clone(hf.List())
	i := slices.IndexFunc(files, func(f HistoryFile) bool { return f.HasTwin })
	if i < 0 {
		return false, nil
	}
	// The twin may be the only copy that is intact.
	if _, err := hf.Repair(files[i]); err != nil {
		return false, err
	}
	files[i].HasTwin = false
	hf.setFiles(files)
	return true, disk.RemoveAll(hf.fs, hf.paths(files[i])[1])
}

// copyFile durably replaces one copy of a history file with the other.
func (hf *HistoryFiles) copyFile(from, to string) error {
	source, err := hf.fs.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return hf.publish(filepath.Dir(to), func(f disk.File) (string, error) {
		_, err := io.Copy(io.NewOffsetWriter(f, 0), io.NewSectionReader(source, 0, math.MaxInt64))
		return filepath.Base(to), err
	})
}

// publish calls fill to write a new file in dir, and durably gives the file the name that fill returns.
func (hf *HistoryFiles) publish(dir string, fill func(disk.File) (name string, err error)) error {
	partial := filepath.Join(dir, partialFile)
	if err := disk.MkdirAll(hf.fs, dir); err != nil {
		return err
	}
	f, err := hf.fs.Create(partial)
	if err != nil {
		return err
	}
	name, err := fill(f)
	if err == nil {
		err = f.Sync()
	}
	err = errors.Join(err, f.Close())
	if err == nil {
		err = hf.fs.Rename(partial, filepath.Join(dir, name))
	}
	if err != nil {
		return errors.Join(err, disk.RemoveAll(hf.fs, partial))
	}
	return hf.fs.SyncDir(dir)
}

// Sweep deletes the files that a crash left unfinished.
func (hf *HistoryFiles) Sweep() error {
	return errors.Join(
		disk.RemoveAll(hf.fs, filepath.Join(hf.dir, partialFile)),
		disk.RemoveAll(hf.fs, filepath.Join(hf.twinsDir, partialFile)),
	)
}

// add appends a published file to the list, and gives it a twin if the disk has room.
func (hf *HistoryFiles) add(file HistoryFile) error {
	files := slices.Clone(hf.List())
	// An empty file only marks a place in the journal, and the new file takes over that job.
	if n := len(files); n > 0 && files[n-1].After == files[n-1].Last {
		empty := files[n-1]
		files = files[:n-1]
		if empty.name() != file.name() {
			defer func() { _ = hf.remove(empty) }() // a leftover is harmless
		}
	}
	paths := hf.paths(file)
	err := hf.copyFile(paths[0], paths[1])
	file.HasTwin = err == nil
	hf.setFiles(append(files, file))
	if disk.IsFull(err) {
		return nil
	}
	return err
}

// remove deletes a history file. The twin goes first, since a twin without its file would look like damage.
func (hf *HistoryFiles) remove(f HistoryFile) error {
	paths := hf.paths(f)
	if err := disk.RemoveDurably(hf.fs, paths[1]); err != nil {
		return err
	}
	return disk.RemoveDurably(hf.fs, paths[0])
}

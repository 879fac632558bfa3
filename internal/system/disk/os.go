package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// OS is the real file system. What it creates is private to the user.
type OS struct{}

type osFile struct{ *os.File }

func open(path string, flag int) (File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Create unlinks first: truncating would also empty a checkpoint's hard link to the file.
func (OS) Create(path string) (File, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return open(path, os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

func (OS) Open(path string) (File, error)        { return open(path, os.O_RDONLY) }
func (OS) OpenWrite(path string) (File, error)   { return open(path, os.O_RDWR) }
func (OS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (OS) Mkdir(path string) error               { return os.Mkdir(path, 0o700) }
func (OS) Link(from, to string) error            { return os.Link(from, to) }
func (OS) Rename(from, to string) error          { return os.Rename(from, to) }
func (OS) Remove(path string) error              { return os.Remove(path) }

func (OS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}

func (OS) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (OS) Space(dir string) (free, total int64, err error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, 0, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	return int64(stat.Bavail) * int64(stat.Bsize), int64(stat.Blocks) * int64(stat.Bsize), nil //nolint:unconvert // the types differ between systems
}

func (OS) Lock(dir string) (io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ErrLocked
		}
		return nil, &fs.PathError{Op: "lock", Path: dir, Err: err}
	}
	return f, nil
}

// FileID returns a comparable value that all links to one file share.
func FileID(info fs.FileInfo) any {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return [2]uint64{uint64(stat.Dev), stat.Ino} //nolint:unconvert // the types differ between systems
	}
	return info.Sys()
}

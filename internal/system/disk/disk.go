// Package disk is the file-system interface that all stored state goes through, so that tests can put a failing disk
// in its place. It also provides what the storage packages share: durable writes, checksums, twins and DamageError.
//
// A write is durable only after File.Sync, and a change to a directory only after FS.SyncDir. A function that is said
// to work "durably" does both before it returns.
//
// A small file that is always replaced whole is sealed, which means that its first line has a checksum of the rest:
//
//	worldd FORMAT CRC32C
//	JSON
package disk

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
)

// ErrLocked reports that another process holds a directory's lock.
var ErrLocked = errors.New("locked by another process")

// FS is a file system. A change to a directory is durable only after SyncDir.
type FS interface {
	// Create makes a new empty file. It replaces any file that had the name.
	Create(path string) (File, error)
	// Open opens a file for reading.
	Open(path string) (File, error)
	// OpenWrite opens an existing file for reading and writing.
	OpenWrite(path string) (File, error)
	Stat(path string) (fs.FileInfo, error)
	// List returns the names in dir, sorted.
	List(dir string) ([]string, error)
	Mkdir(path string) error
	Link(from, to string) error
	// Rename is atomic within one directory.
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(dir string) error
	// Space returns the available and the total size, in bytes, of dir's file system.
	Space(dir string) (free, total int64, err error)
	// Lock takes dir's exclusive lock without writing to it, or returns ErrLocked.
	Lock(dir string) (io.Closer, error)
}

// File is an open file. A write is durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
}

// ReadFile returns the whole content of a file.
func ReadFile(fsys FS, path string) ([]byte, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(io.NewSectionReader(f, 0, info.Size()), data)
	return data, err
}

// WriteFile writes and syncs a file, but not its directory.
func WriteFile(fsys FS, path string, data []byte) error {
	f, err := fsys.Create(path)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, 0)
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// Replace durably sets a file's content. A crash leaves the old content or the new.
func Replace(fsys FS, path string, data []byte) error {
	if err := WriteFile(fsys, path+".tmp", data); err != nil {
		return err
	}
	if err := fsys.Rename(path+".tmp", path); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// MkdirAll durably makes a directory and its missing parents.
func MkdirAll(fsys FS, dir string) error {
	if _, err := fsys.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(dir))
	if err := MkdirAll(fsys, parent); err != nil {
		return err
	}
	if err := fsys.Mkdir(dir); err != nil {
		// Nodes that share an archive may create a directory at the same moment, which is not an error.
		info, statErr := fsys.Stat(dir)
		createdByOther := errors.Is(err, fs.ErrExist) && statErr == nil && info.IsDir()
		if !createdByOther {
			return err
		}
	}
	err := fsys.SyncDir(parent)
	if err != nil {
		_ = fsys.Remove(dir) // otherwise the next call would assume that it is durable
	}
	return err
}

// RemoveAll removes path and everything below it. A missing path is not an error.
func RemoveAll(fsys FS, path string) error {
	err := fsys.Remove(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	names, listErr := fsys.List(path)
	if listErr != nil {
		return err
	}
	for _, name := range names {
		if err := RemoveAll(fsys, filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return fsys.Remove(path)
}

// RemoveDurably removes a file and syncs its directory. A missing file or directory is not an error.
func RemoveDurably(fsys FS, path string) error {
	err := RemoveAll(fsys, path)
	if err == nil {
		err = fsys.SyncDir(filepath.Dir(path))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

package simdisk

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// file is an open file. It implements disk.File.
type file struct {
	disk     *Disk
	inode    *inode
	path     string
	writable bool
}

// apply makes the write in a file's data, which it extends with zeros if need be, and returns the result.
func (w write) apply(data []byte) []byte {
	if end := w.off + len(w.data); end > len(data) {
		data = append(data, make([]byte, end-len(data))...)
	}
	if w.truncate {
		return data[:w.off]
	}
	copy(data[w.off:], w.data)
	return data
}

// record makes a write visible to readers, and keeps it for the next sync or crash.
func (f *file) record(w write) error {
	if !f.writable {
		return pathError("write", f.path, syscall.EBADF)
	}
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.inode.data = w.apply(f.inode.data)
	f.inode.writes = append(f.inode.writes, w)
	return nil
}

// WriteAt writes half of p when it fails, as a disk that fills up does.
func (f *file) WriteAt(p []byte, off int64) (int, error) {
	failure := f.disk.runHook("write", f.path)
	if failure == nil && !f.disk.hasRoom(f.inode, off+int64(len(p))) {
		return 0, pathError("write", f.path, syscall.ENOSPC)
	}
	if failure != nil {
		p = p[:len(p)/2]
	}
	if err := f.record(write{off: int(off), data: slices.Clone(p)}); err != nil {
		return 0, err
	}
	return len(p), failure
}

func (f *file) Truncate(size int64) error {
	if err := f.disk.runHook("truncate", f.path); err != nil {
		return err
	}
	return f.record(write{off: int(size), truncate: true})
}

// Sync makes the unsynced writes durable. When it fails it forgets them, as Linux does: they can still be read, but
// no later sync stores them.
func (f *file) Sync() error {
	err := f.disk.runHook("sync", f.path)
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if err == nil {
		for _, w := range f.inode.writes {
			f.inode.syncedData = w.apply(f.inode.syncedData)
		}
	}
	f.inode.writes = nil
	return err
}

func (f *file) ReadAt(p []byte, off int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	n := copy(p, f.inode.data[min(int(off), len(f.inode.data)):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) Close() error { return nil }

func (f *file) Stat() (fs.FileInfo, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return info{
		name:  filepath.Base(f.path),
		size:  int64(len(f.inode.data)),
		dir:   f.inode.names != nil,
		inode: f.inode,
	}, nil
}

// info implements fs.FileInfo.
type info struct {
	name  string
	size  int64
	dir   bool
	inode *inode
}

func (i info) Name() string     { return i.name }
func (i info) Size() int64      { return i.size }
func (i info) IsDir() bool      { return i.dir }
func (info) Mode() fs.FileMode  { return 0o600 }
func (info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any         { return i.inode }

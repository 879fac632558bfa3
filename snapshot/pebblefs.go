package snapshot

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/worlddb/worldd/internal/system/disk"
)

// pebbleFS is a vfs.FS that keeps Pebble's tables on the disk and all its other files in memory. Pebble ends the
// process when it cannot write its manifest, but with the manifest in memory a full disk only fails a checkpoint. This
// also lets a checkpoint be read without writing to it.
type pebbleFS struct {
	vfs.FS // in memory
	disk   disk.FS

	mu     sync.Mutex
	tables map[string]File // by path: the size and checksum of each finished table
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

func (p *pebbleFS) table(path string) File {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tables[path]
}

func (p *pebbleFS) setTable(path string, f File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.Name = filepath.Base(path)
	p.tables[path] = f
}

func (p *pebbleFS) forgetTable(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.tables, path)
}

func (p *pebbleFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if !isTable(name) {
		return p.FS.Create(name, category)
	}
	f, err := p.disk.Create(name)
	if err != nil {
		return nil, err
	}
	return &tableFile{File: f, fs: p, path: name}, nil
}

func (p *pebbleFS) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	if !isTable(name) {
		return p.FS.Open(name, opts...)
	}
	f, err := p.disk.Open(name)
	if err != nil {
		return nil, err
	}
	return &tableFile{File: f}, nil
}

func (p *pebbleFS) Link(from, to string) error {
	if !isTable(from) {
		return p.FS.Link(from, to)
	}
	err := p.disk.Link(from, to)
	if err == nil {
		p.setTable(to, p.table(from))
	}
	return err
}

func (p *pebbleFS) Remove(name string) error {
	if !isTable(name) {
		return p.FS.Remove(name)
	}
	p.forgetTable(name)
	return p.disk.Remove(name)
}

func (p *pebbleFS) Stat(name string) (vfs.FileInfo, error) {
	if !isTable(name) {
		return p.FS.Stat(name)
	}
	info, err := p.disk.Stat(name)
	return tableInfo{info}, err
}

func (p *pebbleFS) List(dir string) ([]string, error) {
	names, err := p.FS.List(dir)
	p.mu.Lock()
	defer p.mu.Unlock()
	for path, f := range p.tables {
		if filepath.Dir(path) == filepath.Clean(dir) {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

// tableFile is a vfs.File for a table, which Pebble either reads or writes from start to end.
type tableFile struct {
	disk.File
	fs         *pebbleFS // set when writing
	path       string
	written    fileSummer // the size and checksum so far, so that a checkpoint need not read the table again
	readOffset int64
}

func (f *tableFile) Write(p []byte) (int, error) {
	if n, err := f.WriteAt(p, f.written.Size); err != nil {
		return n, err
	}
	return f.written.Write(p)
}

func (f *tableFile) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.readOffset)
	f.readOffset += int64(n)
	return n, err
}

// Close records the size and the checksum of a table that was written, and closes the file.
func (f *tableFile) Close() error {
	if f.fs != nil {
		f.fs.setTable(f.path, File(f.written))
	}
	return f.File.Close()
}

func (f *tableFile) Stat() (vfs.FileInfo, error) {
	info, err := f.File.Stat()
	return tableInfo{info}, err
}

func (f *tableFile) SyncData() error            { return f.Sync() }
func (f *tableFile) SyncTo(int64) (bool, error) { return true, f.Sync() }
func (*tableFile) Preallocate(_, _ int64) error { return nil }
func (*tableFile) Prefetch(_, _ int64) error    { return nil }
func (*tableFile) Fd() uintptr                  { return vfs.InvalidFd }

// tableInfo implements vfs.FileInfo.
type tableInfo struct{ fs.FileInfo }

func (tableInfo) DeviceID() vfs.DeviceID { return vfs.DeviceID{} }

func (p *pebbleFS) readMemory(path string) ([]byte, error) {
	f, err := p.FS.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

func (p *pebbleFS) writeMemory(path string, data []byte) error {
	f, err := p.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.Write(data)
	return err
}

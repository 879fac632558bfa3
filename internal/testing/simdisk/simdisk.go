// Package simdisk is an in-memory disk for tests. It fails on demand, and shows
// what a power loss could leave: unsynced writes lost, torn or reordered.
package simdisk

import (
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Hook runs before each change to the disk, and fails it by returning an error.
// The ops are create, write, truncate, sync, mkdir, link, rename, remove and syncdir.
type Hook func(op, path string) error

// Disk implements disk.FS. Paths are absolute.
type Disk struct {
	mu       sync.Mutex
	root     *inode
	hook     Hook
	used     atomic.Int64 // the percentage that an unlimited disk reports as used
	capacity int64        // 0 for no limit
}

// inode is a file or a directory, both as the process sees it and as it was last synced.
type inode struct {
	data, syncedData   []byte
	writes             []write           // since the last sync
	names, syncedNames map[string]*inode // nil in a file
	edits              []edit            // since the last sync
	locked             bool
}

// write is an unsynced write, or with truncate set a change of size to off.
type write struct {
	off      int
	data     []byte
	truncate bool
}

// edit is one atomic, unsynced change to a directory. A nil inode removes the name.
type edit map[string]*inode

// New returns an empty disk.
func New() *Disk { return &Disk{root: newDir()} }

func newDir() *inode {
	return &inode{names: map[string]*inode{}, syncedNames: map[string]*inode{}}
}

// SetHook replaces the hook. The hook is called without the disk's lock, so it may call Crash.
func (d *Disk) SetHook(h Hook) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = h
}

// runHook returns the error with which the hook fails an operation, if any.
func (d *Disk) runHook(op, path string) error {
	d.mu.Lock()
	hook := d.hook
	d.mu.Unlock()
	if hook == nil {
		return nil
	}
	return pathError(op, path, hook(op, path))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// find returns the inode at path, or nil. The caller holds the lock.
func (d *Disk) find(path string) *inode {
	n := d.root
	for name := range strings.SplitSeq(filepath.Clean(path), "/") {
		if name != "" && n != nil {
			n = n.names[name]
		}
	}
	return n
}

// withInode runs fn on the inode at path, under the lock.
func (d *Disk) withInode(op, path string, fn func(n *inode) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(path)
	if n == nil {
		return pathError(op, path, syscall.ENOENT)
	}
	return pathError(op, path, fn(n))
}

// editDir runs the hook, and then applies the edit that fn returns to the directory that contains path. It gives fn
// the path's last element, and the inode that has that name, or nil.
func (d *Disk) editDir(op, path string, fn func(name string, old *inode) (edit, error)) error {
	if err := d.runHook(op, path); err != nil {
		return err
	}
	return d.withInode(op, filepath.Dir(path), func(dir *inode) error {
		name := filepath.Base(path)
		e, err := fn(name, dir.names[name])
		if err != nil {
			return err
		}
		e.apply(dir.names)
		dir.edits = append(dir.edits, e)
		return nil
	})
}

func (e edit) apply(names map[string]*inode) {
	for name, n := range e {
		if n == nil {
			delete(names, name)
		} else {
			names[name] = n
		}
	}
}

// Create implements disk.FS.
func (d *Disk) Create(path string) (disk.File, error) {
	n := &inode{}
	err := d.editDir("create", path, func(name string, _ *inode) (edit, error) { return edit{name: n}, nil })
	if err != nil {
		return nil, err
	}
	return &file{disk: d, inode: n, path: path, writable: true}, nil
}

func (d *Disk) open(path string, writable bool) (f disk.File, err error) {
	err = d.withInode("open", path, func(n *inode) error {
		f = &file{disk: d, inode: n, path: path, writable: writable}
		return nil
	})
	return f, err
}

// Open implements disk.FS.
func (d *Disk) Open(path string) (disk.File, error) { return d.open(path, false) }

// OpenWrite implements disk.FS.
func (d *Disk) OpenWrite(path string) (disk.File, error) { return d.open(path, true) }

// Stat implements disk.FS.
func (d *Disk) Stat(path string) (fs.FileInfo, error) {
	f, err := d.Open(path)
	if err != nil {
		return nil, err
	}
	return f.Stat()
}

// List implements disk.FS.
func (d *Disk) List(dir string) (names []string, err error) {
	err = d.withInode("list", dir, func(n *inode) error {
		if n.names == nil {
			return syscall.ENOTDIR
		}
		names = slices.Sorted(maps.Keys(n.names))
		return nil
	})
	return names, err
}

// Mkdir implements disk.FS.
func (d *Disk) Mkdir(path string) error {
	return d.editDir("mkdir", path, func(name string, old *inode) (edit, error) {
		if old != nil {
			return nil, syscall.EEXIST
		}
		return edit{name: newDir()}, nil
	})
}

// Link implements disk.FS.
func (d *Disk) Link(from, to string) error {
	return d.editDir("link", to, func(name string, old *inode) (edit, error) {
		if old != nil {
			return nil, syscall.EEXIST
		}
		if d.find(from) == nil {
			return nil, syscall.ENOENT
		}
		return edit{name: d.find(from)}, nil
	})
}

// Rename implements disk.FS.
func (d *Disk) Rename(from, to string) error {
	return d.editDir("rename", to, func(name string, _ *inode) (edit, error) {
		moved := d.find(from)
		source := d.find(filepath.Dir(from))
		if moved == nil {
			return nil, syscall.ENOENT
		}
		if filepath.Dir(from) == filepath.Dir(to) {
			return edit{filepath.Base(from): nil, name: moved}, nil
		}
		// Across directories a rename is two edits, and a crash may keep either without the other.
		delete(source.names, filepath.Base(from))
		source.edits = append(source.edits, edit{filepath.Base(from): nil})
		return edit{name: moved}, nil
	})
}

// Remove implements disk.FS.
func (d *Disk) Remove(path string) error {
	return d.editDir("remove", path, func(name string, old *inode) (edit, error) {
		if old == nil {
			return nil, syscall.ENOENT
		}
		if len(old.names) > 0 {
			return nil, syscall.ENOTEMPTY
		}
		return edit{name: nil}, nil
	})
}

// SyncDir implements disk.FS.
func (d *Disk) SyncDir(dir string) error {
	if err := d.runHook("syncdir", dir); err != nil {
		return err
	}
	return d.withInode("syncdir", dir, func(n *inode) error {
		n.syncedNames = maps.Clone(n.names)
		n.edits = nil
		return nil
	})
}

// unlocker makes a function an io.Closer.
type unlocker func()

func (u unlocker) Close() error {
	u()
	return nil
}

// Lock implements disk.FS.
func (d *Disk) Lock(dir string) (lock io.Closer, err error) {
	err = d.withInode("lock", dir, func(n *inode) error {
		if n.locked {
			return disk.ErrLocked
		}
		n.locked = true
		lock = unlocker(func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			n.locked = false
		})
		return nil
	})
	return lock, err
}

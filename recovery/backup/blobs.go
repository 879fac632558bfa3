package backup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

const (
	packSuffix    = ".blobs"
	partialSuffix = ".partial"

	// A node tries for the directory's lock every lockPoll, and goes on without it after lockTimeout.
	lockTimeout = time.Second
	lockPoll    = 10 * time.Millisecond
)

// Blobs is the archive's copy of the hibernated accounts of one timeline, in packs: TIMELINE/blobs/NAME.blobs.
//
// Several nodes may share it. A pack never changes, and its name is never used again. A pack is removed only after a
// newer pack has all of its blobs that are still needed, so no order of two nodes' steps can lose a blob.
type Blobs struct {
	fs  disk.FS
	dir string

	mu    sync.Mutex
	packs map[string]*pack // the indexes that have been read, by name
	// partials has the time at which Tidy first saw each unfinished file.
	partials map[string]time.Time
}

// Blobs returns the store of a timeline's blobs. It touches no file.
func (a Archive) Blobs(timeline string) *Blobs {
	return &Blobs{fs: a.FS, dir: filepath.Join(a.Dir, timeline, "blobs"), packs: map[string]*pack{}}
}

// list returns the names of the store's files that end in suffix.
func (b *Blobs) list(suffix string) ([]string, error) {
	names, err := b.fs.List(b.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }), err
}

// listPacks returns the names of the packs, and forgets the indexes of the packs that have been removed.
func (b *Blobs) listPacks() ([]string, error) {
	names, err := b.list(packSuffix)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for name := range b.packs {
		if _, listed := slices.BinarySearch(names, name); !listed {
			delete(b.packs, name)
		}
	}
	return names, nil
}

// load returns a pack's index, which it reads only once.
func (b *Blobs) load(name string) (*pack, error) {
	b.mu.Lock()
	p := b.packs[name]
	b.mu.Unlock()
	if p != nil {
		return p, nil
	}
	path := filepath.Join(b.dir, name)
	file, err := b.fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	p, err = readPack(path, file, info.Size())
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.packs[name] = p
	return p, nil
}

// Fetch fills in the blobs that the sleepers lack and the store has intact. If some are still missing, it returns the
// first error that it met, if there was one.
func (b *Blobs) Fetch(sleepers []*world.Sleeper) error {
	lacking := world.LackingBlobs(sleepers)
	searched := map[string]bool{}
	var fault error
	// A blob can move to a new pack during the search, so the search goes on until a listing shows no new pack.
	for len(lacking) > 0 {
		names, err := b.listPacks()
		if err != nil {
			return err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return searched[name] })
		if len(names) == 0 {
			return fault
		}
		for _, name := range names {
			searched[name] = true
			err := b.fetchFrom(name, lacking)
			if fault == nil && !errors.Is(err, fs.ErrNotExist) {
				fault = err
			}
		}
		lacking = world.LackingBlobs(lacking)
	}
	return nil
}

// fetchFrom fills in the blobs that one pack has. A bad record does not keep it from reading the other records.
func (b *Blobs) fetchFrom(name string, sleepers []*world.Sleeper) (fault error) {
	p, err := b.load(name)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(sleepers, func(s *world.Sleeper) bool { return len(p.candidates(s.Seq)) > 0 }) {
		return nil
	}
	file, err := b.fs.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, s := range sleepers {
		for _, entry := range p.candidates(s.Seq) {
			stored, err := p.readRecord(file, entry)
			if err != nil {
				fault = err
			} else if stored.SameBlob(s) {
				s.Blob = stored.Blob
			}
		}
	}
	return fault
}

// Put stores the sleepers' blobs. It returns once they are durable, and have been read back.
func (b *Blobs) Put(sleepers []*world.Sleeper) error {
	if err := disk.MkdirAll(b.fs, b.dir); err != nil {
		return err
	}
	defer b.lock()()
	stored := world.CopiesWithoutBlobs(sleepers)
	_ = b.Fetch(stored) // what cannot be read is written again
	var fresh []*world.Sleeper
	for i, s := range sleepers {
		if stored[i].Blob == nil {
			fresh = append(fresh, s)
		}
	}
	if len(fresh) == 0 {
		// The node that wrote the blobs may have stopped before it synced the directory.
		return b.fs.SyncDir(b.dir)
	}
	return b.writePack(fresh)
}

// lock keeps nodes that share the store from doing the same work twice. Only disk space depends on that, so lock gives
// up if the file system has no locks, or if a frozen node holds the lock for too long.
func (b *Blobs) lock() (unlock func()) {
	for deadline := time.Now().Add(lockTimeout); time.Now().Before(deadline); time.Sleep(lockPoll) {
		held, err := b.fs.Lock(b.dir)
		if err == nil {
			return func() { _ = held.Close() }
		}
		if !errors.Is(err, disk.ErrLocked) {
			break
		}
	}
	return func() {}
}

// writePack durably adds a pack with the sleepers' blobs.
func (b *Blobs) writePack(sleepers []*world.Sleeper) error {
	name := rand.Text()
	partial := filepath.Join(b.dir, name+partialSuffix)
	data := encodePack(sleepers)
	err := b.writeChecked(partial, data)
	if err == nil {
		err = b.fs.Rename(partial, filepath.Join(b.dir, name+packSuffix))
	}
	if err != nil {
		_ = b.fs.Remove(partial) // Tidy removes one that stays
		return err
	}
	return b.fs.SyncDir(b.dir)
}

// writeChecked writes and syncs a file, and checks that it reads back the same.
func (b *Blobs) writeChecked(path string, data []byte) error {
	if err := disk.WriteFile(b.fs, path, data); err != nil {
		return err
	}
	stored, err := disk.ReadFile(b.fs, path)
	if err != nil {
		return err
	}
	if !slices.Equal(stored, data) {
		return fmt.Errorf("%s does not read back as it was written", path)
	}
	return nil
}

// AllBlobs reads the blobs of every timeline in an archive, for a command that does not know which timeline it needs.
type AllBlobs struct {
	archive Archive
	stores  []*Blobs
}

// AllBlobs returns a reader of all the archive's blobs, which is not safe for concurrent use. It touches no file.
func (a Archive) AllBlobs() *AllBlobs { return &AllBlobs{archive: a} }

// Fetch fills in the blobs that the sleepers lack and the archive has intact. It fails only if the archive cannot be
// listed.
func (all *AllBlobs) Fetch(sleepers []*world.Sleeper) error {
	if all.stores == nil {
		timelines, err := all.archive.FS.List(all.archive.Dir)
		if err != nil {
			return err
		}
		for _, timeline := range timelines {
			all.stores = append(all.stores, all.archive.Blobs(timeline))
		}
	}
	for _, store := range all.stores {
		_ = store.Fetch(sleepers) // the caller reports the blobs that are still lacking
	}
	return nil
}

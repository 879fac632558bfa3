package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// pebbleFormat is fixed, so that a newer Pebble does not change what is stored.
	pebbleFormat = pebble.FormatFlushableIngestExcises
	cacheBytes   = 16 << 20
	// retryPause slows Pebble down, which would otherwise retry a failed compaction at once and for ever.
	retryPause = time.Second
)

// Options say how a store is opened.
type Options struct {
	// ReadOnly makes the store read the checkpoint in place, and write nothing.
	ReadOnly bool
	Logger   *slog.Logger
	// OnDamage is called each time that a table turns out to be damaged after Open.
	OnDamage func(error)
}

// Store is an open Pebble store with the rows of the latest checkpoint. Reads may run concurrently with anything but
// Close.
type Store struct {
	rows
	checkpoints Checkpoints
	dir         string // a scratch directory, or the checkpoint's own if the store is read-only
	opts        Options
	fs          *pebbleFS
	pebbleOpts  *pebble.Options
	db          *pebble.DB
	damage      atomic.Pointer[error] // the last damage that Pebble has reported

	life       context.Context // ends when Close is called
	end        context.CancelFunc
	background sync.WaitGroup

	writeMu     sync.Mutex
	storedImage *world.Image // the hot rows that db has
	// These four go into the fields of the next Checkpoint that have the same names.
	coldRows        int64
	hotEntries      int64
	rewrittenMicros int64 // may also be rewrittenNow
	forgetting      Forgetting

	compaction compaction
	filters    filters
	frozen     sync.Map // its keys are the open *Frozen views
}

// Open returns a store with the rows of a checkpoint, and the state that those rows hold. If from is nil, both are
// empty.
func (cs Checkpoints) Open(from *Checkpoint, opts Options) (*Store, *replay.State, error) {
	if !opts.ReadOnly {
		if err := disk.RemoveAll(cs.FS, filepath.Join(cs.DataDir, scratchDirs[1])); err != nil {
			return nil, nil, err
		}
	}
	store, err := cs.openStore(scratchDirs[0], from, opts)
	if err != nil {
		return nil, nil, err
	}
	if from == nil {
		return store, &replay.State{World: world.New()}, nil
	}

	w, err := world.Load(from.Head, store.scanHot)
	if err != nil {
		return nil, nil, errors.Join(disk.Damaged(cs.Path(from.ID), "%v", err), store.Close())
	}
	store.coldRows = from.ColdRows
	store.hotEntries = from.HotEntries
	store.rewrittenMicros = from.RewrittenMicros
	store.forgetting = from.Forgetting
	if !opts.ReadOnly {
		store.storedImage = w.Image()
	}
	return store, &replay.State{Position: from.Position, World: w}, nil
}

// rewrittenNow is the rewrittenMicros of a store that has held only the rows that its next checkpoint will have. That
// checkpoint then counts as rewritten at its own time.
const rewrittenNow = -1

// Tables returns the store's finished tables by path. A compaction may delete any of them at any time.
func (s *Store) Tables() map[string]File {
	s.fs.mu.Lock()
	defer s.fs.mu.Unlock()
	tables := maps.Clone(s.fs.tables)
	maps.DeleteFunc(tables, func(path string, _ File) bool { return filepath.Dir(path) != s.dir })
	return tables
}

// scratchDirs are the two directories that a store can be in. Each Rewrite moves it to the other.
var scratchDirs = [...]string{"scratch", "scratch.next"}

// openStore opens Pebble in one of the scratchDirs, on the files of a checkpoint or, if from is nil, on none.
func (cs Checkpoints) openStore(dir string, from *Checkpoint, opts Options) (_ *Store, err error) {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	store := &Store{
		checkpoints:     cs,
		dir:             filepath.Join(cs.DataDir, dir),
		opts:            opts,
		fs:              &pebbleFS{FS: vfs.NewMem(), disk: cs.FS, tables: map[string]File{}},
		rewrittenMicros: rewrittenNow,
	}
	store.life, store.end = context.WithCancel(context.Background())
	if err := store.prepare(from); err != nil {
		return nil, err
	}
	store.pebbleOpts = store.pebbleOptions()
	store.pebbleOpts.ReadOnly = opts.ReadOnly && from != nil
	store.db, err = pebble.Open(store.dir, store.pebbleOpts)
	if err != nil {
		return nil, fmt.Errorf("open the checkpoint store: %w", store.asDamage(err))
	}
	store.rows = rows{store: store, reader: store.db}
	return store, nil
}

// prepare puts the files of a checkpoint, which may be nil, where Pebble will look for them.
func (s *Store) prepare(from *Checkpoint) error {
	if s.opts.ReadOnly && from != nil {
		s.dir = s.checkpoints.Path(from.ID)
	} else if !s.opts.ReadOnly {
		fsys := s.checkpoints.FS
		if err := errors.Join(disk.RemoveAll(fsys, s.dir), disk.MkdirAll(fsys, s.dir)); err != nil {
			return err
		}
	}
	if err := s.fs.MkdirAll(s.dir, 0o700); err != nil || from == nil {
		return err
	}
	for _, f := range from.Files {
		if err := s.importFile(filepath.Join(s.checkpoints.Path(from.ID), f.Name), f); err != nil {
			return err
		}
	}
	return nil
}

// importFile gives the store one file of a checkpoint. A table is hard-linked, or used in place if the store is
// read-only. Any other file is copied into memory.
func (s *Store) importFile(source string, f File) error {
	path := filepath.Join(s.dir, f.Name)
	if isTable(f.Name) {
		s.fs.setTable(path, f)
		if s.opts.ReadOnly {
			return nil
		}
		return s.checkpoints.FS.Link(source, path)
	}
	data, err := disk.ReadFile(s.checkpoints.FS, source)
	if err != nil {
		return err
	}
	return s.fs.writeMemory(path, data)
}

// Close ends the store's work and deletes its scratch directory.
func (s *Store) Close() error {
	s.end()
	s.background.Wait()
	s.frozen.Range(func(f, _ any) bool {
		f.(*Frozen).Close()
		return true
	})
	err := s.db.Close()
	if !s.opts.ReadOnly {
		_ = disk.RemoveAll(s.checkpoints.FS, s.dir) // the next start deletes what is left
	}
	return err
}

package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// pebbleFormat is fixed, so that a newer Pebble does not change what is stored.
	pebbleFormat = pebble.FormatFlushableIngestExcises
	cacheBytes   = 16 << 20
	// retryPause slows Pebble, which repeats a failed compaction at once and for ever.
	retryPause = time.Second
)

// Options say how a store is opened.
type Options struct {
	// ReadOnly reads the checkpoint where it is, and writes nothing.
	ReadOnly bool
	Logger   *slog.Logger
	// OnDamage is called each time that a table turns out to be damaged after Open.
	OnDamage func(error)
}

// Store is the rows of the latest checkpoint. Reads may run beside anything but Close.
type Store struct {
	rows
	shelf   Shelf
	dir     string
	opts    Options
	fs      *pebbleFS
	options *pebble.Options
	db      *pebble.DB
	closing chan struct{}
	damage  atomic.Pointer[error]

	writing    sync.Mutex
	stored     *world.Image // the hot rows that db has
	coldRows   int64
	hotEntries int64
	rewritten  int64 // as Checkpoint.RewrittenMicros, or rewrittenNow
	filters    filters
	frozen     sync.Map // the open *Frozen
}

// Open returns a store with the rows of a checkpoint, and the state that they hold.
// With no checkpoint, both are empty.
func (s Shelf) Open(from *Checkpoint, opts Options) (*Store, *replay.State, error) {
	if !opts.ReadOnly {
		if err := disk.RemoveAll(s.FS, filepath.Join(s.DataDir, scratchDirs[1])); err != nil {
			return nil, nil, err
		}
	}
	store, err := s.open(scratchDirs[0], from, opts)
	if err != nil {
		return nil, nil, err
	}
	if from == nil {
		return store, &replay.State{World: world.New()}, nil
	}
	w, err := world.Load(from.Head, store.scanHot)
	if err != nil {
		return nil, nil, errors.Join(disk.Damaged(s.Path(from.ID), "%v", err), store.Close())
	}
	store.coldRows = from.ColdRows
	store.hotEntries = from.HotEntries
	store.rewritten = from.RewrittenMicros
	if !opts.ReadOnly {
		store.stored = w.Image()
	}
	return store, &replay.State{Position: from.Position, World: w}, nil
}

// rewrittenNow marks a store that has held no row but those that its next checkpoint will have.
const rewrittenNow = -1

// Tables returns the store's finished tables by path. A compaction may delete any of them at any time.
func (s *Store) Tables() map[string]File {
	s.fs.mu.Lock()
	defer s.fs.mu.Unlock()
	tables := maps.Clone(s.fs.tables)
	maps.DeleteFunc(tables, func(path string, _ File) bool { return filepath.Dir(path) != s.dir })
	return tables
}

// scratchDirs are where a store is. Each rewriting moves it to the other.
var scratchDirs = [...]string{"scratch", "scratch.next"}

func (s Shelf) open(dir string, from *Checkpoint, opts Options) (_ *Store, err error) {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	store := &Store{
		shelf: s, dir: filepath.Join(s.DataDir, dir), opts: opts, closing: make(chan struct{}), rewritten: rewrittenNow,
		fs: &pebbleFS{FS: vfs.NewMem(), disk: s.FS, tables: map[string]File{}},
	}
	if err := store.prepare(from); err != nil {
		return nil, err
	}
	store.options = store.pebbleOptions()
	store.options.ReadOnly = opts.ReadOnly && from != nil
	store.db, err = pebble.Open(store.dir, store.options)
	if err != nil {
		return nil, fmt.Errorf("open the checkpoint store: %w", store.explain(err))
	}
	store.rows = rows{store, store.db}
	return store, nil
}

// prepare lays the files out for Pebble.
func (s *Store) prepare(from *Checkpoint) error {
	if s.opts.ReadOnly && from != nil {
		s.dir = s.shelf.Path(from.ID)
	} else if !s.opts.ReadOnly {
		if err := errors.Join(disk.RemoveAll(s.shelf.FS, s.dir), disk.MkdirAll(s.shelf.FS, s.dir)); err != nil {
			return err
		}
	}
	if err := s.fs.MkdirAll(s.dir, 0o700); err != nil || from == nil {
		return err
	}
	for _, f := range from.Files {
		if err := s.adopt(filepath.Join(s.shelf.Path(from.ID), f.Name), f); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) adopt(source string, f File) error {
	path := filepath.Join(s.dir, f.Name)
	if isTable(f.Name) {
		s.fs.setTable(path, f)
		if s.opts.ReadOnly {
			return nil
		}
		return s.shelf.FS.Link(source, path)
	}
	data, err := disk.ReadFile(s.shelf.FS, source)
	if err != nil {
		return err
	}
	return s.fs.writeMemory(path, data)
}

func (s *Store) pebbleOptions() *pebble.Options {
	o := &pebble.Options{
		FS:                 s.fs,
		Logger:             pebbleLogger{s.opts.Logger},
		FormatMajorVersion: pebbleFormat,
		CacheSize:          cacheBytes,
		// Rows arrive as whole tables, never through the log or the memtable.
		DisableWAL:          true,
		MemTableSize:        256 << 10,
		MaxManifestFileSize: 256 << 10,
		DisableTableStats:   true,
		// Syncing as it goes keeps a large table from holding up the journal's next sync.
		BytesPerSync: 2 << 20,
		// Few reads get past the filter, so trade their speed for less rewriting of random keys.
		L0CompactionThreshold: 32,
		L0StopWritesThreshold: 1 << 30,
		LBaseMaxBytes:         1 << 30,
		EventListener: &pebble.EventListener{
			BackgroundError: s.backgroundError,
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				err := disk.Damaged(info.Path, "%v", info.Details)
				s.damage.Store(&err)
				if s.opts.OnDamage != nil {
					s.opts.OnDamage(err)
				}
			},
		},
	}
	o.TargetFileSizes[0] = 16 << 20
	o.Experimental.ReadSamplingMultiplier = -1
	o.Levels[0] = pebble.LevelOptions{BlockSize: 16 << 10, FilterPolicy: bloom.FilterPolicy(10)}
	o.EnsureDefaults()
	return o
}

func (s *Store) backgroundError(err error) {
	s.opts.Logger.Error("the checkpoint store cannot compact its tables", "error", disk.Explain(err))
	select {
	case <-s.closing:
	case <-time.After(retryPause):
	}
}

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any)  { l.Debug(fmt.Sprintf(format, args...)) }
func (l pebbleLogger) Errorf(format string, args ...any) { l.Error(fmt.Sprintf(format, args...)) }

// Fatalf is left with Pebble's broken invariants, since its manifest cannot fail.
func (pebbleLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// explain names the file behind an error of damage.
func (s *Store) explain(err error) error {
	if !pebble.IsCorruptionError(err) {
		return err
	}
	if damage := s.damage.Load(); damage != nil {
		return *damage
	}
	return disk.Damaged(s.dir, "%v", err)
}

// scanHot reads the hot rows on one core while fn takes them on another.
func (s *Store) scanHot(fn world.RowFunc) (err error) {
	const chunkBytes, chunks = 256 << 10, 4
	full := make(chan []byte, chunks)
	empty := make(chan []byte, chunks)
	for range chunks - 1 {
		empty <- nil
	}
	var scanErr error
	go func() {
		defer close(full)
		var chunk []byte
		scanErr = s.scan([]byte{world.HotRows}, nil, func(key, value []byte) error {
			chunk = codec.AppendString(codec.AppendString(chunk, codec.View(key)), codec.View(value))
			if len(chunk) >= chunkBytes {
				full <- chunk
				chunk = <-empty
			}
			return nil
		})
		full <- chunk
	}()
	for chunk := range full {
		for r := codec.NewReader(chunk); err == nil && len(r.Rest()) > 0; {
			err = fn(r.Bytes(), r.Bytes())
		}
		empty <- chunk[:0]
	}
	return cmp.Or(scanErr, err)
}

// Close ends the store's work and deletes its scratch directory.
func (s *Store) Close() error {
	close(s.closing)
	s.filters.builder.Wait()
	s.frozen.Range(func(f, _ any) bool {
		f.(*Frozen).Close()
		return true
	})
	err := s.db.Close()
	if !s.opts.ReadOnly {
		_ = disk.RemoveAll(s.shelf.FS, s.dir) // the next start deletes what is left
	}
	return err
}

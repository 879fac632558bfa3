package snapshot

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/worlddb/worldd/internal/system/disk"
)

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
		// Few reads get past the Bloom filter, so their speed is traded for less rewriting of random keys.
		L0CompactionThreshold: 32,
		L0StopWritesThreshold: 1 << 30,
		LBaseMaxBytes:         1 << 30,
		EventListener: &pebble.EventListener{
			BackgroundError: s.backgroundError,
			DataCorruption:  s.noteCorruption,
		},
	}
	o.TargetFileSizes[0] = 16 << 20
	o.Experimental.ReadSamplingMultiplier = -1
	o.Levels[0] = pebble.LevelOptions{BlockSize: 16 << 10, FilterPolicy: bloom.FilterPolicy(10)}
	o.EnsureDefaults()
	return o
}

// backgroundError logs a failed compaction, and delays Pebble's next attempt.
func (s *Store) backgroundError(err error) {
	s.opts.Logger.Error("the checkpoint store cannot compact its tables", "error", disk.ExplainFull(err))
	select {
	case <-s.life.Done():
	case <-time.After(retryPause):
	}
}

// noteCorruption remembers which table Pebble found damaged, for asDamage, and reports it to Options.OnDamage.
func (s *Store) noteCorruption(info pebble.DataCorruptionInfo) {
	err := disk.Damaged(info.Path, "%v", info.Details)
	s.damage.Store(&err)
	if s.opts.OnDamage != nil {
		s.opts.OnDamage(err)
	}
}

// pebbleLogger implements pebble.Logger.
type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) { l.Debug(fmt.Sprintf(format, args...)) }

func (l pebbleLogger) Errorf(format string, args ...any) { l.Error(fmt.Sprintf(format, args...)) }

// Fatalf panics. Pebble's manifest is in memory and cannot fail, so only a broken invariant of Pebble's leads here.
func (pebbleLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// asDamage turns Pebble's corruption error into a DamageError that names the file, if that is known. It returns any
// other error unchanged.
func (s *Store) asDamage(err error) error {
	if !pebble.IsCorruptionError(err) {
		return err
	}
	if damage := s.damage.Load(); damage != nil {
		return *damage
	}
	return disk.Damaged(s.dir, "%v", err)
}

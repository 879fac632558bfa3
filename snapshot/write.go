package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Write stores the rows that have changed since the last image, and publishes a checkpoint at the given position. After
// a failure it can be called again, with the same image or a later one.
func (s *Store) Write(image *world.Image, at replay.Position) (*Checkpoint, error) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if err := s.storeImage(image); err != nil {
		return nil, err
	}
	if s.rewrittenMicros == rewrittenNow {
		s.rewrittenMicros = at.TimeMicros
	}
	c := &Checkpoint{
		Position:        at,
		Hash:            image.Hash,
		Head:            image.Head,
		ColdRows:        s.coldRows,
		HotEntries:      s.hotEntries,
		RewrittenMicros: s.rewrittenMicros,
		Forgetting:      s.forgetting,
	}
	if err := s.publish(c); err != nil {
		return nil, fmt.Errorf("publish a checkpoint: %w", err)
	}
	return c, nil
}

// Spill stores the changed rows as Write does, but publishes no checkpoint. It lets a long replay evict its cold rows
// from memory.
func (s *Store) Spill(image *world.Image) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.rewrittenMicros = max(s.rewrittenMicros, 0) // later events may delete some of these rows
	return s.storeImage(image)
}

// storeImage brings Pebble's rows up to an image, and then does the upkeep that is due.
func (s *Store) storeImage(image *world.Image) error {
	coldRowsBefore := s.coldRows
	if err := s.ingest(image); err != nil {
		return fmt.Errorf("write a checkpoint: %w", err)
	}
	s.storedImage = image.Hot()
	s.storedImage.KeyFloor = image.KeyFloor
	s.forget(image, s.coldRows-coldRowsBefore)
	s.resizeFilter()
	s.compactHot(image.HotRows())
	return nil
}

// minDeadEntries is the number of old versions and deletions of hot rows that is too small to be worth a compaction.
var minDeadEntries int64 = 200_000

// compactHot drops the old versions and deletions of hot rows once they outnumber a quarter of the live rows plus
// minDeadEntries. A start reads them all, and Pebble by itself would keep the deletions of a million hibernated
// accounts for a long time.
func (s *Store) compactHot(rows int64) {
	if s.hotEntries < rows+rows/4+minDeadEntries {
		return
	}
	if err := s.db.Compact(context.Background(), []byte{world.HotRows}, []byte{0xff}, false); err != nil {
		s.opts.Logger.Warn("cannot compact the checkpoint store; the next start will be slower",
			"error", disk.ExplainFull(s.asDamage(err)))
		return
	}
	s.hotEntries = rows
}

// ingest hands Pebble the changes as sorted tables, which is atomic and skips its memtable.
// Hot and cold rows get a table each, so that compacting one does not rewrite the other.
func (s *Store) ingest(image *world.Image) (err error) {
	var paths []string
	var table *sstable.Writer
	var cold bool // whether table holds cold rows
	finish := func() (err error) {
		if table != nil {
			err = table.Close()
			table = nil
		}
		return err
	}

	err = image.Changes(s.storedImage, func(key, value []byte, deleted bool) (err error) {
		if isCold := key[0] < world.HotRows; table == nil || cold != isCold {
			if err := finish(); err != nil {
				return err
			}
			cold = isCold
			paths = append(paths, filepath.Join(s.dir, fmt.Sprintf("changes-%d.sst", len(paths))))
			table, err = s.newTable(paths[len(paths)-1])
			if err != nil {
				return err
			}
		}
		if !cold {
			s.hotEntries++
		}
		if deleted {
			return table.Delete(key)
		}
		if cold && key[0] >= world.FilteredRows {
			s.filters.add(key)
			s.countColdRow(key, value)
		}
		return table.Set(key, value)
	})
	err = errors.Join(err, finish())

	if err == nil && len(paths) > 0 {
		err = s.asDamage(s.db.Ingest(context.Background(), paths))
	}
	for _, path := range paths {
		_ = s.fs.Remove(path) // Pebble has moved it, unless something failed
	}
	return err
}

// countColdRow counts a row that the filter covers.
func (s *Store) countColdRow(key, value []byte) {
	s.coldRows++
	if isDated(key, value) {
		s.forgetting.DatedRows++
	}
}

func (s *Store) newTable(path string) (*sstable.Writer, error) {
	f, err := s.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	f = vfs.NewSyncingFile(f, vfs.SyncingFileOptions{BytesPerSync: s.pebbleOpts.BytesPerSync})
	opts := s.pebbleOpts.MakeWriterOptions(0, s.db.TableFormat())
	return sstable.NewWriter(objstorageprovider.NewFileWritable(f), opts), nil
}

// publish makes a checkpoint of the store's current files, and fills in c.ID and c.Files.
func (s *Store) publish(c *Checkpoint) (err error) {
	c.ID, err = s.checkpoints.begin()
	if err != nil {
		return err
	}
	dir := s.checkpoints.Path(c.ID) + partialSuffix
	defer func() {
		names, _ := s.fs.List(dir)
		for _, name := range names {
			s.fs.forgetTable(filepath.Join(dir, name))
		}
		_ = s.fs.RemoveAll(dir) // this removes only the files that are in memory
		if err != nil {
			_ = disk.RemoveAll(s.checkpoints.FS, dir) // if this fails, Sweep removes the rest
		}
	}()

	// Pebble links the tables on the disk, and copies its other files in memory.
	if err := s.db.Checkpoint(dir); err != nil {
		return err
	}
	names, err := s.fs.List(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		f, err := s.persist(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		c.Files = append(c.Files, f)
	}
	return s.checkpoints.publish(c)
}

// persist writes one file of a new checkpoint from memory to the disk, and returns its description. A table is on the
// disk already.
func (s *Store) persist(path string) (File, error) {
	if isTable(path) {
		return s.fs.table(path), nil
	}
	data, err := s.fs.readMemory(path)
	if err != nil {
		return File{}, err
	}
	file := File{Name: filepath.Base(path), Size: int64(len(data)), CRC: disk.Checksum(0, data)}
	return file, disk.WriteFile(s.checkpoints.FS, path, data)
}

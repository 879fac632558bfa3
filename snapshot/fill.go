package snapshot

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/worlddb/worldd/world"
)

// fillTableBytes is the size of rows after which fill begins another table.
const fillTableBytes = 64 << 20

// fill stores the rows that the function produces. They must come in runs, each of which is in key order.
func (s *Store) fill(rows func(world.RowFunc) error) error {
	path := filepath.Join(s.dir, "fill.sst")
	var table *sstable.Writer
	var last []byte // the previous key
	var size int    // of the rows in table
	finish := func() (err error) {
		if table == nil {
			return nil
		}
		err = table.Close()
		table = nil
		size = 0
		if err != nil {
			return err
		}
		return s.asDamage(s.db.Ingest(context.Background(), []string{path}))
	}

	err := rows(func(key, value []byte) (err error) {
		hot := key[0] >= world.HotRows
		// A table is sorted, and holds either cold rows or hot rows.
		endsRun := table != nil && (bytes.Compare(key, last) <= 0 || hot && last[0] < world.HotRows)
		if table == nil || size > fillTableBytes || endsRun {
			if err := finish(); err != nil {
				return err
			}
			table, err = s.newTable(path)
			if err != nil {
				return err
			}
		}
		last = append(last[:0], key...)
		size += len(key) + len(value)
		if hot {
			s.hotEntries++
		} else if key[0] >= world.FilteredRows {
			s.countColdRow(key, value)
		}
		return table.Set(key, value)
	})
	return errors.Join(err, finish())
}

// Fill makes a store from the rows that World.Copy produced, such as a backup's, and loads their world. The rows
// function passes each row to its argument, and returns the world's head.
func (cs Checkpoints) Fill(opts Options, rows func(world.RowFunc) ([]byte, error)) (*Store, *world.World, error) {
	store, _, err := cs.Open(nil, opts)
	if err != nil {
		return nil, nil, err
	}
	var head []byte
	err = store.fill(func(fn world.RowFunc) (err error) {
		head, err = rows(fn)
		return err
	})
	if err != nil {
		return nil, nil, errors.Join(err, store.Close())
	}
	w, err := world.Load(head, store.scanHot)
	if err != nil {
		return nil, nil, errors.Join(err, store.Close())
	}
	store.storedImage = w.Image()
	store.rewrittenMicros = 0 // an archive's events may delete some of these rows
	return store, w, nil
}

// Rewrite returns a second store with the same rows. Its files have no trace of the rows that were replaced, deleted or
// forgotten, which a compaction does not promise. Neither store may be written until one of the two is closed.
func (s *Store) Rewrite(ctx context.Context) (*Store, error) {
	dir := scratchDirs[0]
	if filepath.Base(s.dir) == dir {
		dir = scratchDirs[1]
	}
	fresh, err := s.checkpoints.openStore(dir, nil, s.opts)
	if err != nil {
		return nil, err
	}
	var floor int64
	if s.storedImage != nil {
		floor = s.storedImage.KeyFloor
	}
	err = fresh.fill(func(fn world.RowFunc) error {
		return s.scan(nil, nil, func(key, value []byte) error {
			if err := ctx.Err(); err != nil || world.IsForgotten(key, value, floor) {
				return err
			}
			return fn(key, value)
		})
	})
	if err != nil {
		return nil, errors.Join(err, fresh.Close())
	}
	fresh.storedImage = s.storedImage
	if filter := s.filters.ready.Load(); filter != nil {
		fresh.filters.ready.Store(filter)
		fresh.filters.stale = s.filters.stale + s.coldRows - fresh.coldRows
	} else {
		fresh.StartFilter()
	}
	return fresh, nil
}

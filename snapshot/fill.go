package snapshot

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/worlddb/worldd/world"
)

const fillTableBytes = 64 << 20

// fill stores rows that come in runs, each in key order.
func (s *Store) fill(rows func(world.RowFunc) error) error {
	path := filepath.Join(s.dir, "fill.sst")
	var table *sstable.Writer
	var last []byte
	var size int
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
		return s.explain(s.db.Ingest(context.Background(), []string{path}))
	}
	err := rows(func(key, value []byte) (err error) {
		hot := key[0] >= world.HotRows
		if table == nil || size > fillTableBytes || bytes.Compare(key, last) <= 0 || hot && last[0] < world.HotRows {
			if err := finish(); err != nil {
				return err
			} else if table, err = s.newTable(path); err != nil {
				return err
			}
		}
		last = append(last[:0], key...)
		size = size + len(key) + len(value)
		if hot {
			s.hotEntries++
		} else if key[0] >= world.SoughtRows {
			s.coldRows++
		}
		return table.Set(key, value)
	})
	return errors.Join(err, finish())
}

// Fill makes a store of the rows that World.Copy gave, and loads their world. Rows returns the head.
func (s Shelf) Fill(opts Options, rows func(world.RowFunc) (head []byte, err error)) (store *Store, w *world.World, err error) {
	store, _, err = s.Open(nil, opts)
	if err != nil {
		return nil, nil, err
	}
	var head []byte
	err = store.fill(func(fn world.RowFunc) (err error) {
		head, err = rows(fn)
		return err
	})
	if err == nil {
		w, err = world.Load(head, store.scanHot)
	}
	if err != nil {
		return nil, nil, errors.Join(err, store.Close())
	}
	store.stored = w.Image()
	store.rewritten = 0 // an archive's events may delete some of these rows
	return store, w, nil
}

// Rewrite returns a second store with the same rows. Its files have no trace of those that were replaced or deleted,
// which a compaction does not promise. Nothing may write until one of the two is closed.
func (s *Store) Rewrite(ctx context.Context) (*Store, error) {
	dir := scratchDirs[0]
	if filepath.Base(s.dir) == dir {
		dir = scratchDirs[1]
	}
	fresh, err := s.shelf.open(dir, nil, s.opts)
	if err != nil {
		return nil, err
	}
	err = fresh.fill(func(fn world.RowFunc) error {
		return s.scan(nil, nil, func(key, value []byte) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return fn(key, value)
		})
	})
	if err != nil {
		return nil, errors.Join(err, fresh.Close())
	}
	fresh.stored = s.stored
	if filter := s.filters.ready.Load(); filter != nil {
		fresh.filters.ready.Store(filter)
	} else {
		fresh.StartFilter()
	}
	return fresh, nil
}

// HasFrozen reports whether a long read has the store.
func (s *Store) HasFrozen() (has bool) {
	s.frozen.Range(func(_, _ any) bool {
		has = true
		return false
	})
	return has
}

package engine

import (
	"bytes"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// Frozen is the committed world at one moment, for a long read.
type Frozen struct {
	replay.State
	committed *Committed
	store     *snapshot.Store
	rows      *snapshot.Frozen
}

// Freeze returns the world as it is now, in constant time. The caller must close it.
func (c *Committed) Freeze() (f *Frozen, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return nil, c.failure
	}
	err = c.withStore(func(store *snapshot.Store) error {
		f = &Frozen{
			State:     replay.State{Position: c.state.Position, World: c.state.World.Working()},
			committed: c,
			store:     store,
			rows:      store.Freeze(),
		}
		return nil
	})
	return f, err
}

// whileOpen calls fn while the frozen store is held open. It fails if that store has been closed or replaced.
func (f *Frozen) whileOpen(fn func() error) error {
	return f.committed.withStore(func(store *snapshot.Store) error {
		if store != f.store {
			return ErrUnavailable
		}
		return fn()
	})
}

// Get returns a cold row that the frozen world does not have in memory.
func (f *Frozen) Get(key []byte) (value []byte, err error) {
	err = f.whileOpen(func() (err error) {
		value, err = f.rows.Get(key)
		return err
	})
	return value, err
}

// Keys lists up to limit keys of the stored cold rows, beginning at from.
func (f *Frozen) Keys(from []byte, limit int) (keys []string, err error) {
	err = f.whileOpen(func() (err error) {
		keys, err = f.rows.Keys(from, limit)
		return err
	})
	return keys, err
}

// ScanCold calls fn with every stored cold row, in key order. It reads a page at a time, so that a slow fn holds no
// lock.
func (f *Frozen) ScanCold(fn world.RowFunc) error {
	const pageBytes = 1 << 20
	var from, page []byte
	for {
		err := f.whileOpen(func() error {
			return f.rows.ScanColdFrom(from, func(key, value []byte) error {
				if len(page) >= pageBytes {
					from = bytes.Clone(key)
					return errUnread // the page is full, and more rows follow
				}
				page = codec.AppendString(page, codec.View(key))
				page = codec.AppendString(page, codec.View(value))
				return nil
			})
		})
		for r := codec.NewReader(page); len(r.Rest()) > 0; {
			if err := fn(r.Bytes(), r.Bytes()); err != nil {
				return err
			}
		}
		page = page[:0]
		if !errors.Is(err, errUnread) {
			return err
		}
	}
}

// Close releases the frozen rows. A store that has been closed has released them already.
func (f *Frozen) Close() {
	_ = f.whileOpen(func() error {
		f.rows.Close()
		return nil
	})
}

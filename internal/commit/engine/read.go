package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

var errUnread = errors.New("the row has not been read yet")

// lookup answers from the reads that it has made of the store, and notes the first that it has not.
type lookup struct {
	rows    map[string][]byte
	keys    map[listing][]string
	pending func(*snapshot.Store) error
}

type listing struct {
	from  string
	limit int
}

func (l *lookup) Get(key []byte) ([]byte, error) {
	name := string(key)
	if value, read := l.rows[name]; read {
		return value, nil
	}
	l.pending = func(store *snapshot.Store) (err error) {
		l.rows[name], err = store.Get([]byte(name))
		return err
	}
	return nil, errUnread
}

func (l *lookup) Keys(from []byte, limit int) ([]string, error) {
	asked := listing{string(from), limit}
	if keys, read := l.keys[asked]; read {
		return keys, nil
	}
	l.pending = func(store *snapshot.Store) (err error) {
		l.keys[asked], err = store.Keys([]byte(asked.from), limit)
		return err
	}
	return nil, errUnread
}

// ViewCold is View with the rows below the state. No commit waits for the disk: a read
// that needs it fails, is made outside the lock, and fn runs again. It must return that error.
func (c *Committed) ViewCold(fn func(*replay.State, world.ColdIndex) error) error {
	var l lookup
	for evictions := uint64(0); ; {
		err := c.View(func(s *replay.State) error {
			// What was read before an eviction may be older than the rows that have left memory.
			if evictions != c.evictions {
				l = lookup{}
				evictions = c.evictions
			}
			return fn(s, &l)
		})
		if !errors.Is(err, errUnread) {
			return err
		}
		if l.rows == nil {
			l.rows = map[string][]byte{}
			l.keys = map[listing][]string{}
		}
		if err := c.withStore(l.pending); err != nil {
			return err
		}
	}
}

func (c *Committed) withStore(fn func(*snapshot.Store) error) error {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	if c.store == nil {
		return ErrUnavailable
	}
	return fn(c.store)
}

// Read calls fn with a world that has the thing which find looks for, or that lacks it
// because it does not exist. If a sleeper holds it, that world has only the sleeper, who sleeps on.
func (c *Committed) Read(find func(*world.World, world.Cold) (*world.Sleeper, error), fn func(*world.World) error) error {
	var sleeper *world.Sleeper
	var blank *world.World
	err := c.ViewCold(func(s *replay.State, cold world.ColdIndex) (err error) {
		sleeper, err = find(s.World, cold)
		if err != nil {
			return err
		}
		if sleeper == nil {
			return fn(s.World)
		}
		blank = s.World.Blank()
		return nil
	})
	if err != nil || sleeper == nil {
		return err
	}
	if sleeper.Vaulted {
		if err := c.fetch([]*world.Sleeper{sleeper}); err != nil {
			return outOfReach(sleeper, err)
		}
	}
	if err := blank.Show(sleeper); err != nil {
		return err
	}
	return fn(blank)
}

// ErrOutOfReach is in the error for a request that needs an account whose blob cannot be fetched now.
var ErrOutOfReach = errors.New("is hibernated in Postgres, which cannot be read")

func outOfReach(s *world.Sleeper, cause error) error {
	return fmt.Errorf("the account %s %w: %w", s.Account, ErrOutOfReach, cause)
}

// Frozen is the committed world at one moment, for a long read.
type Frozen struct {
	replay.State
	committed *Committed
	store     *snapshot.Store
	rows      *snapshot.Frozen
}

// Freeze returns the world as it is now. It takes constant time. The caller closes it.
func (c *Committed) Freeze() (f *Frozen, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return nil, c.failure
	}
	err = c.withStore(func(store *snapshot.Store) error {
		f = &Frozen{replay.State{Position: c.state.Position, World: c.state.World.Working()}, c, store, store.Freeze()}
		return nil
	})
	return f, err
}

func (f *Frozen) with(fn func() error) error {
	return f.committed.withStore(func(store *snapshot.Store) error {
		if store != f.store {
			return ErrUnavailable
		}
		return fn()
	})
}

// Get finds a cold row that the world does not have in memory.
func (f *Frozen) Get(key []byte) (value []byte, err error) {
	err = f.with(func() (err error) {
		value, err = f.rows.Get(key)
		return err
	})
	return value, err
}

// Keys lists such rows.
func (f *Frozen) Keys(from []byte, limit int) (keys []string, err error) {
	err = f.with(func() (err error) {
		keys, err = f.rows.Keys(from, limit)
		return err
	})
	return keys, err
}

// ScanCold gives them all, in key order. It reads a page at a time, so that a slow fn holds no lock.
func (f *Frozen) ScanCold(fn world.RowFunc) error {
	const pageBytes = 1 << 20
	var from, page []byte
	for {
		err := f.with(func() error {
			return f.rows.ScanColdFrom(from, func(key, value []byte) error {
				if len(page) >= pageBytes {
					from = bytes.Clone(key)
					return errUnread
				}
				page = codec.AppendString(codec.AppendString(page, codec.View(key)), codec.View(value))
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

// Close releases the rows. A store that has been closed has done so itself.
func (f *Frozen) Close() {
	_ = f.with(func() error {
		f.rows.Close()
		return nil
	})
}

// CopyAccounts returns the awake accounts as they are now, for a read that is too long to hold up commits.
// It takes constant time, but each later commit copies what it changes, so it is not for every read.
func (c *Committed) CopyAccounts() (*world.World, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return nil, c.failure
	}
	return c.state.World.CopyAccounts(), nil
}

// FindSleeper returns the hibernated account that has an id, or nil, and the seq at which that is so.
func (c *Committed) FindSleeper(account string) (sleeper *world.Sleeper, seq uint64, err error) {
	err = c.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
		sleeper, err = state.World.FindSleeper(cold, account)
		seq = state.Seq
		return err
	})
	return sleeper, seq, err
}

// SleeperCount returns the number of hibernated accounts, and how many of them have left the checkpoints.
func (c *Committed) SleeperCount() (all, vaulted int64) {
	_ = c.View(func(s *replay.State) error { // a world that has been closed has none
		all, vaulted = s.World.SleeperCount()
		return nil
	})
	return all, vaulted
}

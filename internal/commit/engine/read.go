package engine

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// errUnread interrupts a function that needs a read from the store, so that the read can be made outside the lock.
var errUnread = errors.New("the row has not been read yet")

// deferredReads is a world.ColdIndex that never touches the disk. It answers from the reads that have been made for it.
// Any other read fails with errUnread, and is left in pending.
type deferredReads struct {
	rows    map[string][]byte
	keys    map[listing][]string
	pending func(*snapshot.Store) error
}

// listing is the arguments of a call to Keys.
type listing struct {
	from  string
	limit int
}

// Get implements world.Cold.
func (l *deferredReads) Get(key []byte) ([]byte, error) {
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

// Keys implements world.ColdIndex.
func (l *deferredReads) Keys(from []byte, limit int) ([]string, error) {
	asked := listing{from: string(from), limit: limit}
	if keys, read := l.keys[asked]; read {
		return keys, nil
	}
	l.pending = func(store *snapshot.Store) (err error) {
		l.keys[asked], err = store.Keys([]byte(asked.from), limit)
		return err
	}
	return nil, errUnread
}

// ViewCold is like View, and also gives fn the cold rows. No commit waits for the disk: a read that needs the disk
// fails, is made outside the lock, and then fn runs again. So fn must return the error of any read that fails.
func (c *Committed) ViewCold(fn func(*replay.State, world.ColdIndex) error) error {
	var reads deferredReads
	var evictions uint64
	for {
		err := c.View(func(s *replay.State) error {
			// What was read before an eviction may be older than the rows that have left memory.
			if evictions != c.evictions {
				reads = deferredReads{}
				evictions = c.evictions
			}
			return fn(s, &reads)
		})
		if !errors.Is(err, errUnread) {
			return err
		}

		if reads.rows == nil {
			reads.rows = map[string][]byte{}
			reads.keys = map[listing][]string{}
		}
		if err := c.withStore(reads.pending); err != nil {
			return err
		}
	}
}

// withStore calls fn with the store, which cannot be closed or replaced until fn returns.
func (c *Committed) withStore(fn func(*snapshot.Store) error) error {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	if c.store == nil {
		return ErrUnavailable
	}
	return fn(c.store)
}

// Read calls fn with a world in which to read one thing, such as an account or an item, and wakes no account. find
// returns the sleeper that holds the thing, or nil. With nil, fn gets the committed world. Otherwise it gets a
// temporary world that has only that sleeper's account.
func (c *Committed) Read(
	find func(*world.World, world.Cold) (*world.Sleeper, error),
	fn func(*world.World) error,
) error {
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
		if err := c.FetchBlob(sleeper); err != nil {
			return err
		}
	}
	if err := blank.LoadSleeper(sleeper); err != nil {
		return err
	}
	return fn(blank)
}

// ErrOutOfReach is wrapped by the error for a request that needs an account whose blob cannot be fetched now.
var ErrOutOfReach = errors.New("is hibernated in Postgres, which cannot be read")

func outOfReach(s *world.Sleeper, cause error) error {
	return fmt.Errorf("the account %s %w: %w", s.Account, ErrOutOfReach, cause)
}

// CopyAccounts returns the awake accounts as they are now, for a read that is too long to hold up commits. It takes
// constant time, but each later commit must copy what it changes, so short reads should use View.
func (c *Committed) CopyAccounts() (*world.World, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return nil, c.failure
	}
	return c.state.World.CopyAccounts(), nil
}

// FindSleeper returns an account's sleeper, or nil if it is not hibernated, and the seq at which it looked.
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

package engine

import (
	"context"
	"errors"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// Checkpoint writes a checkpoint of the world as it is now, and then evicts the cold rows that it covers. Commits wait
// only while the image is taken, and pause is how long that took. Calls must not overlap.
func (c *Committed) Checkpoint() (_ *snapshot.Checkpoint, pause time.Duration, _ error) {
	c.mu.Lock()
	began := time.Now()
	image := c.state.World.Image()
	at := c.state.Position
	err := c.failure
	c.mu.Unlock()
	pause = time.Since(began)
	if err != nil {
		return nil, pause, err
	}

	checkpoint, err := c.store.Write(image, at)
	if err != nil {
		return checkpoint, pause, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.World.Evict(image.Seq)
	c.evictions++
	c.checkpointSeq.Store(image.Seq)
	return checkpoint, pause, nil
}

// ErrLongRead reports that the store cannot be replaced, because a long read such as a backup has frozen it.
var ErrLongRead = errors.New("a long read is under way")

// Rewrite replaces the store with a copy whose files hold only its live rows. It must not overlap with Checkpoint.
func (c *Committed) Rewrite(ctx context.Context) error {
	old := c.store
	if old.HasFrozen() {
		return ErrLongRead
	}
	fresh, err := old.Rewrite(ctx)
	if err != nil {
		return err
	}

	unused := old
	c.storeMu.Lock()
	if old.HasFrozen() { // a long read has begun during the rewrite
		unused = fresh
		err = ErrLongRead
	} else {
		c.store = fresh
	}
	c.storeMu.Unlock()
	return errors.Join(err, unused.Close())
}

// Replace swaps the world and its store for the ones that open returns. The old ones are dropped first, so that memory
// never holds both. open is called with the old world's index and hash. Replace must not overlap with Checkpoint.
func (c *Committed) Replace(open func(index uint64, hash string) (*snapshot.Store, *replay.State, error)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.storeMu.Lock()
	defer c.storeMu.Unlock()
	defer c.noteChange()
	if c.failure != nil {
		return c.failure
	}

	c.evictions++
	hash := c.state.World.Hash()
	onNotice := c.state.OnNotice
	err := c.store.Close()
	c.store = nil
	c.state = &replay.State{Position: c.state.Position, World: world.New()}
	if err != nil {
		c.failure = err
		return err
	}

	store, state, err := open(c.state.Index, hash)
	if err != nil {
		c.failure = err
		return err
	}
	c.store = store
	c.state = state
	state.OnNotice = onNotice
	store.StartFilter()
	return nil
}

// Tables returns the files of the store that holds the cold rows, by path.
func (c *Committed) Tables() (tables map[string]snapshot.File) {
	_ = c.withStore(func(store *snapshot.Store) error { // a store that has been closed has none
		tables = store.Tables()
		return nil
	})
	return tables
}

// ResumeFilter restarts the build of the store's Bloom filter of old keys, if damage has stopped it.
func (c *Committed) ResumeFilter() {
	_ = c.withStore(func(store *snapshot.Store) error { // a store that has been closed needs none
		store.StartFilter()
		return nil
	})
}

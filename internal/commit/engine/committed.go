// Package engine implements the commit protocol.
//
// The committed world changes only by applying the Raft log, and everything that leaves the server reads it. During an
// Epoch, the leader decides transactions on a working world that runs ahead of the log, and answers each caller once
// the log has accepted the caller's batch. On any doubt the leader discards the epoch with its working world. No batch
// is proposed twice.
//
// To follow one transaction, start at Epoch.Execute in execute.go, and go on to Epoch.commit in batch.go and
// Committed.Apply in committed.go.
package engine

import (
	"sync"
	"sync/atomic"

	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// Committed is the committed world, with the store that holds its cold rows. It is safe for concurrent use.
type Committed struct {
	mu    sync.RWMutex
	state *replay.State
	// appliedBytes counts the bytes of log that have been applied since the process began.
	appliedBytes int64
	// changed is closed at the next change of state. It is nil while nobody waits.
	changed chan struct{}
	// failure, once set, is returned in place of the state.
	failure error
	// hotSnapshot is nil unless somebody has asked for a snapshot since the last change of state.
	hotSnapshot *world.Snapshot
	// evictions counts the times that cold rows have left memory.
	evictions  uint64
	fetchBlobs func([]*world.Sleeper) error
	ticked     chan struct{}

	// storeMu guards store. It is separate from mu, so that a slow read does not hold up commits.
	storeMu sync.RWMutex
	store   *snapshot.Store
	// checkpointSeq is the seq of the last checkpoint written.
	checkpointSeq atomic.Uint64
}

// NewCommitted takes ownership of a recovered state and its store.
// fetchBlobs must fill in the blobs of vaulted sleepers, and return in bounded time.
func NewCommitted(state *replay.State, store *snapshot.Store, fetchBlobs func([]*world.Sleeper) error) *Committed {
	return &Committed{state: state, store: store, fetchBlobs: fetchBlobs, ticked: make(chan struct{}, 1)}
}

// Applied is the result of applying an entry: the verdict on it, and the position after it.
type Applied struct {
	Verdict replay.Verdict
	At      replay.Position
}

// Apply applies a committed entry. After an error the world is unusable, and every later call returns that error.
func (c *Committed) Apply(e journal.Entry) (Applied, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var verdict replay.Verdict
	// Raft may have queued entries that a checkpoint from the leader has overtaken since.
	if c.failure == nil && e.Index > c.state.Index {
		before, _ := c.state.World.Clock()
		verdict, c.failure = c.state.Apply(e)
		if tick, _ := c.state.World.Clock(); tick != before && len(c.ticked) == 0 {
			c.ticked <- struct{}{}
		}
	}
	c.appliedBytes += int64(len(e.Data))
	c.noteChange()
	return Applied{Verdict: verdict, At: c.state.Position}, c.failure
}

// Ticked returns a channel that signals when a tick has been applied. It serves a single reader.
func (c *Committed) Ticked() <-chan struct{} { return c.ticked }

// noteChange drops the snapshot, and closes the channel that Watch has handed out. The caller holds mu.
func (c *Committed) noteChange() {
	c.hotSnapshot = nil
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// View calls fn with the state, which fn must neither change nor keep.
func (c *Committed) View(fn func(*replay.State) error) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.failure != nil {
		return c.failure
	}
	return fn(c.state)
}

// Position returns the position of the last entry applied, and the bytes of log applied since the process began.
func (c *Committed) Position() (replay.Position, int64) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.state.Position, c.appliedBytes
}

// Watch returns the position of the last entry applied, and a channel that closes when the next is applied.
func (c *Committed) Watch() (replay.Position, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changed == nil {
		c.changed = make(chan struct{})
	}
	return c.state.Position, c.changed
}

// Get returns a committed cold row. It looks in memory and then in the store: a row leaves memory only once the store
// has it, so a search in that order cannot miss it.
func (c *Committed) Get(key []byte) ([]byte, error) {
	c.mu.RLock()
	value, found := c.state.World.Recent(key)
	err := c.failure
	c.mu.RUnlock()
	if found || err != nil {
		return value, err
	}
	return storedRows{c}.Get(key)
}

// storedRows reads only the cold rows of the last checkpoint. A working world has all later cold rows itself, so
// deciding a transaction never waits for the log to be applied.
type storedRows struct{ *Committed }

// Get implements world.Cold.
func (c storedRows) Get(key []byte) ([]byte, error) {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	if c.store == nil {
		return nil, ErrUnavailable
	}
	return c.store.Get(key)
}

// Prefetch brings the cold rows that the requests need into the store's cache, so that no caller waits for the disk
// while it holds the working world.
func (c *Committed) Prefetch(requests []world.Request) {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	warm := func(key []byte) { _, _ = c.store.Get(key) } // Execute will meet the same error
	var key []byte
	for i := 0; i < len(requests) && c.store != nil; i++ {
		if requests[i].Err == nil {
			key = requests[i].Prefetch(warm, key)
		}
	}
}

// cloneWorking returns a working world that is a copy-on-write clone of the committed one, and its position.
func (c *Committed) cloneWorking() (*world.World, replay.Position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.World.Working(), c.state.Position
}

// Close closes the store. Every later read fails with ErrUnavailable.
func (c *Committed) Close() error {
	c.mu.Lock()
	c.failure = ErrUnavailable
	c.hotSnapshot = nil
	c.mu.Unlock()
	c.storeMu.Lock()
	defer c.storeMu.Unlock()
	store := c.store
	c.store = nil
	if store == nil {
		return nil
	}
	return store.Close()
}

// Package engine is the commit protocol.
//
// The committed world changes only by applying the log, and everything that leaves
// the server reads it. The leader decides transactions on a working world that runs
// ahead, in an Epoch, and answers once the log has accepted their batch. On any doubt
// it throws the epoch away with its working world. No batch is proposed twice.
package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/snapshot"
	"github.com/worlddb/worldd/world"
)

// Committed is the committed world, with the store that holds its cold rows.
type Committed struct {
	mu      sync.RWMutex
	state   *replay.State
	applied int64         // bytes of log, since the process began
	changed chan struct{} // made when someone waits
	failure error
	// evictions counts the times that cold rows have left memory.
	evictions uint64
	fetch     func([]*world.Sleeper) error
	ticked    chan struct{}

	storeMu   sync.RWMutex // apart from mu, so that a slow read does not hold up commits
	store     *snapshot.Store
	published atomic.Uint64 // the seq of the last checkpoint written
}

// NewCommitted takes over a recovered state and its store. Fetch fills in the blobs that the vault has, in bounded time.
func NewCommitted(state *replay.State, store *snapshot.Store, fetch func([]*world.Sleeper) error) *Committed {
	return &Committed{state: state, store: store, fetch: fetch, ticked: make(chan struct{}, 1)}
}

// Applied is what came of an entry.
type Applied struct {
	Verdict replay.Verdict
	At      replay.Position
}

// Apply plays a committed entry. After one error the world is unusable, and every call gives that error.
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
	c.applied += int64(len(e.Data))
	c.announce()
	return Applied{verdict, c.state.Position}, c.failure
}

// Ticked tells one reader that a tick has been applied.
func (c *Committed) Ticked() <-chan struct{} { return c.ticked }

func (c *Committed) announce() {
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

// Position returns the place of the last entry applied, and the bytes of log applied since the process began.
func (c *Committed) Position() (replay.Position, int64) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.state.Position, c.applied
}

// Watch returns the place of the last entry applied, and a channel that closes at the next.
func (c *Committed) Watch() (replay.Position, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changed == nil {
		c.changed = make(chan struct{})
	}
	return c.state.Position, c.changed
}

// Get finds a committed cold row. A row leaves memory only once the store has it,
// so a search in that order cannot miss it.
func (c *Committed) Get(key []byte) ([]byte, error) {
	c.mu.RLock()
	value, found := c.state.World.Recent(key)
	err := c.failure
	c.mu.RUnlock()
	if found || err != nil {
		return value, err
	}
	return stored{c}.Get(key)
}

// stored finds the cold rows of the last checkpoint. A working world has all later
// ones itself, so deciding never waits for applying.
type stored struct{ *Committed }

func (c stored) Get(key []byte) ([]byte, error) {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	if c.store == nil {
		return nil, ErrUnavailable
	}
	return c.store.Get(key)
}

// Prefetch brings the cold rows that requests need into the store's cache, so that
// no caller waits for the disk while it has the working world.
func (c *Committed) Prefetch(requests []world.Request) {
	c.storeMu.RLock()
	defer c.storeMu.RUnlock()
	warm := func(key []byte) { _, _ = c.store.Get(key) } // Execute meets the same error
	var key []byte
	for i := 0; i < len(requests) && c.store != nil; i++ {
		if requests[i].Err == nil {
			key = requests[i].Prefetch(warm, key)
		}
	}
}

// Checkpoint publishes the world as it is now. It holds up commits only to take
// an image, and tells for how long. Calls must not overlap.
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
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.state.World.Evict(image.Seq)
		c.evictions++
		c.published.Store(image.Seq)
	}
	return checkpoint, pause, err
}

// ErrLongRead reports that a backup or the like has the store.
var ErrLongRead = errors.New("a long read is under way")

// Rewrite replaces the store with one whose files hold only the rows that it has. It must not overlap with Checkpoint.
func (c *Committed) Rewrite(ctx context.Context) error {
	old := c.store
	if old.HasFrozen() {
		return ErrLongRead
	}
	fresh, err := old.Rewrite(ctx)
	if err != nil {
		return err
	}
	c.storeMu.Lock()
	if old.HasFrozen() {
		old = fresh
		err = ErrLongRead
	} else {
		c.store = fresh
	}
	c.storeMu.Unlock()
	return errors.Join(err, old.Close())
}

func (c *Committed) working() (*world.World, replay.Position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.World.Working(), c.state.Position
}

// Replace drops the world and its store for those that open gives. The old ones go
// first, so that memory never holds both. Open is told where the old world was. It must not overlap with Checkpoint.
func (c *Committed) Replace(open func(index uint64, hash string) (*snapshot.Store, *replay.State, error)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.storeMu.Lock()
	defer c.storeMu.Unlock()
	defer c.announce()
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
	c.failure = cmp.Or(c.failure, err)
	if err == nil {
		c.store = store
		c.state = state
		state.OnNotice = onNotice
		store.StartFilter()
	}
	return err
}

// Tables returns the files of the store that holds the cold rows, by path.
func (c *Committed) Tables() (tables map[string]snapshot.File) {
	_ = c.withStore(func(store *snapshot.Store) error { // a store that has been closed has none
		tables = store.Tables()
		return nil
	})
	return tables
}

// ResumeFilter builds the store's filter of old keys, if damage has stopped that.
func (c *Committed) ResumeFilter() {
	_ = c.withStore(func(store *snapshot.Store) error { // a store that has been closed needs none
		store.StartFilter()
		return nil
	})
}

// Close closes the store. Reads fail from now on.
func (c *Committed) Close() error {
	c.mu.Lock()
	c.failure = ErrUnavailable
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

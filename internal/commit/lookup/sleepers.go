package lookup

import (
	"errors"
	"sync"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// maxCachedBytes bounds the blobs that are kept after a query or a view has fetched them.
	maxCachedBytes = 32 << 20
	// maxBackgroundFetches is how many blobs are fetched for views at a time.
	maxBackgroundFetches = 64
)

var (
	errStale    = errors.New("an account has woken or been created since the snapshot")
	errFetching = errors.New("a hibernated account is being fetched")
)

// outside implements world.Outside for one snapshot.
type outside struct {
	*engine.Committed
	runner *Runner
	seq    uint64
	fetch  func(*world.Sleeper) error
	run    *run
}

// FindSleeper implements world.Outside.
func (o *outside) FindSleeper(account string) (sleeper *world.Sleeper, err error) {
	err = o.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
		sleeper, err = state.World.FindSleeper(cold, account)
		if err == nil && (state.World.IsAwake(account) || sleeper != nil && sleeper.Seq > o.seq) {
			return errStale
		}
		return err
	})
	return sleeper, err
}

// Fetch implements world.Outside.
func (o *outside) Fetch(sleeper *world.Sleeper) error {
	sleeper.Blob = o.runner.blobs.get(sleeper.Sum)
	if sleeper.Blob != nil {
		return nil
	}
	o.run.isWaiting.Store(true)
	defer o.run.isWaiting.Store(false)
	return o.fetch(sleeper)
}

// fetchInBackground starts to fetch a blob into the cache, unless that is under way, and returns errFetching.
func (r *Runner) fetchInBackground(sleeper *world.Sleeper) error {
	fetched := *sleeper
	if began := r.blobs.beginFetch(fetched.Sum); began {
		r.Go(func() {
			defer r.blobs.endFetch(fetched.Sum)
			if err := r.Committed.FetchBlob(&fetched); err == nil { // otherwise the view asks again
				r.blobs.put(&fetched)
			}
		})
	}
	return errFetching
}

// blobCache keeps blobs by their sums, so an entry is never out of date. When it is full, it drops entries at random.
type blobCache struct {
	mu       sync.Mutex
	blobs    map[world.BlobSum][]byte
	bytes    int
	fetching map[world.BlobSum]bool
}

func (c *blobCache) get(sum world.BlobSum) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.blobs[sum]
}

func (c *blobCache) put(sleeper *world.Sleeper) {
	const entryBytes = 100 // beside the blob
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blobs[sleeper.Sum] != nil {
		return
	}
	c.bytes += len(sleeper.Blob) + entryBytes
	for sum, blob := range c.blobs {
		if c.bytes <= maxCachedBytes {
			break
		}
		c.bytes -= len(blob) + entryBytes
		delete(c.blobs, sum)
	}
	if c.blobs == nil {
		c.blobs = map[world.BlobSum][]byte{}
	}
	c.blobs[sleeper.Sum] = sleeper.Blob
}

// beginFetch reports whether the caller is to fetch a blob. If so, the caller must call endFetch afterwards.
func (c *blobCache) beginFetch(sum world.BlobSum) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fetching[sum] || len(c.fetching) >= maxBackgroundFetches {
		return false
	}
	if c.fetching == nil {
		c.fetching = map[world.BlobSum]bool{}
	}
	c.fetching[sum] = true
	return true
}

func (c *blobCache) endFetch(sum world.BlobSum) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.fetching, sum)
}

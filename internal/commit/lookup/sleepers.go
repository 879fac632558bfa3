package lookup

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// maxCachedBytes bounds the blobs that are kept after a query or a view has fetched them.
	maxCachedBytes = 32 << 20
	// maxBackgroundFetches is how many blobs are fetched for views at a time.
	maxBackgroundFetches = 64
	// failurePause is how long a view is given the error of a fetch, before the blob is fetched again.
	failurePause = time.Second
)

var (
	errStale    = errors.New("an account or a name has changed since the snapshot")
	errFetching = errors.New("a hibernated account is being fetched")
)

// outside implements world.Outside for one snapshot.
type outside struct {
	runner *Runner
	seq    uint64
	fetch  func(*world.Sleeper) error
	run    *run
}

// Get implements world.Cold.
func (o *outside) Get(key []byte) (value []byte, err error) {
	err = o.runner.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
		if state.World.MayHaveChanged(key, o.seq) {
			return errStale
		}
		var isRecent bool
		value, isRecent = state.World.Recent(key)
		if !isRecent {
			value, err = cold.Get(key)
		}
		return err
	})
	return value, err
}

// FindSleeper implements world.Outside.
func (o *outside) FindSleeper(account string) (sleeper *world.Sleeper, err error) {
	err = o.runner.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) (err error) {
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

// fetchInBackground starts to fetch a blob into the cache, unless that is under way. It returns errFetching, or the
// error of a fetch that has just failed.
func (r *Runner) fetchInBackground(sleeper *world.Sleeper) error {
	fetched := *sleeper
	if err := r.blobs.beginFetch(fetched.Sum); err != nil {
		return err
	}
	r.Go(func() {
		defer r.blobs.endFetch(fetched.Sum)
		if err := r.Committed.FetchBlob(&fetched); err != nil {
			r.blobs.failFetch(fetched.Sum, err)
			r.Pause(failurePause)
			return
		}
		r.blobs.put(&fetched)
	})
	return errFetching
}

// blobCache keeps blobs by their sums, so an entry is never out of date. When it is full, it drops entries at random.
type blobCache struct {
	mu    sync.Mutex
	blobs map[world.BlobSum][]byte
	bytes int
	// fetching has the background fetches, each with errFetching or with the error that it has ended in.
	fetching map[world.BlobSum]error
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

// beginFetch returns nil if the caller is to fetch a blob, and to call endFetch afterwards.
func (c *blobCache) beginFetch(sum world.BlobSum) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fetching[sum] != nil || len(c.fetching) >= maxBackgroundFetches {
		return cmp.Or(c.fetching[sum], errFetching)
	}
	if c.fetching == nil {
		c.fetching = map[world.BlobSum]error{}
	}
	c.fetching[sum] = errFetching
	return nil
}

func (c *blobCache) failFetch(sum world.BlobSum, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetching[sum] = err
}

func (c *blobCache) endFetch(sum world.BlobSum) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.fetching, sum)
}

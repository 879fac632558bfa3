package engine

import (
	"github.com/worlddb/worldd/world"
)

// Snapshot returns the committed world's hot rows as they are now. It takes constant time, and callers share one
// snapshot until the next commit. That commit must copy the tree nodes that it changes.
func (c *Committed) Snapshot() (*world.Snapshot, error) {
	c.mu.RLock()
	snapshot := c.hotSnapshot
	c.mu.RUnlock()
	if snapshot != nil {
		return snapshot, nil
	}
	return c.SnapshotAfter(func(*world.World) {})
}

// SnapshotAfter is like Snapshot, and first calls fn with the world at the same seq.
func (c *Committed) SnapshotAfter(fn func(*world.World)) (*world.Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return nil, c.failure
	}
	fn(c.state.World)
	if c.hotSnapshot == nil {
		c.hotSnapshot = c.state.World.Snapshot()
	}
	return c.hotSnapshot, nil
}

// FetchBlob fills in the blob of a vaulted sleeper, and checks it.
func (c *Committed) FetchBlob(sleeper *world.Sleeper) error {
	if err := c.fetchBlobs([]*world.Sleeper{sleeper}); err != nil {
		return outOfReach(sleeper, err)
	}
	return sleeper.Check()
}

package simdisk

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// tearBytes is the size of the pieces that a write is torn into. It is far below a real sector's, so that small
// records tear too.
const tearBytes = 32

// Crash returns a new disk, as a power loss at this moment could leave this one. Each piece of an unsynced write, and
// each unsynced directory change, survives or is lost independently. With a nil rng, nothing unsynced survives. The
// receiver is not changed.
func (d *Disk) Crash(rng *rand.Rand) *Disk {
	survives := func() bool { return false }
	if rng != nil {
		chance := []float64{0, 0.5, 0.9, 1}[rng.IntN(4)]
		survives = func() bool { return rng.Float64() < chance }
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Disk{root: afterCrash(d.root, survives, map[*inode]*inode{})}
}

// afterCrash copies an inode, and all below it, with only the unsynced changes that survive.
// The copies map has the inodes that are copied already, which keeps hard links linked.
func afterCrash(original *inode, survives func() bool, copies map[*inode]*inode) *inode {
	if copied := copies[original]; copied != nil {
		return copied
	}
	copied := &inode{}
	copies[original] = copied
	if original.names == nil {
		copied.data = tear(original, survives)
		copied.syncedData = slices.Clone(copied.data)
		return copied
	}

	copied.names = maps.Clone(original.syncedNames)
	for _, e := range original.edits {
		if survives() {
			e.apply(copied.names)
		}
	}
	// The order is fixed, so that a seed always gives the same disk.
	for _, name := range slices.Sorted(maps.Keys(copied.names)) {
		copied.names[name] = afterCrash(copied.names[name], survives, copies)
	}
	copied.syncedNames = maps.Clone(copied.names)
	return copied
}

// tear returns a file's synced data, with the surviving pieces of its unsynced writes applied.
func tear(n *inode, survives func() bool) []byte {
	data := slices.Clone(n.syncedData)
	for _, w := range n.writes {
		if w.truncate && survives() {
			data = w.apply(data)
		}
		for off, rest := w.off, w.data; len(rest) > 0; {
			size := min(len(rest), tearBytes-off%tearBytes)
			if survives() {
				data = write{off: off, data: rest[:size]}.apply(data)
			}
			off += size
			rest = rest[size:]
		}
	}
	return data
}

package simdisk

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// tearBytes is far below a real sector, so that small records tear too.
const tearBytes = 32

// Crash returns a disk as a power loss at this moment could leave it. Each piece
// of an unsynced write, and each unsynced directory change, survives or not by
// itself. With a nil rng none survives. The receiver goes on unharmed.
func (d *Disk) Crash(rng *rand.Rand) *Disk {
	survives := func() bool { return false }
	if rng != nil {
		chance := []float64{0, 0.5, 0.9, 1}[rng.IntN(4)]
		survives = func() bool { return rng.Float64() < chance }
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Disk{root: crash(d.root, survives, map[*inode]*inode{})}
}

// crash copies n. The seen map keeps hard links linked.
func crash(n *inode, survives func() bool, seen map[*inode]*inode) *inode {
	if c := seen[n]; c != nil {
		return c
	}
	c := &inode{}
	seen[n] = c
	if n.names == nil {
		c.data = tear(n, survives)
		c.syncedData = slices.Clone(c.data)
		return c
	}
	c.names = maps.Clone(n.syncedNames)
	for _, e := range n.edits {
		if survives() {
			e.apply(c.names)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.names)) {
		c.names[name] = crash(c.names[name], survives, seen)
	}
	c.syncedNames = maps.Clone(c.names)
	return c
}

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
			off = off + size
			rest = rest[size:]
		}
	}
	return data
}

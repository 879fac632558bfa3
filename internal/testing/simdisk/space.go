package simdisk

// SetUsed sets how many of an unlimited disk's 100 bytes Space reports as used.
func (d *Disk) SetUsed(percent int64) { d.used.Store(percent) }

// SetCapacity makes the disk hold only so many bytes. A write beyond them fails as on a full disk.
func (d *Disk) SetCapacity(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = bytes
}

func (d *Disk) Space(string) (free, total int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.capacity == 0 {
		return 100 - d.used.Load(), 100, nil
	}
	return max(d.capacity-d.root.bytes(map[*inode]bool{}), 0), d.capacity, nil
}

// Used returns the bytes of all files. Links to one file count once.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.root.bytes(map[*inode]bool{})
}

func (n *inode) bytes(seen map[*inode]bool) int64 {
	if seen[n] {
		return 0
	}
	seen[n] = true
	total := int64(len(n.data))
	for _, child := range n.names {
		total += child.bytes(seen)
	}
	return total
}

// hasRoom reports whether a file can be so long.
func (d *Disk) hasRoom(n *inode, size int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	growth := size - int64(len(n.data))
	return d.capacity == 0 || growth <= 0 || d.root.bytes(map[*inode]bool{})+growth <= d.capacity
}

package simdisk

// SetUsed sets how full a disk with no capacity claims to be: Space reports that this many of 100 bytes are used.
func (d *Disk) SetUsed(percent int64) { d.used.Store(percent) }

// SetCapacity limits the total size of the disk's files. A write beyond the limit fails as on a full disk.
func (d *Disk) SetCapacity(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = bytes
}

// Space implements disk.FS.
func (d *Disk) Space(string) (free, total int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.capacity == 0 {
		return 100 - d.used.Load(), 100, nil
	}
	return max(d.capacity-d.root.bytes(map[*inode]bool{}), 0), d.capacity, nil
}

// Used returns the total size of all files. Links to one file count once.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.root.bytes(map[*inode]bool{})
}

// bytes returns the size of an inode and of all below it, leaving out the inodes in seen.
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

// hasRoom reports whether a file can grow to size within the capacity.
func (d *Disk) hasRoom(n *inode, size int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	growth := size - int64(len(n.data))
	return d.capacity == 0 || growth <= 0 || d.root.bytes(map[*inode]bool{})+growth <= d.capacity
}

package disk

// DirID distinguishes a directory from a copy of it. It leaves out the path and the device, because a rename or a
// remount changes them.
type DirID struct {
	Inode uint64 `json:"inode"`
	// BirthNanos is 0 if the file system or the kernel does not say when the directory was made.
	BirthNanos int64 `json:"birth_nanos"`
}

// Matches reports whether two ids may belong to the same directory.
func (id DirID) Matches(other DirID) bool {
	if id.BirthNanos == 0 || other.BirthNanos == 0 {
		return id.Inode == other.Inode
	}
	return id == other
}

// Identify returns a directory's id. A file system that has no inodes gives the zero id for every directory.
func Identify(fsys FS, dir string) (DirID, error) {
	if _, isOS := fsys.(OS); !isOS {
		return DirID{}, nil
	}
	return identify(dir)
}

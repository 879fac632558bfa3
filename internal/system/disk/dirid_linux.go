package disk

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

func identify(dir string) (DirID, error) {
	var extended unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &extended)
	if err == nil && extended.Mask&unix.STATX_BTIME != 0 {
		birth := time.Unix(extended.Btime.Sec, int64(extended.Btime.Nsec))
		return DirID{Inode: extended.Ino, BirthNanos: birth.UnixNano()}, nil
	}
	// Old kernels and some sandboxes have no statx.
	var plain unix.Stat_t
	if err := unix.Stat(dir, &plain); err != nil {
		return DirID{}, &fs.PathError{Op: "stat", Path: dir, Err: err}
	}
	return DirID{Inode: plain.Ino}, nil
}

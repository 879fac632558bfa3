//go:build !linux

package disk

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

func identify(dir string) (DirID, error) {
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); err != nil {
		return DirID{}, &fs.PathError{Op: "stat", Path: dir, Err: err}
	}
	return DirID{Inode: stat.Ino, BirthNanos: stat.Btim.Nano()}, nil
}

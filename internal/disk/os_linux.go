package disk

import (
	"errors"
	"io/fs"
	"syscall"
)

// Sync is fdatasync: on a zero-filled segment it has no metadata to write.
func (f osFile) Sync() error {
	for {
		err := syscall.Fdatasync(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: "fdatasync", Path: f.Name(), Err: err}
		}
	}
}

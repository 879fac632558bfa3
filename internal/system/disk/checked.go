package disk

import (
	"errors"
	"io"
	"io/fs"
)

const (
	chunkBytes = 256 << 10
	// copySyncBytes are synced at a time, so that a commit never queues behind a whole large file.
	copySyncBytes = 2 << 20
)

// Sum is the size and the CRC32C of a file's content.
type Sum struct {
	Size int64
	CRC  uint32
}

// Pace is told of the bytes that a background check has read. It may wait, and its error ends the check.
// A check with a Pace reads past the kernel's cache, since it looks for damage on the disk itself.
type Pace func(bytes int64) error

// OpenToCheck opens a file whose absence is damage.
func OpenToCheck(fsys FS, path string, pace Pace) (File, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, AsDamage(path, err)
	}
	if cached, ok := f.(interface{ dropCache() }); ok && pace != nil {
		cached.dropCache()
	}
	return f, nil
}

// CheckSize returns damage if a file is missing or has another size.
func CheckSize(fsys FS, path string, want int64) error {
	info, err := fsys.Stat(path)
	if err != nil {
		return AsDamage(path, err)
	}
	if info.Size() != want {
		return Damaged(path, "it has %d bytes and had %d", info.Size(), want)
	}
	return nil
}

// CheckFile returns damage if a file does not have the sum. The pace may be nil.
func CheckFile(fsys FS, path string, want Sum, pace Pace) error {
	return readChecked(fsys, path, want, pace, func([]byte, int64) error { return nil })
}

func readChecked(fsys FS, path string, want Sum, pace Pace, take func(chunk []byte, offset int64) error) error {
	if err := CheckSize(fsys, path, want.Size); err != nil {
		return err
	}
	f, err := OpenToCheck(fsys, path, pace)
	if err != nil {
		return err
	}
	defer f.Close()
	buf := make([]byte, min(chunkBytes, want.Size))
	var crc uint32
	for offset := int64(0); offset < want.Size; offset += chunkBytes {
		chunk := buf[:min(chunkBytes, want.Size-offset)]
		if _, err := io.ReadFull(io.NewSectionReader(f, offset, int64(len(chunk))), chunk); err != nil {
			return AsDamage(path, err)
		}
		crc = Checksum(crc, chunk)
		if err := take(chunk, offset); err != nil {
			return err
		}
		if pace != nil {
			if err := pace(int64(len(chunk))); err != nil {
				return err
			}
		}
	}
	if crc != want.CRC {
		return Damaged(path, "wrong checksum")
	}
	return nil
}

// CopyChecked gives a file the content of another, which must have the sum. It syncs the file but not its directory.
// A file that exists is overwritten in place, so that the repair reaches each of its links and its open readers.
func CopyChecked(fsys FS, from, to string, want Sum) error {
	f, err := fsys.OpenWrite(to)
	if errors.Is(err, fs.ErrNotExist) {
		f, err = fsys.Create(to)
	}
	if err != nil {
		return err
	}
	err = readChecked(fsys, from, want, nil, func(chunk []byte, offset int64) error {
		if offset > 0 && offset%copySyncBytes == 0 {
			if err := f.Sync(); err != nil {
				return err
			}
		}
		_, err := f.WriteAt(chunk, offset)
		return err
	})
	if err == nil {
		err = f.Truncate(want.Size)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// WriteZeros makes a file of zeros whose blocks are allocated. On a failure it gives the space back.
func WriteZeros(fsys FS, path string, size int64) error {
	const step = 1 << 20 // synced at a time, so that a commit never queues behind much of them
	f, err := fsys.Create(path)
	if err != nil {
		return err
	}
	zeros := make([]byte, min(size, step))
	for offset := int64(0); offset < size && err == nil; offset += step {
		_, err = f.WriteAt(zeros[:min(step, size-offset)], offset)
		if err == nil {
			err = f.Sync()
		}
	}
	err = errors.Join(err, f.Close())
	if err != nil {
		_ = fsys.Remove(path) // the next attempt replaces a leftover
	}
	return err
}

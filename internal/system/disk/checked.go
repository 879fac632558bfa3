package disk

import (
	"errors"
	"io"
	"io/fs"
)

const (
	chunkBytes = 256 << 10
	// copySyncBytes is how much a copy writes between syncs, so that a commit never queues behind a whole large file.
	copySyncBytes = 2 << 20
)

// Sum is the size and the CRC32C of a file's content.
type Sum struct {
	Size int64
	CRC  uint32
}

// Pace throttles a background check. It is called with the number of bytes that were just read, and may block. If it
// returns an error, the check ends. A check with a Pace bypasses the kernel's cache, since it looks for damage on the
// disk itself.
type Pace func(bytes int64) error

// OpenToCheck opens a file that must exist, and reports a missing file as damage. If pace is not nil, it also drops the
// file from the kernel's cache.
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

// CheckSize returns a DamageError if a file is missing or does not have the wanted size.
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

// CheckFile returns a DamageError if a file does not have the wanted size and checksum. The pace may be nil.
func CheckFile(fsys FS, path string, want Sum, pace Pace) error {
	return readChecked(fsys, path, want, pace, func([]byte, int64) error { return nil })
}

// readChecked passes a file to take in chunks. It can report a wrong checksum only after the last chunk.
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

// CopyChecked copies a file, which must have the wanted sum. It syncs the copy but not its directory. An existing file
// is overwritten in place, so that a repair reaches all of its hard links and open readers.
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

// WriteZeros makes a file of zeros whose blocks are allocated. If it fails, it removes the file.
func WriteZeros(fsys FS, path string, size int64) error {
	const step = 1 << 20 // bytes between syncs, so that a commit never queues behind a large write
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

package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// DamageError reports stored data that is not what was written.
type DamageError struct {
	Path   string
	Offset int64 // negative if the damage has no known offset
	Cause  string
}

// Error implements error.
func (e *DamageError) Error() string {
	if e.Offset < 0 {
		return fmt.Sprintf("%s is damaged: %s", e.Path, e.Cause)
	}
	return fmt.Sprintf("%s is damaged at byte %d: %s", e.Path, e.Offset, e.Cause)
}

// Damaged returns a DamageError for a whole file.
func Damaged(path, format string, args ...any) error {
	return &DamageError{Path: path, Offset: -1, Cause: fmt.Sprintf(format, args...)}
}

// IsDamage reports whether err is or wraps a DamageError.
func IsDamage(err error) bool {
	var damage *DamageError
	return errors.As(err, &damage)
}

// AsDamage is for the error of reading a file that must exist. It returns a DamageError if the file is missing or the
// disk cannot read it, and otherwise returns err.
func AsDamage(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Damaged(path, "the file is missing")
	case errors.Is(err, syscall.EIO):
		return Damaged(path, "the disk cannot read it")
	}
	return err
}

// Format is the version of the stored formats. One number covers everything in a data directory.
const Format = 2

var errNewerFormat = errors.New("run the newer release that wrote it")

// CheckFormat returns an error if a file's format is that of a newer release.
func CheckFormat(path string, format uint64) error {
	if format > Format {
		return fmt.Errorf("%s has format %d, and this worldd reads formats up to %d: %w",
			path, format, Format, errNewerFormat)
	}
	return nil
}

// IsFull reports whether err says that the disk has no room.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// ExplainFull adds advice for the operator to the error of a full disk. It returns any other error unchanged.
func ExplainFull(err error) error {
	if IsFull(err) {
		return fmt.Errorf("the disk is full (%w): nothing acknowledged is lost; "+
			"free some space, but delete nothing in the data directory, and start again", err)
	}
	return err
}

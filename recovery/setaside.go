package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

// A folder of old data is named by the prefix and the time, in UTC, at which the data was set aside.
const (
	setAsidePrefix = "set-aside-"
	setAsideTime   = "20060102T150405.000"
)

// MayRebuildUnasked reports whether a damaged node may rebuild itself from its peers without --rebuild. The directory
// must be known to be a cluster node's, and have no old data set aside. Such data means that an earlier rebuild has not
// helped, or that nobody has looked into it.
func MayRebuildUnasked(opts Options) bool {
	d := &Dir{Options: opts.withDefaults()}
	if d.readIdentity() != nil || d.identity.Node == "" {
		return false
	}
	names, err := d.FS.List(d.Dir)
	isSetAside := func(name string) bool { return strings.HasPrefix(name, setAsidePrefix) }
	return err == nil && !slices.ContainsFunc(names, isSetAside)
}

// RemoveSetAside deletes the data that was set aside before the given time, which may hold accounts that have been
// erased since.
func (d *Dir) RemoveSetAside(before time.Time) error {
	names, err := d.FS.List(d.Dir)
	for _, name := range names {
		at, parseErr := time.Parse(setAsidePrefix+setAsideTime, name)
		if parseErr == nil && at.Before(before) {
			err = errors.Join(err, disk.RemoveAll(d.FS, d.path(name)))
		}
	}
	return err
}

// SetAside moves a directory's world into a folder inside that directory, so that the next start finds no world. It
// does so only if allow returns nil. It needs no file to be intact, and deletes nothing.
func SetAside(opts Options, allow func(Identity) error) (err error) {
	opts = opts.withDefaults()
	if err := disk.MkdirAll(opts.FS, opts.Dir); err != nil {
		return err
	}
	d, err := lockDir(opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if err := d.readIdentity(); errors.Is(err, errNoWorld) {
		return nil
	}
	if err := allow(d.identity); err != nil {
		return err
	}

	aside := d.path(setAsidePrefix + time.Now().UTC().Format(setAsideTime))
	if err := disk.MkdirAll(d.FS, aside); err != nil {
		return err
	}
	// The twins are moved last. Until then, what a crash leaves is either still the old node or is refused by a start.
	for _, name := range append([]string{identityFile}, worldFiles...) {
		err := d.FS.Rename(d.path(name), filepath.Join(aside, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err = cmp.Or(err, d.FS.SyncDir(aside), d.FS.SyncDir(d.Dir))
		if err != nil {
			return fmt.Errorf("set the old data aside: %w", err)
		}
	}
	d.Logger.Warn("set the old data aside; delete it once the node is ready, and start without --rebuild from now on",
		"path", aside)
	return nil
}

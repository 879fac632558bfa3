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
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
)

const identityFile = "identity"

// Identity makes a directory a data directory, and says whose it is.
type Identity struct {
	// Unfinished names the work that is filling the directory. Until it is empty, nothing there counts.
	Unfinished string `json:"unfinished,omitempty"`

	// Timeline is known here before the log tells it, so a checkpoint or a peer of another world is noticed.
	Timeline string `json:"timeline,omitempty"`

	// The rest is empty unless the node is in a cluster.
	Node raftconf.ID `json:"node,omitempty"`
	// Cluster tells apart clusters that grew from copies of one directory.
	Cluster string `json:"cluster,omitempty"`
	Members string `json:"members,omitempty"` // as last committed, for a rebuild that cannot read the log
	// Growing is set on a node with data, until it has seen that all its new peers have none.
	Growing bool   `json:"growing,omitempty"`
	Peers   string `json:"peers,omitempty"` // the --peers that it was last started with
	// Joined is set once a committed configuration, the one at JoinedIndex, has this node.
	Joined      bool   `json:"joined,omitempty"`
	JoinedIndex uint64 `json:"joined_index,omitempty"`
}

const (
	creating  = "create"
	restoring = "restore"
)

// contents are what making a world creates, and all that an unfinished attempt may lose.
var contents = []string{"journal", snapshot.Dir, "scratch", "scratch.next", "vote", replay.LedgerDir, disk.TwinDir}

const (
	setAsidePrefix = "set-aside-"
	setAsideTime   = "20060102T150405.000"
)

func (d *Dir) identityFiles() disk.Pair {
	return disk.Pair{FS: d.FS, DataDir: d.Dir, Name: identityFile}
}

// readIdentity returns errNoWorld only if a world can be made here without harm to anything.
func (d *Dir) readIdentity() error {
	err := d.identityFiles().Read(&d.identity)
	if !errors.Is(err, fs.ErrNotExist) {
		if err == nil && d.identity.Unfinished != "" {
			return errNoWorld
		}
		return err
	}
	for _, name := range contents {
		if _, err := d.FS.Stat(d.path(name)); err == nil {
			return disk.Damaged(d.path(identityFile), "the file is missing, though %s is there; if this is not worldd's directory, give another --data", name)
		}
	}
	return errNoWorld
}

// Identity returns the directory's identity.
func (d *Dir) Identity() Identity {
	d.identityMu.Lock()
	defer d.identityMu.Unlock()
	return d.identity
}

// UpdateIdentity durably changes the directory's identity.
func (d *Dir) UpdateIdentity(change func(*Identity)) error {
	d.identityMu.Lock()
	defer d.identityMu.Unlock()
	id := d.identity
	change(&id)
	if id == d.identity {
		return nil
	}
	return d.writeIdentity(id)
}

// MendIdentity writes the identity's files again if they do not hold it, and returns their damage.
func (d *Dir) MendIdentity() (disk.Findings, error) {
	d.identityMu.Lock()
	defer d.identityMu.Unlock()
	return d.identityFiles().Mend(d.identity)
}

func (d *Dir) writeIdentity(id Identity) (err error) {
	if id.Unfinished == "" {
		err = d.identityFiles().Write(id)
	} else {
		// A twin without the first file would pass for what is left of a world.
		err = disk.Replace(d.FS, d.path(identityFile), disk.Seal(id))
	}
	if err == nil {
		d.identity = id
	}
	return err
}

// MayRebuildUnasked reports whether a data directory is known to be a cluster node's, and has no old data set aside.
// Such data means that a rebuild has not helped, or that nobody has looked into it.
func MayRebuildUnasked(opts Options) bool {
	d := &Dir{Options: opts.withDefaults()}
	if d.readIdentity() != nil || d.identity.Node == "" {
		return false
	}
	names, err := d.FS.List(d.Dir)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, setAsidePrefix) })
}

// RemoveSetAside deletes the old data of the rebuilds before a time, which may hold accounts that have been erased since.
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

// SetAside moves a directory's world into a folder inside it, if allow agrees, so that the
// next start finds none. It needs nothing there to be intact, and deletes nothing.
func SetAside(opts Options, allow func(Identity) error) (err error) {
	opts = opts.withDefaults()
	if err := disk.MkdirAll(opts.FS, opts.Dir); err != nil {
		return err
	}
	d, err := lock(opts)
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
	// The twins go last: what a crash leaves until then is still the old node, or is refused.
	for _, name := range append([]string{identityFile}, contents...) {
		err := d.FS.Rename(d.path(name), filepath.Join(aside, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err = cmp.Or(err, d.FS.SyncDir(aside), d.FS.SyncDir(d.Dir))
		if err != nil {
			return fmt.Errorf("set the old data aside: %w", err)
		}
	}
	d.Logger.Warn("set the old data aside; delete it once the node is ready, and start without --rebuild from now on", "path", aside)
	return nil
}

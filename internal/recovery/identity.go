package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/worlddb/worldd/internal/cluster"
	"github.com/worlddb/worldd/internal/disk"
)

const identityFile = "identity"

// Identity makes a directory a data directory, and says whose it is.
type Identity struct {
	// Unfinished names the work that is filling the directory. Until it is empty, nothing there counts.
	Unfinished string `json:"unfinished,omitempty"`

	// Timeline is known here before the log tells it, so a checkpoint or a peer of another world is noticed.
	Timeline string `json:"timeline,omitempty"`

	// The rest is empty unless the node is in a cluster.
	Node cluster.ID `json:"node,omitempty"`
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
var contents = []string{"journal", "checkpoints", "scratch", "scratch.next", "vote"}

// readIdentity returns errNoWorld only if a world can be made here without harm to anything.
func (d *Dir) readIdentity() error {
	err := disk.ReadSealed(d.FS, d.path(identityFile), &d.identity)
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
	if change(&id); id == d.identity {
		return nil
	}
	return d.writeIdentity(id)
}

func (d *Dir) writeIdentity(id Identity) error {
	err := disk.Replace(d.FS, d.path(identityFile), disk.Seal(id))
	if err == nil {
		d.identity = id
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
	aside := d.path("set-aside-" + time.Now().UTC().Format("20060102T150405.000"))
	if err := disk.MkdirAll(d.FS, aside); err != nil {
		return err
	}
	// The identity goes first: what a crash then leaves is refused, until this has been run again.
	for _, name := range append([]string{identityFile}, contents...) {
		err := d.FS.Rename(d.path(name), filepath.Join(aside, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err = cmp.Or(err, d.FS.SyncDir(aside), d.FS.SyncDir(d.Dir)); err != nil {
			return fmt.Errorf("set the old data aside: %w", err)
		}
	}
	d.Logger.Warn("set the old data aside; delete it once the node is ready, and leave --rebuild out of the next start", "path", aside)
	return nil
}

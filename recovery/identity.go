package recovery

import (
	"errors"
	"io/fs"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/snapshot"
)

const identityFile = "identity"

// Identity is the content of the identity file, which marks a directory as a data directory and says whose it is.
type Identity struct {
	// Unfinished names the work that is filling the directory. While it is set, nothing in the directory counts.
	Unfinished string `json:"unfinished,omitempty"`

	// Timeline is known from here before the journal is read, so a checkpoint or a peer of another world is noticed.
	Timeline string `json:"timeline,omitempty"`

	// Node is the node's id. It and the fields below are empty unless the node is in a cluster.
	Node raftconf.ID `json:"node,omitempty"`
	// Cluster tells apart clusters that grew from copies of one directory.
	Cluster string `json:"cluster,omitempty"`
	// Members is the last committed membership, for a rebuild that cannot read the journal.
	Members string `json:"members,omitempty"`
	// Growing is set on a node that has data, until it has seen that none of its new peers has any.
	Growing bool `json:"growing,omitempty"`
	// Peers is the value of --peers that the node was last started with.
	Peers string `json:"peers,omitempty"`
	// Joined is set once a committed configuration includes this node. JoinedIndex is that configuration's index.
	Joined      bool   `json:"joined,omitempty"`
	JoinedIndex uint64 `json:"joined_index,omitempty"`
}

// These are the values of Identity.Unfinished.
const (
	workCreate  = "create"
	workRestore = "restore"
)

// worldFiles are the files and folders that making a world creates, besides the identity. They are all that is deleted
// when an unfinished attempt is cleared away.
var worldFiles = []string{"journal", snapshot.Dir, "scratch", "scratch.next", "vote", replay.HistoryDir, disk.TwinDir}

func (d *Dir) identityFiles() disk.Pair {
	return disk.Pair{FS: d.FS, DataDir: d.Dir, Name: identityFile}
}

// readIdentity sets d.identity. It returns errNoWorld only if a world can be made in the directory without overwriting
// anything of value.
func (d *Dir) readIdentity() error {
	err := d.identityFiles().Read(&d.identity)
	if !errors.Is(err, fs.ErrNotExist) {
		if err == nil && d.identity.Unfinished != "" {
			return errNoWorld
		}
		return err
	}
	for _, name := range worldFiles {
		if _, err := d.FS.Stat(d.path(name)); err == nil {
			return disk.Damaged(d.path(identityFile), "the file is missing, though %s is there; "+
				"if this is not worldd's directory, give another --data", name)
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

// RepairIdentity rewrites the identity file and its twin unless they hold the current identity. It returns the damage
// that they had.
func (d *Dir) RepairIdentity() (disk.Findings, error) {
	d.identityMu.Lock()
	defer d.identityMu.Unlock()
	return d.identityFiles().Repair(d.identity)
}

func (d *Dir) writeIdentity(id Identity) (err error) {
	if id.Unfinished == "" {
		err = d.identityFiles().Write(id)
	} else {
		// No twin yet: it is written first, and a crash after that would leave what looks like the remains of a world.
		err = disk.Replace(d.FS, d.path(identityFile), disk.Seal(id))
	}
	if err == nil {
		d.identity = id
	}
	return err
}

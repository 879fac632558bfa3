package cluster

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay/raftconf"
)

const (
	helloTimeout  = time.Second
	maxHelloBytes = 64 << 10
)

// Purpose is what a connection is for, after the hellos.
type Purpose string

// A connection for one of the exported purposes closes after the hellos.
const (
	// ForProbe only asks a node to describe itself.
	ForProbe Purpose = "probe"
	// ForJoin asks the leader to add the caller, if that replaces a member.
	ForJoin Purpose = "join"
	// ForProof asks a leader to show, by a commit, that it has a majority.
	ForProof Purpose = "proof"
	forRaft  Purpose = "raft"
	forHTTP  Purpose = "http"
)

// PlayerAddress is where a node accepts players.
type PlayerAddress struct {
	UDP       string `json:"udp"`
	WebSocket string `json:"websocket"`
}

// Hello is the first message from each end of a connection, in which a node describes itself. It is sent as a 4-byte
// little-endian length, followed by JSON.
type Hello struct {
	Purpose Purpose `json:"purpose,omitempty"`
	// To is the node that the caller means to reach. Any other node refuses the call.
	To raftconf.ID `json:"to,omitempty"`
	// Refusal is the reason why the answering node closes the connection.
	Refusal string `json:"refusal,omitempty"`

	ID       raftconf.ID `json:"id"`
	Process  string      `json:"process"` // tells two processes on copies of one directory apart
	Address  string      `json:"address"`
	Format   uint64      `json:"format"` // the newest data format that the node reads
	World    string      `json:"world"`
	Timeline string      `json:"timeline"` // empty until the node belongs to a cluster
	Cluster  string      `json:"cluster"`  // empty until the node belongs to a cluster
	Peers    string      `json:"peers"`    // the node's --peers
	// Players is where the node accepts players.
	Players PlayerAddress `json:"players"`

	// HasLog reports that the node's log is not empty.
	HasLog       bool             `json:"founded"`
	Members      raftconf.Members `json:"members"` // as committed
	MembersIndex uint64           `json:"members_index"`
	Leading      bool             `json:"leading"`
	Ready        bool             `json:"ready"`
	Index        uint64           `json:"index"` // of the last entry applied
	Seq          uint64           `json:"seq"`
	Oldest       uint64           `json:"oldest"` // the seq at which its journal begins
	Hash         string           `json:"hash"`
	Diverged     bool             `json:"diverged"`
	// Acknowledged is set by a leader. It has, for each follower, the last entry that the follower has reported as stored.
	Acknowledged map[raftconf.ID]uint64 `json:"acknowledged,omitempty"`
	// Time is the time by the node's world clock, or zero if that is only a guess.
	Time       time.Time `json:"time,omitzero"`
	SystemTime time.Time `json:"system_time,omitzero"`
	// Directory lets a node that Postgres knows vouch for its fellow members' data directories.
	Directory *disk.DirID `json:"directory,omitempty"`
}

// CheckSameWorld returns an error if the other node belongs to another world, or to another history of this world.
func (h Hello) CheckSameWorld(other Hello) error {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(h.World, other.World) {
		return fmt.Errorf("node %s has the world %q, and node %s has %q",
			other.ID.Name(), other.World, h.ID.Name(), h.World)
	}
	if differ(h.Timeline, other.Timeline) {
		return fmt.Errorf("node %s is of another world (timeline %s) than node %s (timeline %s)",
			other.ID.Name(), other.Timeline, h.ID.Name(), h.Timeline)
	}
	if differ(h.Cluster, other.Cluster) {
		return fmt.Errorf("node %s and node %s began from separate copies of one world; "+
			"only one may have data, and the others start empty", other.ID.Name(), h.ID.Name())
	}
	return nil
}

func writeHello(w io.Writer, h Hello) error {
	body, err := json.Marshal(h)
	if err != nil {
		return err
	}
	message := binary.LittleEndian.AppendUint32(nil, uint32(len(body)))
	message = append(message, body...)
	_, err = w.Write(message)
	return err
}

func readHello(r io.Reader) (h Hello, err error) {
	var size uint32
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return h, err
	}
	if size > maxHelloBytes {
		return h, fmt.Errorf("a hello of %d bytes is too long", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return h, err
	}
	err = json.Unmarshal(body, &h)
	return h, err
}

// IsRaft reports whether the hello opens a connection for Raft.
func (h Hello) IsRaft() bool { return h.Purpose == forRaft }

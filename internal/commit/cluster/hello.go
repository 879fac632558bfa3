package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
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

// A probe and a request to join end with the hellos.
const (
	ForProbe Purpose = "probe"
	ForJoin  Purpose = "join"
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

// Hello is what each end of a connection first says of itself: a 4-byte length, then JSON.
type Hello struct {
	Purpose Purpose `json:"purpose,omitempty"`
	// To is the node that the caller means. Any other refuses.
	To raftconf.ID `json:"to,omitempty"`
	// Refusal is the reason why the answering node closes the connection.
	Refusal string `json:"refusal,omitempty"`

	ID       raftconf.ID `json:"id"`
	Process  string      `json:"process"` // tells two processes on copies of one directory apart
	Address  string      `json:"address"`
	Format   uint64      `json:"format"` // the newest that it reads
	World    string      `json:"world"`
	Timeline string      `json:"timeline"` // empty until it belongs to a cluster
	Cluster  string      `json:"cluster"`  // the same
	Peers    string      `json:"peers"`    // its --peers
	// Players is where it takes them.
	Players PlayerAddress `json:"players"`

	// Founded says that its log is not empty.
	Founded      bool             `json:"founded"`
	Members      raftconf.Members `json:"members"` // as committed
	MembersIndex uint64           `json:"members_index"`
	Leading      bool             `json:"leading"`
	Ready        bool             `json:"ready"`
	Index        uint64           `json:"index"` // applied
	Seq          uint64           `json:"seq"`
	Oldest       uint64           `json:"oldest"` // the seq at which its history begins
	Hash         string           `json:"hash"`
	Diverged     bool             `json:"diverged"`
	// Acknowledged is set by a leader. It has the last entry that each follower has told it that it stored.
	Acknowledged map[raftconf.ID]uint64 `json:"acknowledged,omitempty"`
	// Time is by its world's clock, or zero if it does not know the time.
	Time       time.Time `json:"time,omitzero"`
	SystemTime time.Time `json:"system_time,omitzero"`
	// Directory lets a node that Postgres knows vouch for its fellow members' data directories.
	Directory *disk.DirID `json:"directory,omitempty"`
}

// Foreign returns an error if the other node belongs to another world, or another history of this one.
func (h Hello) Foreign(other Hello) error {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(h.World, other.World) {
		return fmt.Errorf("node %s has the world %q, and node %s has %q", other.ID.Name(), other.World, h.ID.Name(), h.World)
	}
	if differ(h.Timeline, other.Timeline) {
		return fmt.Errorf("node %s is of another world (timeline %s) than node %s (timeline %s)", other.ID.Name(), other.Timeline, h.ID.Name(), h.Timeline)
	}
	if differ(h.Cluster, other.Cluster) {
		return fmt.Errorf("node %s and node %s began from separate copies of one world; only one may have data, and the others start empty", other.ID.Name(), h.ID.Name())
	}
	return nil
}

func writeHello(w io.Writer, h Hello) error {
	body, err := json.Marshal(h)
	if err == nil {
		_, err = w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...))
	}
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

// Caller opens connections to other nodes.
type Caller struct {
	tls  *tls.Config
	self func() Hello
}

// NewCaller returns a caller for the named node, which self describes.
func NewCaller(key Key, name string, self func() Hello) (*Caller, error) {
	config, err := key.tlsConfig(name)
	return &Caller{config, self}, err
}

// call returns a connection and the other node's hello. A refusal is in the hello, not the error.
func (c *Caller) call(ctx context.Context, to raftconf.Member, purpose Purpose) (net.Conn, Hello, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	conn, err := (&tls.Dialer{Config: c.tls}).DialContext(ctx, "tcp", to.Address)
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified {
		return nil, Hello{}, ErrWrongKey
	}
	if err != nil {
		return nil, Hello{}, err
	}
	interrupt := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })
	own := c.self()
	other := Hello{}
	own.Purpose = purpose
	own.To = to.ID
	err = writeHello(conn, own)
	if err == nil {
		other, err = readHello(conn)
	}
	if !interrupt() || err != nil {
		_ = conn.Close()
		return nil, Hello{}, cmp.Or(ctx.Err(), err)
	}
	return conn, other, nil
}

// Answer is what came of a probe.
type Answer struct {
	Hello
	Err error
}

// Probe asks whoever is at an address to describe itself.
func (c *Caller) Probe(ctx context.Context, address string, purpose Purpose) Answer {
	conn, hello, err := c.call(ctx, raftconf.Member{Address: address}, purpose)
	if err == nil {
		_ = conn.Close() // it has said all
	}
	return Answer{hello, err}
}

// ProbeAll probes peers side by side, and returns the answers by name.
func (c *Caller) ProbeAll(ctx context.Context, peers raftconf.Peers, purpose Purpose) map[string]Answer {
	answers := map[string]Answer{}
	var mu sync.Mutex
	var wg sync.WaitGroup
	for name, address := range peers {
		wg.Go(func() {
			answer := c.Probe(ctx, address, purpose)
			mu.Lock()
			defer mu.Unlock()
			answers[name] = answer
		})
	}
	wg.Wait()
	return answers
}

package wire

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

const ticketPrefix = "wd1."

// Node is where a node accepts players: a host and port, and a URL.
type Node struct {
	UDP       string `json:"udp"`
	WebSocket string `json:"websocket"`
}

// AppendNodes encodes a list of nodes, for a ticket or a message.
func AppendNodes(dst []byte, nodes []Node) []byte {
	dst = appendNumbers(dst, int64(len(nodes)))
	for _, n := range nodes {
		dst = codec.AppendString(dst, n.UDP)
		dst = codec.AppendString(dst, n.WebSocket)
	}
	return dst
}

// ReadNodes decodes a list of nodes, and fails if it is empty.
func ReadNodes(r *codec.Reader) (nodes []Node) {
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		nodes = append(nodes, Node{UDP: string(r.Bytes()), WebSocket: string(r.Bytes())})
	}
	if len(nodes) == 0 {
		r.Fail()
	}
	return nodes
}

// Ticket is all that a client needs to connect.
type Ticket struct {
	Key   [32]byte // the nodes' public key
	Nodes []Node
	// Claim is for the nodes alone to read.
	Claim []byte
}

// String returns the ticket's text, which ParseTicket reads.
func (t *Ticket) String() string {
	data := append([]byte{}, t.Key[:]...)
	data = AppendNodes(data, t.Nodes)
	data = appendBytes(data, t.Claim)
	return ticketPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// maxClaimBytes lets a hello fit one packet.
const maxClaimBytes = 900

// ParseTicket reads a ticket's text. White space and quotes around it are ignored, since files and shells add them.
func ParseTicket(text string) (t Ticket, err error) {
	encoded, hasPrefix := strings.CutPrefix(strings.Trim(text, "\uFEFF \t\r\n\""), ticketPrefix)
	if !hasPrefix {
		return t, errors.New("this is no ticket of a version that this client reads: " +
			"give the member ticket of the reply to POST /v1/tickets")
	}
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	r := codec.NewReader(data)
	copy(t.Key[:], r.Take(uint64(len(t.Key))))
	t.Nodes = ReadNodes(&r)
	t.Claim = r.Bytes()
	if err != nil || r.Err() != nil || len(t.Claim) > maxClaimBytes {
		return Ticket{}, errors.New("the ticket has been cut short or altered")
	}
	return t, nil
}

// Hello is what a client's first message of the handshake carries.
type Hello struct {
	Claim []byte
	// Secret is the client's own, and the same for each connection with one ticket. It resumes the session.
	Secret [16]byte
	// Resume says that the client has been welcomed before, and wants no new session.
	Resume bool
	// FollowsDeployments says that the client can take a new schema or tick rate without connecting again.
	FollowsDeployments bool
	// LastAnswer is the number of the last command whose answer the client has.
	LastAnswer int64
	// Assets is the version of the client's assets.
	Assets int64
	// SchemaSum identifies the schema that the client has, or is zeros.
	SchemaSum [8]byte
}

// Append encodes the hello.
func (h *Hello) Append(dst []byte) []byte {
	dst = appendBytes(dst, h.Claim)
	dst = append(dst, h.Secret[:]...)
	dst = appendNumbers(dst, flag(h.Resume, 1)|flag(h.FollowsDeployments, 2), h.LastAnswer, h.Assets)
	return append(dst, h.SchemaSum[:]...)
}

// ReadHello decodes a hello.
func ReadHello(data []byte) (h Hello, err error) {
	r := codec.NewReader(data)
	h.Claim = r.Bytes()
	copy(h.Secret[:], r.Take(uint64(len(h.Secret))))
	flags := r.Uint()
	h.Resume = flags&1 != 0
	h.FollowsDeployments = flags&2 != 0
	h.LastAnswer = r.Int()
	h.Assets = r.Int()
	if h.LastAnswer > MaxTick {
		r.Fail()
	}
	copy(h.SchemaSum[:], r.Take(uint64(len(h.SchemaSum))))
	return h, r.Err()
}

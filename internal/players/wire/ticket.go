package wire

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

const ticketPrefix = "wd1."

// Node is where a node takes players: a host and port, and a URL.
type Node struct {
	UDP       string `json:"udp"`
	WebSocket string `json:"websocket"`
}

// AppendNodes encodes a list, for a ticket or a message.
func AppendNodes(dst []byte, nodes []Node) []byte {
	dst = appendNumbers(dst, int64(len(nodes)))
	for _, n := range nodes {
		dst = codec.AppendString(codec.AppendString(dst, n.UDP), n.WebSocket)
	}
	return dst
}

// ReadNodes decodes one, which is never empty.
func ReadNodes(r *codec.Reader) (nodes []Node) {
	for n := r.Uint(); n > 0 && r.Err() == nil; n-- {
		nodes = append(nodes, Node{string(r.Bytes()), string(r.Bytes())})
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

func (t *Ticket) String() string {
	data := codec.AppendString(AppendNodes(append([]byte{}, t.Key[:]...), t.Nodes), codec.View(t.Claim))
	return ticketPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// maxClaimBytes leaves room in the one packet of a hello.
const maxClaimBytes = 900

// ParseTicket reads a ticket's text. White space and quotes around it are ignored, since files and shells add them.
func ParseTicket(text string) (t Ticket, err error) {
	encoded, ours := strings.CutPrefix(strings.Trim(text, "\uFEFF \t\r\n\""), ticketPrefix)
	if !ours {
		return t, errors.New("this is no ticket of a version that this client reads: give the member ticket of the reply to POST /v1/tickets")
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
	Resume        bool
	Heard, Assets int64
	SchemaSum     [8]byte
}

// Append encodes it.
func (h *Hello) Append(dst []byte) []byte {
	dst = append(codec.AppendString(dst, codec.View(h.Claim)), h.Secret[:]...)
	return append(appendNumbers(dst, flag(h.Resume, 1), h.Heard, h.Assets), h.SchemaSum[:]...)
}

// ReadHello decodes one.
func ReadHello(data []byte) (h Hello, err error) {
	r := codec.NewReader(data)
	h.Claim = r.Bytes()
	copy(h.Secret[:], r.Take(uint64(len(h.Secret))))
	h.Resume = r.Uint()&1 != 0
	h.Heard = r.Int()
	h.Assets = r.Int()
	if h.Heard > MaxTick {
		r.Fail()
	}
	copy(h.SchemaSum[:], r.Take(uint64(len(h.SchemaSum))))
	return h, r.Err()
}

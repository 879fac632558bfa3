package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// DefaultTicketLife is the time that a player has to log in.
	DefaultTicketLife = 2 * time.Minute
	signatureBytes    = 16

	surveyInterval = 5 * time.Second
	surveyTimeout  = 300 * time.Millisecond
)

// Claim is what a ticket allows. It is signed, and not secret:
//
//	id 16 | expiry | account | character | if there is a place: x | y | z | signature 16
type Claim struct {
	Account, Character string
	Place              *space.Vec
	Expires            time.Time
}

// sign covers the timeline, so that no ticket or session outlasts a restore.
func (g *Gateway) sign(claim []byte) []byte {
	at, _ := g.node.Committed.Position()
	mac := hmac.New(sha256.New, g.ticketKey)
	mac.Write(append(codec.AppendString(nil, at.Timeline), claim...))
	return mac.Sum(nil)[:signatureBytes]
}

// Ticket returns one for a claim. Host stands in for this node's, if that listens on every address and advertises none.
func (g *Gateway) Ticket(ctx context.Context, c Claim, host string) (string, []wire.Node) {
	claim := make([]byte, len(world.Ticket{}.ID))
	_, _ = rand.Read(claim) // it cannot fail
	claim = codec.AppendString(codec.AppendString(binary.AppendUvarint(claim, uint64(c.Expires.Unix())), c.Account), c.Character)
	if p := c.Place; p != nil {
		claim = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(claim, int64(p.X)), int64(p.Y)), int64(p.Z))
	}
	if _, whole := g.node.Members.PlayerAddresses(); !whole {
		g.resurvey(ctx)
	}
	nodes := g.playerNodes()
	own := &nodes[0]
	own.WebSocket = strings.Replace(own.WebSocket, "://:", "://"+host+":", 1)
	if strings.HasPrefix(own.UDP, ":") {
		own.UDP = host + own.UDP
	}
	return (&wire.Ticket{Key: g.acceptor.PublicKey(), Nodes: nodes, Claim: append(claim, g.sign(claim)...)}).String(), nodes
}

// readLogin returns what a hello asks for, if its claim is one of this world's. Whether that is still good is the leader's to say.
func (g *Gateway) readLogin(h *wire.Hello) *sim.Login {
	signed := len(h.Claim) - signatureBytes
	if signed < 0 || !hmac.Equal(h.Claim[signed:], g.sign(h.Claim[:signed])) {
		return nil
	}
	r := codec.NewReader(h.Claim[:signed])
	l := &sim.Login{Assets: h.Assets, Resume: h.Resume}
	copy(l.Ticket.ID[:], r.Take(uint64(len(l.Ticket.ID))))
	l.Ticket.ExpiresUnix = r.Int()
	l.Account = string(r.Bytes())
	l.Character = string(r.Bytes())
	if len(r.Rest()) > 0 {
		l.Place = &space.Vec{X: space.Length(r.Signed()), Y: space.Length(r.Signed()), Z: space.Length(r.Signed())}
	}
	proof := sha256.Sum256(slices.Concat(l.Ticket.ID[:], h.Secret[:]))
	l.Proof = [16]byte(proof[:])
	return l
}

// survey paces the asking of the other nodes for their addresses.
type survey struct {
	mu   sync.Mutex
	last time.Time
}

func (g *Gateway) resurvey(ctx context.Context) {
	g.survey.mu.Lock()
	defer g.survey.mu.Unlock()
	if time.Since(g.survey.last) >= surveyInterval/2 {
		ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
		defer cancel()
		g.node.Members.RefreshPlayerAddresses(ctx)
		g.survey.last = time.Now()
	}
}

func (g *Gateway) keepSurveying() {
	for g.pause(surveyInterval) {
		g.resurvey(g.life)
	}
}

// playerNodes returns where the members accept players, this node first.
func (g *Gateway) playerNodes() []wire.Node {
	addresses, _ := g.node.Members.PlayerAddresses()
	nodes := make([]wire.Node, len(addresses))
	for i, address := range addresses {
		nodes[i] = wire.Node(address)
	}
	return nodes
}

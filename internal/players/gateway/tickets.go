package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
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
)

// Claim is what a ticket allows. In the ticket it is signed, but not secret:
//
//	| id 16 | expiry | account | character | if there is a place: x, y, z | signature 16 |
type Claim struct {
	Account, Character string
	Place              *space.Vec
	Expires            time.Time
}

// encode returns the claim's bytes up to the signature, with a new random id.
func (c *Claim) encode() []byte {
	data := make([]byte, len(world.Ticket{}.ID))
	_, _ = rand.Read(data) // it cannot fail
	data = binary.AppendUvarint(data, uint64(c.Expires.Unix()))
	data = codec.AppendString(data, c.Account)
	data = codec.AppendString(data, c.Character)
	if c.Place != nil {
		data = binary.AppendVarint(data, int64(c.Place.X))
		data = binary.AppendVarint(data, int64(c.Place.Y))
		data = binary.AppendVarint(data, int64(c.Place.Z))
	}
	return data
}

// sign returns an encoded claim's signature. That covers the timeline, so no ticket or session outlasts a restore.
func (g *Gateway) sign(claim []byte) []byte {
	position, _ := g.node.Committed.Position()
	mac := hmac.New(sha256.New, g.ticketKey)
	mac.Write(codec.AppendString(nil, position.Timeline))
	mac.Write(claim)
	return mac.Sum(nil)[:signatureBytes]
}

// Ticket returns a ticket for a claim, and the nodes that the ticket names. If this node listens on every address and
// advertises none, host stands in for its host.
func (g *Gateway) Ticket(ctx context.Context, c Claim, host string) (string, []wire.Node) {
	if _, knowsAll := g.node.Members.PlayerAddresses(); !knowsAll {
		g.refreshAddresses(ctx)
	}
	nodes := g.playerNodes()
	own := &nodes[0]
	own.WebSocket = strings.Replace(own.WebSocket, "://:", "://"+host+":", 1)
	if strings.HasPrefix(own.UDP, ":") {
		own.UDP = host + own.UDP
	}

	claim := c.encode()
	ticket := wire.Ticket{Key: g.acceptor.PublicKey(), Nodes: nodes, Claim: append(claim, g.sign(claim)...)}
	return ticket.String(), nodes
}

// readLogin returns the login that a hello asks for, or nil if this world has not signed the hello's claim.
// The leader decides whether the ticket is still valid.
func (g *Gateway) readLogin(h *wire.Hello) *sim.Login {
	signedBytes := len(h.Claim) - signatureBytes
	if signedBytes < 0 {
		return nil
	}
	claim := h.Claim[:signedBytes]
	if !hmac.Equal(h.Claim[signedBytes:], g.sign(claim)) {
		return nil
	}

	r := codec.NewReader(claim)
	login := &sim.Login{Assets: h.Assets, Resume: h.Resume}
	copy(login.Ticket.ID[:], r.Take(uint64(len(login.Ticket.ID))))
	login.Ticket.ExpiresUnix = r.Int()
	login.Account = string(r.Bytes())
	login.Character = string(r.Bytes())
	if len(r.Rest()) > 0 {
		login.Place = &space.Vec{X: space.Length(r.Signed()), Y: space.Length(r.Signed()), Z: space.Length(r.Signed())}
	}
	proof := sha256.Sum256(slices.Concat(login.Ticket.ID[:], h.Secret[:]))
	login.Proof = [16]byte(proof[:])
	return login
}

package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// ServePlayers adds a gateway's WebSocket route. The routes for tickets and for the schema use the gateway too, so
// call it before the server serves any of them.
func (s *Server) ServePlayers(players *gateway.Gateway) {
	s.players = players
	s.mux.Handle("GET "+gateway.WebSocketPath, players)
}

// getSchema serves GET /v1/schema.
func (s *Server) getSchema(w http.ResponseWriter, _ *http.Request) error {
	schema, err := s.players.Schema()
	if err != nil {
		return err
	}
	write(w, http.StatusOK, "application/json", schema)
	return nil
}

// postTicket serves POST /v1/tickets. A ticket changes nothing in the world, so any node issues one by itself.
func (s *Server) postTicket(w http.ResponseWriter, r *http.Request) error {
	buf := smallBuffers.Get().(*buffers)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, maxShortBodyBytes)
	if err != nil {
		return err
	}
	claim, err := parseClaim(body, s.node.Now())
	if err != nil {
		return err
	}
	return s.issueTicket(w, r, claim)
}

// defaultClaim returns what a ticket grants to a player who logs in without a service.
func (s *Server) defaultClaim(account string) gateway.Claim {
	return gateway.Claim{
		Account:   account,
		Character: sim.DefaultCharacter,
		Expires:   s.node.Now().Add(gateway.DefaultTicketLife),
	}
}

// parseClaim parses the body of POST /v1/tickets, which says what the ticket is to grant.
func parseClaim(body string, now time.Time) (claim gateway.Claim, err error) {
	life := gateway.DefaultTicketLife
	fields := []string{"account", "character", "position", "expires_in"}
	err = parseObject(body, fields, func(scan *jsonscan.Scanner, name string) {
		switch name {
		case "account":
			claim.Account = strings.Clone(scan.Text())
		case "character":
			claim.Character = strings.Clone(scan.Text())
		case "position":
			claim.Place = parsePosition(scan)
		case "expires_in":
			const maxSeconds = int64(world.MaxTicketLife / time.Second)
			seconds := scan.Int()
			if seconds < 1 || seconds > maxSeconds {
				scan.Fail(fmt.Errorf("it is seconds, from 1 to %d", maxSeconds))
			}
			life = time.Duration(seconds) * time.Second
		}
		scan.Blame(name)
	})
	if err != nil {
		return claim, malformed(err)
	}

	claim.Expires = now.Add(life + time.Second - 1).Truncate(time.Second) // rounded up to a whole second
	claim.Account, err = cleanID("account", claim.Account)
	if err != nil {
		return claim, err
	}
	claim.Character, err = cleanID("character", cmp.Or(claim.Character, sim.DefaultCharacter))
	return claim, err
}

func parsePosition(scan *jsonscan.Scanner) *space.Vec {
	var given struct{ X, Y, Z *space.Length }
	decoder := json.NewDecoder(strings.NewReader(scan.Canonical(maxShortBodyBytes)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&given)
	if err != nil || given.X == nil || given.Z == nil {
		scan.Fail(errors.New(`it is whole millimetres, as in {"x": 20000, "z": 30000}; y may be left out`))
		return nil
	}
	position := &space.Vec{X: *given.X, Z: *given.Z}
	if given.Y != nil {
		position.Y = *given.Y
	}
	return position
}

// issueTicket checks a claim, and sends a ticket for it.
func (s *Server) issueTicket(w http.ResponseWriter, r *http.Request, claim gateway.Claim) error {
	if err := s.checkClaim(r, claim); err != nil {
		return err
	}
	return writeTicket(w, s.newTicket(r, claim))
}

// checkClaim catches up with the leader, and checks that the world has the claim's account and position. The error
// wraps world.ErrNotFound only if the account has never existed.
func (s *Server) checkClaim(r *http.Request, claim gateway.Claim) error {
	if err := s.catchUpWithLeader(r); err != nil {
		return err
	}
	return s.node.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) error {
		return checkClaimIn(state.World, cold, claim)
	})
}

func checkClaimIn(w *world.World, cold world.Cold, claim gateway.Claim) error {
	isDeleted, err := w.IsDeleted(cold, claim.Account)
	switch {
	case err != nil:
		return err
	case w.Catalog().Start == "":
		return refused("unknown_zone", "the manifest has no zones, so this world is a plain database")
	case claim.Place != nil && !isInOpenWorld(w, *claim.Place):
		return refused("out_of_bounds", fmt.Sprintf("no zone of the open world has the point %d, %d, %d mm",
			claim.Place.X, claim.Place.Y, claim.Place.Z))
	case isDeleted:
		return notFound("the account %s has been deleted", claim.Account)
	case w.IsAwake(claim.Account):
		return nil
	}
	sleeper, err := w.FindSleeper(cold, claim.Account)
	if sleeper == nil && err == nil {
		return fmt.Errorf("account %s: %w", claim.Account, world.ErrNotFound)
	}
	return err
}

// isInOpenWorld reports whether a point is in a zone that is neither an instance nor retired.
func isInOpenWorld(w *world.World, point space.Vec) bool {
	hasPoint := func(zone world.ZoneSpec) bool { return !zone.Instance && !zone.Retired && zone.Reaches(point, 0) }
	return slices.ContainsFunc(w.Catalog().Zones, hasPoint) && point.Bounded(world.MaxZoneCoordinate)
}

type ticketReply struct {
	Ticket    string             `json:"ticket"`
	ExpiresAt string             `json:"expires_at"`
	Nodes     []nodeAddressReply `json:"nodes"`
}

// nodeAddressReply says where a player reaches one node.
type nodeAddressReply struct {
	UDP       string `json:"udp"`
	WebSocket string `json:"websocket"`
}

// newTicket makes the ticket for a claim that has been checked.
func (s *Server) newTicket(r *http.Request, claim gateway.Claim) ticketReply {
	ticket, nodes := s.players.Ticket(r.Context(), claim, requestedHost(r))
	addresses := []nodeAddressReply{}
	for _, node := range nodes {
		address := nodeAddressReply{UDP: node.UDP, WebSocket: strings.ToValidUTF8(node.WebSocket, "?")}
		addresses = append(addresses, address)
	}
	return ticketReply{Ticket: ticket, ExpiresAt: formatTime(claim.Expires), Nodes: addresses}
}

// requestedHost returns the host by which the caller reached this server, without a port. An IPv6 address has brackets.
func requestedHost(r *http.Request) string {
	name := (&url.URL{Host: r.Host}).Hostname()
	return strings.TrimSuffix(net.JoinHostPort(name, ""), ":")
}

// writeTicket sends a reply that has a ticket, which no cache may keep.
func writeTicket(w http.ResponseWriter, reply any) error {
	w.Header().Set("Cache-Control", "no-store")
	return writeReply(w, http.StatusOK, reply)
}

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

// ServePlayers adds a gateway's routes. The server needs that before it serves them.
func (s *Server) ServePlayers(g *gateway.Gateway) {
	s.players = g
	s.mux.Handle("GET "+gateway.WebSocketPath, g)
}

func (s *Server) getSchema(w http.ResponseWriter, _ *http.Request) error {
	write(w, http.StatusOK, "application/json", s.players.Schema())
	return nil
}

func parseClaim(body string, now time.Time) (c gateway.Claim, err error) {
	life := gateway.DefaultTicketLife
	err = parseObject(body, []string{"account", "character", "position", "expires_in"}, func(s *jsonscan.Scanner, name string) {
		switch name {
		case "account":
			c.Account = strings.Clone(s.Text())
		case "character":
			c.Character = strings.Clone(s.Text())
		case "position":
			c.Place = parsePosition(s)
		default:
			seconds := s.Int()
			life = time.Duration(seconds) * time.Second
			if seconds < 1 || seconds > int64(world.MaxTicketLife/time.Second) {
				s.Fail(fmt.Errorf("it is seconds, from 1 to %d", world.MaxTicketLife/time.Second))
			}
		}
		s.Blame(name)
	})
	if err != nil {
		return c, malformed(err)
	}
	c.Expires = now.Add(life + time.Second - 1).Truncate(time.Second)
	c.Account, err = cleanID("account", c.Account)
	character, characterErr := cleanID("character", cmp.Or(c.Character, sim.DefaultCharacter))
	c.Character = character
	return c, cmp.Or(err, characterErr)
}

func parsePosition(s *jsonscan.Scanner) *space.Vec {
	var given struct{ X, Y, Z *space.Length }
	text := s.Canonical(maxChangeBytes)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&given) != nil || given.X == nil || given.Z == nil {
		s.Fail(errors.New(`it is whole millimetres, as in {"x": 20000, "z": 30000}; y may be left out`))
		return nil
	}
	return &space.Vec{X: *given.X, Y: *cmp.Or(given.Y, new(space.Length)), Z: *given.Z}
}

func checkClaim(w *world.World, cold world.Cold, c gateway.Claim) error {
	zones := w.Catalog().Zones
	has := func(z world.ZoneSpec) bool {
		return !z.Instance && !z.Retired && (c.Place == nil || z.Reaches(*c.Place, 0))
	}
	deleted, err := w.IsDeleted(cold, c.Account)
	switch {
	case err != nil:
		return err
	case w.Catalog().Start == "":
		return &problem{http.StatusUnprocessableEntity, "unknown_zone", "the manifest has no zones, so this world is a plain database"}
	case c.Place != nil && (!slices.ContainsFunc(zones, has) || !c.Place.Bounded(world.MaxZoneCoordinate)):
		return &problem{http.StatusUnprocessableEntity, "out_of_bounds", fmt.Sprintf("no zone of the open world has the point %d, %d, %d mm", c.Place.X, c.Place.Y, c.Place.Z)}
	case deleted:
		return &problem{http.StatusNotFound, "not_found", fmt.Sprintf("the account %s has been deleted", c.Account)}
	case w.IsAwake(c.Account):
		return nil
	}
	sleeper, err := w.FindSleeper(cold, c.Account)
	if sleeper == nil && err == nil {
		return fmt.Errorf("account %s: %w", c.Account, world.ErrNotFound)
	}
	return err
}

// postTicket writes nothing, so any node answers it by itself.
func (s *Server) postTicket(w http.ResponseWriter, r *http.Request) error {
	c := calls.Get().(*call)
	defer s.release(c)
	body, err := s.readBody(c, r, maxChangeBytes)
	if err != nil {
		return err
	}
	claim, err := parseClaim(body, s.node.Now())
	if err != nil {
		return err
	}
	return s.issueTicket(w, r, claim)
}

func (s *Server) issueTicket(w http.ResponseWriter, r *http.Request, claim gateway.Claim) error {
	err := s.checkTicket(r, claim)
	if err == nil {
		s.writeTicket(w, r, claim, []byte{'{'})
	}
	return err
}

func (s *Server) checkTicket(r *http.Request, claim gateway.Claim) error {
	if err := cmp.Or(s.node.Router.CatchUp(r.Context()), s.recheck(r)); err != nil {
		return err
	}
	return s.node.Committed.ViewCold(func(state *replay.State, cold world.ColdIndex) error { return checkClaim(state.World, cold, claim) })
}

// writeTicket adds a ticket to the object that dst has open, and sends it.
func (s *Server) writeTicket(w http.ResponseWriter, r *http.Request, claim gateway.Claim, dst []byte) {
	host := strings.TrimSuffix(net.JoinHostPort((&url.URL{Host: r.Host}).Hostname(), ""), ":")
	ticket, nodes := s.players.Ticket(r.Context(), claim, host)
	dst = jsonscan.TextMember(jsonscan.TextMember(dst, "ticket", ticket), "expires_at", claim.Expires.UTC().Format(time.RFC3339))
	dst = append(jsonscan.Name(dst, "nodes"), '[')
	for _, n := range nodes {
		dst = append(jsonscan.TextMember(jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "udp", n.UDP), "websocket", strings.ToValidUTF8(n.WebSocket, "?")), '}')
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, http.StatusOK, append(dst, ']'))
}

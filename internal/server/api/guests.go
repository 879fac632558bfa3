package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/world"
	"golang.org/x/time/rate"
)

// Guests says who may log in without a ticket from the studio.
type Guests int

// The choices.
const (
	NoGuests    Guests = iota
	LocalGuests        // browsers on this machine
	AllGuests
)

const (
	// A node makes GuestsPerSecond new accounts, after the first GuestBurst.
	GuestsPerSecond, GuestBurst = 2, 200
	// A guest's secret has so many characters.
	minSecret, maxSecret = 32, 128

	guestPath = PagePath + "/guest"
)

// door lets guests in. A guest's account is a hash of a secret that its browser has made, so the world stores no credential.
type door struct {
	server    *Server
	guests    Guests
	newcomers *rate.Limiter
	origins   http.CrossOriginProtection
}

func newDoor(s *Server, guests Guests) *door {
	return &door{server: s, guests: guests, newcomers: rate.NewLimiter(GuestsPerSecond, GuestBurst)}
}

func (d *door) check(r *http.Request) error {
	switch {
	case d.guests == NoGuests:
		return &problem{http.StatusForbidden, "forbidden", "this server takes no guests: log in through the game's own service, or start the server with --guests"}
	case d.guests == LocalGuests && !isLocal(r):
		return &problem{http.StatusForbidden, "forbidden", "this server takes guests only from its own machine, by 127.0.0.1 or localhost: start it with --guests to take all"}
	case d.origins.Check(r) != nil:
		return &problem{http.StatusForbidden, "forbidden", "only this server's own page logs guests in"}
	}
	_, err := d.server.page.current()
	return err
}

func guestAccount(body string) (string, error) {
	var secret string
	if err := parseObject(body, []string{"secret"}, func(s *jsonscan.Scanner, _ string) { secret = s.Text() }); err != nil {
		return "", malformed(err)
	}
	if len(secret) < minSecret || len(secret) > maxSecret {
		return "", invalid("secret: it is %d to %d random characters", minSecret, maxSecret)
	}
	return fmt.Sprintf("guest-%.16x", sha256.Sum256([]byte("worldd guest "+secret))), nil
}

func (d *door) post(w http.ResponseWriter, r *http.Request) error {
	if err := d.check(r); err != nil {
		return err
	}
	s := d.server
	c := calls.Get().(*call)
	defer s.release(c)
	body, err := s.readBody(c, r, maxChangeBytes)
	if err != nil {
		return err
	}
	claim := gateway.Claim{Character: sim.DefaultCharacter, Expires: s.node.Now().Add(gateway.DefaultTicketLife)}
	claim.Account, err = guestAccount(body)
	if err != nil {
		return err
	}
	err = s.issueTicket(w, r, claim)
	if !errors.Is(err, world.ErrNotFound) {
		return err
	}
	if !d.newcomers.Allow() {
		return &problem{http.StatusTooManyRequests, "overloaded", "too many new guests have come: try again in a moment"}
	}
	if err := s.admitNewcomer(r.Context(), admitGuestPath, claim.Account); err != nil {
		return err
	}
	return s.issueTicket(w, r, claim)
}

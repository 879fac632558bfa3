package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"golang.org/x/time/rate"
)

// GuestPolicy says who may log in as a guest, without a ticket from the studio.
type GuestPolicy int

// These are the guest policies.
const (
	NoGuests    GuestPolicy = iota
	LocalGuests             // only browsers on the server's machine
	AllGuests
)

// GuestsPerSecond is how many guest accounts a node creates each second, after the first guestBurst.
const GuestsPerSecond = 2

const (
	guestBurst = 200

	minGuestSecretBytes = 32
	maxGuestSecretBytes = 128

	guestPath = PagePath + "/guest"
)

// guestLogin gives tickets to guests. A guest's account id is a hash of a secret that the guest's browser has made, so
// the world stores no credential.
type guestLogin struct {
	server      *Server
	policy      GuestPolicy
	newAccounts *rate.Limiter
	origins     http.CrossOriginProtection
}

func newGuestLogin(s *Server, policy GuestPolicy) *guestLogin {
	return &guestLogin{server: s, policy: policy, newAccounts: rate.NewLimiter(GuestsPerSecond, guestBurst)}
}

// post serves POST /play/guest. It creates the guest's account if that does not exist.
func (g *guestLogin) post(w http.ResponseWriter, r *http.Request) error {
	if err := g.checkAllowed(r); err != nil {
		return err
	}
	s := g.server
	buf := smallBuffers.Get().(*buffers)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, maxShortBodyBytes)
	if err != nil {
		return err
	}
	account, err := guestAccount(body)
	if err != nil {
		return err
	}

	claim := s.defaultClaim(account)
	err = s.issueTicket(w, r, claim)
	if !errors.Is(err, world.ErrNotFound) {
		return err
	}
	if !g.newAccounts.Allow() {
		return tooManyRequests("too many new guests have come: try again in a moment")
	}
	if err := s.signUp(r.Context(), peerGuestPath, account); err != nil {
		return err
	}
	return s.issueTicket(w, r, claim)
}

// checkAllowed refuses a request that the policy excludes or that another site's page has made. It also fails if the
// world has no page.
func (g *guestLogin) checkAllowed(r *http.Request) error {
	switch {
	case g.policy == NoGuests:
		return forbidden("this server takes no guests: " +
			"log in through the game's own service, or start the server with --guests")
	case g.policy == LocalGuests && !isLocal(r):
		return forbidden("this server takes guests only from its own machine, by 127.0.0.1 or localhost: " +
			"start it with --guests to take all")
	case g.origins.Check(r) != nil:
		return forbidden("only this server's own page logs guests in")
	}
	_, err := g.server.page.currentData()
	return err
}

// guestAccount returns the account id for the secret in a request's body.
func guestAccount(body string) (string, error) {
	var secret string
	err := parseObject(body, []string{"secret"}, func(scan *jsonscan.Scanner, _ string) { secret = scan.Text() })
	if err != nil {
		return "", malformed(err)
	}
	if len(secret) < minGuestSecretBytes || len(secret) > maxGuestSecretBytes {
		return "", invalid("secret: it is %d to %d random characters", minGuestSecretBytes, maxGuestSecretBytes)
	}
	return fmt.Sprintf("guest-%.16x", sha256.Sum256([]byte("worldd guest "+secret))), nil
}

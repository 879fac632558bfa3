package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/world"
)

const (
	loginPath     = "/v1/login"
	maxLoginBytes = login.MaxTokenBytes + 1<<10
)

// ServeLogin turns on the route that takes a provider's tokens. It needs [Server.ServePlayers].
func (s *Server) ServeLogin(v *login.Verifier) { s.verifier = v }

// serveLogin is open to pages of any origin: it reads no cookie, so a page gains nothing that its token does not give.
func (s *Server) serveLogin(w http.ResponseWriter, r *http.Request) error {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Access-Control-Expose-Headers", "Retry-After")
	switch {
	case r.Method == "OPTIONS":
		h.Set("Access-Control-Allow-Methods", "POST")
		h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		h.Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
		return nil
	case r.Method != "POST":
		h.Set("Allow", "POST")
		return &problem{http.StatusMethodNotAllowed, "invalid_request", loginPath + " takes POST"}
	case s.verifier == nil:
		return &problem{http.StatusNotFound, "not_found", "this server has no identity provider: start it with --login-jwks, --login-issuer and --login-audience"}
	}
	err := shareOf(r).takeSlot(&s.logins, "logins")
	if err != nil {
		return &problem{http.StatusTooManyRequests, "overloaded", "too many are logging in: try again in a moment"}
	}
	token, err := s.readLoginToken(r)
	if err := cmp.Or(checkQuery(r, nil), err); err != nil {
		return err
	}
	account, err := s.verifier.Account(r.Context(), token)
	if errors.Is(err, login.ErrNoKeys) {
		return &problem{http.StatusServiceUnavailable, "unavailable", err.Error()}
	}
	if err != nil {
		return unauthenticated(err.Error())
	}
	return s.logIn(w, r, account)
}

// checkIdentity refuses a login while this node's flags would lead a subject to another account than the world's do.
func (s *Server) checkIdentity() error {
	fits, err := s.node.Catalog.MayLogIn()
	if err == nil && !fits {
		return &problem{http.StatusServiceUnavailable, "unavailable", "this node's login flags differ from the world's, as its status explains: try another node"}
	}
	return err
}

func (s *Server) admitSubject(r *http.Request, account string) error {
	if !s.verifier.AllowNewAccount() {
		return &problem{http.StatusTooManyRequests, "overloaded", "too many new players have come: try again in a moment"}
	}
	return s.admitNewcomer(r.Context(), admitLoginPath, account)
}

func (s *Server) readLoginToken(r *http.Request) (token string, err error) {
	c := calls.Get().(*call)
	defer s.release(c)
	body, err := s.readBody(c, r, maxLoginBytes)
	if err != nil {
		return "", err
	}
	if err := parseObject(strings.Clone(body), []string{"token"}, func(s *jsonscan.Scanner, name string) {
		token = s.Text()
		s.Blame(name)
	}); err != nil {
		return "", malformed(err)
	}
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); token == "" && strings.EqualFold(scheme, "Bearer") {
		token = given
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return "", unauthenticated(`send the identity provider's token, as {"token": "JWT"} or as Authorization: Bearer JWT`)
	}
	return token, nil
}

// logIn lets the player choose neither a character nor a position, which only a service may.
func (s *Server) logIn(w http.ResponseWriter, r *http.Request, account string) error {
	claim := gateway.Claim{Account: account, Character: sim.DefaultCharacter, Expires: s.node.Now().Add(gateway.DefaultTicketLife)}
	err := s.checkTicket(r, claim)
	// This comes second, since checking the ticket has brought this node up to date.
	err = cmp.Or(s.checkIdentity(), err)
	if errors.Is(err, world.ErrNotFound) {
		err = s.admitSubject(r, account)
		if err == nil {
			err = s.checkTicket(r, claim)
		}
	}
	if err == nil {
		err = s.checkPlayer(account)
	}
	if err == nil {
		s.writeTicket(w, r, claim, jsonscan.TextMember([]byte{'{'}, "account", account))
	}
	return err
}

func (s *Server) checkPlayer(account string) error {
	return s.node.Committed.Read(sleeperOf(account), func(w *world.World) error {
		switch {
		case w.IsSystem(account):
			return &problem{http.StatusForbidden, "forbidden", fmt.Sprintf("%s is a system account, which nobody logs in to", account)}
		case w.IsFrozen(account):
			return &problem{http.StatusUnprocessableEntity, "frozen", account + " is frozen"}
		}
		return nil
	})
}

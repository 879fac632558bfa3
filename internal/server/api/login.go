package api

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/server/login"
	"github.com/worlddb/worldd/world"
)

const (
	loginPath     = "/v1/login"
	maxLoginBytes = login.MaxTokenBytes + 1<<10
)

// ServeLogin turns on POST /v1/login, which exchanges an identity provider's token for a ticket. A nil verifier leaves
// the route off. The route needs [Server.ServePlayers].
func (s *Server) ServeLogin(verifier *login.Verifier) { s.verifier = verifier }

// serveLogin serves /v1/login. It is open to pages of any origin: it reads no cookie, so a page gains nothing that its
// token does not give it.
func (s *Server) serveLogin(w http.ResponseWriter, r *http.Request) error {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "Retry-After")
	switch r.Method {
	case "POST":
		return s.postLogin(w, r)
	case "OPTIONS":
		header.Set("Access-Control-Allow-Methods", "POST")
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		header.Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
		return nil
	default:
		header.Set("Allow", "POST")
		return wrongMethod(loginPath + " takes POST")
	}
}

func (s *Server) postLogin(w http.ResponseWriter, r *http.Request) error {
	if s.verifier == nil {
		return notFound("this server has no identity provider: " +
			"start it with --login-jwks, --login-issuer and --login-audience")
	}
	if err := shareOf(r).acquirePermit(&s.logins, "logins"); err != nil {
		return tooManyRequests("too many are logging in: try again in a moment")
	}
	token, err := s.readLoginToken(r)
	if err := cmp.Or(checkQuery(r, nil), err); err != nil {
		return err
	}
	account, err := s.verifier.Account(r.Context(), token)
	if errors.Is(err, login.ErrNoKeys) {
		return unavailable(err.Error())
	}
	if err != nil {
		return unauthenticated(err.Error())
	}
	return s.logIn(w, r, account)
}

// readLoginToken returns the provider's token from the body, or else from the Authorization header.
func (s *Server) readLoginToken(r *http.Request) (string, error) {
	buf := smallBuffers.Get().(*buffers)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, maxLoginBytes)
	if err != nil {
		return "", err
	}
	token, err := parseOptionalText(strings.Clone(body), "token")
	if err != nil {
		return "", err
	}
	if inHeader, isBearer := bearerToken(r); token == "" && isBearer {
		token = inHeader
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return "", unauthenticated(
			`send the identity provider's token, as {"token": "JWT"} or as Authorization: Bearer JWT`)
	}
	return token, nil
}

// logIn sends a ticket for an account, which it creates if need be. The player chooses neither a character nor a
// position: only a service may do that.
func (s *Server) logIn(w http.ResponseWriter, r *http.Request, account string) error {
	claim := s.defaultClaim(account)
	err := s.checkClaim(r, claim)
	// The flags are checked second, because checking the claim brings this node up to date.
	err = cmp.Or(s.checkLoginFlags(), err)
	if errors.Is(err, world.ErrNotFound) {
		if !s.verifier.AllowNewAccount() {
			return tooManyRequests("too many new players have come: try again in a moment")
		}
		if err := s.signUp(r.Context(), peerLoginPath, account); err != nil {
			return err
		}
		err = s.checkClaim(r, claim)
	}
	if err != nil {
		return err
	}
	if err := s.checkPlayable(account); err != nil {
		return err
	}
	return writeTicket(w, loginReply{Account: account, ticketReply: s.newTicket(r, claim)})
}

type loginReply struct {
	Account string `json:"account"`
	ticketReply
}

// checkLoginFlags refuses a login while this node's --login-* flags would map a player to another account than the
// settings that the world has stored.
func (s *Server) checkLoginFlags() error {
	agree, err := s.node.Catalog.MayLogIn()
	if err != nil {
		return err
	}
	if !agree {
		return unavailable("this node's login flags differ from the world's, as its status explains: try another node")
	}
	return nil
}

// checkPlayable refuses a system account or a frozen account.
func (s *Server) checkPlayable(account string) error {
	findSleeper := func(w *world.World, cold world.Cold) (*world.Sleeper, error) { return w.FindSleeper(cold, account) }
	return s.node.Committed.Read(findSleeper, func(w *world.World) error {
		switch {
		case w.IsSystem(account):
			return forbidden(account + " is a system account, which nobody logs in to")
		case w.IsFrozen(account):
			return refused("frozen", account+" is frozen")
		}
		return nil
	})
}

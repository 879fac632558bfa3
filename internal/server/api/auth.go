package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// A caller presents either the admin token, which is in the data directory, or a named token, which an admin has
// created and the world stores.

// TokenPrefix begins a named token. The token's id, "_" and its secret follow.
const TokenPrefix = "worldd_"

const (
	// newTokenWait is how long a follower waits to apply the creation of a token that the leader has just issued.
	newTokenWait = time.Second
	// callerParam begins the query of a forwarded request. The id of the caller's named token follows.
	callerParam = "caller="
)

var errUnknownToken = unauthenticated("the token is not this server's, or has been revoked")

type namedTokenKey struct{}

// namedToken returns the named token of an authenticated request, or nil if the caller has the admin token.
func namedToken(r *http.Request) *world.Token {
	token, _ := r.Context().Value(namedTokenKey{}).(*world.Token)
	return token
}

// actorOf returns the name under which history records a request's caller.
func actorOf(r *http.Request) string {
	if token := namedToken(r); token != nil {
		return "token/" + token.Name
	}
	return "admin"
}

// authenticate checks a request's token. It returns the request with the caller's named token, if any, in its context.
func (s *Server) authenticate(r *http.Request) (*http.Request, error) {
	if isForwarded(r) {
		id, isNamed := strings.CutPrefix(r.URL.RawQuery, callerParam)
		r.URL.RawQuery = ""
		if !isNamed {
			return r, nil
		}
		return s.withNamedToken(r, id, alreadyVerified)
	}

	given, isBearer := bearerToken(r)
	if !isBearer {
		return nil, unauthenticated(
			"send the header Authorization: Bearer TOKEN; the token is in admin.token in the data directory")
	}
	if subtle.ConstantTimeCompare([]byte(given), s.adminToken) == 1 {
		return r, nil
	}
	rest, isNamed := strings.CutPrefix(given, TokenPrefix)
	if !isNamed {
		return nil, errUnknownToken
	}
	id, secret, _ := strings.Cut(rest, "_")
	sum := sha256.Sum256([]byte(secret))
	hasSecret := func(token world.Token) bool { return subtle.ConstantTimeCompare(token.Sum[:], sum[:]) == 1 }
	return s.withNamedToken(r, id, hasSecret)
}

// bearerToken returns the token in the Authorization header, and whether that header has the scheme Bearer.
func bearerToken(r *http.Request) (token string, isBearer bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

// A secretCheck reports whether the caller has a token's secret.
type secretCheck func(world.Token) bool

// alreadyVerified is the secretCheck for a caller whom this node or a peer has authenticated before.
func alreadyVerified(world.Token) bool { return true }

func (s *Server) withNamedToken(r *http.Request, idText string, hasSecret secretCheck) (*http.Request, error) {
	id, _ := strconv.ParseUint(idText, 10, 64) // no token has the id 0
	s.awaitToken(id)
	token, err := s.findToken(id, hasSecret)
	if err != nil {
		return nil, err
	}
	return r.WithContext(context.WithValue(r.Context(), namedTokenKey{}, &token)), nil
}

// findToken returns a named token if it is in force. Only a caller who has its secret learns why it is not.
func (s *Server) findToken(id uint64, hasSecret secretCheck) (token world.Token, err error) {
	err = s.node.Committed.View(func(state *replay.State) error {
		var found bool
		token, found = state.World.Token(id)
		switch {
		case !found && id > state.Seq && !s.node.Ready():
			return unavailable("this node is behind, and does not know the token yet")
		case !found || !hasSecret(token):
			return errUnknownToken
		case token.ExpiresMicros != 0 && token.Expired(s.node.Now().UnixMicro()):
			return unauthenticated(fmt.Sprintf("the token %s expired at %s: an admin can revoke it and make another",
				token.Name, replay.FormatTime(token.ExpiresMicros)))
		case token.Suspended(state.TokensSuspended):
			return unauthenticated(fmt.Sprintf(
				"the token %s is suspended, since the world was restored and its revocation may have been lost: "+
					"if it is still good, an admin runs worldctl token confirm %[1]q", token.Name))
		}
		return nil
	})
	return token, err
}

// awaitToken gives a follower a moment to reach the seq at which a token was created, which is the token's id. It
// asks nothing of the leader, since the caller may be a stranger.
func (s *Server) awaitToken(id uint64) {
	position, _ := s.node.Committed.Position()
	if position.Seq >= id || s.node.Leads() {
		return
	}
	if !s.anonymousRequests.tryAcquire(1) {
		return
	}
	defer s.anonymousRequests.release(1)

	timeout := time.After(newTokenWait)
	for {
		position, changed := s.node.Committed.Watch()
		if position.Seq >= id {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			return
		}
	}
}

// recheckToken refuses a caller whose token has expired or been revoked since the request began, or whose revocation
// this node has only learnt of by catching up.
func (s *Server) recheckToken(r *http.Request) error {
	token := namedToken(r)
	if token == nil {
		return nil
	}
	_, err := s.findToken(token.ID, alreadyVerified)
	return err
}

// forwardPath returns the path at which a request is forwarded to the leader. Its query names the caller's token.
func forwardPath(r *http.Request) string {
	if token := namedToken(r); token != nil {
		return fmt.Sprint(r.URL.Path, "?", callerParam, token.ID)
	}
	return r.URL.Path
}

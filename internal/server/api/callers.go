package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// The roles of named tokens. The token of the data directory is an admin's.
const (
	roleAdmin    = "admin"
	roleService  = "service"
	roleSupport  = "support"
	roleReadOnly = "read-only"
)

var roles = []string{roleAdmin, roleService, roleSupport, roleReadOnly}

// grants lists the roles beside admin that may use a route. For the others, all roles may GET and only admins POST.
var grants = map[string][]string{
	"POST /v1/tx":        {roleService, roleSupport},
	"POST /v1/batch":     {roleService, roleSupport},
	"POST /v1/tickets":   {roleService},
	"POST /v1/broadcast": {roleService, roleSupport},
	"POST /v1/revert":    {roleSupport},
	"GET /v1/tokens":     {},
	"GET /v1/backup":     {},
	"GET " + profilePath: {},
}

// supportOps stop a player, and move nothing.
var supportOps = []string{"freeze", "unfreeze", "leave", "expect"}

// supportKeys begins each key of that role, so that it cannot use up one that a service or a login will need.
const supportKeys = "support:"

// limitRole refuses a transaction that a caller who is not an admin may not make.
func limitRole(r *http.Request, req *world.Request) {
	if req.Exact {
		// Such a line can set timers and answers, and take from frozen accounts.
		req.Err = forbidden(r, "submit a line of a restore's list")
		req.ErrOp = -1
	} else if roleOf(r) == roleSupport {
		limitSupport(r, req)
	}
}

// limitSupport refuses a transaction that the role support may not make.
func limitSupport(r *http.Request, req *world.Request) {
	if at, name := req.OpOutside(supportOps); at >= 0 {
		req.Err = forbidden(r, "run the op "+name)
		req.ErrOp = at
	} else if req.Once != "" {
		req.Err = forbidden(r, "use up a once")
		req.ErrOp = -1
	} else if !strings.HasPrefix(req.Key, supportKeys) {
		req.Err = forbidden(r, fmt.Sprintf("use a key that does not begin with %q", supportKeys))
		req.ErrOp = -1
	}
}

const (
	// TokenPrefix begins a named token. Its id, "_" and its secret follow.
	TokenPrefix = "worldd_"
	// newTokenWait lets a follower apply the creation of a token that the leader has just answered.
	newTokenWait = time.Second
	// callerParam names the token of a request that a node forwards.
	callerParam = "caller="
)

type callerKey struct{}

// callerOf returns the named token of a request, or nil for the data directory's.
func callerOf(r *http.Request) *world.Token {
	token, _ := r.Context().Value(callerKey{}).(*world.Token)
	return token
}

func roleOf(r *http.Request) string {
	if token := callerOf(r); token != nil {
		return token.Role
	}
	return roleAdmin
}

// actorOf returns what history records of a request's caller.
func actorOf(r *http.Request) string {
	if token := callerOf(r); token != nil {
		return "token/" + token.Name
	}
	return "admin"
}

func unauthenticated(message string) error {
	return &problem{http.StatusUnauthorized, "unauthenticated", message}
}

func forbidden(r *http.Request, what string) error {
	return &problem{http.StatusForbidden, "forbidden", fmt.Sprintf("the token %s has the role %s, which may not %s", callerOf(r).Name, roleOf(r), what)}
}

var errUnknownToken = unauthenticated("the token is not this server's, or has been revoked")

// authenticate returns the request with its caller.
func (s *Server) authenticate(r *http.Request) (*http.Request, error) {
	if isForwarded(r) {
		id, named := strings.CutPrefix(r.URL.RawQuery, callerParam)
		r.URL.RawQuery = ""
		if !named {
			return r, nil
		}
		return s.withToken(r, id, anyToken)
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given = strings.TrimSpace(given)
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, unauthenticated("send the header Authorization: Bearer TOKEN; the token is in admin.token in the data directory")
	}
	if subtle.ConstantTimeCompare([]byte(given), s.token) == 1 {
		return r, nil
	}
	rest, named := strings.CutPrefix(given, TokenPrefix)
	if !named {
		return nil, errUnknownToken
	}
	id, secret, _ := strings.Cut(rest, "_")
	sum := sha256.Sum256([]byte(secret))
	return s.withToken(r, id, func(t world.Token) bool { return subtle.ConstantTimeCompare(t.Sum[:], sum[:]) == 1 })
}

func (s *Server) withToken(r *http.Request, digits string, proven func(world.Token) bool) (*http.Request, error) {
	id, _ := strconv.ParseUint(digits, 10, 64) // no token has the id 0
	s.awaitSeq(id)
	token, err := s.findToken(id, proven)
	if err != nil {
		return nil, err
	}
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, &token)), nil
}

// anyToken is the proof of a caller whom this node or a peer has authenticated already.
func anyToken(world.Token) bool { return true }

// findToken returns a token that is in force. Only a caller who has its secret learns why it is not.
func (s *Server) findToken(id uint64, proven func(world.Token) bool) (token world.Token, err error) {
	err = s.node.Committed.View(func(state *replay.State) error {
		var found bool
		token, found = state.World.Token(id)
		switch {
		case !found && id > state.Seq && !s.node.Ready():
			return &problem{http.StatusServiceUnavailable, "unavailable", "this node is behind, and does not know the token yet"}
		case !found || !proven(token):
			return errUnknownToken
		case token.ExpiresMicros != 0 && token.Expired(s.node.Now().UnixMicro()):
			return unauthenticated(fmt.Sprintf("the token %s expired at %s: an admin can revoke it and make another", token.Name, replay.FormatTime(token.ExpiresMicros)))
		case token.Suspended(state.TokensSuspended):
			return unauthenticated(fmt.Sprintf("the token %s is suspended, since the world was restored and its revocation may have been lost: "+
				"if it is still good, an admin runs worldctl token confirm %[1]q", token.Name))
		}
		return nil
	})
	return token, err
}

// awaitSeq asks nothing of the leader, since the caller may be a stranger.
func (s *Server) awaitSeq(seq uint64) {
	if at, _ := s.node.Committed.Position(); at.Seq >= seq || s.node.Leads() || !s.openRequests.take(1) {
		return
	}
	defer s.openRequests.give(1)
	for timeout := time.After(newTokenWait); ; {
		at, changed := s.node.Committed.Watch()
		if at.Seq >= seq {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			return
		}
	}
}

// recheck refuses a caller whose token has expired or been revoked since the request began, or since this node last caught up.
func (s *Server) recheck(r *http.Request) (err error) {
	if token := callerOf(r); token != nil {
		_, err = s.findToken(token.ID, anyToken)
	}
	return err
}

func authorize(r *http.Request, rt route) error {
	if role := roleOf(r); role != roleAdmin {
		if granted, listed := grants[rt.method+" "+rt.path]; !slices.Contains(granted, role) && (listed || rt.method != "GET") {
			return forbidden(r, rt.method+" "+rt.path)
		}
	}
	return nil
}

// forwardPath is where the leader gets a request, with its caller.
func forwardPath(r *http.Request) string {
	if token := callerOf(r); token != nil {
		return fmt.Sprint(r.URL.Path, "?", callerParam, token.ID)
	}
	return r.URL.Path
}

package api

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// MaxTokenLife bounds a token's expires_in.
const MaxTokenLife = 3650 * 24 * time.Hour

var tokenRoutes = []route{
	{"GET", "/v1/tokens", []string{"stale"}, read((*Server).getTokens)},
	{"POST", "/v1/tokens", nil, order(maxChangeBytes, (*Server).createToken)},
	{"POST", "/v1/tokens/revoke", nil, order(maxChangeBytes, (*Server).revokeToken)},
	{"POST", "/v1/tokens/confirm", nil, order(maxChangeBytes, (*Server).confirmToken)},
}

func (s *Server) getTokens(_ *http.Request, dst []byte) ([]byte, error) {
	return s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		dst = append(jsonscan.Name(dst, "tokens"), '[')
		for _, token := range state.World.Tokens() {
			dst = appendToken(append(jsonscan.Comma(dst), '{'), token)
			if token.Expired(s.node.Now().UnixMicro()) {
				dst = jsonscan.BoolMember(dst, "expired", true)
			}
			if token.Suspended(state.TokensSuspended) {
				dst = jsonscan.BoolMember(dst, "suspended", true)
			}
			dst = append(dst, '}')
		}
		return append(dst, ']'), nil
	})
}

func appendToken(dst []byte, token world.Token) []byte {
	dst = jsonscan.TextMember(dst, "name", token.Name)
	dst = jsonscan.TextMember(dst, "role", token.Role)
	dst = jsonscan.IntMember(dst, "created_seq", token.ID)
	if token.ExpiresMicros != 0 {
		dst = jsonscan.TextMember(dst, "expires_at", replay.FormatTime(token.ExpiresMicros))
	}
	return dst
}

// parseToken reads the name, role and expiry of the token that a request asks for.
func parseToken(body string, now time.Time) (token world.Token, err error) {
	err = parseObject(body, []string{"name", "role", "expires_in"}, func(s *jsonscan.Scanner, field string) {
		switch field {
		case "name":
			token.Name = s.Text()
		case "role":
			token.Role = s.Text()
		case "expires_in":
			const maxSeconds = int64(MaxTokenLife / time.Second)
			seconds := s.Int()
			if seconds < 1 || seconds > maxSeconds {
				s.Fail(fmt.Errorf("it must be 1 to %d seconds", maxSeconds))
			}
			token.ExpiresMicros = now.Add(time.Duration(seconds) * time.Second).UnixMicro()
		}
		s.Blame(field)
	})
	switch {
	case err != nil:
		return token, malformed(err)
	case token.Role == "":
		return token, invalid(`the field "role" is missing or empty`)
	case strings.TrimSpace(token.Name) == "":
		return token, invalid(`the field "name" is missing or empty`)
	case !slices.Contains(roles, token.Role):
		return token, invalid("unknown role %.40q; the roles are %s", token.Role, strings.Join(roles, ", "))
	}
	token.Name, err = cleanID("the name", token.Name)
	return token, err
}

func (s *Server) createToken(r *http.Request, body string, dst []byte) ([]byte, error) {
	token, err := parseToken(body, s.node.Now())
	if err != nil {
		return nil, err
	}
	secret := rand.Text()
	token.Sum = sha256.Sum256([]byte(secret))
	err = s.node.Run("token", actorOf(r), func(_ *sim.Sim, t *world.Txn) (err error) {
		token.ID, err = t.IssueToken(token)
		return err
	})
	return jsonscan.TextMember(appendToken(dst, token), "token", fmt.Sprint(TokenPrefix, token.ID, "_", secret)), err
}

func (s *Server) confirmToken(r *http.Request, body string, dst []byte) ([]byte, error) {
	name, _, err := parseNamed(body)
	if err != nil {
		return nil, err
	}
	return dst, s.node.Run("token", actorOf(r), func(_ *sim.Sim, t *world.Txn) error {
		token, found := t.TokenNamed(name)
		if found && token.Expired(s.node.Now().UnixMicro()) {
			return invalid("the token %s expired at %s, so it cannot be confirmed: revoke it, and create another", name, replay.FormatTime(token.ExpiresMicros))
		}
		return t.ConfirmToken(name)
	})
}

func (s *Server) revokeToken(r *http.Request, body string, dst []byte) ([]byte, error) {
	name, _, err := parseNamed(body)
	if err != nil {
		return nil, err
	}
	return dst, s.node.Run("token", actorOf(r), func(_ *sim.Sim, t *world.Txn) error { return t.RevokeToken(name) })
}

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

// maxTokenLife bounds a named token's expires_in.
const maxTokenLife = 3650 * 24 * time.Hour

type tokensReply struct {
	Seq    uint64       `json:"seq,string"`
	Tokens []tokenReply `json:"tokens"`
}

type tokenReply struct {
	Name       string `json:"name"`
	Role       string `json:"role"`
	CreatedSeq uint64 `json:"created_seq,string"`
	ExpiresAt  string `json:"expires_at,omitempty"`
	Expired    bool   `json:"expired,omitempty"`
	Suspended  bool   `json:"suspended,omitempty"`
	// Token is what a caller presents. Only the reply that creates it has it, since the world stores just a hash.
	Token string `json:"token,omitempty"`
}

func newTokenReply(token world.Token) tokenReply {
	result := tokenReply{Name: strings.Clone(token.Name), Role: strings.Clone(token.Role), CreatedSeq: token.ID}
	if token.ExpiresMicros != 0 {
		result.ExpiresAt = replay.FormatTime(token.ExpiresMicros)
	}
	return result
}

// getTokens serves GET /v1/tokens.
func (s *Server) getTokens(*http.Request) (tokensReply, error) {
	list := tokensReply{Tokens: []tokenReply{}}
	err := s.node.Committed.View(func(state *replay.State) error {
		list.Seq = state.Seq
		for _, token := range state.World.Tokens() {
			listed := newTokenReply(token)
			listed.Expired = token.Expired(s.node.Now().UnixMicro())
			listed.Suspended = token.Suspended(state.TokensSuspended)
			list.Tokens = append(list.Tokens, listed)
		}
		return nil
	})
	return list, err
}

// createToken serves POST /v1/tokens.
func (s *Server) createToken(r *http.Request, body string) (tokenReply, error) {
	token, err := parseNewToken(body, s.node.Now())
	if err != nil {
		return tokenReply{}, err
	}
	secret := rand.Text()
	token.Sum = sha256.Sum256([]byte(secret))
	err = s.node.Run("token", actorOf(r), func(_ *sim.Sim, txn *world.Txn) (err error) {
		token.ID, err = txn.IssueToken(token)
		return err
	})
	if err != nil {
		return tokenReply{}, err
	}
	created := newTokenReply(token)
	created.Token = fmt.Sprint(TokenPrefix, token.ID, "_", secret)
	return created, nil
}

// parseNewToken parses the name, role and expiry of the token that a request asks for.
func parseNewToken(body string, now time.Time) (token world.Token, err error) {
	err = parseObject(body, []string{"name", "role", "expires_in"}, func(scan *jsonscan.Scanner, field string) {
		switch field {
		case "name":
			token.Name = scan.Text()
		case "role":
			token.Role = scan.Text()
		case "expires_in":
			const maxSeconds = int64(maxTokenLife / time.Second)
			seconds := scan.Int()
			if seconds < 1 || seconds > maxSeconds {
				scan.Fail(fmt.Errorf("it must be 1 to %d seconds", maxSeconds))
			}
			token.ExpiresMicros = now.Add(time.Duration(seconds) * time.Second).UnixMicro()
		}
		scan.Blame(field)
	})
	switch {
	case err != nil:
		return token, malformed(err)
	case token.Role == "":
		return token, missingField("role")
	case strings.TrimSpace(token.Name) == "":
		return token, missingField("name")
	case !slices.Contains(roles, token.Role):
		return token, invalid("unknown role %.40q; the roles are %s", token.Role, strings.Join(roles, ", "))
	}
	token.Name, err = cleanID("the name", token.Name)
	return token, err
}

// confirmToken serves POST /v1/tokens/confirm, which puts a token that a restore has suspended back in force.
func (s *Server) confirmToken(r *http.Request, body string) (emptyReply, error) {
	name, err := parseName(body)
	if err != nil {
		return emptyReply{}, err
	}
	err = s.node.Run("token", actorOf(r), func(_ *sim.Sim, txn *world.Txn) error {
		token, found := txn.TokenNamed(name)
		if found && token.Expired(s.node.Now().UnixMicro()) {
			return invalid("the token %s expired at %s, so it cannot be confirmed: revoke it, and create another",
				name, replay.FormatTime(token.ExpiresMicros))
		}
		return txn.ConfirmToken(name)
	})
	return emptyReply{}, err
}

// revokeToken serves POST /v1/tokens/revoke.
func (s *Server) revokeToken(r *http.Request, body string) (emptyReply, error) {
	name, err := parseName(body)
	if err != nil {
		return emptyReply{}, err
	}
	err = s.node.Run("token", actorOf(r), func(_ *sim.Sim, txn *world.Txn) error { return txn.RevokeToken(name) })
	return emptyReply{}, err
}

package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// Another node uses these paths to have the leader create a player's account. The body is the account's id. The path,
// without its slash, becomes the transaction's reason and actor.
const (
	peerGuestPath = "/guest"
	peerLoginPath = "/login"
)

// signUp has the leader create the account of a player who has come as a guest or through the identity provider, and
// not through one of the studio's services. peerPath says which of the two it is.
func (s *Server) signUp(ctx context.Context, peerPath, account string) error {
	local := func() error { return s.createPlayerAccount(peerPath, account) }
	checkReply := func(resp *http.Response) error {
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%w: the leader has answered %s", engine.ErrUnavailable, resp.Status)
		}
		return nil
	}
	return s.node.Router.OnLeader(ctx, peerPath, account, local, checkReply)
}

// servePeerSignUp is the leader's side of signUp.
func (s *Server) servePeerSignUp(r *http.Request) error {
	account, err := io.ReadAll(io.LimitReader(r.Body, world.MaxNameBytes))
	if err != nil {
		return err
	}
	return s.ifLeader(r.Context(), func() error { return s.createPlayerAccount(r.URL.Path, string(account)) })
}

// createPlayerAccount runs on the leader. An account that has been deleted stays deleted.
func (s *Server) createPlayerAccount(peerPath, account string) error {
	origin := strings.TrimPrefix(peerPath, "/")
	create := map[string]any{"op": "create_account", "account": account, "if_missing": true}
	body, _ := json.Marshal(map[string]any{"key": "worldd:" + account, "reason": origin, "ops": []any{create}})

	requests := new(request.Parser).Parse(string(body))
	requests[0].Actor = origin
	outcomes := make([]engine.Outcome, 1)
	executeDated := func(issuedAt int64) error {
		requests[0].IssuedAt = issuedAt
		err := s.node.Execute(requests, outcomes)
		return cmp.Or(err, requests[0].Err, outcomes[0].Err)
	}

	// The op is harmless to repeat, so its key need not be kept for ever.
	err := executeDated(time.Now().Unix())
	if errors.Is(err, world.ErrKeyExpired) {
		// The clock has been set back to before the keys that the world has forgotten. Players must still get in.
		return executeDated(0)
	}
	return err
}

package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/world/request"
)

// These are for other nodes. The body is a new account, and the path's word is its reason and its actor.
const (
	admitGuestPath = "/guest"
	admitLoginPath = "/login"
)

// admitNewcomer has the leader make the account of a player who has come without a service.
func (s *Server) admitNewcomer(ctx context.Context, path, account string) error {
	return s.node.Router.OnLeader(ctx, path, account, func() error { return s.createNewcomer(path, account) }, func(resp *http.Response) error {
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%w: the leader has answered %s", engine.ErrUnavailable, resp.Status)
		}
		return nil
	})
}

// createNewcomer runs on the leader. An account that has been deleted stays so.
func (s *Server) createNewcomer(path, account string) error {
	body, _ := json.Marshal(map[string]any{"key": "worldd:" + account, "reason": path[1:], "ops": []any{map[string]any{"op": "create_account", "account": account, "if_missing": true}}})
	requests := new(request.Parser).Parse(string(body))
	outcomes := make([]engine.Outcome, 1)
	requests[0].Actor = path[1:]
	err := s.node.Execute(requests, outcomes)
	return cmp.Or(err, requests[0].Err, outcomes[0].Err)
}

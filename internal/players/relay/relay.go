// Package relay brings what a node's players ask for to the leader: their logins, commands and inputs.
//
// Everything that it carries is safe to repeat, so after an error the sender simply sends it again.
package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
)

// Path is the route at which the leader accepts what another node's players ask for.
const Path = "/relay"

// message is the body of a request at Path. It has either players' requests or a presence report.
// Its JSON names must stay, since nodes of two releases meet during an upgrade.
type message struct {
	Requests []engine.PlayerRequest `json:"Orders,omitempty"`
	Presence *sim.PresenceReport    `json:"Pulse,omitempty"`
}

// SendRequests has the leader carry out players' requests. After an error, any of them may have been carried out.
func SendRequests(ctx context.Context, n *node.Node, requests []engine.PlayerRequest) (engine.PlayerResults, error) {
	return send(ctx, n, message{Requests: requests})
}

// ReportPresence sends the leader the inputs of this node's players, and which of them are still there.
func ReportPresence(ctx context.Context, n *node.Node, report *sim.PresenceReport) error {
	_, err := send(ctx, n, message{Presence: report})
	return err
}

// Serve answers another node's request at Path.
func Serve(n *node.Node, body io.Reader) (reply []byte, err error) {
	var m message
	if err := json.NewDecoder(body).Decode(&m); err != nil {
		return nil, err
	}
	results, err := carryOut(n, m)
	if err != nil {
		return nil, err
	}
	return json.Marshal(results)
}

// send has the leader carry out a message, whether this node leads or another.
func send(ctx context.Context, n *node.Node, m message) (engine.PlayerResults, error) {
	if n.Leads() {
		return carryOut(n, m)
	}
	var results engine.PlayerResults
	local := func() (err error) {
		results, err = carryOut(n, m)
		return err
	}
	remote := func(resp *http.Response) error {
		reply, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%w: the leader answered %s", engine.ErrOutcomeUnknown, resp.Status)
		}
		return json.Unmarshal(reply, &results)
	}
	body, _ := json.Marshal(m) // it has only strings and numbers
	err := n.Router.OnLeader(ctx, Path, string(body), local, remote)
	return results, err
}

// carryOut gives a message to this node's engine. It fails unless the node is the leader.
func carryOut(n *node.Node, m message) (engine.PlayerResults, error) {
	epoch := n.Epoch()
	switch {
	case epoch == nil:
		return engine.PlayerResults{}, host.ErrNotLeader
	case m.Presence != nil:
		epoch.ReportPresence(m.Presence)
		return engine.PlayerResults{}, nil
	case n.DiskFull.Load():
		return engine.PlayerResults{}, host.ErrDiskFull
	}
	return epoch.ExecutePlayerRequests(m.Requests)
}

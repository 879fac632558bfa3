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

// Path is where the leader takes what another node's players ask for.
const Path = "/relay"

// message is the body of a request at Path. It has orders or a pulse.
type message struct {
	Orders []engine.Order `json:",omitempty"`
	Pulse  *sim.Pulse     `json:",omitempty"`
}

// Play has the leader carry out orders. After an error, any of them may have been carried out.
func Play(ctx context.Context, n *node.Node, orders []engine.Order) (engine.Verdicts, error) {
	return send(ctx, n, message{Orders: orders})
}

// Pulse brings the leader this node's report of its players.
func Pulse(ctx context.Context, n *node.Node, pulse *sim.Pulse) error {
	_, err := send(ctx, n, message{Pulse: pulse})
	return err
}

// Serve answers another node's request at Path.
func Serve(n *node.Node, body io.Reader) (reply []byte, err error) {
	var m message
	if err := json.NewDecoder(body).Decode(&m); err != nil {
		return nil, err
	}
	verdicts, err := carryOut(n, m)
	if err != nil {
		return nil, err
	}
	return json.Marshal(verdicts)
}

func send(ctx context.Context, n *node.Node, m message) (engine.Verdicts, error) {
	if n.Leads() {
		return carryOut(n, m)
	}
	var verdicts engine.Verdicts
	local := func() (err error) {
		verdicts, err = carryOut(n, m)
		return err
	}
	remote := func(resp *http.Response) error {
		reply, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%w: the leader answered %s", engine.ErrOutcomeUnknown, resp.Status)
		}
		return json.Unmarshal(reply, &verdicts)
	}
	body, _ := json.Marshal(m) // it has only strings and numbers
	err := n.Router.OnLeader(ctx, Path, string(body), local, remote)
	return verdicts, err
}

func carryOut(n *node.Node, m message) (engine.Verdicts, error) {
	e := n.Epoch()
	switch {
	case e == nil:
		return engine.Verdicts{}, host.ErrNotLeader
	case m.Pulse != nil:
		e.Pulse(m.Pulse)
		return engine.Verdicts{}, nil
	case n.DiskFull.Load():
		return engine.Verdicts{}, host.ErrDiskFull
	}
	return e.Play(m.Orders)
}

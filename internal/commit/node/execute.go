package node

import (
	"fmt"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Execute decides requests in order, and returns when their outcomes are durable. If it returns host.ErrNotLeader, it
// has done nothing.
func (n *Node) Execute(requests []world.Request, outcomes []engine.Outcome) error {
	e, err := n.WritableEpoch()
	if err != nil {
		return err
	}
	if executed := e.Execute(requests, outcomes); !executed {
		return host.ErrNotLeader
	}
	return nil
}

// Run commits an operator's transaction, which has no key. If it returns host.ErrNotLeader, it has done nothing.
func (n *Node) Run(reason, actor string, run func(*sim.Sim, *world.Txn) error) error {
	e, err := n.WritableEpoch()
	if err != nil {
		return err
	}
	return e.Run(reason, actor, run)
}

// DeployedRules returns the game's rules together with those of the committed catalog's script.
func (n *Node) DeployedRules() (*sim.Rules, error) {
	var catalog world.Catalog
	err := n.Committed.View(func(state *replay.State) error {
		catalog = state.World.Catalog()
		return nil
	})
	if err != nil {
		return nil, err
	}
	rules, err := n.config.Game.For(catalog)
	if err != nil {
		return nil, fmt.Errorf("%w: this node's binary cannot run the world's rules", engine.ErrUnavailable)
	}
	return rules, nil
}

// Game returns the rules that this node runs.
func (n *Node) Game() *sim.Rules { return n.config.Game }

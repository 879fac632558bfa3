package node

import (
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Run commits an operator's transaction, which has no key. With ErrNotLeader it has done nothing.
func (n *Node) Run(reason, actor string, run func(*sim.Sim, *world.Txn) error) error {
	e, err := n.writer()
	if err != nil {
		return err
	}
	return e.Run(reason, actor, run)
}

// CommandNames returns those of this node's game, in order.
func (n *Node) CommandNames() []string { return n.config.Game.CommandNames() }

package nodetest

import (
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// LiveHolds returns all the live holds, in the order of their containers' names.
func (n *Node) LiveHolds() (holds []world.LiveHold) {
	Must(n.t, n.Committed.View(func(s *replay.State) error {
		s.World.EachHold("", func(hold world.LiveHold) bool {
			holds = append(holds, hold)
			return true
		})
		return nil
	}))
	return holds
}

// Holds formats each live hold with its source and its expiry.
func (n *Node) Holds() string {
	var lines []string
	for _, hold := range n.LiveHolds() {
		lines = append(lines, fmt.Sprint(hold.Container(), " ", hold.From, " ", hold.ExpiresMicros, " ", hold.SplitFrom))
	}
	return strings.Join(lines, "\n")
}

// MustExpire ends holds as the leader does when their time has come, without waiting for that time.
func (n *Node) MustExpire(holds ...world.LiveHold) {
	n.t.Helper()
	for _, hold := range holds {
		Must(n.t, n.Run("hold", "worldd", func(_ *sim.Sim, t *world.Txn) error { return t.Expire(hold) }))
	}
}

// holdOp returns a random op that begins or ends a hold. Names are few, so that they are often used again. No hold
// expires by itself during a test.
func (c *Churn) holdOp() string {
	rng := c.rng
	from, item := c.stack()
	amount := 1 + rng.IntN(6)

	// Each candidate is the JSON of an op, without `{"op":` and the closing brace.
	var ops []string
	if live := c.n.LiveHolds(); len(live) > rng.IntN(5) {
		hold := pick(rng, live...)
		named := fmt.Sprintf(`"hold":%q,"from":%q`, hold.Name, hold.Account)
		ops = []string{
			fmt.Sprintf(`"capture",%s,"to":%q`, named, from),
			fmt.Sprintf(`"capture",%s,"to":%q,"amount":%d`, named, from, 1+amount/3),
			fmt.Sprintf(`"release",%s`, named),
		}
		return `{"op":` + pick(rng, ops...) + "}"
	}

	hold := fmt.Sprintf(`"hold","hold":%q,"from":%q,"expires_in":86400`, pick(rng, "h1", "h2", `<"é`), from)
	ops = []string{fmt.Sprintf(`%s,"currency":"gold","amount":%d`, hold, amount)}
	if item.ID != 0 {
		ops = append(ops,
			fmt.Sprintf(`%s,"item":%d,"quantity":%d`, hold, item.ID, 1+rng.Int64N(item.Quantity)),
			fmt.Sprintf(`%s,"kind":%q,"quantity":%d`, hold, item.Kind, item.Quantity+rng.Int64N(3)))
	}
	return `{"op":` + pick(rng, ops...) + "}"
}

package history

import (
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// isOfHold reports whether a change with this op begins or ends a hold.
func isOfHold(op string) bool { return op == "hold" || endsHold(op) }

func endsHold(op string) bool { return op == "capture" || op == "release" || op == "expire" }

// EachChangeAtSource calls fn with each of a transaction's changes, as if held goods had never left their source: from
// and to name a hold's source in place of its container. So only a capture moves anything to another holder.
func EachChangeAtSource(tx *replay.Committed, fn func(*world.Change) error) error {
	if !tx.MayMention(world.HoldContainer("", "")) {
		return tx.EachChange(fn)
	}

	// Goods enter a hold after the change that begins it, and leave before the change that ends it. Both of those name
	// the source, and are in the same transaction as the moves. One transaction can use a hold's name many times.
	type ending struct{ op, source string }
	endings := map[string][]ending{} // by container, in order
	isRevert := false
	err := tx.EachChange(func(c *world.Change) error {
		isRevert = isRevert || c.Op == "revert"
		if endsHold(c.Op) {
			endings[c.Holder] = append(endings[c.Holder], ending{c.Op, c.From})
		}
		return nil
	})
	if err != nil {
		return err
	}

	sources := map[string]string{} // of the holds that the transaction has begun
	return tx.EachChange(func(c *world.Change) error {
		switch next := endings[c.From]; {
		case c.Op == "hold":
			sources[c.Holder] = c.From
		case endsHold(c.Op):
			endings[c.Holder] = endings[c.Holder][1:]
		case len(next) == 0:
			// The change takes nothing from a hold.
		case next[0].op != "capture" && c.To != "" && !isRevert:
			c.From = c.To // if the source is gone, the account stands in for it
		default:
			c.From = next[0].source
		}
		if source, isHold := sources[c.To]; isHold {
			c.To = source
		}
		return fn(c)
	})
}

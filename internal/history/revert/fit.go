package revert

import (
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/schema"
)

const (
	maxRecordBytes = world.MaxEventBytes * 3 / 4
	// These keep a plan below the limits on its transaction, since the plan's cost is only an estimate.
	maxPlanEvents       = world.MaxEvents - 1
	maxPlanEventBytes   = (world.MaxRevertEventBytes - maxRecordBytes) / 8 * 7
	maxPlanRewriteBytes = world.MaxRevertBytesRewritten / 2
	// eventBytes is an upper bound on the size of an event, not counting its strings.
	eventBytes = 32
	// holdEventBytes is an upper bound on the size of an event that empties or ends a hold, which has up to five names.
	holdEventBytes = 2*eventBytes + 5*world.MaxNameBytes
)

// load returns the largest fraction of any limit on a transaction that the plan uses. Above 1, the plan does not fit.
func (p *planner) load() float64 {
	events := p.returns.events
	bytes := (p.returns.events + len(p.releases)) * holdEventBytes
	rewritten := p.returns.attrBytes
	remade := p.record.Remade
	for _, op := range p.plan.Ops {
		stacks := 1
		if op.Op == "create_item" {
			// The op makes about one stack for each stack that was lost.
			stacks = 0
			for left := op.Quantity; left > 0; stacks++ {
				left -= remade[0].quantity()
				remade = remade[1:]
			}
		}
		events += stacks
		bytes += stacks * (eventBytes + len(op.From) + len(op.To) + len(op.Kind) + len(op.Currency) + len(op.Attrs))
		rewritten += p.attrBytes[op.Item]
		if op.Op == "update_item" {
			bytes += p.attrBytes[op.Item] // the event has the whole attrs, and the op only a patch
		}
		if op.Table != "" {
			// The event has the row as it is now, as well as the row that replaces it.
			both := len(op.Key) + len(op.Owner) + len(op.Value) + p.rows[rowID{op.Table, op.Key}].now.Size()
			bytes += len(op.Table) + both
			rewritten += both * (1 + schema.MaxIndexes)
		}
	}
	return max(
		float64(events)/maxPlanEvents,
		float64(bytes)/maxPlanEventBytes,
		float64(rewritten)/maxPlanRewriteBytes,
		float64(len(p.plan.Record))/maxRecordBytes,
	)
}

// fittingChanges returns how many of the chosen changes to undo. That is all of them if the plan fits, and otherwise
// an estimate of how many would.
func (p *planner) fittingChanges() int {
	load := p.load()
	if load <= 1 {
		return len(p.chosen)
	}
	const margin = 0.95
	guess := int(float64(len(p.chosen)) / load * margin)
	return min(max(guess, 1), len(p.chosen)-1)
}

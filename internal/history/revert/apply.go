package revert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/field"
	"github.com/worlddb/worldd/world/request"
)

// ApprovedPlan is a plan that an operator has approved, in the form in which it is sent to the leader.
type ApprovedPlan struct {
	Ops    []history.Change
	Record json.RawMessage
	// After is the last seq that the plan has seen.
	After         uint64
	Reason, Actor string
}

// Size returns roughly how much memory it takes to send the plan to the leader and to run it.
func (p *ApprovedPlan) Size() int {
	const copies = 3 // the plan's JSON, the ops that are parsed from it, and their events
	size := len(p.Ops)*request.OpBytes + copies*len(p.Record)
	for i := range p.Ops {
		size += copies * p.Ops[i].Size()
	}
	return size
}

// Transaction returns the function that applies the plan in a transaction.
func (p *ApprovedPlan) Transaction() (func(*world.Txn) error, error) {
	ops := make([]world.Op, len(p.Ops))
	var accounts []string
	var parser request.Parser
	for i, change := range p.Ops {
		op, err := parseOp(&parser, change)
		if err != nil {
			return nil, fmt.Errorf("op %d of the plan: %w", i, err)
		}
		ops[i] = op
		accounts = slices.AppendSeq(accounts, ops[i].Accounts())
	}
	slices.Sort(accounts)
	accounts = slices.Compact(accounts)

	return func(t *world.Txn) (err error) {
		// Each sleeper that the transaction meets restarts it, so touch every account before doing any work.
		for i := 0; err == nil && i < len(accounts); i++ {
			_, err = t.Profile(accounts[i])
		}
		err = cmp.Or(err, t.Revert(string(p.Record), p.After))
		for i := 0; err == nil && i < len(ops); i++ {
			_, err = t.RunOp(&ops[i])
		}
		return err
	}, nil
}

func parseOp(parser *request.Parser, change history.Change) (world.Op, error) {
	if change.Item != 0 {
		change.Kind = "" // the kind is only there for the person who reads the plan
	}
	// The parser accepts no hold's container, so a holder that differs from the receiver stands in for it.
	from := change.From
	if world.IsHold(from) {
		change.From = "held"
		if change.To == change.From {
			change.From = "also held"
		}
	}
	text, err := json.Marshal(change)
	if err != nil {
		return world.Op{}, err
	}
	op, err := parser.ParseOp(string(text))
	op.SetText(field.From, from)
	return op, err
}

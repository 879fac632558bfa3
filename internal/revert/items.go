package revert

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/jsonscan"
)

// parcel is a part of a stack, on its way back.
type parcel struct {
	// stack is where it is now, or nil if a chosen change destroyed it. Was says then what it was like.
	stack    *history.Item
	was      history.Moment
	kind     string
	quantity int64
	// to is where it belongs so far, or "" if it should never have been made.
	to string
}

// tracer finds the goods of each change.
type tracer struct {
	*planner
	stacks map[int64]*history.Item // the present, less what parcels have taken
	// returned are the parcels that the changes undone so far have put back in each stack.
	returned map[int64][]parcel
	parcels  []parcel // those that have got to their end
}

func (p *planner) planItems(ctx context.Context) error {
	t := &tracer{planner: p, stacks: map[int64]*history.Item{}, returned: map[int64][]parcel{}}
	firstUpdate := map[int64]*step{}
	for _, s := range p.chosen {
		if s.Op == "update_item" && firstUpdate[s.Item] == nil {
			firstUpdate[s.Item] = s
		}
	}
	for _, s := range slices.Backward(p.chosen) {
		if s.Op == "destroy_item" {
			was := history.Moment{Item: s.Item, Seq: min(s.tx, cmp.Or(firstUpdate[s.Item], s).tx) - 1}
			t.returned[s.Item] = append(t.returned[s.Item], parcel{nil, was, s.Kind, s.Quantity, s.From})
		} else if s.Op == "create_item" || s.Op == "move_item" {
			if err := cmp.Or(ctx.Err(), t.undo(s)); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(t.returned)) {
		t.parcels = append(t.parcels, t.returned[id]...)
	}
	var wanted []history.Moment
	for _, parcel := range t.parcels {
		if parcel.stack == nil && parcel.to != "" {
			wanted = append(wanted, parcel.was)
		} else if parcel.stack != nil && parcel.to == "" && parcel.stack.Quantity == 0 {
			delete(firstUpdate, parcel.stack.ID)
		}
	}
	for id, s := range firstUpdate {
		if stack, err := t.stack(id); err != nil {
			return err
		} else if stack == nil {
			delete(firstUpdate, id)
		} else {
			wanted = append(wanted, history.Moment{Item: id, Seq: s.tx - 1})
		}
	}
	attrs, err := p.AttrsAt(ctx, wanted)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(firstUpdate)) {
		t.restoreAttrs(firstUpdate[id], attrs[history.Moment{Item: id, Seq: firstUpdate[id].tx - 1}])
	}
	return t.deliver(attrs)
}

func (t *tracer) stack(id int64) (stack *history.Item, err error) {
	stack, known := t.stacks[id]
	if !known {
		stack, err = t.Item(id)
		t.stacks[id] = stack
	}
	return stack, err
}

func (t *tracer) undo(s *step) error {
	var found []parcel
	missing, err := t.gather(s.Arrival(), s.Quantity, s.seq, &found)
	if s.flow != nil {
		s.flow.left = 0
	}
	for i := range found {
		found[i].to = s.From
	}
	if s.From == "" {
		t.parcels = append(t.parcels, found...)
	} else {
		t.returned[s.Item] = append(t.returned[s.Item], found...)
	}
	if missing > 0 {
		t.plan.Spent = append(t.plan.Spent, Spent{From: s.To, To: s.From, Kind: s.Kind, Item: s.Item, Amount: missing})
	}
	return err
}

// gather takes a quantity that came to a stack at a seq, from there or from where it has gone since. It returns what is missing.
func (t *tracer) gather(id, quantity int64, seq uint64, found *[]parcel) (_ int64, err error) {
	for back := t.returned[id]; quantity > 0 && len(back) > 0; t.returned[id] = back {
		last := &back[len(back)-1]
		part := *last
		part.quantity = min(quantity, last.quantity)
		*found, quantity = append(*found, part), quantity-part.quantity
		if last.quantity -= part.quantity; last.quantity == 0 {
			back = back[:len(back)-1]
		}
	}
	followFlows := func(returned bool) {
		flows := t.flows[id]
		first, _ := slices.BinarySearchFunc(flows, seq+1, func(f *flow, seq uint64) int { return cmp.Compare(f.seq, seq) })
		for _, f := range flows[first:] {
			if quantity == 0 || err != nil {
				return
			} else if asked := min(quantity, f.left); asked > 0 && f.returned == returned {
				var missing int64
				missing, err = t.gather(f.to, asked, f.seq, found)
				quantity, f.left = quantity-asked+missing, f.left-asked
			}
		}
	}
	// What an earlier revert has taken out of a stack must not be taken from it again.
	if followFlows(true); quantity > 0 && err == nil {
		var stack *history.Item
		if stack, err = t.stack(id); stack != nil && stack.Quantity > 0 {
			n := min(quantity, stack.Quantity)
			*found, quantity, stack.Quantity = append(*found, parcel{stack: stack, kind: stack.Kind, quantity: n}), quantity-n, stack.Quantity-n
		}
	}
	followFlows(false)
	return quantity, err
}

func (t *tracer) restoreAttrs(first *step, was json.RawMessage) {
	switch stack := t.stacks[first.Item]; {
	case was == nil:
		t.note("Item %d keeps its attrs: history no longer tells what they were.", stack.ID)
	case t.updated[stack.ID] > first.seq:
		t.note("Item %d keeps its attrs: they were changed again at seq %d.", stack.ID, t.updated[stack.ID])
	default:
		if patch := patchFrom(stack.Attrs, was); string(patch) != "{}" {
			t.plan.Ops = append(t.plan.Ops, history.Change{Op: "update_item", From: stack.Holder, Item: stack.ID, Attrs: patch})
		}
	}
}

// patchFrom returns the merge patch that turns one value into another.
func patchFrom(now, was json.RawMessage) json.RawMessage {
	var has, had map[string]json.RawMessage
	if json.Unmarshal(now, &has) != nil || json.Unmarshal(was, &had) != nil || has == nil || had == nil {
		return was
	}
	patch := map[string]json.RawMessage{}
	for name := range has {
		if had[name] == nil {
			patch[name] = nil
		}
	}
	for name, value := range had {
		if canonical(has[name]) != canonical(value) {
			patch[name] = patchFrom(has[name], value)
		}
	}
	text, _ := json.Marshal(patch) // its values have been parsed
	return text
}

func canonical(value json.RawMessage) string {
	scan := jsonscan.New(string(value))
	return scan.Canonical(1 << 20)
}

// deliver makes one op of all the parcels that go from one place to another.
func (t *tracer) deliver(attrs map[history.Moment]json.RawMessage) error {
	type route struct {
		item            int64
		kind, attrs, to string
	}
	places := map[route]int{}
	for _, parcel := range t.parcels {
		stack := cmp.Or(parcel.stack, &history.Item{Attrs: attrs[parcel.was]})
		if t.party(stack.Holder) == t.party(parcel.to) {
			continue
		}
		to := parcel.to
		if to != "" {
			var err error
			if to, err = t.home(to); err != nil {
				return err
			} else if to == "" || stack.Attrs == nil {
				t.note("Item %d cannot go back to %s: the account is gone, or history no longer tells the item's attrs.", cmp.Or(stack.ID, parcel.was.Item), parcel.to)
				t.plan.Spent = append(t.plan.Spent, Spent{To: parcel.to, Kind: parcel.kind, Item: cmp.Or(stack.ID, parcel.was.Item), Amount: parcel.quantity})
				continue
			} else if to == stack.Holder {
				continue
			}
		}
		op := moveOp(stack.Holder, to, "create_item", "destroy_item", "move_item")
		if op.Item = stack.ID; parcel.stack == nil {
			op.Kind, op.Attrs = parcel.kind, stack.Attrs
		}
		key := route{op.Item, op.Kind, string(op.Attrs), to}
		if _, listed := places[key]; !listed {
			places[key], t.plan.Ops = len(t.plan.Ops), append(t.plan.Ops, op)
		}
		t.plan.Ops[places[key]].Quantity += parcel.quantity
	}
	return nil
}

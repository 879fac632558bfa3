package revert

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/history"
)

func (p *planner) planItems(ctx context.Context) error {
	t := &tracer{planner: p, loaded: map[int64]bool{}, contents: map[int64]*[piles][]parcel{}}
	parcels, err := t.trace(ctx)
	if err != nil {
		return err
	}
	// A parcel that is to be destroyed, or stay so, needs no attrs.
	var wanted []history.Moment
	updated := map[int64]parcel{}
	for _, part := range parcels {
		if part.was.Item != 0 && part.fate <= lost && (part.to != "" || !part.claimed) {
			wanted = append(wanted, part.was)
			if part.fate == held {
				part.quantity += updated[part.item].quantity
				updated[part.item] = part
			}
		}
	}
	attrs, err := p.AttrsAt(ctx, wanted)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(updated)) {
		stack, err := p.Item(id)
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return err
		}
		if stack != nil { // play goes on, so it may have just gone
			p.restoreAttrs(stack, updated[id], attrs[updated[id].was])
		}
	}
	return p.deliver(parcels, attrs)
}

func (p *planner) restoreAttrs(stack *history.Item, updated parcel, was json.RawMessage) {
	switch patch := patchFrom(stack.Attrs, was); {
	case was == nil:
		p.note("Item %d keeps its attrs: history no longer tells what they were.", stack.ID)
	case string(patch) == "{}":
	case updated.kept != 0:
		p.note("Item %d keeps its attrs: they were changed again at seq %d.", stack.ID, updated.kept)
	case updated.quantity < stack.Quantity:
		p.note("Item %d keeps its attrs: only a part of the stack had them changed.", stack.ID)
	default:
		p.plan.Ops = append(p.plan.Ops, history.Change{Op: "update_item", From: stack.Holder, Item: stack.ID, Kind: stack.Kind, Attrs: patch})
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
func (p *planner) deliver(parcels []parcel, attrs map[history.Moment]json.RawMessage) (err error) {
	type route struct {
		item            int64
		kind, attrs, to string
	}
	places := map[route]int{}
	remade := map[int][]remake{}
	missing := map[Spent]int{}
	report := func(part parcel, from string) {
		key := Spent{From: from, To: part.to, Kind: part.kind, Item: part.item}
		if _, listed := missing[key]; !listed {
			missing[key] = len(p.plan.Spent)
			p.plan.Spent = append(p.plan.Spent, key)
		}
		p.plan.Spent[missing[key]].Amount += part.quantity
	}
	for _, part := range parcels {
		from := part.holder
		to := part.to
		if part.fate == lost || part.fate == settled {
			from = ""
		}
		if !part.claimed || p.party(from) == p.party(to) {
			continue
		}
		if to != "" {
			to, err = p.home(to)
			if err != nil {
				return err
			}
		}
		op := moveOp(from, to, "create_item", "destroy_item", "move_item")
		switch {
		case part.fate >= spent:
			report(part, from)
			continue
		case part.to != "" && to == "" || part.fate == lost && attrs[part.was] == nil:
			p.note("Item %d cannot go back to %s: the account is gone, or history no longer tells the item's attrs.", part.item, part.to)
			report(part, "")
			continue
		case from == to:
			continue
		case part.fate == lost:
			op.Kind = part.kind
			op.Attrs = attrs[part.was]
		default:
			op.Item = part.item
			op.Kind = part.kind
		}
		key := route{op.Item, op.Kind, string(op.Attrs), to}
		if _, listed := places[key]; !listed {
			places[key] = len(p.plan.Ops)
			p.plan.Ops = append(p.plan.Ops, op)
		}
		p.plan.Ops[places[key]].Quantity += part.quantity
		if part.fate == lost {
			remade[places[key]] = append(remade[places[key]], remake{part.item, part.quantity})
		}
	}
	// Creations come last, since they may top up a stack that another op takes from.
	var creations []history.Change
	for _, i := range slices.Sorted(maps.Keys(remade)) {
		creations = append(creations, p.plan.Ops[i])
		p.record.Remade = append(p.record.Remade, remade[i]...)
	}
	p.plan.Ops = append(slices.DeleteFunc(p.plan.Ops, func(op history.Change) bool { return op.Op == "create_item" }), creations...)
	return nil
}

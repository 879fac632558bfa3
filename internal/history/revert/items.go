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

// planItems adds the ops that restore the items' attrs and return the items to where they belong.
func (p *planner) planItems(ctx context.Context) error {
	t := &tracer{planner: p, loaded: map[int64]bool{}, contents: map[int64]*[pileCount][]parcel{}}
	parcels, err := t.trace(ctx)
	if err != nil {
		return err
	}

	var wanted []history.Moment
	updated := map[int64]parcel{}
	for _, part := range parcels {
		// A parcel that is to be destroyed, or to stay destroyed, needs no attrs.
		willExist := part.fate <= lost && (part.to != "" || !part.claimed)
		if part.was.Item != 0 && willExist {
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
		if stack != nil { // the world is live, so the stack may have just gone
			p.restoreAttrs(stack, updated[id], attrs[updated[id].was])
		}
	}
	return p.returnParcels(parcels, attrs)
}

// restoreAttrs adds the op that gives a stack its earlier attrs, or a note that says why the stack keeps its present
// ones.
func (p *planner) restoreAttrs(stack *history.Item, updated parcel, was json.RawMessage) {
	switch patch := mergePatch(stack.Attrs, was); {
	case was == nil:
		p.note("Item %d keeps its attrs: history no longer tells what they were.", stack.ID)
	case string(patch) == "{}":
		// The attrs are as they were.
	case updated.kept != 0:
		p.note("Item %d keeps its attrs: they were changed again at seq %d.", stack.ID, updated.kept)
	case updated.quantity < stack.Quantity:
		p.note("Item %d keeps its attrs: only a part of the stack had them changed.", stack.ID)
	default:
		op := history.Change{Op: "update_item", From: stack.Holder, Item: stack.ID, Kind: stack.Kind, Attrs: patch}
		p.plan.Ops = append(p.plan.Ops, op)
	}
}

// mergePatch returns the JSON merge patch that turns the value now into the value was.
func mergePatch(now, was json.RawMessage) json.RawMessage {
	var has, had map[string]json.RawMessage
	parsed := json.Unmarshal(now, &has) == nil && json.Unmarshal(was, &had) == nil
	if !parsed || has == nil || had == nil {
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
			patch[name] = mergePatch(has[name], value)
		}
	}
	text, _ := json.Marshal(patch) // its values have been parsed
	return text
}

func canonical(value json.RawMessage) string {
	scan := jsonscan.New(string(value))
	return scan.Canonical(1 << 20)
}

// returnParcels adds the ops that take the claimed parcels back to where they belong. Parcels that go the same way
// share one op.
func (p *planner) returnParcels(parcels []parcel, attrs map[history.Moment]json.RawMessage) (err error) {
	type route struct {
		item            int64
		kind, attrs, to string
	}
	opIndex := map[route]int{}
	remade := map[int][]remake{} // by the index of the op that creates them
	spentIndex := map[Spent]int{}
	reportSpent := func(part parcel, from string) {
		key := Spent{From: from, To: part.to, Kind: part.kind, Item: part.item}
		if _, listed := spentIndex[key]; !listed {
			spentIndex[key] = len(p.plan.Spent)
			p.plan.Spent = append(p.plan.Spent, key)
		}
		p.plan.Spent[spentIndex[key]].Amount += part.quantity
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
			to, err = p.returnTarget(to)
			if err != nil {
				return err
			}
		}

		op := moveOp(from, to, "create_item", "destroy_item", "move_item")
		accountIsGone := part.to != "" && to == ""
		attrsAreGone := part.fate == lost && attrs[part.was] == nil
		switch {
		case part.fate >= spent:
			reportSpent(part, from)
			continue
		case accountIsGone || attrsAreGone:
			p.note("Item %d cannot go back to %s: the account is gone, or history no longer tells the item's attrs.",
				part.item, part.to)
			reportSpent(part, "")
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
		key := route{item: op.Item, kind: op.Kind, attrs: string(op.Attrs), to: to}
		i, listed := opIndex[key]
		if !listed {
			i = len(p.plan.Ops)
			opIndex[key] = i
			p.plan.Ops = append(p.plan.Ops, op)
		}
		p.plan.Ops[i].Quantity += part.quantity
		if part.fate == lost {
			remade[i] = append(remade[i], remake{part.item, part.quantity})
		}
	}
	p.moveCreationsLast(remade)
	return nil
}

// moveCreationsLast moves the create_item ops to the end of the plan, since they may top up a stack that another op
// takes from. It also records what they stand for, which remade has by the index of each op.
func (p *planner) moveCreationsLast(remade map[int][]remake) {
	var creations []history.Change
	for _, i := range slices.Sorted(maps.Keys(remade)) {
		creations = append(creations, p.plan.Ops[i])
		p.record.Remade = append(p.record.Remade, remade[i]...)
	}
	others := slices.DeleteFunc(p.plan.Ops, func(op history.Change) bool { return op.Op == "create_item" })
	p.plan.Ops = append(others, creations...)
}

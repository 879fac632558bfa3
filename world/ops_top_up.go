package world

import (
	"slices"

	"github.com/worlddb/worldd/world/field"
)

// topUpFromSources merges as much of t.sources as fits onto the receiver's stacks with the same kind and attrs, lowest
// id first. It leaves the rest in t.sources.
func (t *Txn) topUpFromSources(from, to holderRow) error {
	for i := range t.sources {
		part := &t.sources[i]
		targets, err := t.findRoomFor(*part, to)
		if err != nil {
			return err
		}
		for _, target := range targets {
			e := t.itemEvent(EventMoveItem, from.name, stack{id: part.id, kind: part.kind, quantity: target.Quantity})
			e.SetText(field.To, to.name)
			e.SetInt(field.Onto, target.ID)
			t.result.addItem(target.ID, target.Quantity)
			if err := t.emit(e); err != nil {
				return err
			}
			part.quantity -= target.Quantity
		}
	}
	t.sources = slices.DeleteFunc(t.sources, func(part stack) bool { return part.quantity == 0 })
	return nil
}

// findRoomFor returns the stacks of a holder that can take some of a part, and how much each can take. It leaves out
// the stacks that are themselves being moved.
func (t *Txn) findRoomFor(part stack, to holderRow) (targets []Lot, err error) {
	stackSize := t.catalog.Items[part.kind].Max
	if stackSize <= 1 {
		return nil, nil
	}
	whole, _, _ := t.item(part.id)
	left := part.quantity
	err = t.scanKind(to, part.kind, func(s stack) bool {
		room := min(stackSize-s.quantity, left)
		isSource := func(source stack) bool { return source.id == s.id }
		if room > 0 && s.attrs == whole.attrs && !slices.ContainsFunc(t.sources, isSource) {
			targets = append(targets, Lot{ID: s.id, Quantity: room})
			left -= room
		}
		return left > 0
	})
	return targets, err
}

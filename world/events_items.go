package world

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/world/field"
)

var errNoItem = errors.New("the holder does not have that item, of that kind and quantity")

// placeStack puts a stack that has no holder into one.
func (w *World) placeStack(holder string, s stack) error {
	h, found := w.holder(holder)
	if !found {
		return errNoHolder
	}
	h.stacks++
	w.putHolder(&h)
	w.insertStack(h.number, s)
	return nil
}

// insertStack writes a stack and its indexes.
func (w *World) insertStack(container int64, s stack) {
	w.putStack(container, s)
	w.keyBuf = numberKey(w.keyBuf[:0], s.id)
	w.valueBuf = binary.AppendUvarint(w.valueBuf[:0], uint64(container))
	w.valueBuf = binary.AppendUvarint(w.valueBuf, uint64(s.kind))
	w.put(itemTable, w.keyBuf, w.valueBuf)
	if s.slot != "" {
		w.keyBuf = numberKey(slotKey(w.keyBuf[:0], container, s.slot), s.id)
		w.put(slotTable, w.keyBuf, nil)
	}
}

// dropStack removes a stack and its indexes.
func (w *World) dropStack(container int64, s stack) {
	w.keyBuf = numberKey(kindKey(w.keyBuf[:0], container, s.kind), s.id)
	w.remove(stackTable, w.keyBuf)
	w.remove(itemTable, w.keyBuf[kindKeyBytes:])
	if s.slot != "" {
		w.keyBuf = numberKey(slotKey(w.keyBuf[:0], container, s.slot), s.id)
		w.remove(slotTable, w.keyBuf)
	}
}

// putStack writes a stack's own row, and leaves its indexes alone.
func (w *World) putStack(container int64, s stack) {
	w.keyBuf = numberKey(kindKey(w.keyBuf[:0], container, s.kind), s.id)
	w.valueBuf = s.appendValue(w.valueBuf[:0])
	w.put(stackTable, w.keyBuf, w.valueBuf)
}

// takeFromStack lowers a stack's quantity, and removes a stack that has none left.
func (w *World) takeFromStack(h holderRow, s stack, quantity int64) error {
	if quantity <= 0 || quantity > s.quantity {
		return errNoItem
	}
	s.quantity -= quantity
	if s.quantity > 0 {
		w.putStack(h.number, s)
	} else {
		h.stacks--
		w.dropStack(h.number, s)
	}
	w.putHolder(&h)
	return nil
}

func (w *World) addToStack(holder string, id int64, kind string, quantity int64) error {
	h, s, err := w.heldItem(holder, id, kind)
	s.quantity += quantity
	if err != nil || s.quantity <= 0 {
		return errNoItem
	}
	w.putStack(h.number, s)
	w.putHolder(&h)
	return nil
}

// heldItem returns a holder and one of its stacks. It returns errNoItem unless the holder has that item, of that kind.
func (w *World) heldItem(holder string, id int64, kind string) (holderRow, stack, error) {
	h, holderFound := w.holder(holder)
	s, container, itemFound := w.item(id)
	isHeld := holderFound && itemFound && container == h.number
	if !isHeld || w.catalog.Items[s.kind].Name != kind {
		return h, s, errNoItem
	}
	return h, s, nil
}

// issueItem takes an item id into use, and makes sure that no id is used twice. A new id must be above all earlier
// ones, unless a restore skipped it. Using a skipped id leaves a mark, which Txn.checkReissue looks for.
func (w *World) issueItem(id int64) error {
	if id <= w.idFloor.Item && inRanges(w.skippedIDs, id) {
		if _, _, taken := w.item(id); taken {
			return errTaken
		}
		w.stageCold(coldOnce, reissueMark(id), nil, binary.AppendUvarint(nil, w.seq))
	} else if id <= w.lastItem {
		return errTaken
	}
	w.lastItem = max(w.lastItem, id)
	return nil
}

// onItem wraps an apply function: it looks up the item that the event acts on, and the item's holder.
func onItem(apply func(*World, *Event, holderRow, stack) error) func(*World, *Event) error {
	return func(w *World, e *Event) error {
		h, s, err := w.heldItem(e.Text[field.From], e.Int[field.Item], e.Text[field.Kind])
		if err != nil {
			return err
		}
		return apply(w, e, h, s)
	}
}

func (w *World) applyCreateItem(e *Event) error {
	id := e.Int[field.Item]
	quantity := e.Int[field.Quantity]
	kind, known := w.catalog.kind[e.Text[field.Kind]]
	if !known || quantity <= 0 {
		return errors.New("there is no such kind, or no quantity")
	}
	if e.HasInt(field.TopUp) {
		return w.addToStack(e.Text[field.To], id, e.Text[field.Kind], quantity)
	}
	if err := w.issueItem(id); err != nil {
		return err
	}
	return w.placeStack(e.Text[field.To], stack{
		id:       id,
		kind:     kind,
		quantity: quantity,
		version:  1,
		slot:     e.Text[field.Slot],
		attrs:    e.Text[field.Attrs],
	})
}

// applyMoveItem moves a whole stack, or merges some of it onto another, or splits some off as a new item.
func (w *World) applyMoveItem(e *Event, from holderRow, s stack) error {
	quantity := e.Int[field.Quantity]
	if err := w.takeFromStack(from, s, quantity); err != nil {
		return err
	}
	switch {
	case e.HasInt(field.Onto):
		return w.addToStack(e.Text[field.To], e.Int[field.Onto], e.Text[field.Kind], quantity)
	case e.HasInt(field.NewItem):
		if err := w.issueItem(e.Int[field.NewItem]); err != nil {
			return err
		}
		s.id = e.Int[field.NewItem]
		s.version = 1
	case quantity != s.quantity:
		return errors.New("a part of a stack needs an id of its own")
	}
	s.quantity = quantity
	s.slot = e.Text[field.Slot]
	return w.placeStack(e.Text[field.To], s)
}

func (w *World) applyDestroyItem(e *Event, from holderRow, s stack) error {
	return w.takeFromStack(from, s, e.Int[field.Quantity])
}

func (w *World) applyUpdateItem(e *Event, from holderRow, s stack) error {
	s.version = e.Int[field.Version]
	s.attrs = storedAttrs(e.Text[field.Attrs])
	w.putStack(from.number, s)
	w.putHolder(&from)
	return nil
}

// storedAttrs returns attrs in the form in which they are stored: an empty object is the same as no attrs.
func storedAttrs(attrs string) string {
	if attrs == "{}" {
		return ""
	}
	return attrs
}

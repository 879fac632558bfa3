package world

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/field"
)

func checkCreateItem(op *field.Record) error {
	// Defaults are spelled one way, so that both spellings are the same request.
	op.SetInt(field.Quantity, cmp.Or(op.Int[field.Quantity], 1))
	op.Text[field.Attrs] = storedAttrs(op.Text[field.Attrs])
	if op.Text[field.Attrs] == "" {
		op.Has &^= field.Attrs.Bit()
	}
	return nil
}

func checkPick(op *field.Record) error {
	switch {
	case op.HasInt(field.Item) == (op.Text[field.Kind] != ""):
		return errors.New("give item or kind, and not both")
	case op.HasInt(field.Onto) && op.Text[field.Slot] != "":
		return errors.New("give onto or slot, and not both: a merge keeps the slot of the stack that it joins")
	case !op.HasInt(field.Item):
		op.SetInt(field.Quantity, cmp.Or(op.Int[field.Quantity], 1))
	}
	return nil
}

func (t *Txn) findKind(name string) (int, error) {
	kind, known := t.catalog.kind[name]
	if !known {
		return 0, t.refuse("unknown_kind", "there is no kind of item %s", name)
	}
	return kind, nil
}

func (t *Txn) nextItem() int64 { return t.LastIDs().Item + 1 }

// findItem returns the item that an op names by id or by "$N", if h has it.
func (t *Txn) findItem(h holderRow, id int64) (stack, error) {
	if id < 0 {
		id = t.firstLots[-id-1].ID
	}
	s, container, found := t.item(id)
	if !found || container != h.number {
		return s, t.refuse("not_holder", "%s does not hold item %d", h.name, id)
	}
	return s, nil
}

// scanKind gives h's stacks of a kind, lowest id first, until fn returns false.
func (t *Txn) scanKind(h holderRow, kind int, fn func(stack) bool) error {
	var buf keyBuffer
	t.scan(stackTable, kindKey(buf[:0], h.number, kind), func(key, value []byte) bool {
		t.stacksScanned++
		return t.stacksScanned <= t.bounds.stacks && fn(decodeStack(key, value))
	})
	if t.stacksScanned > t.bounds.stacks {
		return t.overScanned()
	}
	return nil
}

func (t *Txn) tooManyStacks() error {
	return t.refuse("too_complex", "a transaction looks at no more than %d stacks: split the work", MaxStacksScanned)
}

// addSource notes the part of a stack that an op takes or fills. It keeps only the numbers,
// since the strings alias the table.
func (t *Txn) addSource(s stack, quantity int64) {
	t.sources = append(t.sources, stack{id: s.id, kind: s.kind, quantity: quantity})
}

// pickByKind sets t.sources to a quantity of a kind in h. With a stack to merge onto,
// only the other stacks with its attrs count.
func (t *Txn) pickByKind(h holderRow, name string, quantity int64, onto *stack) error {
	kind, err := t.findKind(name)
	if err != nil {
		return err
	}
	t.sources = t.sources[:0]
	missing := quantity
	err = t.scanKind(h, kind, func(s stack) bool {
		if missing > 0 && (onto == nil || s.id != onto.id && s.attrs == onto.attrs) {
			t.addSource(s, min(s.quantity, missing))
			missing -= min(s.quantity, missing)
		}
		return missing > 0
	})
	if err == nil && missing > 0 {
		return t.refuseShortage("insufficient_items", h, name, quantity-missing, quantity)
	}
	return err
}

// pick sets t.sources to what an op takes from h.
func (t *Txn) pick(h holderRow, op *field.Record, onto *stack) error {
	if !op.HasInt(field.Item) {
		return t.pickByKind(h, op.Text[field.Kind], op.Int[field.Quantity], onto)
	}
	s, err := t.findItem(h, op.Int[field.Item])
	if err != nil {
		return err
	}
	quantity := cmp.Or(op.Int[field.Quantity], s.quantity)
	if ref := op.Int[field.Item]; ref < 0 && !op.HasInt(field.Quantity) {
		// After a top-up, the stack has more than that op gave.
		quantity = min(quantity, t.firstLots[-ref-1].Quantity)
	}
	if quantity > s.quantity {
		return t.refuse("insufficient_items", "item %d is a stack of %d, and %d are needed", s.id, s.quantity, quantity).withCounts(s.quantity, quantity)
	}
	t.sources = t.sources[:0]
	t.addSource(s, quantity)
	return nil
}

func (t *Txn) itemEvent(kind EventKind, from string, s stack) *Event {
	e := t.newEvent(kind)
	e.SetText(field.From, from)
	e.SetText(field.Kind, t.catalog.Items[s.kind].Name)
	e.SetInt(field.Item, s.id)
	e.SetInt(field.Quantity, s.quantity)
	return e
}

func (t *Txn) createItem(op *field.Record) error {
	to, err := t.findHolder(op.Text[field.To])
	if err != nil {
		return err
	}
	kind, err := t.findKind(op.Text[field.Kind])
	if err != nil {
		return err
	}
	asset := t.catalog.Items[kind]
	slot := op.Text[field.Slot]
	left := op.Int[field.Quantity]
	if asset.Retired {
		return t.refuse("retired", "%s is no longer in the manifest, so no more can be created", asset.Name)
	}
	if (left-1)/asset.Max >= MaxEvents {
		return t.tooManyChanges()
	}
	t.sources = t.sources[:0]
	if asset.Max > 1 {
		err = t.scanKind(to, kind, func(s stack) bool {
			if room := min(asset.Max-s.quantity, left); room > 0 && s.attrs == op.Text[field.Attrs] && (slot == "" || slot == s.slot) {
				t.addSource(s, room)
				left -= room
			}
			return left > 0
		})
	}
	for i := 0; err == nil && i < len(t.sources); i++ {
		e := t.eventFrom(EventCreateItem, op, field.To.Bit()|field.Kind.Bit()|field.Attrs.Bit())
		e.SetInt(field.TopUp, 1)
		err = t.emitCreated(e, t.sources[i].id, t.sources[i].quantity)
	}
	for ; err == nil && left > 0; left -= min(left, asset.Max) {
		t.noteArrival(to, slot)
		e := t.eventFrom(EventCreateItem, op, field.To.Bit()|field.Kind.Bit()|field.Attrs.Bit()|field.Slot.Bit())
		err = t.emitCreated(e, t.nextItem(), min(left, asset.Max))
	}
	return err
}

func (t *Txn) emitCreated(e *Event, id, quantity int64) error {
	e.SetInt(field.Item, id)
	e.SetInt(field.Quantity, quantity)
	t.result.addItem(id, quantity)
	return t.emit(e)
}

func (t *Txn) moveItem(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return err
	}
	to, err := t.findHolder(op.Text[field.To])
	if err != nil {
		return err
	}
	if err := t.checkOutgoing(from, to.name); err != nil {
		return err
	}
	t.noteStackCount(from)
	if op.HasInt(field.Onto) {
		return t.mergeItem(op, from, to)
	}
	if err := t.pick(from, op, nil); err != nil {
		return err
	}
	for _, part := range t.sources {
		e := t.itemEvent(EventMoveItem, from.name, part)
		id := part.id
		e.SetText(field.To, to.name)
		e.SetText(field.Slot, op.Text[field.Slot])
		if whole, _, _ := t.item(id); part.quantity < whole.quantity {
			id = t.nextItem()
			e.SetInt(field.NewItem, id)
		}
		t.result.addItem(id, part.quantity)
		t.noteArrival(to, op.Text[field.Slot])
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *Txn) mergeItem(op *field.Record, from, to holderRow) error {
	onto, err := t.findItem(to, op.Int[field.Onto])
	if err == nil {
		err = t.pick(from, op, &onto)
	}
	if err != nil {
		return err
	}
	var quantity int64
	for _, part := range t.sources {
		if s, _, _ := t.item(part.id); s.id == onto.id || s.kind != onto.kind || s.attrs != onto.attrs {
			return t.refuse("not_stackable", "item %d cannot join item %d: a merge needs two stacks of one kind with equal attrs", s.id, onto.id)
		}
		quantity += part.quantity
	}
	if room := max(t.catalog.Items[onto.kind].Max-onto.quantity, 0); quantity > room {
		return t.refuse("over_cap", "the stack %d has room for %d more, not %d", onto.id, room, quantity).withCounts(room, quantity)
	}
	t.result.addItem(onto.id, quantity)
	for _, part := range t.sources {
		e := t.itemEvent(EventMoveItem, from.name, part)
		e.SetText(field.To, to.name)
		e.SetInt(field.Onto, onto.id)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *Txn) destroyItem(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err == nil {
		t.noteStackCount(from)
		err = t.pick(from, op, nil)
	}
	for i := 0; err == nil && i < len(t.sources); i++ {
		t.result.addItem(t.sources[i].id, t.sources[i].quantity)
		err = t.emit(t.itemEvent(EventDestroyItem, from.name, t.sources[i]))
	}
	return err
}

func (t *Txn) updateItem(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return err
	}
	s, err := t.findItem(from, op.Int[field.Item])
	if err == nil {
		err = t.checkVersion(op, "item "+strconv.FormatInt(s.id, 10), s.version)
	}
	if err != nil {
		return err
	}
	attrs := jsonscan.MergePatch(s.attrs, op.Text[field.Attrs])
	if len(attrs) > MaxAttrsBytes {
		return t.refuse("over_cap", "the attrs of item %d would have %d bytes, and the limit is %d", s.id, len(attrs), MaxAttrsBytes).
			withCounts(MaxAttrsBytes, int64(len(attrs)))
	}
	t.result.addItem(s.id, s.quantity)
	t.result.setVersion(s.version + 1)
	e := t.itemEvent(EventUpdateItem, from.name, s)
	e.SetText(field.Attrs, attrs)
	e.SetInt(field.Version, s.version+1)
	return t.emit(e)
}

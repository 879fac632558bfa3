package world

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

func checkCreateItem(op *fields) error {
	// Defaults are spelled one way, so that both spellings are the same request.
	op.setNum(fQuantity, cmp.Or(op.num[fQuantity], 1))
	op.text[fAttrs] = storedAttrs(op.text[fAttrs])
	if op.text[fAttrs] == "" {
		op.has &^= fAttrs.bit()
	}
	return nil
}

func checkPick(op *fields) error {
	switch {
	case op.hasNum(fItem) == (op.text[fKind] != ""):
		return errors.New("give item or kind, and not both")
	case op.hasNum(fOnto) && op.text[fSlot] != "":
		return errors.New("give onto or slot, and not both: a merge keeps the slot of the stack that it joins")
	case !op.hasNum(fItem):
		op.setNum(fQuantity, cmp.Or(op.num[fQuantity], 1))
	}
	return nil
}

func (t *Txn) kind(name string) (int, error) {
	kind, known := t.catalog.kind[name]
	if !known {
		return 0, t.refuse("unknown_kind", "there is no kind of item %s", name)
	}
	return kind, nil
}

func (t *Txn) nextItem() int64 { return t.LastIDs().Item + 1 }

// held returns the item that an op names by id or by "$N", if h has it.
func (t *Txn) held(h holderRow, id int64) (stack, error) {
	if id < 0 {
		id = t.gave[-id-1].id
	}
	s, container, found := t.item(id)
	if !found || container != h.number {
		return s, t.refuse("not_holder", "%s does not hold item %d", h.name, id)
	}
	return s, nil
}

// scanKind gives h's stacks of a kind, lowest id first, until fn returns false.
func (t *Txn) scanKind(h holderRow, kind int, fn func(stack) bool) error {
	var space keySpace
	t.scan(stackTable, kindKey(space[:0], h.number, kind), func(key, value []byte) bool {
		t.scanned++
		return t.scanned <= t.bounds.stacks && fn(decodeStack(key, value))
	})
	if t.scanned > t.bounds.stacks {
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
	kind, err := t.kind(name)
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
		return t.short("insufficient_items", h, name, quantity-missing, quantity)
	}
	return err
}

// pick sets t.sources to what an op takes from h.
func (t *Txn) pick(h holderRow, op *fields, onto *stack) error {
	if !op.hasNum(fItem) {
		return t.pickByKind(h, op.text[fKind], op.num[fQuantity], onto)
	}
	s, err := t.held(h, op.num[fItem])
	if err != nil {
		return err
	}
	quantity := cmp.Or(op.num[fQuantity], s.quantity)
	if ref := op.num[fItem]; ref < 0 && !op.hasNum(fQuantity) {
		// After a top-up, the stack has more than that op gave.
		quantity = min(quantity, t.gave[-ref-1].quantity)
	}
	if quantity > s.quantity {
		return t.refuse("insufficient_items", "item %d is a stack of %d, and %d are needed", s.id, s.quantity, quantity).with(s.quantity, quantity)
	}
	t.sources = t.sources[:0]
	t.addSource(s, quantity)
	return nil
}

func (t *Txn) itemEvent(kind eventKind, from string, s stack) *event {
	e := t.newEvent(kind)
	e.setText(fFrom, from)
	e.setText(fKind, t.catalog.Items[s.kind].Name)
	e.setNum(fItem, s.id)
	e.setNum(fQuantity, s.quantity)
	return e
}

func (t *Txn) createItem(op *fields) error {
	to, err := t.find(op.text[fTo])
	if err != nil {
		return err
	}
	kind, err := t.kind(op.text[fKind])
	if err != nil {
		return err
	}
	asset := t.catalog.Items[kind]
	slot := op.text[fSlot]
	left := op.num[fQuantity]
	if asset.Retired {
		return t.refuse("retired", "%s is no longer in the manifest, so no more can be created", asset.Name)
	}
	if (left-1)/asset.Max >= MaxEvents {
		return t.tooManyChanges()
	}
	t.sources = t.sources[:0]
	if asset.Max > 1 {
		err = t.scanKind(to, kind, func(s stack) bool {
			if room := min(asset.Max-s.quantity, left); room > 0 && s.attrs == op.text[fAttrs] && (slot == "" || slot == s.slot) {
				t.addSource(s, room)
				left -= room
			}
			return left > 0
		})
	}
	for i := 0; err == nil && i < len(t.sources); i++ {
		e := t.eventFrom(evCreateItem, op, fTo.bit()|fKind.bit()|fAttrs.bit())
		e.setNum(fTopUp, 1)
		err = t.emitCreated(e, t.sources[i].id, t.sources[i].quantity)
	}
	for ; err == nil && left > 0; left -= min(left, asset.Max) {
		t.noteArrival(to, slot)
		e := t.eventFrom(evCreateItem, op, fTo.bit()|fKind.bit()|fAttrs.bit()|fSlot.bit())
		err = t.emitCreated(e, t.nextItem(), min(left, asset.Max))
	}
	return err
}

func (t *Txn) emitCreated(e *event, id, quantity int64) error {
	e.setNum(fItem, id)
	e.setNum(fQuantity, quantity)
	t.result.addItem(id, quantity)
	return t.emit(e)
}

func (t *Txn) moveItem(op *fields) error {
	from, err := t.find(op.text[fFrom])
	if err != nil {
		return err
	}
	to, err := t.find(op.text[fTo])
	if err != nil {
		return err
	}
	if err := t.checkOutgoing(from, to.name); err != nil {
		return err
	}
	t.noteStacks(from)
	if op.hasNum(fOnto) {
		return t.mergeItem(op, from, to)
	}
	if err := t.pick(from, op, nil); err != nil {
		return err
	}
	for _, part := range t.sources {
		e := t.itemEvent(evMoveItem, from.name, part)
		id := part.id
		e.setText(fTo, to.name)
		e.setText(fSlot, op.text[fSlot])
		if whole, _, _ := t.item(id); part.quantity < whole.quantity {
			id = t.nextItem()
			e.setNum(fNewItem, id)
		}
		t.result.addItem(id, part.quantity)
		t.noteArrival(to, op.text[fSlot])
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *Txn) mergeItem(op *fields, from, to holderRow) error {
	onto, err := t.held(to, op.num[fOnto])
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
		return t.refuse("over_cap", "the stack %d has room for %d more, not %d", onto.id, room, quantity).with(room, quantity)
	}
	t.result.addItem(onto.id, quantity)
	for _, part := range t.sources {
		e := t.itemEvent(evMoveItem, from.name, part)
		e.setText(fTo, to.name)
		e.setNum(fOnto, onto.id)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *Txn) destroyItem(op *fields) error {
	from, err := t.find(op.text[fFrom])
	if err == nil {
		t.noteStacks(from)
		err = t.pick(from, op, nil)
	}
	for i := 0; err == nil && i < len(t.sources); i++ {
		t.result.addItem(t.sources[i].id, t.sources[i].quantity)
		err = t.emit(t.itemEvent(evDestroyItem, from.name, t.sources[i]))
	}
	return err
}

func (t *Txn) updateItem(op *fields) error {
	from, err := t.find(op.text[fFrom])
	if err != nil {
		return err
	}
	s, err := t.held(from, op.num[fItem])
	if err == nil {
		err = t.checkVersion(op, "item "+strconv.FormatInt(s.id, 10), s.version)
	}
	if err != nil {
		return err
	}
	attrs := jsonscan.MergePatch(s.attrs, op.text[fAttrs])
	if len(attrs) > MaxAttrsBytes {
		return t.refuse("over_cap", "the attrs of item %d would have %d bytes, and the limit is %d", s.id, len(attrs), MaxAttrsBytes).
			with(MaxAttrsBytes, int64(len(attrs)))
	}
	t.result.addItem(s.id, s.quantity)
	t.result.setVersion(s.version + 1)
	e := t.itemEvent(evUpdateItem, from.name, s)
	e.setText(fAttrs, attrs)
	e.setNum(fVersion, s.version+1)
	return t.emit(e)
}

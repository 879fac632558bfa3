package world

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world/field"
)

// checkCreateItem gives the defaults one form, so that a request has the same hash whether it states them or not.
func checkCreateItem(op *field.Record) error {
	op.SetInt(field.Quantity, cmp.Or(op.Int[field.Quantity], 1))
	op.Text[field.Attrs] = storedAttrs(op.Text[field.Attrs])
	if op.Text[field.Attrs] == "" {
		op.Has &^= field.Attrs.Bit()
	}
	return nil
}

// checkPick checks how an op picks its items: by id, or by kind with a quantity that defaults to 1.
func checkPick(op *field.Record) error {
	switch {
	case op.HasInt(field.Item) == (op.Text[field.Kind] != ""):
		return errors.New("give item or kind, and not both")
	case op.HasInt(field.Onto) && op.Text[field.Slot] != "":
		return errors.New("give onto or slot, and not both: a merge keeps the slot of the stack that it joins")
	case op.HasInt(field.TopUp) && (op.HasInt(field.Onto) || op.Text[field.Slot] != ""):
		return errors.New("top_up chooses the stacks to merge into, so it goes with neither onto nor slot")
	case !op.HasInt(field.Item):
		op.SetInt(field.Quantity, cmp.Or(op.Int[field.Quantity], 1))
	}
	return nil
}

// findKind returns a kind of item's index in the catalog, or refuses a name that is not there.
func (t *Txn) findKind(name string) (int, error) {
	kind, known := t.catalog.kind[name]
	if !known {
		return 0, t.refuse("unknown_kind", "there is no kind of item %s", name)
	}
	return kind, nil
}

func (t *Txn) nextItem() int64 { return t.LastIDs().Item + 1 }

// findItem returns the item that an op names, and refuses one that h does not hold.
// The id -N-1 stands for "$N", the first item in the result of op N.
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

// scanKind calls fn for h's stacks of a kind, lowest id first, until fn returns false.
// Each stack counts toward the transaction's bounds.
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

// addSource adds to t.sources the part of a stack that an op takes or fills. It keeps only the stack's numbers,
// since its strings alias the table.
func (t *Txn) addSource(s stack, quantity int64) {
	t.sources = append(t.sources, stack{id: s.id, kind: s.kind, quantity: quantity})
}

// pickByKind sets t.sources to parts of h's stacks of a kind that add up to quantity. If onto is set, the items are to
// be merged onto that stack, so only the other stacks that have the same attrs count.
func (t *Txn) pickByKind(h holderRow, name string, quantity int64, onto *stack) error {
	kind, err := t.findKind(name)
	if err != nil {
		return err
	}
	t.sources = t.sources[:0]
	missing := quantity
	err = t.scanKind(h, kind, func(s stack) bool {
		isEligible := onto == nil || s.id != onto.id && s.attrs == onto.attrs
		if missing > 0 && isEligible {
			taken := min(s.quantity, missing)
			t.addSource(s, taken)
			missing -= taken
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
		// "$N" means only what op N gave. If that op topped up a stack, the stack has more.
		quantity = min(quantity, t.firstLots[-ref-1].Quantity)
	}
	if quantity > s.quantity {
		return t.refuse("insufficient_items", "item %d is a stack of %d, and %d are needed",
			s.id, s.quantity, quantity).withCounts(s.quantity, quantity)
	}
	t.sources = t.sources[:0]
	t.addSource(s, quantity)
	return nil
}

// pickUpTo is pick for an op that takes less than its quantity if h has less. The op's result says how much it takes.
func (t *Txn) pickUpTo(h holderRow, op *field.Record) error {
	err := t.pick(h, op, nil)
	if short, is := errors.AsType[*Refusal](err); is && short.Code == "insufficient_items" {
		t.sources = t.sources[:0]
		err = nil
		if short.Have > 0 {
			lesser := *op
			lesser.SetInt(field.Quantity, short.Have)
			err = t.pick(h, &lesser, nil)
		}
	}
	var taken int64
	for _, part := range t.sources {
		taken += part.quantity
	}
	t.result.setAmount(taken)
	return err
}

// itemEvent begins an event that acts on s.quantity of the stack s in the holder from.
func (t *Txn) itemEvent(kind EventKind, from string, s stack) *Event {
	e := t.newEvent(kind)
	e.SetText(field.From, from)
	e.SetText(field.Kind, t.catalog.Items[s.kind].Name)
	e.SetInt(field.Item, s.id)
	e.SetInt(field.Quantity, s.quantity)
	return e
}

// createItem tops up the receiver's matching stacks first, and makes new stacks for the rest of the quantity.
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
	if asset.Retired {
		return t.refuse("retired", "%s is no longer in the manifest, so no more can be created", asset.Name)
	}
	if (op.Int[field.Quantity]-1)/asset.Max >= MaxEvents {
		return t.tooManyChanges()
	}

	left, err := t.pickTopUps(op, to, kind)
	if err != nil {
		return err
	}
	eventFields := field.To.Bit() | field.Kind.Bit() | field.Attrs.Bit()
	for _, topUp := range t.sources {
		e := t.eventFrom(EventCreateItem, op, eventFields)
		e.SetInt(field.TopUp, 1)
		if err := t.emitCreated(e, topUp.id, topUp.quantity); err != nil {
			return err
		}
	}

	for left > 0 {
		quantity := min(left, asset.Max)
		t.noteArrival(to, op.Text[field.Slot])
		e := t.eventFrom(EventCreateItem, op, eventFields|field.Slot.Bit())
		if err := t.emitCreated(e, t.nextItem(), quantity); err != nil {
			return err
		}
		left -= quantity
	}
	return nil
}

// pickTopUps sets t.sources to what a creation can add to the stacks that the receiver already has.
// It returns the quantity that is left for new stacks.
func (t *Txn) pickTopUps(op *field.Record, to holderRow, kind int) (left int64, err error) {
	t.sources = t.sources[:0]
	left = op.Int[field.Quantity]
	stackSize := t.catalog.Items[kind].Max
	if stackSize <= 1 {
		return left, nil
	}
	slot := op.Text[field.Slot]
	err = t.scanKind(to, kind, func(s stack) bool {
		matches := s.attrs == op.Text[field.Attrs] && (slot == "" || slot == s.slot)
		if room := min(stackSize-s.quantity, left); room > 0 && matches {
			t.addSource(s, room)
			left -= room
		}
		return left > 0
	})
	return left, err
}

// emitCreated completes and emits an EventCreateItem, and adds its item to the op's result.
func (t *Txn) emitCreated(e *Event, id, quantity int64) error {
	e.SetInt(field.Item, id)
	e.SetInt(field.Quantity, quantity)
	t.result.addItem(id, quantity)
	return t.emit(e)
}

// moveItem moves items to another holder or slot. A whole stack keeps its id, and a part of one gets a new id.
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
	if op.HasInt(field.TopUp) {
		if err := t.topUpFromSources(from, to); err != nil {
			return err
		}
	}
	return t.moveSources(from, to, op.Text[field.Slot])
}

// moveSources moves the parts of stacks that are in t.sources, and adds them to the op's result.
func (t *Txn) moveSources(from, to holderRow, slot string) error {
	for _, part := range t.sources {
		e := t.itemEvent(EventMoveItem, from.name, part)
		id := part.id
		e.SetText(field.To, to.name)
		e.SetText(field.Slot, slot)
		if whole, _, _ := t.item(id); part.quantity < whole.quantity {
			id = t.nextItem()
			e.SetInt(field.NewItem, id)
		}
		t.result.addItem(id, part.quantity)
		t.noteArrival(to, slot)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

// mergeItem is moveItem for an op that names a stack to merge the items onto.
func (t *Txn) mergeItem(op *field.Record, from, to holderRow) error {
	onto, err := t.findItem(to, op.Int[field.Onto])
	if err != nil {
		return err
	}
	if err := t.pick(from, op, &onto); err != nil {
		return err
	}
	var quantity int64
	for _, part := range t.sources {
		if s, _, _ := t.item(part.id); s.id == onto.id || s.kind != onto.kind || s.attrs != onto.attrs {
			return t.refuse("not_stackable",
				"item %d cannot join item %d: a merge needs two stacks of one kind with equal attrs", s.id, onto.id)
		}
		quantity += part.quantity
	}
	if room := max(t.catalog.Items[onto.kind].Max-onto.quantity, 0); quantity > room {
		return t.refuse("over_cap", "the stack %d has room for %d more, not %d",
			onto.id, room, quantity).withCounts(room, quantity)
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
	if err != nil {
		return err
	}
	t.noteStackCount(from)
	if op.HasInt(field.UpTo) {
		err = t.pickUpTo(from, op)
	} else {
		err = t.pick(from, op, nil)
	}
	if err != nil {
		return err
	}
	for _, part := range t.sources {
		t.result.addItem(part.id, part.quantity)
		if err := t.emit(t.itemEvent(EventDestroyItem, from.name, part)); err != nil {
			return err
		}
	}
	return nil
}

// updateItem applies the op's attrs to the item's as a JSON merge patch.
func (t *Txn) updateItem(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return err
	}
	s, err := t.findItem(from, op.Int[field.Item])
	if err != nil {
		return err
	}
	if err := t.checkVersion(op, "item "+strconv.FormatInt(s.id, 10), s.version); err != nil {
		return err
	}
	attrs := jsonscan.MergePatch(s.attrs, op.Text[field.Attrs])
	if len(attrs) > MaxAttrsBytes {
		return t.refuse("over_cap", "the attrs of item %d would have %d bytes, and the limit is %d",
			s.id, len(attrs), MaxAttrsBytes).withCounts(MaxAttrsBytes, int64(len(attrs)))
	}
	t.result.addItem(s.id, s.quantity)
	t.result.setVersion(s.version + 1)
	e := t.itemEvent(EventUpdateItem, from.name, s)
	e.SetText(field.Attrs, attrs)
	e.SetInt(field.Version, s.version+1)
	return t.emit(e)
}

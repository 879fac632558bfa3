package world

import (
	"errors"
	"fmt"
	"math"
)

func checkExactItem(op *fields) error {
	if op.num[fItem] <= 0 || op.num[fOnto] < 0 {
		return errors.New("an exact op names each item by its id")
	}
	return nil
}

func checkExactCreate(op *fields) error {
	if op.num[fNumber] > MaxEvents || op.num[fItem] > math.MaxInt64-MaxEvents {
		return fmt.Errorf("number is at most %d, and its ids must fit in 63 bits", MaxEvents)
	}
	if op.hasNum(fTopUp) && (op.hasNum(fNumber) || op.text[fSlot] != "") {
		return errors.New("a top-up has no number and no slot")
	}
	if err := checkExactItem(op); err != nil {
		return err
	}
	return checkCreateItem(op)
}

func checkExactMove(op *fields) error {
	if op.hasNum(fOnto) && (op.hasNum(fNewItem) || op.text[fSlot] != "") {
		return errors.New("a merge has no new_item and no slot")
	}
	return checkExactItem(op)
}

// newIDs returns the ids of the equal stacks that a creation makes.
func newIDs(op *fields) idRange {
	return idRange{op.num[fItem], op.num[fItem] + max(op.num[fNumber], 1) - 1}
}

// checkReissue refuses an id unless a restore skipped it, and no line has used it since.
func (t *Txn) checkReissue(id int64) error {
	if !inRanges(t.skipped, id) {
		return t.refuse("already_exists", "no restore of this world skipped the item id %d: submit the line to the world that it was written for", id)
	}
	mark, err := layered{t.World, t.cold}.Get(appendColdKey(nil, coldOnce, reissueMark(id)))
	if err == nil && len(mark) > 0 {
		return t.refuse("already_exists", "item %d has been made again already", id)
	}
	return err
}

func (t *Txn) exactCreateItem(op *fields) error {
	to, err := t.find(op.text[fTo])
	if err != nil {
		return err
	}
	kind, err := t.kind(op.text[fKind])
	if err != nil {
		return err
	}
	asset := t.catalog.Items[kind]
	quantity := op.num[fQuantity]
	if asset.Retired {
		return t.refuse("retired", "%s is no longer in the manifest, so no more can be created", asset.Name)
	}
	if op.hasNum(fTopUp) {
		return t.exactTopUp(op, to, kind)
	}
	if quantity > asset.Max {
		return t.refuse("over_cap", "a stack of %s has room for %d, not %d", asset.Name, asset.Max, quantity).with(asset.Max, quantity)
	}
	t.noteArrival(to, op.text[fSlot])
	ids := newIDs(op)
	for id := ids.first; id <= ids.last; id++ {
		if err := t.checkReissue(id); err != nil {
			return err
		}
		e := t.eventFrom(evCreateItem, op, fTo.bit()|fKind.bit()|fAttrs.bit()|fSlot.bit())
		if err := t.emitCreated(e, id, quantity); err != nil {
			return err
		}
	}
	return nil
}

// exactTopUp gives the goods as any creation would if their stack is gone, changed or full: they may have been paid for.
func (t *Txn) exactTopUp(op *fields, to holderRow, kind int) error {
	s, container, found := t.item(op.num[fItem])
	same := found && container == to.number && s.kind == kind && s.attrs == op.text[fAttrs]
	if !same || op.num[fQuantity] > t.catalog.Items[kind].Max-s.quantity {
		return t.createItem(op)
	}
	e := t.eventFrom(evCreateItem, op, fTo.bit()|fKind.bit()|fAttrs.bit()|fTopUp.bit())
	return t.emitCreated(e, s.id, op.num[fQuantity])
}

func (t *Txn) exactMoveItem(op *fields) error {
	if op.hasNum(fOnto) {
		return t.moveItem(op)
	}
	s, _, _ := t.item(op.num[fItem])
	if op.hasNum(fNewItem) {
		return t.exactSplit(op, s)
	}
	if err := t.requireWhole(op, s); err != nil {
		return err
	}
	return t.moveItem(op)
}

// requireWhole refuses an op that the original did to a whole stack, if the stack now has another size.
func (t *Txn) requireWhole(op *fields, s stack) error {
	if want := op.num[fQuantity]; s.quantity != want {
		return t.refuse("version_mismatch", "item %d is a stack of %d, and the original transaction found %d", s.id, s.quantity, want).with(s.quantity, want)
	}
	return nil
}

func (t *Txn) exactSplit(op *fields, s stack) error {
	from, _ := t.holder(op.text[fFrom])
	to, err := t.find(op.text[fTo])
	if err != nil {
		return err
	}
	if err := t.checkOutgoing(from, to.name); err != nil {
		return err
	}
	quantity := op.num[fQuantity]
	if quantity >= s.quantity {
		return t.refuse("insufficient_items", "item %d is a stack of %d, too few to split %d off", s.id, s.quantity, quantity).with(s.quantity, quantity)
	}
	if err := t.checkReissue(op.num[fNewItem]); err != nil {
		return err
	}
	t.noteStacks(from)
	t.noteArrival(to, op.text[fSlot])
	t.result.addItem(op.num[fNewItem], quantity)
	return t.emit(t.eventFrom(evMoveItem, op, op.has&^fWas.bit()))
}

// exactUpdateItem replaces the attrs whole, since no merge patch can give every value.
func (t *Txn) exactUpdateItem(op *fields) error {
	s, _, _ := t.item(op.num[fItem])
	if err := t.requireWhole(op, s); err != nil {
		return err
	}
	t.result.addItem(s.id, s.quantity)
	t.result.setVersion(s.version + 1)
	e := t.eventFrom(evUpdateItem, op, op.has&^fWas.bit())
	e.setNum(fVersion, s.version+1)
	return t.emit(e)
}

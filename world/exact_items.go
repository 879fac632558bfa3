package world

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/worlddb/worldd/world/field"
)

func checkExactItem(op *field.Record) error {
	if op.Int[field.Item] <= 0 || op.Int[field.Onto] < 0 {
		return errors.New("an exact op names each item by its id")
	}
	return nil
}

func checkExactCreate(op *field.Record) error {
	if op.Int[field.Number] > MaxEvents || op.Int[field.Item] > math.MaxInt64-MaxEvents {
		return fmt.Errorf("number is at most %d, and its ids must fit in 63 bits", MaxEvents)
	}
	if op.HasInt(field.TopUp) && (op.HasInt(field.Number) || op.Text[field.Slot] != "") {
		return errors.New("a top-up has no number and no slot")
	}
	if err := checkExactItem(op); err != nil {
		return err
	}
	return checkCreateItem(op)
}

func checkExactMove(op *field.Record) error {
	if op.HasInt(field.Onto) && (op.HasInt(field.NewItem) || op.Text[field.Slot] != "") {
		return errors.New("a merge has no new_item and no slot")
	}
	return checkExactItem(op)
}

// newIDs returns the ids that an exact create_item makes. With "number", it makes that many equal stacks.
func newIDs(op *field.Record) idRange {
	return idRange{op.Int[field.Item], op.Int[field.Item] + max(op.Int[field.Number], 1) - 1}
}

// checkReissue refuses an item id unless a restore skipped it and no line has used it since.
func (t *Txn) checkReissue(id int64) error {
	if !inRanges(t.skippedIDs, id) {
		return t.refuse("already_exists",
			"no restore of this world skipped the item id %d: submit the line to the world that it was written for", id)
	}
	mark, err := layeredCold{t.World, t.cold}.Get(appendColdKey(nil, coldOnce, reissueMark(id)))
	if err == nil && len(mark) > 0 {
		return t.refuse("already_exists", "item %d has been made again already", id)
	}
	return err
}

func (t *Txn) exactCreateItem(op *field.Record) error {
	to, err := t.findHolder(op.Text[field.To])
	if err != nil {
		return err
	}
	kind, err := t.findKind(op.Text[field.Kind])
	if err != nil {
		return err
	}
	asset := t.catalog.Items[kind]
	quantity := op.Int[field.Quantity]
	if asset.Retired {
		return t.refuse("retired", "%s is no longer in the manifest, so no more can be created", asset.Name)
	}
	if op.HasInt(field.TopUp) {
		return t.exactTopUp(op, to, kind)
	}
	if quantity > asset.Max {
		return t.refuse("over_cap", "a stack of %s has room for %d, not %d",
			asset.Name, asset.Max, quantity).withCounts(asset.Max, quantity)
	}
	t.noteArrival(to, op.Text[field.Slot])
	ids := newIDs(op)
	for id := ids.first; id <= ids.last; id++ {
		if err := t.checkReissue(id); err != nil {
			return err
		}
		e := t.eventFrom(EventCreateItem, op, field.To.Bit()|field.Kind.Bit()|field.Attrs.Bit()|field.Slot.Bit())
		if err := t.emitCreated(e, id, quantity); err != nil {
			return err
		}
	}
	return nil
}

// exactTopUp adds to the stack that the original added to. If that stack is gone, changed or full, it creates the items
// as an ordinary create_item would, because they may have been paid for.
func (t *Txn) exactTopUp(op *field.Record, to holderRow, kind int) error {
	s, container, found := t.item(op.Int[field.Item])
	isHeld := found && container == to.number
	isUnchanged := s.kind == kind && s.attrs == op.Text[field.Attrs]
	if !isHeld || !isUnchanged || op.Int[field.Quantity] > t.catalog.Items[kind].Max-s.quantity {
		return t.createItem(op)
	}
	e := t.eventFrom(EventCreateItem, op, field.To.Bit()|field.Kind.Bit()|field.Attrs.Bit()|field.TopUp.Bit())
	return t.emitCreated(e, s.id, op.Int[field.Quantity])
}

func (t *Txn) exactMoveItem(op *field.Record) error {
	if op.HasInt(field.Onto) {
		return t.moveItem(op)
	}
	s, _, _ := t.item(op.Int[field.Item])
	if op.HasInt(field.NewItem) {
		return t.exactSplit(op, s)
	}
	if err := t.requireWhole(op, s); err != nil {
		return err
	}
	return t.moveItem(op)
}

// requireWhole refuses an op that the original did to a whole stack, if the stack now has another size.
func (t *Txn) requireWhole(op *field.Record, s stack) error {
	if want := op.Int[field.Quantity]; s.quantity != want {
		return t.refuse("version_mismatch", "item %d is a stack of %d, and the original transaction found %d",
			s.id, s.quantity, want).withCounts(s.quantity, want)
	}
	return nil
}

// exactSplit moves a part of a stack, and gives that part the id that the original gave it.
func (t *Txn) exactSplit(op *field.Record, s stack) error {
	from, _ := t.holder(op.Text[field.From])
	to, err := t.findHolder(op.Text[field.To])
	if err != nil {
		return err
	}
	if err := t.checkOutgoing(from, to.name); err != nil {
		return err
	}
	quantity := op.Int[field.Quantity]
	if quantity >= s.quantity {
		return t.refuse("insufficient_items", "item %d is a stack of %d, too few to split %d off",
			s.id, s.quantity, quantity).withCounts(s.quantity, quantity)
	}
	if err := t.checkReissue(op.Int[field.NewItem]); err != nil {
		return err
	}
	t.noteStackCount(from)
	t.noteArrival(to, op.Text[field.Slot])
	t.result.addItem(op.Int[field.NewItem], quantity)
	return t.emit(t.eventFrom(EventMoveItem, op, op.Has&^field.Was.Bit()))
}

// exactUpdateItem replaces the attrs whole, since no merge patch can give every value.
func (t *Txn) exactUpdateItem(op *field.Record) error {
	s, _, _ := t.item(op.Int[field.Item])
	if err := t.requireWhole(op, s); err != nil {
		return err
	}
	t.result.addItem(s.id, s.quantity)
	t.result.setVersion(s.version + 1)
	e := t.eventFrom(EventUpdateItem, op, op.Has&^field.Was.Bit())
	e.SetInt(field.Version, s.version+1)
	return t.emit(e)
}

// checkNewIDs rejects a request that gives the same id to two new items. Txn.checkReissue cannot find that,
// because it sees the marks of used ids only once their transaction has finished.
func checkNewIDs(ops []Op) error {
	var made []idRange
	for i := range ops {
		op := &ops[i]
		if op.HasInt(field.NewItem) {
			made = append(made, idRange{first: op.Int[field.NewItem], last: op.Int[field.NewItem]})
		} else if op.Spec.Name == "create_item" && !op.HasInt(field.TopUp) {
			made = append(made, newIDs(&op.Record))
		}
	}
	slices.SortFunc(made, func(a, b idRange) int { return cmp.Compare(a.first, b.first) })
	for i := 1; i < len(made); i++ {
		if made[i].first <= made[i-1].last {
			return errors.New("two ops make the item " + strconv.FormatInt(made[i].first, 10))
		}
	}
	return nil
}

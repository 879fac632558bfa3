package world

import "slices"

// changedHolder is a holder whose stacks the transaction has changed.
type changedHolder struct {
	holderRow     // as it was before the first change
	op        int // the position of the last op that brought it a stack
	excused   int // the length of Txn.excused before the first change
}

// slotUse is a slot into which an op has put a stack.
type slotUse struct {
	holder holderRow
	slot   string
	op     int
}

// excusedSince counts the stacks that have returned to a holder from holds since its entry was made.
func (t *Txn) excusedSince(entry *changedHolder) (stacks int64) {
	for _, number := range t.excused[entry.excused:] {
		if number == entry.number {
			stacks++
		}
	}
	return stacks
}

// noteStackCount remembers how full h is, unless the innermost savepoint has changed its stacks already.
// It returns the holder's entry.
func (t *Txn) noteStackCount(h holderRow) *changedHolder {
	noted := t.changedHolders[t.savepointHolders:]
	if i := slices.IndexFunc(noted, func(c changedHolder) bool { return c.number == h.number }); i >= 0 {
		return &noted[i]
	}
	t.changedHolders = append(t.changedHolders, changedHolder{holderRow: h, excused: len(t.excused)})
	return &t.changedHolders[len(t.changedHolders)-1]
}

// noteArrival records, for checkEndState, that the running op is about to put a stack into a holder.
func (t *Txn) noteArrival(to holderRow, slot string) {
	t.noteStackCount(to).op = t.opIndex
	if slot != "" {
		t.slotUses = append(t.slotUses, slotUse{holder: to, slot: slot, op: t.opIndex})
	}
}

// excuseArrival records that a stack is about to return to a holder from a hold, and so may exceed its capacity.
func (t *Txn) excuseArrival(to holderRow) { t.excused = append(t.excused, to.number) }

// checkEndState refuses a transaction that leaves a holder over its capacity, or two stacks in one slot. It runs after
// all the ops, so that two full bags can swap items. The arguments say where to begin in the two lists.
func (t *Txn) checkEndState(firstHolder, firstSlot int) error {
	for _, before := range t.changedHolders[firstHolder:] {
		h, _ := t.holder(before.name)
		isSameHolder := h.number == before.number
		// A holder that was already above a lowered capacity is refused only an increase.
		isOverfull := h.capacity != unlimited && h.stacks > max(h.capacity, before.stacks+t.excusedSince(&before))
		if isSameHolder && isOverfull && !t.reverting {
			t.opIndex = before.op
			return t.refuse("container_full", "%s has room for %d stacks and would hold %d",
				h.name, h.capacity, h.stacks).withCounts(h.capacity, h.stacks)
		}
	}

	for _, use := range slices.Backward(t.slotUses[firstSlot:]) {
		var buf keyBuffer
		stacks := 0
		t.scan(slotTable, slotKey(buf[:0], use.holder.number, use.slot), func(_, _ []byte) bool {
			stacks++
			return stacks < 2
		})
		if stacks > 1 {
			t.opIndex = use.op
			return t.refuse("slot_taken", "the slot %s of %s would hold more than one stack", use.slot, use.holder.name)
		}
	}
	return nil
}

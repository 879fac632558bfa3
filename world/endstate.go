package world

import "slices"

// filling is a container whose stacks the transaction has changed.
type filling struct {
	holderRow     // before the first change
	op        int // the last that brought a stack
}

type slotUse struct {
	holder holderRow
	slot   string
	op     int
}

// noteStacks remembers how full h was before the transaction first changed its stacks.
func (t *Txn) noteStacks(h holderRow) *filling {
	if i := slices.IndexFunc(t.filled[t.filledFrom:], func(f filling) bool { return f.number == h.number }); i >= 0 {
		return &t.filled[t.filledFrom+i]
	}
	t.filled = append(t.filled, filling{holderRow: h})
	return &t.filled[len(t.filled)-1]
}

func (t *Txn) noteArrival(to holderRow, slot string) {
	t.noteStacks(to).op = t.op
	if slot != "" {
		t.slots = append(t.slots, slotUse{to, slot, t.op})
	}
}

// checkEndState judges capacity and slots once all ops have run, so that two full bags can swap.
func (t *Txn) checkEndState(firstFilled, firstSlot int) error {
	for _, before := range t.filled[firstFilled:] {
		// A container above a lowered capacity is refused only an increase.
		if h, _ := t.holder(before.name); h.number == before.number && h.capacity != unlimited && h.stacks > max(h.capacity, before.stacks) && !t.reverting {
			t.op = before.op
			return t.refuse("container_full", "%s has room for %d stacks and would hold %d", h.name, h.capacity, h.stacks).with(h.capacity, h.stacks)
		}
	}
	for _, use := range slices.Backward(t.slots[firstSlot:]) {
		var space keySpace
		stacks := 0
		t.scan(slotTable, slotKey(space[:0], use.holder.number, use.slot), func(_, _ []byte) bool {
			stacks++
			return stacks < 2
		})
		if stacks > 1 {
			t.op = use.op
			return t.refuse("slot_taken", "the slot %s of %s would hold more than one stack", use.slot, use.holder.name)
		}
	}
	return nil
}

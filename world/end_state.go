package world

import "slices"

// changedHolder is a container whose stacks the transaction has changed.
type changedHolder struct {
	holderRow     // before the first change
	op        int // the last that brought a stack
}

type slotUse struct {
	holder holderRow
	slot   string
	op     int
}

// noteStackCount remembers how full h was before the transaction first changed its stacks.
func (t *Txn) noteStackCount(h holderRow) *changedHolder {
	if i := slices.IndexFunc(t.changedHolders[t.savepointHolders:], func(f changedHolder) bool { return f.number == h.number }); i >= 0 {
		return &t.changedHolders[t.savepointHolders+i]
	}
	t.changedHolders = append(t.changedHolders, changedHolder{holderRow: h})
	return &t.changedHolders[len(t.changedHolders)-1]
}

func (t *Txn) noteArrival(to holderRow, slot string) {
	t.noteStackCount(to).op = t.opIndex
	if slot != "" {
		t.slotUses = append(t.slotUses, slotUse{to, slot, t.opIndex})
	}
}

// checkEndState judges capacity and slots once all ops have run, so that two full bags can swap.
func (t *Txn) checkEndState(firstFilled, firstSlot int) error {
	for _, before := range t.changedHolders[firstFilled:] {
		// A container above a lowered capacity is refused only an increase.
		if h, _ := t.holder(before.name); h.number == before.number && h.capacity != unlimited && h.stacks > max(h.capacity, before.stacks) && !t.reverting {
			t.opIndex = before.op
			return t.refuse("container_full", "%s has room for %d stacks and would hold %d", h.name, h.capacity, h.stacks).withCounts(h.capacity, h.stacks)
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

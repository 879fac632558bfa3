package revert

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/history"
)

// move is a change to a stack that may hold goods to take back.
type move struct {
	op string
	// from is the stack that the quantity leaves, or 0 if the quantity is created. If an earlier revert created it
	// again, from is the negated id of the destroyed stack.
	from int64
	// to is the stack that the quantity arrives in.
	to       int64
	quantity int64
	kind     string

	seq, txSeq       uint64
	holder, receiver string
	// chosen is set if the move is to be undone, and isRevert if an earlier revert made it.
	chosen, isRevert bool
	// clean is set if nothing in the source stack has come from a chosen change.
	clean bool
}

// source returns the id of the stack that the goods come from, even if it has been destroyed, or 0.
func (m move) source() int64 { return max(m.from, -m.from) }

// fate is what has become of a parcel.
type fate int

const (
	held    fate = iota // still in a stack
	lost                // destroyed by a chosen change, and so to be created again
	spent               // destroyed by a change that is not undone
	settled             // destroyed by an earlier revert, or not created again by it
)

// parcel is a part of a stack that is traced back in time.
type parcel struct {
	fate     fate
	item     int64 // the stack that it is in, or was destroyed in
	holder   string
	kind     string
	quantity int64

	// claimed is set once a chosen change has moved the parcel.
	claimed bool
	// to is where a claimed parcel belongs, or "" if it should never have been created.
	to string

	// reverted is set once an earlier revert, or a change that such a revert undid, has moved the parcel.
	reverted bool
	// before and after are the parcel's holders before and after all those moves.
	before, after string

	// was is the moment whose attrs the parcel should have. It is set if the parcel is lost, or a chosen change
	// updated it.
	was history.Moment
	// kept is the seq of a later update of its attrs that is not undone.
	kept uint64
	sale sale
}

// sale is the earliest change of hands traced so far that is not to be undone. It keeps the claim that later changes
// had put on the parcel.
type sale struct {
	seller  string
	claimed bool
	to      string
}

// One potion of a stack is as good as another, so undoing a move takes the parcels that disturb the least. For that,
// a stack's parcels are sorted into these piles.
const (
	pileClaimed = iota
	pileHere
	pileElsewhere
	pileSpent
	pileReverted
	pileSettled
	pileCount
)

// These are the orders in which undoing each sort of move takes from the piles.
var (
	orderForChosen = []int{pileClaimed, pileReverted, pileHere, pileElsewhere, pileSpent, pileSettled}
	orderForUndone = []int{pileSettled, pileReverted, pileHere, pileElsewhere, pileSpent, pileClaimed}
	orderForOther  = []int{pileSettled, pileReverted, pileClaimed, pileHere, pileElsewhere, pileSpent}
	orderForRevert = []int{pileHere, pileElsewhere, pileReverted, pileClaimed, pileSpent, pileSettled}
	orderForClean  = []int{pileSpent, pileElsewhere, pileHere, pileClaimed, pileReverted, pileSettled}
)

// pile returns the pile that the parcel belongs in, while it is traced in the given stack.
func (p *parcel) pile(stack int64) int {
	switch {
	case p.fate == settled:
		return pileSettled
	case p.claimed:
		return pileClaimed
	case p.reverted:
		return pileReverted
	case p.fate == spent:
		return pileSpent
	case p.item == stack:
		return pileHere
	}
	return pileElsewhere
}

// tracer plays the trail backwards, from the stacks as they are now.
type tracer struct {
	*planner
	loaded   map[int64]bool // the stacks whose present content has been read
	contents map[int64]*[pileCount][]parcel
	ended    []parcel // the parcels that have been traced to their start
}

// trace returns the parcels that chosen changes have moved or updated.
func (t *tracer) trace(ctx context.Context) ([]parcel, error) {
	for _, m := range slices.Backward(t.trail) {
		if err := cmp.Or(ctx.Err(), t.undo(m)); err != nil {
			return nil, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(t.contents)) {
		t.ended = append(t.ended, slices.Concat(t.contents[id][:]...)...)
	}
	for i := range t.ended {
		t.honourSale(&t.ended[i])
	}
	return t.exchangeMisplaced(t.ended), nil
}

// honourSale drops the claim of chosen changes that left a parcel with the party that they took it from, if that
// party then passed the parcel on.
func (t *tracer) honourSale(p *parcel) {
	if p.sale.seller != "" && t.party(p.to) == t.party(p.sale.seller) {
		p.claimed = p.sale.claimed
		p.to = p.sale.to
	}
}

// undo plays one move backwards: it takes parcels out of the stack that the move filled, and puts them back into the
// stack that they came from.
func (t *tracer) undo(m move) (err error) {
	undone := t.undone[m.seq]
	chosen := m.chosen && !undone
	order := orderForOther
	switch {
	case undone:
		order = orderForUndone
	case chosen:
		order = orderForChosen
	case m.isRevert:
		order = orderForRevert
	case m.clean:
		order = orderForClean
	}

	var parcels []parcel
	missing := parcel{fate: spent, item: m.from, holder: m.holder, kind: m.kind, quantity: m.quantity}
	switch {
	case m.op == "update_item":
		return t.undoUpdate(m, chosen, undone || m.isRevert)
	case m.op != "destroy_item":
		// The world is live, so some of the quantity may have just left the stack.
		parcels, missing.quantity, err = t.take(m.to, m.quantity, order)
	case undone:
		missing.fate = settled
		parcels, missing.quantity, err = t.take(-m.from, m.quantity, order)
	case chosen: // also if it was a revert's, which is now being taken back
		missing.fate = lost
		missing.was = history.Moment{Item: m.from, Seq: m.txSeq - 1}
	case m.isRevert:
		missing.fate = settled
	}
	if missing.quantity > 0 {
		parcels = append(parcels, missing)
	}

	involvesRevert := undone || m.isRevert
	for _, p := range parcels {
		switch {
		case chosen:
			p.claimed = true
			p.to = m.holder
		case involvesRevert && !p.claimed:
			if !p.reverted {
				p.after = m.receiver
			}
			p.reverted = true
			p.before = m.holder
		case !involvesRevert && m.op == "move_item" && t.party(m.holder) != t.party(m.receiver):
			t.honourSale(&p)
			p.sale = sale{seller: m.holder, claimed: p.claimed, to: p.to}
		}
		if m.from != 0 {
			t.put(m.from, p)
		} else if p.claimed || p.reverted || p.was.Item != 0 {
			t.ended = append(t.ended, p)
		}
	}
	return err
}

// undoUpdate plays an update of attrs backwards. cancelled is set if an earlier revert made or undid the update.
func (t *tracer) undoUpdate(m move, chosen, cancelled bool) error {
	err := t.loadStack(m.from)
	for _, pile := range t.contents[m.from] {
		for i := range pile {
			if chosen {
				pile[i].was = history.Moment{Item: m.from, Seq: m.txSeq - 1}
			} else if !cancelled && pile[i].was.Item == 0 {
				pile[i].kept = m.txSeq
			}
		}
	}
	return err
}

func (t *tracer) put(stack int64, p parcel) {
	if t.contents[stack] == nil {
		t.contents[stack] = new([pileCount][]parcel)
	}
	pile := &t.contents[stack][p.pile(stack)]
	*pile = append(*pile, p)
}

// loadStack adds a stack's present content as a parcel, the first time that it is called for the stack.
func (t *tracer) loadStack(id int64) error {
	if t.contents[id] == nil {
		t.contents[id] = new([pileCount][]parcel)
	}
	if t.loaded[id] || id <= 0 {
		return nil
	}
	t.loaded[id] = true
	stack, err := t.Item(id)
	if stack != nil && err == nil {
		t.attrBytes[id] = len(stack.Attrs)
		t.put(id, parcel{item: id, holder: stack.Holder, kind: stack.Kind, quantity: stack.Quantity})
	}
	return err
}

// take removes a quantity from a stack's piles, in the given order. It also returns how much was not there.
func (t *tracer) take(stack, quantity int64, order []int) (taken []parcel, missing int64, _ error) {
	err := t.loadStack(stack)
	for _, i := range order {
		for pile := &t.contents[stack][i]; quantity > 0 && len(*pile) > 0; {
			last := &(*pile)[len(*pile)-1]
			part := *last
			part.quantity = min(quantity, last.quantity)
			taken = append(taken, part)
			quantity -= part.quantity
			last.quantity -= part.quantity
			if last.quantity == 0 {
				*pile = (*pile)[:len(*pile)-1]
			}
		}
	}
	return taken, quantity, err
}

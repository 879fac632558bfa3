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
	// from is the stack that a quantity leaves, or 0 if it is made. For what an earlier revert made again, it is minus the lost stack.
	from, to, quantity     int64
	seq, tx                uint64
	holder, receiver, kind string
	chosen, isRevert       bool
	// clean is set if nothing in the source has come from a chosen change.
	clean bool
}

// fate is what has become of a parcel.
type fate int

const (
	held    fate = iota
	lost         // destroyed by a chosen change, and so to be made again
	spent        // destroyed by another
	settled      // destroyed by an earlier revert, or not made again by it
)

// parcel is a part of a stack, followed back in time.
type parcel struct {
	fate     fate
	item     int64 // the stack that it is in, or was destroyed in
	holder   string
	kind     string
	quantity int64
	// claimed is set once a chosen change has moved it. To is then where it belongs, or "" if it should never have been made.
	claimed bool
	to      string
	// reverted is set once an earlier revert, or a change that one undid, has moved it. Before and after are its holders around those.
	reverted      bool
	before, after string
	// was says what attrs it should have, if it is lost or a chosen change updated it. Kept is the seq of a later update that stays.
	was  history.Moment
	kept uint64
	sale sale
}

// sale is the earliest change of hands so far that is not to be undone, and the claim that the parcel had from later ones.
type sale struct {
	seller  string
	claimed bool
	to      string
}

// One potion of a stack is as good as another, so a change takes the parcels that disturb the least. These are their piles.
const (
	pileClaimed = iota
	pileHere
	pileElsewhere
	pileSpent
	pileReverted
	pileSettled
	piles
)

var (
	forChosen = []int{pileClaimed, pileReverted, pileHere, pileElsewhere, pileSpent, pileSettled}
	forUndone = []int{pileSettled, pileReverted, pileHere, pileElsewhere, pileSpent, pileClaimed}
	forPassed = []int{pileSettled, pileReverted, pileClaimed, pileHere, pileElsewhere, pileSpent}
	forRevert = []int{pileHere, pileElsewhere, pileReverted, pileClaimed, pileSpent, pileSettled}
	forClean  = []int{pileSpent, pileElsewhere, pileHere, pileClaimed, pileReverted, pileSettled}
)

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
	loaded   map[int64]bool // the stacks whose present has been read
	contents map[int64]*[piles][]parcel
	ended    []parcel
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
	return t.exchangeAstray(t.ended), nil
}

// honourSale drops the claim of changes that left a parcel with the party that they took it from, which then passed it on.
func (t *tracer) honourSale(p *parcel) {
	if p.sale.seller != "" && t.party(p.to) == t.party(p.sale.seller) {
		p.claimed = p.sale.claimed
		p.to = p.sale.to
	}
}

func (t *tracer) undo(m move) (err error) {
	undone := t.undone[m.seq]
	chosen := m.chosen && !undone
	order := forPassed
	switch {
	case undone:
		order = forUndone
	case chosen:
		order = forChosen
	case m.isRevert:
		order = forRevert
	case m.clean:
		order = forClean
	}
	var parcels []parcel
	missing := parcel{fate: spent, item: m.from, holder: m.holder, kind: m.kind, quantity: m.quantity}
	switch {
	case m.op == "update_item":
		return t.undoUpdate(m, chosen, undone || m.isRevert)
	case m.op != "destroy_item":
		parcels, missing.quantity, err = t.take(m.to, m.quantity, order) // play goes on, so some may have just left
	case undone:
		missing.fate = settled
		parcels, missing.quantity, err = t.take(-m.from, m.quantity, order)
	case m.isRevert:
		missing.fate = settled
	case chosen:
		missing.fate = lost
		missing.was = history.Moment{Item: m.from, Seq: m.tx - 1}
	}
	if missing.quantity > 0 {
		parcels = append(parcels, missing)
	}
	for _, p := range parcels {
		if chosen {
			p.claimed = true
			p.to = m.holder
		} else if !p.claimed && (undone || m.isRevert) {
			if !p.reverted {
				p.after = m.receiver
			}
			p.reverted = true
			p.before = m.holder
		} else if !undone && !m.isRevert && m.op == "move_item" && t.party(m.holder) != t.party(m.receiver) {
			t.honourSale(&p)
			p.sale = sale{m.holder, p.claimed, p.to}
		}
		if m.from != 0 {
			t.put(m.from, p)
		} else if p.claimed || p.reverted || p.was.Item != 0 {
			t.ended = append(t.ended, p)
		}
	}
	return err
}

func (t *tracer) undoUpdate(m move, chosen, cancelled bool) error {
	err := t.loadStack(m.from)
	for _, pile := range t.contents[m.from] {
		for i := range pile {
			if chosen {
				pile[i].was = history.Moment{Item: m.from, Seq: m.tx - 1}
			} else if !cancelled && pile[i].was.Item == 0 {
				pile[i].kept = m.tx
			}
		}
	}
	return err
}

func (t *tracer) put(stack int64, p parcel) {
	if t.contents[stack] == nil {
		t.contents[stack] = new([piles][]parcel)
	}
	pile := &t.contents[stack][p.pile(stack)]
	*pile = append(*pile, p)
}

// loadStack adds what a stack has now, once.
func (t *tracer) loadStack(id int64) error {
	if t.contents[id] == nil {
		t.contents[id] = new([piles][]parcel)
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

func (t *tracer) take(stack, quantity int64, order []int) (taken []parcel, missing int64, _ error) {
	err := t.loadStack(stack)
	for _, i := range order {
		for pile := &t.contents[stack][i]; quantity > 0 && len(*pile) > 0; {
			last := &(*pile)[len(*pile)-1]
			part := *last
			part.quantity = min(quantity, last.quantity)
			taken = append(taken, part)
			quantity = quantity - part.quantity
			last.quantity -= part.quantity
			if last.quantity == 0 {
				*pile = (*pile)[:len(*pile)-1]
			}
		}
	}
	return taken, quantity, err
}

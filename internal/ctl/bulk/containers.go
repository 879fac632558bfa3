package bulk

import (
	"fmt"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// room is a container as it will be once the entries so far are in.
type room struct {
	holder   string
	now      client.Container
	exists   bool
	capacity int64
	stacks   int64
	kinds    map[string]*pile
	slots    map[string]bool
}

// pile is a container's stacks of one kind.
type pile struct {
	stacks int64
	// open is set if one of them is not full, so that create_item might top it up.
	open bool
}

func (im *Import) newRoom(id, container string, now *client.Account) *room {
	r := &room{holder: holder(id, container), now: now.Container, exists: true, capacity: unlimited}
	if container != "" {
		r.now, r.exists = now.Containers[container]
	}
	if r.now.Capacity != nil {
		r.capacity = *r.now.Capacity
	}
	for _, item := range r.now.Items {
		r.put(item.Kind, item.Slot, 1, item.Quantity < im.kinds.byName[item.Kind].Max)
	}
	return r
}

func (r *room) put(kind, slot string, stacks int64, open bool) {
	if r.kinds == nil {
		r.kinds = map[string]*pile{}
		r.slots = map[string]bool{}
	}
	if r.kinds[kind] == nil {
		r.kinds[kind] = &pile{}
	}
	p := r.kinds[kind]
	r.stacks = r.stacks + stacks
	r.slots[slot] = slot != ""
	p.stacks = p.stacks + stacks
	p.open = p.open || open
}

// checkRoom judges an account's entries as the server will, and adds one for each container that rows need.
func (im *Import) checkRoom(a *account, now *client.Account) {
	rooms := map[string]*room{}
	var missing []entry
	for i := range a.entries {
		e := &a.entries[i]
		r := rooms[e.container]
		if r == nil {
			r = im.newRoom(a.id, e.container, now)
			rooms[e.container] = r
		}
		if !r.exists && e.part != partContainer {
			missing = append(missing, entry{place: e.place, part: partContainer, row: true, container: e.container, amount: unlimited})
		}
		var err error
		r.exists = true
		switch {
		case e.part == partContainer && e.amount != unlimited:
			r.capacity = e.amount
		case e.part == partBalance && e.amount > 0:
			err = r.takeBalance(e, im.currencies.byName[e.name])
		case e.part == partItem:
			err = r.takeItem(e, im.kinds.byName[e.name])
		}
		if err != nil {
			im.fault(e.place, "%v", err)
		} else if !im.costOf(e, a.id).fits() {
			im.fault(e.place, "the %s of %s is more than one transaction can make: split it", e.label(), r.holder)
		}
	}
	a.entries = append(a.entries, missing...)
}

func errRetired(a world.Asset) error {
	return fmt.Errorf("%s is no longer in the manifest, so no more can be made", a.Name)
}

func (r *room) takeBalance(e *entry, currency world.Asset) error {
	if has := r.now.Balances[e.name]; currency.Retired {
		return errRetired(currency)
	} else if e.amount > currency.Max-has {
		return fmt.Errorf("%s has %d %s and cannot take %d more: the cap is %d", r.holder, has, e.name, e.amount, currency.Max)
	}
	return nil
}

func stacksOf(quantity int64, kind world.Asset) int64 { return (quantity-1)/kind.Max + 1 }

func (r *room) takeItem(e *entry, kind world.Asset) error {
	stacks := stacksOf(e.amount, kind)
	switch {
	case kind.Retired:
		return errRetired(kind)
	case e.amount == 0:
		return fmt.Errorf("the quantity of %s is 0: take it out", e.name)
	case e.slot != "" && stacks > 1:
		return fmt.Errorf("a slot holds one stack, which is %d %s, not %d", kind.Max, e.name, e.amount)
	case r.slots[e.slot]:
		return fmt.Errorf("the slot %s of %s is taken", e.slot, r.holder)
	case stacks > maxTxEvents:
		return fmt.Errorf("%d %s are %d stacks, and a row makes at most %d: split it", e.amount, e.name, stacks, maxTxEvents)
	case r.capacity != unlimited && r.stacks+stacks > r.capacity:
		return fmt.Errorf("%s has room for %d stacks, and with this %s would hold %d", r.holder, r.capacity, e.name, r.stacks+stacks)
	}
	if p := r.kinds[e.name]; p != nil && kind.Max > 1 {
		e.apart = p.open && e.slot == "" && stacks == 1
		e.scans = int32(min(p.stacks, world.MaxStacksScanned+1))
	}
	r.put(e.name, e.slot, stacks, e.amount%kind.Max != 0)
	return nil
}

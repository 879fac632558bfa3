package bulk

import (
	"fmt"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// projection is a container as it will be once the entries so far have been imported.
type projection struct {
	holder   string
	now      client.Container
	exists   bool
	capacity int64
	stacks   int64
	kinds    map[string]*kindStacks
	slots    map[string]bool
}

// kindStacks describes a container's stacks of one kind.
type kindStacks struct {
	stacks int64
	// hasPartial is set if one of the stacks is not full, so that create_item might top it up.
	hasPartial bool
}

func (im *Import) newProjection(id, container string, now *client.Account) *projection {
	c := &projection{holder: holder(id, container), now: now.Container, exists: true, capacity: unlimited}
	if container != "" {
		c.now, c.exists = now.Containers[container]
	}
	if c.now.Capacity != nil {
		c.capacity = *c.now.Capacity
	}
	for _, item := range c.now.Items {
		c.put(item.Kind, item.Slot, 1, item.Quantity < im.kinds.byName[item.Kind].Max)
	}
	return c
}

func (c *projection) put(kind, slot string, stacks int64, hasPartial bool) {
	if c.kinds == nil {
		c.kinds = map[string]*kindStacks{}
		c.slots = map[string]bool{}
	}
	if c.kinds[kind] == nil {
		c.kinds[kind] = &kindStacks{}
	}
	ofKind := c.kinds[kind]
	c.stacks += stacks
	c.slots[slot] = slot != ""
	ofKind.stacks += stacks
	ofKind.hasPartial = ofKind.hasPartial || hasPartial
}

// checkContainers checks that an account's entries fit its containers, by the server's rules. It also adds an entry
// for each missing container that the rows of a table need.
func (im *Import) checkContainers(a *account, now *client.Account) {
	containers := map[string]*projection{}
	var missing []entry
	for i := range a.entries {
		e := &a.entries[i]
		c := containers[e.container]
		if c == nil {
			c = im.newProjection(a.id, e.container, now)
			containers[e.container] = c
		}
		if !c.exists && e.part != partContainer {
			missing = append(missing, entry{
				sourceLine: e.sourceLine, part: partContainer, fromTable: true, container: e.container, amount: unlimited,
			})
		}
		var err error
		c.exists = true
		switch {
		case e.hold != nil:
			continue // it does not stay in the container, and checkHolds checks it
		case e.part == partContainer && e.amount != unlimited:
			c.capacity = e.amount
		case e.part == partBalance && e.amount > 0:
			err = c.checkBalance(e, im.currencies.byName[e.name])
		case e.part == partItem:
			err = c.addItem(e, im.kinds.byName[e.name])
		}
		if err != nil {
			im.fault(e.sourceLine, "%v", err)
		} else if !im.costOf(e, a.id).fits() {
			im.fault(e.sourceLine, "the %s of %s is more than one transaction can make: split it", e.label(), c.holder)
		}
	}
	a.entries = append(a.entries, missing...)
}

func errRetired(a world.Asset) error {
	return fmt.Errorf("%s is no longer in the manifest, so no more can be made", a.Name)
}

func (c *projection) checkBalance(e *entry, currency world.Asset) error {
	if currency.Retired {
		return errRetired(currency)
	}
	if has := c.now.Balances[e.name]; e.amount > currency.Max-has {
		return fmt.Errorf("%s has %d %s and cannot take %d more: the cap is %d", c.holder, has, e.name, e.amount,
			currency.Max)
	}
	return nil
}

// stacksOf returns how many stacks a quantity of a kind takes.
func stacksOf(quantity int64, kind world.Asset) int64 { return (quantity-1)/kind.Max + 1 }

// addItem checks an entry of items and adds it to the container. It also sets e.keepApart and e.scans.
func (c *projection) addItem(e *entry, kind world.Asset) error {
	stacks := stacksOf(e.amount, kind)
	switch {
	case kind.Retired:
		return errRetired(kind)
	case e.amount == 0:
		return fmt.Errorf("the quantity of %s is 0: take it out", e.name)
	case e.slot != "" && stacks > 1:
		return fmt.Errorf("a slot holds one stack, which is %d %s, not %d", kind.Max, e.name, e.amount)
	case c.slots[e.slot]:
		return fmt.Errorf("the slot %s of %s is taken", e.slot, c.holder)
	case stacks > maxTxEvents:
		return fmt.Errorf("%d %s are %d stacks, and a row makes at most %d: split it", e.amount, e.name, stacks, maxTxEvents)
	case c.capacity != unlimited && c.stacks+stacks > c.capacity:
		return fmt.Errorf("%s has room for %d stacks, and with this %s would hold %d", c.holder, c.capacity, e.name,
			c.stacks+stacks)
	}

	if ofKind := c.kinds[e.name]; ofKind != nil && kind.Max > 1 {
		e.keepApart = ofKind.hasPartial && e.slot == "" && stacks == 1
		e.scans = int32(min(ofKind.stacks, world.MaxStacksScanned+1))
	}
	c.put(e.name, e.slot, stacks, e.amount%kind.Max != 0)
	return nil
}

package bulk

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// A hold is imported as it was first made: one transaction creates the goods in their source, and puts them on hold.
// That comes before the account's other goods, since the source may not have room for both.
//
// Goods whose hold has expired, or has no expiry in the file, go the same way, and are released after the others have
// arrived. So they reach their source whatever its cap and capacity, as they would have in the world they come from.

const (
	// passingHold is the lifetime of a hold that the import is about to release. It ends the hold if the import is
	// interrupted.
	passingHold = 10 * time.Minute
	maxHold     = world.MaxHoldSeconds * time.Second
	// expirySlack allows for the clocks of two worlds, in an export of a hold that has the longest lifetime.
	expirySlack = 5 * time.Minute
)

// unitLength returns how many of the leading entries must be in one transaction: all those of a hold, or else one.
func unitLength(entries []entry) int {
	n := 1
	for n < len(entries) && entries[0].isHeld() && entries[n].isHeld() && entries[n].hold.name == entries[0].hold.name {
		n++
	}
	return n
}

// isHeld reports whether the entry brings a hold's goods, or makes the hold.
func (e *entry) isHeld() bool { return e.hold != nil && e.part != partRelease }

// checkHolds checks the holds among an account's sorted entries, and adds the entries that make and release them.
func (im *Import) checkHolds(a *account, now *client.Account) {
	live := 0
	for name := range now.Containers {
		if strings.HasPrefix(name, holdPrefix) {
			live++
		}
	}
	var added []entry
	for rest := a.entries; len(rest) > 0; {
		goods := rest[:unitLength(rest)]
		rest = rest[len(goods):]
		if goods[0].hold == nil {
			continue
		}
		live++
		making, err := im.checkHold(a, goods, now)
		if err == nil && live > world.MaxHolds {
			err = fmt.Errorf("an account has at most %d holds", world.MaxHolds)
		}
		if err != nil {
			im.fault(goods[0].sourceLine, "the hold %s of %s: %v", goods[0].hold.name, a.id, err)
			continue
		}
		added = append(added, making)
		if !making.hold.expires.After(im.now()) {
			making.hold.expires = time.Time{}
			making.part = partRelease
			added = append(added, making)
		}
	}
	a.entries = append(a.entries, added...)
}

// checkHold checks the goods of one hold, and returns the entry that puts them on hold.
func (im *Import) checkHold(a *account, goods []entry, now *client.Account) (entry, error) {
	first := goods[0]
	making := entry{sourceLine: first.sourceLine, part: partHold, fromTable: first.fromTable, container: first.container}
	making.name = first.name
	making.hold = &hold{name: first.hold.name, expires: first.hold.expires}
	_, isTaken := now.Containers[holdPrefix+first.hold.name]
	switch {
	case isTaken:
		return making, errors.New("the account has a hold of that name already")
	case now.Frozen:
		return making, errors.New("the account is frozen: unfreeze it first")
	case first.hold.expires.After(im.now().Add(maxHold + expirySlack)):
		return making, errors.New("it expires in more than 366 days")
	}

	source := im.newProjection(a.id, first.container, now)
	hadKind := source.kinds[first.name] != nil
	for _, e := range a.entries[:slices.IndexFunc(a.entries, func(e entry) bool { return e.hold != nil })] {
		if e.part == partContainer && e.container == first.container && e.amount != unlimited {
			source.capacity = e.amount
		}
	}
	var spent cost
	for i := range goods {
		e := &goods[i]
		if err := im.addHeld(source, e, &first); err != nil {
			return making, err
		}
		if e.part == partItem {
			making.hold.stacks += stacksOf(e.amount, im.kinds.byName[e.name])
		}
		making.amount += e.amount
		spent = spent.plus(im.costOf(e, a.id))
		if making.amount < 0 {
			return making, errors.New("it has more than 2^63-1 items")
		}
	}

	switch stacks := making.hold.stacks; {
	case stacks > world.MaxHoldStacks:
		return making, fmt.Errorf("it has %d stacks, and a hold has at most %d", stacks, world.MaxHoldStacks)
	case stacks > 1 && hadKind:
		return making, fmt.Errorf("%s has %s already, which a hold of several stacks would take instead: "+
			"give each stack a hold of its own", source.holder, first.name)
	case !spent.plus(im.costOf(&making, a.id)).fits():
		return making, errors.New("it is more than one transaction can make: split it into several holds")
	}
	return making, nil
}

// addHeld checks one entry of the hold that begins with first, and adds it to the hold's source.
func (im *Import) addHeld(source *projection, e, first *entry) error {
	switch {
	case e.part != first.part || e.name != first.name || e.container != first.container:
		return errors.New("a hold has one source, and one currency or one kind of item")
	case e.slot != "":
		return errors.New("an item on hold has no slot")
	case e.amount == 0:
		return fmt.Errorf("it has 0 %s: take it out", e.name)
	case e.part == partBalance:
		return source.checkBalance(e, im.currencies.byName[e.name])
	}
	return source.addItem(e, im.kinds.byName[e.name])
}

// holdOp returns the op that puts on hold the goods that the last of a transaction's ops have created.
func (e *entry) holdOp(ops []client.Op, from string, now time.Time) client.Op {
	op := client.Hold{Hold: e.hold.name, From: from, ExpiresIn: passingHold}
	if !e.hold.expires.IsZero() {
		// The op takes whole seconds. Rounding up keeps the hold from ending earlier than it would have.
		left := min(max(e.hold.expires.Sub(now), 0), maxHold-time.Second)
		op.ExpiresIn = left.Truncate(time.Second) + time.Second
	}
	switch e.hold.stacks {
	case 0:
		op.Currency = e.name
		op.Amount = e.amount
	case 1:
		// The source may have other items of the kind, so name the new one. An op that moves it may follow its creation.
		created := len(ops) - 1
		if _, isMove := ops[created].(client.MoveItem); isMove {
			created--
		}
		op.Item = client.ItemOf(created)
	default:
		op.Kind = e.name
		op.Quantity = &e.amount
	}
	return op
}

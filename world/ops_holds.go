package world

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/world/field"
)

func checkHold(op *field.Record) error {
	if op.Int[field.ExpiresIn] > MaxHoldSeconds {
		return fmt.Errorf("expires_in is in seconds, and is at most %d (366 days)", MaxHoldSeconds)
	}
	moneyFields := field.SetOf(field.Currency, field.Amount)
	itemFields := field.SetOf(field.Item, field.Kind, field.Quantity)
	switch given := op.Has & (moneyFields | itemFields); {
	case given == moneyFields:
		return nil
	case given == 0 || given&moneyFields != 0:
		return errors.New("give either currency and amount, or else item or kind")
	}
	return checkPick(op)
}

// hold moves currency or items into a new hold.
func (t *Txn) hold(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return err
	}
	lifetime := time.Duration(op.Int[field.ExpiresIn]) * time.Second
	hold := LiveHold{
		Account:       AccountOf(from.name),
		Name:          op.Text[field.Hold],
		From:          from.name,
		ExpiresMicros: t.now().Add(lifetime).UnixMicro(),
	}
	if err := t.checkNewHold(&hold); err != nil {
		return err
	}
	if err := t.checkOutgoing(from, ""); err != nil {
		return err
	}
	if op.HasText(field.Currency) {
		return t.holdMoney(&hold, op)
	}
	return t.holdItems(&hold, from, op)
}

// checkNewHold refuses a hold whose name is in use, or whose account has too many.
func (t *Txn) checkNewHold(hold *LiveHold) error {
	if _, taken := t.Hold(hold.Account, hold.Name); taken {
		return t.refuse("already_exists", "%s already has the hold %s", hold.Account, hold.Name)
	}
	if live := t.countWithPrefix(holdTable, []byte(hold.Account+holdInfix)); live >= MaxHolds {
		return t.refuse("over_cap", "%s has %d holds, which is the limit", hold.Account, live).withCounts(0, 1)
	}
	return nil
}

func (t *Txn) holdMoney(hold *LiveHold, op *field.Record) error {
	currency, err := t.findCurrency(op.Text[field.Currency])
	if err != nil {
		return err
	}
	amount, err := t.payable(op, currency)
	if err != nil {
		return err
	}
	if err := t.beginHold(hold); err != nil {
		return err
	}
	t.result.setAmount(amount)
	return t.emitTransfer(hold.From, hold.Container(), currency, amount)
}

func (t *Txn) emitTransfer(from, to string, currency int, amount int64) error {
	e := t.newEvent(EventTransfer)
	e.SetText(field.From, from)
	e.SetText(field.To, to)
	e.SetText(field.Currency, t.catalog.Currencies[currency].Name)
	e.SetInt(field.Amount, amount)
	return t.emit(e)
}

func (t *Txn) holdItems(hold *LiveHold, from holderRow, op *field.Record) error {
	t.noteStackCount(from)
	if err := t.pick(from, op, nil); err != nil {
		return err
	}
	if stacks := int64(len(t.sources)); stacks > MaxHoldStacks {
		return t.refuse("over_cap", "a hold has at most %d stacks, and this one would have %d",
			MaxHoldStacks, stacks).withCounts(MaxHoldStacks, stacks)
	}
	last := t.sources[len(t.sources)-1] // only the last stack can be taken in part
	if whole, _, _ := t.item(last.id); last.quantity < whole.quantity {
		hold.SplitFrom = last.id
	}
	if err := t.beginHold(hold); err != nil {
		return err
	}
	container, _ := t.holder(hold.Container())
	return t.moveSources(from, container, "")
}

// findHold returns the hold that an op names, and its container.
func (t *Txn) findHold(op *field.Record) (LiveHold, holderRow, error) {
	account := AccountOf(op.Text[field.From])
	hold, found := t.Hold(account, op.Text[field.Hold])
	if !found {
		return hold, holderRow{}, t.refuse("unknown_hold",
			"%s has no hold %s: it was never made, or was captured or released, or has expired", account, op.Text[field.Hold])
	}
	container, err := t.findHolder(hold.Container())
	return hold, container, err
}

// capture pays some or all of a hold's goods to a holder, and gives the rest back.
func (t *Txn) capture(op *field.Record) error {
	hold, container, err := t.findHold(op)
	if err != nil {
		return err
	}
	if hold.ExpiresMicros <= t.now().UnixMicro() {
		return t.refuse("unknown_hold", "the hold %s of %s has expired", hold.Name, hold.Account)
	}
	if err := t.checkOutgoing(container, ""); err != nil {
		return err
	}
	var move field.Record
	move.SetText(field.From, container.name)
	move.SetText(field.To, op.Text[field.To])
	if stacks := t.heldStacks(container); len(stacks) > 0 {
		var quantity int64
		for _, s := range stacks {
			quantity += s.quantity
		}
		move.SetText(field.Kind, t.catalog.Items[stacks[0].kind].Name)
		move.SetInt(field.Quantity, cmp.Or(op.Int[field.Amount], quantity))
		err = t.moveItem(&move)
	} else {
		container.eachBalance(func(currency int, amount int64) { // there is only one
			move.SetText(field.Currency, t.catalog.Currencies[currency].Name)
			move.SetInt(field.Amount, cmp.Or(op.Int[field.Amount], amount))
		})
		err = moveMoney(EventTransfer)(t, &move)
	}
	if err != nil {
		return err
	}
	return t.endHold(EventCapture, &hold, &Result{})
}

func (t *Txn) release(op *field.Record) error {
	hold, _, err := t.findHold(op)
	if err != nil {
		return err
	}
	return t.endHold(EventRelease, &hold, &t.result)
}

// Expire gives a hold's goods back, unless the hold has ended since NextExpiredHold returned it.
func (t *Txn) Expire(hold LiveHold) error {
	if current, _ := t.Hold(hold.Account, hold.Name); current != hold {
		return nil
	}
	if _, err := t.findHolder(hold.Container()); err != nil {
		return err
	}
	if hold.Restored {
		hold.SplitFrom = 0 // a line of a restore list may yet name the part by its id
	}
	return t.endHold(EventExpire, &hold, &Result{})
}

// heldStacks returns copies of the stacks in a hold's container.
func (t *Txn) heldStacks(container holderRow) (stacks []stack) {
	t.scan(stackTable, numberKey(nil, container.number), func(key, value []byte) bool {
		stacks = append(stacks, decodeStack(key, value).detach())
		return true
	})
	return stacks
}

// endHold gives back what a hold still has, notes that in returned, and ends the hold with an event of the given kind.
// No cap or capacity applies, so that nothing can strand the goods.
func (t *Txn) endHold(kind EventKind, hold *LiveHold, returned *Result) error {
	source, found := t.holder(hold.From)
	if !found {
		source, _ = t.holder(hold.Account)
	}
	container, _ := t.holder(hold.Container())
	for _, held := range t.readContainer(container).balances {
		returned.setAmount(held.amount)
		if err := t.emitTransfer(container.name, source.name, held.currency, held.amount); err != nil {
			return err
		}
	}
	stacks := t.heldStacks(container)
	for i, s := range stacks {
		e := t.itemEvent(EventMoveItem, container.name, s)
		e.SetText(field.To, source.name)
		id := s.id
		// The part that was split off has the newest id, and so comes last.
		if i == len(stacks)-1 && t.canRejoin(s, hold.SplitFrom, source) {
			id = hold.SplitFrom
			e.SetInt(field.Onto, id)
		} else {
			t.excuseArrival(source)
		}
		returned.addItem(id, s.quantity)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return t.emit(t.holdEvent(kind, hold))
}

// canRejoin reports whether a holder still has the stack that a part was split off, with room for that part.
// Without rejoining, holding and releasing would break a stack into ever more pieces, beyond any capacity.
func (t *Txn) canRejoin(part stack, id int64, h holderRow) bool {
	origin, container, found := t.item(id)
	matches := found && container == h.number && origin.kind == part.kind && origin.attrs == part.attrs
	return matches && part.quantity <= t.catalog.Items[part.kind].Max-origin.quantity
}

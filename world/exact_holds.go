package world

import (
	"errors"
	"strconv"
	"time"

	"github.com/worlddb/worldd/world/field"
)

// A restored hold may expire before the line that ends it is submitted. Its goods then go back without rejoining their
// stack, and a cold row, its mark, says which holder has them. The line takes them from there, and removes the mark.
// A hold that was captured or released has no mark, so no line pays it out a second time.
//
// An op says which hold it means by the hold's expiry, in its field "time". If the expiry has already done an op's
// work, the op makes an EventSkip. So each op still makes one event, which the op "revert" counts on.

// MarkHoldsRestored lets the lines of a restore list end the live holds, even after those have expired. It makes no
// event, so it may be used only on the state from which a new timeline begins.
func (w *World) MarkHoldsRestored() {
	var holds []LiveHold
	w.EachHold("", func(hold LiveHold) bool {
		holds = append(holds, hold)
		return true
	})
	for _, hold := range holds {
		row := appendNumbers(nil, hold.ExpiresMicros, hold.SplitFrom, 1)
		w.put(holdTable, []byte(hold.Container()), append(row, hold.From...))
	}
}

// expiryMark returns the once key under which a restored hold's expiry is recorded. No caller's once key has a NUL.
func expiryMark(container string, expiresMicros int64) string {
	return "\x00hold " + strconv.FormatInt(expiresMicros, 10) + " " + container
}

// markIfExpired records where the goods of a restored hold have gone, if the event that ends it is its expiry.
func (w *World) markIfExpired(kind EventKind, hold *LiveHold) {
	if kind == EventExpire && hold.Restored {
		w.stageCold(coldOnce, expiryMark(hold.Container(), hold.ExpiresMicros), nil, []byte(w.holderOrAccount(hold.From)))
	}
}

// applySkip removes the mark of an expiry, if the event names one.
func (w *World) applySkip(e *Event) error {
	if e.HasText(field.Holder) {
		w.stageCold(coldOnce, expiryMark(e.Text[field.Holder], e.Int[field.Time]), []byte(e.Text[field.To]), nil)
	}
	return nil
}

// holderOrAccount returns a holder of an awake account, or the account if that container is gone.
func (w *World) holderOrAccount(holder string) string {
	if _, found := w.holder(holder); !found {
		return AccountOf(holder)
	}
	return holder
}

// findHeldGoods returns the holder that has the goods of the hold which an op means. That is the hold's container while
// the hold is live, and the holder in its mark once it has expired. Otherwise it is "".
func (t *Txn) findHeldGoods(container string, op *field.Record) (string, error) {
	account, name, _ := SplitHold(container)
	hold, isLive := t.Hold(account, name)
	if isLive && (!op.HasInt(field.Time) || hold.ExpiresMicros == op.Int[field.Time]) {
		return container, nil
	}
	mark, err := t.getCold(t.cold, coldOnce, expiryMark(container, op.Int[field.Time]))
	return string(mark), err
}

func (t *Txn) refuseLostHold(container string) error {
	account, name, _ := SplitHold(container)
	return t.refuse("unknown_hold", "%s does not have the hold %s that the original found: "+
		"it was not made again, or has been captured or released", account, name)
}

func (t *Txn) skip() error { return t.emit(t.newEvent(EventSkip)) }

// exactHold makes a hold with an empty container. The ops after it move the goods in.
func (t *Txn) exactHold(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return err
	}
	hold := LiveHold{
		Account:       AccountOf(from.name),
		Name:          op.Text[field.Hold],
		From:          from.name,
		ExpiresMicros: op.Int[field.Time],
		SplitFrom:     op.Int[field.Onto],
		Restored:      true,
	}
	if err := t.checkNewHold(&hold); err != nil {
		return err
	}
	holder, err := t.findHeldGoods(hold.Container(), op)
	if err != nil {
		return err
	}
	if holder != "" {
		return t.refuse("already_exists", "the hold %s of %s has been made already, and has expired", hold.Name, hold.Account)
	}
	return t.beginHold(&hold)
}

func checkExactHold(op *field.Record) error {
	if IsHold(op.Text[field.From]) || op.Int[field.Onto] < 0 {
		return errors.New("from is the hold's source, and onto is an item's id")
	}
	const lastYear = 9999 // that RFC 3339 can write
	if op.Int[field.Time] < 0 || time.UnixMicro(op.Int[field.Time]).UTC().Year() > lastYear {
		return errors.New("time is the hold's expiry in Unix microseconds, and is before the year 10000")
	}
	return nil
}

// orFromExpiredHold wraps the rules of an op that may take from a hold, so that it finds the goods wherever the hold's
// expiry has put them.
func orFromExpiredHold(run func(*Txn, *field.Record) error) func(*Txn, *field.Record) error {
	return func(t *Txn, op *field.Record) error {
		plain := *op
		plain.Has &^= field.Time.Bit()
		plain.Int[field.Time] = 0
		container := op.Text[field.From]
		if !IsHold(container) {
			return run(t, &plain)
		}
		holder, err := t.findHeldGoods(container, op)
		switch {
		case err != nil:
			return err
		case holder == "":
			return t.refuseLostHold(container)
		case holder == op.Text[field.To] && op.HasText(field.Currency):
			return t.skip()
		}
		plain.SetText(field.From, holder)
		return run(t, &plain)
	}
}

func checkGiveBack(op *field.Record) error {
	from := op.Text[field.From]
	to := op.Text[field.To]
	if !IsHold(from) || IsHold(to) || AccountOf(from) != AccountOf(to) {
		return errors.New("from is a hold's container, and to is a holder of the same account")
	}
	money := field.SetOf(field.Currency, field.Amount)
	items := field.SetOf(field.Kind, field.Item, field.Quantity)
	switch op.Has & (money | items) {
	case money:
		return nil
	case items:
		return checkExactItem(op)
	}
	return errors.New("give either currency and amount, or else kind, item and quantity")
}

// giveBack returns held goods to their source, whatever the caps and the capacity. It does nothing if they are back
// already, or if the hold has gone some other way.
func (t *Txn) giveBack(op *field.Record) error {
	holder, err := t.findHeldGoods(op.Text[field.From], op)
	if err != nil {
		return err
	}
	if holder == "" {
		return t.skip()
	}
	err = t.giveBackFrom(holder, op)
	if refusal, is := errors.AsType[*Refusal](err); is && !IsHold(holder) && refusal.Code != "too_complex" {
		return t.skip() // the expiry gave the goods back, and their owner has used them since
	}
	return err
}

// giveBackFrom is giveBack for goods that a holder should have. It changes nothing if the holder lacks them.
func (t *Txn) giveBackFrom(holder string, op *field.Record) error {
	from, err := t.findHolder(holder)
	if err != nil {
		return err
	}
	to, _ := t.holder(t.holderOrAccount(op.Text[field.To]))
	if op.HasText(field.Currency) {
		return t.giveBackMoney(from, to, op)
	}

	s, err := t.findItem(from, op.Int[field.Item])
	if err != nil {
		return err
	}
	if err := t.requireWhole(op, s); err != nil {
		return err
	}
	rejoins := op.Int[field.Onto] != s.id && t.canRejoin(s, op.Int[field.Onto], to)
	if !rejoins && from.number == to.number {
		return t.skip()
	}
	e := t.itemEvent(EventMoveItem, from.name, s)
	e.SetText(field.To, to.name)
	if rejoins {
		e.SetInt(field.Onto, op.Int[field.Onto])
	} else {
		t.excuseArrival(to)
	}
	return t.emit(e)
}

func (t *Txn) giveBackMoney(from, to holderRow, op *field.Record) error {
	currency, err := t.findCurrency(op.Text[field.Currency])
	if err != nil {
		return err
	}
	amount := op.Int[field.Amount]
	if has := from.balance(currency); has < amount {
		return t.refuseShortage("insufficient_funds", from, op.Text[field.Currency], has, amount)
	}
	if from.number == to.number {
		return t.skip()
	}
	return t.emitTransfer(from.name, to.name, currency, amount)
}

// exactEndHold returns the rules of the op that ends a hold with an event of a kind. The ops before it have moved the
// goods out.
func exactEndHold(kind EventKind) func(*Txn, *field.Record) error {
	return func(t *Txn, op *field.Record) error {
		container := HoldContainer(AccountOf(op.Text[field.From]), op.Text[field.Hold])
		holder, err := t.findHeldGoods(container, op)
		switch {
		case err != nil:
			return err
		case holder == container:
			return t.endEmptiedHold(kind, op)
		case holder != "":
			e := t.newEvent(EventSkip)
			e.SetText(field.Holder, container)
			e.SetText(field.To, holder)
			e.SetInt(field.Time, op.Int[field.Time])
			return t.emit(e)
		case kind == EventCapture:
			return t.refuseLostHold(container)
		}
		return t.skip()
	}
}

func (t *Txn) endEmptiedHold(kind EventKind, op *field.Record) error {
	hold, container, err := t.findHold(op)
	if err != nil {
		return err
	}
	if !container.isEmpty() {
		return t.refuse("not_empty", "%s holds items or currency that the original did not move", container.name)
	}
	return t.emit(t.holdEvent(kind, &hold))
}

package world

import (
	"errors"
	"fmt"
	"math"

	"github.com/worlddb/worldd/world/field"
)

// Op is one step of a request or of a handler.
type Op struct {
	Spec *OpSpec
	field.Record
}

// OpSpec describes one kind of op.
type OpSpec struct {
	Name               string
	Required, Optional field.Set
	// check judges what the two sets cannot, without the world's state.
	check func(*field.Record) error
	run   func(*Txn, *field.Record) error
}

// Check finds the faults of an op that has the right fields, as far as they show without the world's state.
func (o *Op) Check() error {
	if o.Spec.check == nil {
		return nil
	}
	return o.Spec.check(&o.Record)
}

// IsGameOp reports whether the game's rules decide the op.
func (s *OpSpec) IsGameOp() bool { return s.Name == "call" || s.Name == "join" || s.Name == "leave" }

// OrdinaryOps returns the ops of a handler, and of a request that is not exact. The caller must not change them.
func OrdinaryOps() []OpSpec { return ordinaryOps }

// ExactOps returns the ops of an exact request. The caller must not change them.
func ExactOps() []OpSpec { return exactOps }

// ordinaryOps has a row for each op. A request's hash has an op's name, so the order is free.
var ordinaryOps = []OpSpec{
	{"transfer", field.SetOf(field.From, field.To, field.Currency, field.Amount), field.SetOf(field.UpTo), checkTransfer, moveMoney(EventTransfer)},
	{"mint", field.SetOf(field.To, field.Currency, field.Amount), field.SetOf(field.UpTo), nil, moveMoney(EventMint)},
	{"burn", field.SetOf(field.From, field.Currency, field.Amount), field.SetOf(field.UpTo), nil, moveMoney(EventBurn)},
	{"create_item", field.SetOf(field.To, field.Kind), field.SetOf(field.Quantity, field.Attrs, field.Slot), checkCreateItem, (*Txn).createItem},
	{"move_item", field.SetOf(field.From, field.To), field.SetOf(field.Item, field.Kind, field.Quantity, field.Slot, field.Onto), checkPick, (*Txn).moveItem},
	{"destroy_item", field.SetOf(field.From), field.SetOf(field.Item, field.Kind, field.Quantity), checkPick, (*Txn).destroyItem},
	{"update_item", field.SetOf(field.From, field.Item, field.Attrs), field.SetOf(field.IfVersion), nil, (*Txn).updateItem},
	{"create_account", field.SetOf(field.Account), field.SetOf(field.System, field.IfMissing), nil, (*Txn).createAccount},
	{"delete_account", field.SetOf(field.Account), 0, nil, (*Txn).deleteAccount},
	{"create_container", field.SetOf(field.Holder), field.SetOf(field.Capacity, field.IfMissing), checkNamedContainer, (*Txn).createContainer},
	{"update_container", field.SetOf(field.Holder), field.SetOf(field.Capacity), nil, (*Txn).updateContainer},
	{"delete_container", field.SetOf(field.Holder), 0, checkNamedContainer, (*Txn).deleteContainer},
	{"put_doc", field.SetOf(field.Account, field.Name, field.Value), field.SetOf(field.IfVersion), nil, (*Txn).putDoc},
	{"delete_doc", field.SetOf(field.Account, field.Name), field.SetOf(field.IfVersion), nil, (*Txn).deleteDoc},
	{"claim_name", field.SetOf(field.Account, field.Name), 0, checkClaimName, (*Txn).claimName},
	{"expect", 0, field.SetOf(field.Account, field.Revision, field.Holder, field.Currency, field.Kind, field.AtLeast), checkExpect, (*Txn).expect},
	{"freeze", field.SetOf(field.Account), 0, nil, setFrozen(EventFreeze)},
	{"unfreeze", field.SetOf(field.Account), 0, nil, setFrozen(EventUnfreeze)},
	{"call", field.SetOf(field.Command), field.SetOf(field.As, field.Args), checkCall, (*Txn).call},
	{"join", field.SetOf(field.Account), field.SetOf(field.Character, field.Assets), nil, (*Txn).join},
	{"leave", field.SetOf(field.Account), 0, nil, (*Txn).leave},
}

// findHolder returns a holder, or the refusal for the part of it that does not exist.
func (t *Txn) findHolder(holder string) (holderRow, error) {
	h, found := t.holderToChange(holder)
	if found {
		return h, nil
	}
	if _, found := t.holder(AccountOf(holder)); found {
		return h, t.refuse("unknown_container", "there is no container %s", holder)
	}
	if asleep, err := t.isAsleep(AccountOf(holder)); err != nil {
		return h, err
	} else if asleep {
		return h, &Asleep{AccountOf(holder)}
	}
	return h, t.refuse("unknown_account", "there is no account %s", AccountOf(holder))
}

// checkOutgoing refuses a move out of a frozen account. One within it is not outgoing.
func (t *Txn) checkOutgoing(from holderRow, to string) error {
	if isContainer(from.name) {
		from, _ = t.holder(AccountOf(from.name))
	}
	if from.flags&flagFrozen != 0 && AccountOf(to) != from.name && !t.reverting {
		return t.refuse("frozen", "%s is frozen", from.name)
	}
	return nil
}

func checkTransfer(op *field.Record) error {
	if op.Text[field.From] == op.Text[field.To] {
		return fmt.Errorf("from and to are both %q", op.Text[field.To])
	}
	return nil
}

func (t *Txn) findCurrency(name string) (int, error) {
	currency, known := t.catalog.currency[name]
	if !known {
		return 0, t.refuse("unknown_currency", "there is no currency %s", name)
	}
	return currency, nil
}

func moveMoney(kind EventKind) func(*Txn, *field.Record) error {
	kept := field.SetOf(field.From, field.To, field.Currency, field.Amount)
	return func(t *Txn, op *field.Record) error {
		currency, err := t.findCurrency(op.Text[field.Currency])
		amount := op.Int[field.Amount]
		var to holderRow
		if err == nil && kind != EventBurn {
			to, err = t.findHolder(op.Text[field.To])
		}
		if err == nil && kind == EventMint {
			amount, err = t.mintable(op, currency, to)
		} else if err == nil {
			amount, err = t.payable(op, currency)
		}
		if err != nil {
			return err
		}
		if has, asset := to.balance(currency), t.catalog.Currencies[currency]; kind != EventBurn && amount > max(asset.Max-has, 0) {
			return t.refuse("over_cap", "%s has %d %s and cannot take %d more: the cap is %d", to.name, has, asset.Name, amount, asset.Max).
				withCounts(max(asset.Max-has, 0), amount)
		}
		t.result.setAmount(amount)
		if amount == 0 {
			return nil
		}
		e := t.eventFrom(kind, op, kept)
		e.SetInt(field.Amount, amount)
		return t.emit(e)
	}
}

func (t *Txn) mintable(op *field.Record, currency int, to holderRow) (int64, error) {
	asset := t.catalog.Currencies[currency]
	amount := op.Int[field.Amount]
	if asset.Retired {
		return 0, t.refuse("retired", "%s is no longer in the manifest, so no more can be minted", asset.Name)
	}
	if op.HasInt(field.UpTo) {
		amount = min(amount, max(asset.Max-to.balance(currency), 0))
	}
	if room := math.MaxInt64 - t.supply(currency); amount > room {
		return 0, t.refuse("over_cap", "the world's supply of %s can grow by only %d", asset.Name, room).withCounts(room, amount)
	}
	return amount, nil
}

func (t *Txn) payable(op *field.Record, currency int) (int64, error) {
	from, err := t.findHolder(op.Text[field.From])
	if err == nil && op.Text[field.To] != "" {
		err = t.checkOutgoing(from, op.Text[field.To])
	}
	if err != nil {
		return 0, err
	}
	has := from.balance(currency)
	amount := op.Int[field.Amount]
	if has < amount && !op.HasInt(field.UpTo) {
		return 0, t.refuseShortage("insufficient_funds", from, op.Text[field.Currency], has, amount)
	}
	return min(has, amount), nil
}

func (t *Txn) refuseShortage(code string, h holderRow, asset string, has, needs int64) error {
	return t.refuse(code, "%s has %d %s and needs %d", h.name, has, asset, needs).withCounts(has, needs)
}

var expectForms = [...]field.Set{field.SetOf(field.Account, field.Revision), field.SetOf(field.Holder, field.Currency, field.AtLeast), field.SetOf(field.Holder, field.Kind, field.AtLeast)}

func checkExpect(op *field.Record) error {
	for _, form := range expectForms {
		if op.Has == form {
			return nil
		}
	}
	return errors.New("give account and revision; or holder, at_least, and one of currency and kind")
}

func (t *Txn) expect(op *field.Record) error {
	if op.HasInt(field.Revision) {
		return t.expectRevision(op.Text[field.Account], op.Int[field.Revision])
	}
	h, err := t.findHolder(op.Text[field.Holder])
	if err != nil {
		return err
	}
	if op.Text[field.Kind] != "" {
		return t.pickByKind(h, op.Text[field.Kind], op.Int[field.AtLeast], nil)
	}
	currency, err := t.findCurrency(op.Text[field.Currency])
	if has := h.balance(currency); err == nil && has < op.Int[field.AtLeast] {
		return t.refuseShortage("insufficient_funds", h, op.Text[field.Currency], has, op.Int[field.AtLeast])
	}
	return err
}

func (t *Txn) expectRevision(name string, want int64) error {
	account, err := t.findHolder(name)
	if err != nil {
		return err
	}
	for _, touched := range t.touched {
		if touched.account == name {
			account.revision = touched.revision
		}
	}
	if revision := int64(account.revision); revision != want {
		return t.refuse("version_mismatch", "%s is at revision %d, not %d", name, revision, want).withCounts(revision, want)
	}
	return nil
}

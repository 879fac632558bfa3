package world

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// op is one step of a request.
type op struct {
	kind int // its position in ops
	fields
}

type opSpec struct {
	name               string
	required, optional fieldSet
	// check judges what the two sets cannot, without the world's state.
	check func(*fields) error
	run   func(*Txn, *fields) error
}

// game reports whether the game decides the op.
func (s *opSpec) game() bool { return s.name == "call" || s.name == "join" || s.name == "leave" }

// ops lists every op. A request's hash has an op's name, so the order is free.
var ops = slices.Concat(ordinaryOps, exactOps)

// ordinaryOps are those of a request that is not exact, and of a handler.
var ordinaryOps = []opSpec{
	{"transfer", setOf(fFrom, fTo, fCurrency, fAmount), setOf(fUpTo), checkTransfer, moveMoney(evTransfer)},
	{"mint", setOf(fTo, fCurrency, fAmount), setOf(fUpTo), nil, moveMoney(evMint)},
	{"burn", setOf(fFrom, fCurrency, fAmount), setOf(fUpTo), nil, moveMoney(evBurn)},
	{"create_item", setOf(fTo, fKind), setOf(fQuantity, fAttrs, fSlot), checkCreateItem, (*Txn).createItem},
	{"move_item", setOf(fFrom, fTo), setOf(fItem, fKind, fQuantity, fSlot, fOnto), checkPick, (*Txn).moveItem},
	{"destroy_item", setOf(fFrom), setOf(fItem, fKind, fQuantity), checkPick, (*Txn).destroyItem},
	{"update_item", setOf(fFrom, fItem, fAttrs), setOf(fIfVersion), nil, (*Txn).updateItem},
	{"create_account", setOf(fAccount), setOf(fSystem, fIfMissing), nil, (*Txn).createAccount},
	{"delete_account", setOf(fAccount), 0, nil, (*Txn).deleteAccount},
	{"create_container", setOf(fHolder), setOf(fCapacity, fIfMissing), checkNamedContainer, (*Txn).createContainer},
	{"update_container", setOf(fHolder), setOf(fCapacity), nil, (*Txn).updateContainer},
	{"delete_container", setOf(fHolder), 0, checkNamedContainer, (*Txn).deleteContainer},
	{"put_doc", setOf(fAccount, fName, fValue), setOf(fIfVersion), nil, (*Txn).putDoc},
	{"delete_doc", setOf(fAccount, fName), setOf(fIfVersion), nil, (*Txn).deleteDoc},
	{"claim_name", setOf(fAccount, fName), 0, checkClaimName, (*Txn).claimName},
	{"expect", 0, setOf(fAccount, fRevision, fHolder, fCurrency, fKind, fAtLeast), checkExpect, (*Txn).expect},
	{"freeze", setOf(fAccount), 0, nil, setFrozen(evFreeze)},
	{"unfreeze", setOf(fAccount), 0, nil, setFrozen(evUnfreeze)},
	{"call", setOf(fCommand), setOf(fAs, fArgs), checkCall, (*Txn).call},
	{"join", setOf(fAccount), setOf(fCharacter, fAssets), nil, (*Txn).join},
	{"leave", setOf(fAccount), 0, nil, (*Txn).leave},
}

// find returns a holder, or the refusal for the part of it that does not exist.
func (t *Txn) find(holder string) (holderRow, error) {
	h, found := t.holderToChange(holder)
	if found {
		return h, nil
	}
	if _, found := t.holder(accountOf(holder)); found {
		return h, t.refuse("unknown_container", "there is no container %s", holder)
	}
	if asleep, err := t.isAsleep(accountOf(holder)); err != nil {
		return h, err
	} else if asleep {
		return h, &Asleep{accountOf(holder)}
	}
	return h, t.refuse("unknown_account", "there is no account %s", accountOf(holder))
}

// checkOutgoing refuses a move out of a frozen account. One within it is not outgoing.
func (t *Txn) checkOutgoing(from holderRow, to string) error {
	if isContainer(from.name) {
		from, _ = t.holder(accountOf(from.name))
	}
	if from.flags&flagFrozen != 0 && accountOf(to) != from.name && !t.reverting {
		return t.refuse("frozen", "%s is frozen", from.name)
	}
	return nil
}

func checkTransfer(op *fields) error {
	if op.text[fFrom] == op.text[fTo] {
		return fmt.Errorf("from and to are both %q", op.text[fTo])
	}
	return nil
}

func (t *Txn) currency(name string) (int, error) {
	currency, known := t.catalog.currency[name]
	if !known {
		return 0, t.refuse("unknown_currency", "there is no currency %s", name)
	}
	return currency, nil
}

func moveMoney(kind eventKind) func(*Txn, *fields) error {
	kept := setOf(fFrom, fTo, fCurrency, fAmount)
	return func(t *Txn, op *fields) error {
		currency, err := t.currency(op.text[fCurrency])
		amount := op.num[fAmount]
		var to holderRow
		if err == nil && kind != evBurn {
			to, err = t.find(op.text[fTo])
		}
		if err == nil && kind == evMint {
			amount, err = t.mintable(op, currency, to)
		} else if err == nil {
			amount, err = t.payable(op, currency)
		}
		if err != nil {
			return err
		}
		if has, asset := to.balance(currency), t.catalog.Currencies[currency]; kind != evBurn && amount > max(asset.Max-has, 0) {
			return t.refuse("over_cap", "%s has %d %s and cannot take %d more: the cap is %d", to.name, has, asset.Name, amount, asset.Max).
				with(max(asset.Max-has, 0), amount)
		}
		t.result.setAmount(amount)
		if amount == 0 {
			return nil
		}
		e := t.eventFrom(kind, op, kept)
		e.setNum(fAmount, amount)
		return t.emit(e)
	}
}

func (t *Txn) mintable(op *fields, currency int, to holderRow) (int64, error) {
	asset := t.catalog.Currencies[currency]
	amount := op.num[fAmount]
	if asset.Retired {
		return 0, t.refuse("retired", "%s is no longer in the manifest, so no more can be minted", asset.Name)
	}
	if op.hasNum(fUpTo) {
		amount = min(amount, max(asset.Max-to.balance(currency), 0))
	}
	if room := math.MaxInt64 - t.supply(currency); amount > room {
		return 0, t.refuse("over_cap", "the world's supply of %s can grow by only %d", asset.Name, room).with(room, amount)
	}
	return amount, nil
}

func (t *Txn) payable(op *fields, currency int) (int64, error) {
	from, err := t.find(op.text[fFrom])
	if err == nil && op.text[fTo] != "" {
		err = t.checkOutgoing(from, op.text[fTo])
	}
	if err != nil {
		return 0, err
	}
	has := from.balance(currency)
	amount := op.num[fAmount]
	if has < amount && !op.hasNum(fUpTo) {
		return 0, t.short("insufficient_funds", from, op.text[fCurrency], has, amount)
	}
	return min(has, amount), nil
}

func (t *Txn) short(code string, h holderRow, asset string, has, needs int64) error {
	return t.refuse(code, "%s has %d %s and needs %d", h.name, has, asset, needs).with(has, needs)
}

var expectForms = [...]fieldSet{setOf(fAccount, fRevision), setOf(fHolder, fCurrency, fAtLeast), setOf(fHolder, fKind, fAtLeast)}

func checkExpect(op *fields) error {
	for _, form := range expectForms {
		if op.has == form {
			return nil
		}
	}
	return errors.New("give account and revision; or holder, at_least, and one of currency and kind")
}

func (t *Txn) expect(op *fields) error {
	if op.hasNum(fRevision) {
		return t.expectRevision(op.text[fAccount], op.num[fRevision])
	}
	h, err := t.find(op.text[fHolder])
	if err != nil {
		return err
	}
	if op.text[fKind] != "" {
		return t.pickByKind(h, op.text[fKind], op.num[fAtLeast], nil)
	}
	currency, err := t.currency(op.text[fCurrency])
	if has := h.balance(currency); err == nil && has < op.num[fAtLeast] {
		return t.short("insufficient_funds", h, op.text[fCurrency], has, op.num[fAtLeast])
	}
	return err
}

func (t *Txn) expectRevision(name string, want int64) error {
	account, err := t.find(name)
	if err != nil {
		return err
	}
	for _, touched := range t.touched {
		if touched.account == name {
			account.revision = touched.revision
		}
	}
	if revision := int64(account.revision); revision != want {
		return t.refuse("version_mismatch", "%s is at revision %d, not %d", name, revision, want).with(revision, want)
	}
	return nil
}

package world

import (
	"errors"
	"slices"

	"github.com/worlddb/worldd/world/field"
)

// TooLargeToDelete is the error of a request whose only op deletes an account that holds more than one transaction can
// destroy. Nothing has changed, and the key is unused. The request succeeds once EmptySome has emptied the account.
type TooLargeToDelete struct{ Account string }

// Error implements error.
func (e *TooLargeToDelete) Error() string {
	return "the account " + e.Account + " must be emptied in parts before it is deleted"
}

// loneDeletion returns the account that a request deletes if it does nothing else, and otherwise "". Only such a
// request can be carried out in parts, since it has no other op that could refuse it afterwards.
func (req *Request) loneDeletion() string {
	if len(req.Ops) != 1 || req.Ops[0].Spec.Name != "delete_account" {
		return ""
	}
	if req.Exact && !req.Ops[0].HasInt(field.UpTo) {
		return "" // without up_to, an exact deletion may destroy nothing
	}
	return req.Ops[0].Text[field.Account]
}

// EmptySome does one part of a large deletion. It takes an account out of the world, freezes it, and destroys as much
// of what it has as an allowance of work permits. It reports whether the account is then empty, or gone.
// The game's deletion hooks run only in the first part, so that every later part makes progress whatever they do.
func (t *Txn) EmptySome(account string, work int, isFirstPart bool) (empty bool, err error) {
	var op field.Record
	op.SetText(field.Account, account)
	if exists, err := t.Exists(account); err != nil || !exists {
		return err == nil, err
	}
	prepare := t.leaveBeforeDeletion
	if isFirstPart {
		prepare = t.settleBeforeDeletion
	}
	if gone, err := prepare(&op); err != nil || gone {
		return err == nil, err
	}
	if err := setFrozen(EventFreeze)(t, &op); err != nil {
		return false, err
	}
	t.allow(work)
	err = t.emptyAccount(&op)
	if errors.Is(err, ErrOverAllowance) {
		return false, nil
	}
	return err == nil, err
}

// deleteAccount first burns or destroys each thing that the account has, with an event for each, so that history
// accounts for all of it.
func (t *Txn) deleteAccount(op *field.Record) error {
	if gone, err := t.settleBeforeDeletion(op); err != nil || gone {
		return err
	}
	return t.deleteSettledAccount(op)
}

// deleteSettledAccount is deleteAccount for an account that is not in the world, and whose hooks have had their turn.
func (t *Txn) deleteSettledAccount(op *field.Record) error {
	if err := t.LoadTimers(op.Text[field.Account]); err != nil {
		return err
	}
	t.deleting = true
	if err := t.emptyAccount(op); err != nil {
		return err
	}
	if err := t.emit(t.eventFrom(EventDeleteAccount, op, field.Account.Bit())); err != nil {
		return err
	}
	t.deleting = false
	return nil
}

// settleBeforeDeletion takes an account's player out of the world, and runs the game's deletion hooks.
// It reports whether the account is gone, which happens if one of the game's hooks deletes it.
func (t *Txn) settleBeforeDeletion(op *field.Record) (gone bool, err error) {
	account := op.Text[field.Account]
	gone, err = t.leaveBeforeDeletion(op)
	if err != nil || gone || t.game == nil {
		return gone, err
	}
	outer := t.settling
	t.settling = account
	err = t.game.BeforeDelete(t, account)
	t.settling = outer
	t.result = Result{Items: t.result.Items[:0]} // the hooks' ops have left theirs
	_, exists := t.holder(account)
	return !exists, err
}

// leaveBeforeDeletion takes the player of an account that is to be deleted out of the world.
// It reports whether the account is gone, which happens if one of the game's hooks deletes it.
func (t *Txn) leaveBeforeDeletion(op *field.Record) (gone bool, err error) {
	account, err := t.findHolder(op.Text[field.Account])
	if err != nil {
		return false, err
	}
	if _, online := t.Player(account.name); !online {
		return false, nil
	}
	err = t.leave(op)
	_, exists := t.holder(account.name)
	return !exists, err
}

// emptyAccount burns an account's currency, destroys its items, and deletes its containers, documents and rows.
func (t *Txn) emptyAccount(op *field.Record) error {
	account, _ := t.holder(op.Text[field.Account])

	// Neither list needs to be longer than the point at which emit refuses to go on.
	maxEvents := int(t.bounds.events)
	holders := []string{account.name}
	t.eachContainer(account.name, func(h holderRow) bool {
		holders = append(holders, h.name)
		return len(holders) <= maxEvents+1
	})
	var docs []string
	t.scan(docTable, numberKey(nil, account.number), func(key, _ []byte) bool {
		docs = append(docs, string(key[numberBytes:]))
		return len(docs) <= maxEvents
	})
	for _, holder := range holders {
		if err := t.clearHolder(holder); err != nil {
			return err
		}
	}
	for _, name := range docs {
		e := t.eventFrom(EventDeleteDoc, op, field.Account.Bit())
		e.SetText(field.Name, name)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return t.deleteOwnedRows(account.name)
}

// clearHolder burns a holder's currency and destroys its items. It also deletes a named container, and ends a hold.
func (t *Txn) clearHolder(holder string) (err error) {
	h, _ := t.holder(holder)
	h.balances = slices.Clone(h.balances) // each burn rewrites the row that they alias
	h.eachBalance(func(currency int, amount int64) {
		if err == nil {
			e := t.newEvent(EventBurn)
			e.SetText(field.From, holder)
			e.SetText(field.Currency, t.catalog.Currencies[currency].Name)
			e.SetInt(field.Amount, amount)
			err = t.emit(e)
		}
	})
	if err != nil {
		return err
	}
	t.sources = t.sources[:0]
	t.scan(stackTable, numberKey(nil, h.number), func(key, value []byte) bool {
		t.sources = append(t.sources, decodeStack(key, value))
		return len(t.sources) <= int(t.bounds.events)
	})
	for _, s := range t.sources {
		if err := t.emit(t.itemEvent(EventDestroyItem, holder, s)); err != nil {
			return err
		}
	}
	if !isContainer(holder) {
		return nil
	}
	if account, name, isHold := SplitHold(holder); isHold {
		hold, _ := t.Hold(account, name)
		return t.emit(t.holdEvent(EventRelease, &hold))
	}
	e := t.newEvent(EventDeleteContainer)
	e.SetText(field.Holder, holder)
	return t.emit(e)
}

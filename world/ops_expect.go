package world

import (
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// expectForms are the sets of fields that an expect op can have.
var expectForms = [...]field.Set{
	field.SetOf(field.Account, field.Revision),
	field.SetOf(field.Holder, field.Currency, field.AtLeast),
	field.SetOf(field.Holder, field.Kind, field.AtLeast),
}

func checkExpect(op *field.Record) error {
	for _, form := range expectForms {
		if op.Has == form {
			return nil
		}
	}
	return errors.New("give account and revision; or holder, at_least, and one of currency and kind")
}

// expect changes nothing. It refuses the transaction unless an account is at a revision, or a holder has enough of
// a currency or of a kind of item.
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
	if err != nil {
		return err
	}
	if has := h.balance(currency); has < op.Int[field.AtLeast] {
		return t.refuseShortage("insufficient_funds", h, op.Text[field.Currency], has, op.Int[field.AtLeast])
	}
	return nil
}

// expectRevision compares want with the revision that the account had before this transaction.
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

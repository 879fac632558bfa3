package world

import (
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// TooLargeToDelete reports a request that only deletes an account, which has more than one transaction can drop.
// Nothing has changed, and the key is unused. The request succeeds once EmptySome has emptied the account.
type TooLargeToDelete struct{ Account string }

func (e *TooLargeToDelete) Error() string {
	return "the account " + e.Account + " must be emptied in parts before it is deleted"
}

// loneDeletion returns the account that a request deletes, if it does nothing else. Only such a
// request can be begun in parts, since no other op can refuse it afterwards.
func (req *Request) loneDeletion() string {
	if len(req.Ops) != 1 || req.Ops[0].Spec.Name != "delete_account" {
		return ""
	}
	if req.Exact && !req.Ops[0].HasInt(field.UpTo) {
		return "" // it may take nothing with it
	}
	return req.Ops[0].Text[field.Account]
}

// EmptySome takes an account out of the world, freezes it, and drops as much of what it has as an amount
// of work allows. It reports whether the account is then empty, or gone.
func (t *Txn) EmptySome(account string, work int) (empty bool, err error) {
	var op field.Record
	op.SetText(field.Account, account)
	if exists, err := t.Exists(account); err != nil || !exists {
		return err == nil, err
	}
	if gone, err := t.leaveBeforeDeletion(&op); err != nil || gone {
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

package world

import (
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// A deleted account keeps a hot row, so that its id stays taken. Burying it turns that row into a cold one.

// UnburiedCount returns the number of deleted accounts that are still in memory, and the number of all holders in
// memory, those accounts included.
func (w *World) UnburiedCount() (unburied, holders int64) {
	holders = w.tables[holderTable].Len()
	return holders - w.tables[ownerTable].Len(), holders
}

// Unburied looks at up to limit holders from a cursor on, and returns the deleted accounts among them.
// Begin with a nil cursor; next is nil after the last holder.
func (w *World) Unburied(cursor []byte, limit int) (accounts []string, next []byte) {
	w.tables[holderTable].Ascend(cursor, func(key, value []byte) bool {
		if limit == 0 {
			next = append(next, key...)
			return false
		}
		limit--
		if decodeHolder("", value).flags&flagDeleted != 0 {
			accounts = append(accounts, string(key[holderHashBytes:]))
		}
		return true
	})
	return accounts, next
}

// Bury takes a deleted account out of memory. It does nothing to an account that is not deleted, or is buried already.
func (t *Txn) Bury(account string) error {
	if !t.isUnburied(account) {
		return nil
	}
	return t.emit(t.accountEvent(EventBury, account))
}

func (w *World) applyBury(e *Event) error {
	account := e.Text[field.Account]
	if !w.isUnburied(account) {
		return errors.New("the account has not been deleted, or is buried already")
	}
	w.remove(holderTable, holderKey(nil, account))
	w.stageCold(coldDeleted, account, nil, present)
	return nil
}

func (w *World) isUnburied(account string) bool {
	h, _ := w.anyHolder(account)
	return h.flags&flagDeleted != 0
}

// IsDeleted reports whether an account has been deleted, whether or not it is buried.
func (w *World) IsDeleted(cold Cold, account string) (bool, error) {
	if w.IsAwake(account) {
		return w.isUnburied(account), nil
	}
	row, err := layeredCold{w, cold}.Get(appendColdKey(nil, coldDeleted, account))
	return len(row) > 0, err
}

// isDeleted is IsDeleted within a transaction, which sees the cold rows that it has staged.
func (t *Txn) isDeleted(account string) (bool, error) {
	if t.IsAwake(account) {
		return t.isUnburied(account), nil
	}
	row, err := t.getCold(t.cold, coldDeleted, account)
	return len(row) > 0, err
}

// eachBuried calls fn for each buried account, in order.
func (w *World) eachBuried(cold ColdIndex, fn func(account string) error) error {
	for from := ""; ; {
		accounts, err := w.coldKeys(cold, coldDeleted, from, PageSleepers)
		if err != nil || len(accounts) == 0 {
			return err
		}
		for _, account := range accounts {
			if err := fn(account); err != nil {
				return err
			}
		}
		from = accounts[len(accounts)-1] + "\x00"
	}
}

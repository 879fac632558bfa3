package world

import (
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// A deleted account keeps a hot row, so that its id stays taken. Burying it turns that row into a cold one.

// UnburiedCount returns the number of deleted accounts that are still in memory, and that of all holders there.
func (w *World) UnburiedCount() (unburied, holders int64) {
	holders = w.tables[holderTable].Len()
	return holders - w.tables[ownerTable].Len(), holders
}

// Unburied looks at some holders from a cursor on, and returns the deleted accounts among them.
// The first cursor is nil, and so is the one after the last.
func (w *World) Unburied(cursor []byte, look int) (accounts []string, next []byte) {
	w.tables[holderTable].Ascend(cursor, func(key, value []byte) bool {
		if look == 0 {
			next = append(next, key...)
			return false
		}
		look--
		if decodeHolder("", value).flags&flagDeleted != 0 {
			accounts = append(accounts, string(key[8:]))
		}
		return true
	})
	return accounts, next
}

// Bury takes a deleted account out of memory. It does nothing to any other.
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

// IsDeleted reports whether an account has been deleted.
func (w *World) IsDeleted(cold Cold, account string) (bool, error) {
	if w.IsAwake(account) {
		return w.isUnburied(account), nil
	}
	row, err := layeredCold{w, cold}.Get(appendColdKey(nil, coldDeleted, account))
	return len(row) > 0, err
}

func (t *Txn) isDeleted(account string) (bool, error) {
	if t.IsAwake(account) {
		return t.isUnburied(account), nil
	}
	row, err := t.getCold(t.cold, coldDeleted, account)
	return len(row) > 0, err
}

// eachBuried gives the buried accounts in order.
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

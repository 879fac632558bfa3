package world

import (
	"errors"
	"strings"
)

// ErrNotFound is wrapped by the error for an account, container, item or token that does not exist.
var ErrNotFound = errors.New("not found")

// Accounts returns, in byte order, up to limit account ids that begin with prefix and are above after.
// It includes the hibernated accounts.
func (w *World) Accounts(cold ColdIndex, prefix, after string, limit int) ([]string, error) {
	ids := []string{}
	for from := max(prefix, after+"\x00"); ; {
		page, err := w.coldKeys(cold, coldSleeper, from, limit)
		end := len(page) + limit
		w.tables[directoryTable].Ascend([]byte(from), func(id, _ []byte) bool {
			page = append(page, string(id))
			return len(page) < end
		})
		page = firstInOrder(page, limit)
		for _, id := range page {
			if !strings.HasPrefix(id, prefix) || len(ids) == limit {
				return ids, err
			}
			// A sleeper of the last checkpoint may have been deleted since, and buried too.
			_, buried := w.Recent(appendColdKey(nil, coldDeleted, id))
			if !buried && !w.isUnburied(id) {
				ids = append(ids, id)
			}
		}
		if len(page) < limit || len(ids) == limit || err != nil {
			return ids, err
		}
		from = page[limit-1] + "\x00"
	}
}

// AccountCount returns the number of accounts that are not deleted, awake or not.
func (w *World) AccountCount() int64 { return w.accounts }

// Supply returns the total of each currency, by name.
func (w *World) Supply() map[string]int64 {
	supply := make(map[string]int64, len(w.catalog.Currencies))
	for i, currency := range w.catalog.Currencies {
		supply[currency.Name] = w.supply(i)
	}
	return supply
}

// CopyAccounts returns a copy of the world in which only the awake accounts can be read.
// It takes constant time, and counts as a write to w.
func (w *World) CopyAccounts() *World {
	accounts := w.Blank()
	for _, t := range [...]table{holderTable, stackTable, docTable, nameTable} {
		accounts.tables[t] = w.tables[t].Clone()
	}
	return accounts
}

// IsAwake reports whether an account is in memory. A deleted account stays in memory until it is buried.
func (w *World) IsAwake(account string) bool {
	_, found := w.anyHolder(account)
	return found
}

// IsSystem reports whether an account is a system account.
func (w *World) IsSystem(account string) bool {
	h, _ := w.holder(account)
	return h.flags&flagSystem != 0
}

// IsFrozen reports whether an account that is awake is frozen.
func (w *World) IsFrozen(account string) bool {
	h, _ := w.holder(account)
	return h.flags&flagFrozen != 0
}

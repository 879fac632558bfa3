package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/jsonscan"
)

// ErrNotFound is in the error for an account, container or item that does not exist.
var ErrNotFound = errors.New("not found")

// AccountView narrows a read of an account. A nil list means all.
type AccountView struct {
	Containers []string // "" is the default container
	Docs       []string
	// MaxBytes lowers the limit on the reply.
	MaxBytes int
}

func wanted(list []string, name string) bool { return list == nil || slices.Contains(list, name) }

// AppendAccountJSON appends an account's members to the object that dst has open.
func (w *World) AppendAccountJSON(dst []byte, id string, view AccountView) ([]byte, error) {
	account, found := w.holder(id)
	if !found {
		return dst, fmt.Errorf("account %s: %w", id, ErrNotFound)
	}
	for _, name := range view.Containers {
		if _, found := w.holder(id + "/" + name); name != "" && !found {
			return dst, fmt.Errorf("container %s/%s: %w", id, name, ErrNotFound)
		}
	}
	limit := cmp.Or(view.MaxBytes, MaxAccountJSON)
	name, _ := w.displayName(account.number)
	dst = jsonscan.IntMember(jsonscan.TextMember(dst, "account", id), "revision", account.revision)
	dst = jsonscan.TextMember(dst, "name", name)
	dst = jsonscan.BoolMember(jsonscan.BoolMember(dst, "system", account.flags&flagSystem != 0), "frozen", account.flags&flagFrozen != 0)
	if wanted(view.Containers, "") {
		dst = w.appendHolderJSON(dst, account, limit)
	}
	dst = append(jsonscan.Name(dst, "containers"), '{')
	w.eachContainer(id, func(h holderRow) bool {
		if name := h.name[len(id)+1:]; wanted(view.Containers, name) {
			dst = append(w.appendHolderJSON(append(jsonscan.Key(dst, name), '{'), h, limit), '}')
		}
		return len(dst) <= limit
	})
	dst = append(jsonscan.Name(append(dst, '}'), "docs"), '{')
	w.scan(docTable, numberKey(nil, account.number), func(key, row []byte) bool {
		if name := string(key[8:]); wanted(view.Docs, name) {
			version, value := decodeDoc(row)
			dst = jsonscan.IntMember(append(jsonscan.Key(dst, name), '{'), "version", version)
			dst = append(append(jsonscan.Name(dst, "value"), value...), '}')
		}
		return len(dst) <= limit
	})
	if len(dst) > limit {
		return dst, fmt.Errorf("%w: the account is over %d bytes; read it in parts with ?container= and ?docs=", jsonscan.ErrTooLarge, limit)
	}
	return append(dst, '}'), nil
}

func (w *World) appendHolderJSON(dst []byte, h holderRow, limit int) []byte {
	dst = append(jsonscan.Name(dst, "balances"), '{')
	h.eachBalance(func(currency int, amount int64) {
		dst = jsonscan.AppendInt(jsonscan.Key(dst, w.catalog.Currencies[currency].Name), amount)
	})
	// No stack prints shorter than this, so a longer list would be over the limit anyway.
	const stackJSONBytes = 50
	var stacks []stack
	w.scan(stackTable, numberKey(nil, h.number), func(key, value []byte) bool {
		stacks = append(stacks, decodeStack(key, value))
		return len(stacks) <= limit/stackJSONBytes
	})
	slices.SortFunc(stacks, func(a, b stack) int { return cmp.Compare(a.id, b.id) })
	dst = append(jsonscan.Name(append(dst, '}'), "items"), '[')
	for i := 0; i < len(stacks) && len(dst) <= limit; i++ {
		dst = append(w.appendStackJSON(append(jsonscan.Comma(dst), '{'), stacks[i]), '}')
	}
	if dst = jsonscan.Name(append(dst, ']'), "capacity"); h.capacity == unlimited {
		return append(dst, "null"...)
	}
	return jsonscan.AppendInt(dst, h.capacity)
}

func (w *World) appendStackJSON(dst []byte, s stack) []byte {
	dst = jsonscan.TextMember(jsonscan.IntMember(dst, "id", s.id), "kind", w.catalog.Items[s.kind].Name)
	dst = append(jsonscan.Name(jsonscan.IntMember(dst, "quantity", s.quantity), "attrs"), cmp.Or(s.attrs, "{}")...)
	return jsonscan.IntMember(jsonscan.TextMember(dst, "slot", s.slot), "version", s.version)
}

// AppendItemJSON appends an item's members, and its holder, to the object that dst has open.
func (w *World) AppendItemJSON(dst []byte, id int64) ([]byte, error) {
	s, container, found := w.item(id)
	if !found {
		return dst, fmt.Errorf("item %d: %w", id, ErrNotFound)
	}
	holder, _ := w.tables[ownerTable].Get(numberKey(nil, container))
	return jsonscan.TextMember(w.appendStackJSON(dst, s), "holder", string(holder)), nil
}

// Accounts returns, in byte order, up to limit ids that begin with prefix and follow after.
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
			// A sleeper of the last checkpoint may have been deleted since.
			if h, _ := w.anyHolder(id); h.flags&flagDeleted == 0 {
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

// Supply returns the total of each currency.
func (w *World) Supply() map[string]int64 {
	supply := make(map[string]int64, len(w.catalog.Currencies))
	for i, currency := range w.catalog.Currencies {
		supply[currency.Name] = w.supply(i)
	}
	return supply
}

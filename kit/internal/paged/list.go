// Package paged keeps a list of any length in an account's documents, and reads it a page at a time.
//
// A list with the name NAME uses these documents:
//
//	NAME         the header: the last id, the number of entries, and which pages exist
//	NAME.page.N  the ids that are in the list, from N*256 to N*256+255, in order
//	NAME.ID      one entry
package paged

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

const idsPerPage = 256

// These bound one call of Browse. Its result is bounded because it is journaled, and because the player's other answers
// wait behind it.
const (
	maxScanned = 200      // entries read
	maxFound   = 20       // entries returned
	maxBytes   = 14 << 10 // of their JSON
)

// A module that lets players browse limits their calls with these values: see the package pace.
const (
	BrowseBurst = 5 * time.Second
	BrowseCost  = 100 * time.Millisecond
)

// List names a list of entries of type T. Ids begin at 1, and no id is used twice.
type List[T any] struct{ Account, Name string }

type header struct {
	Last  goods.Number   `json:"last"`
	Count int            `json:"count"`
	Pages []goods.Number `json:"pages"`
}

func (l List[T]) entryDoc(id goods.Number) string { return fmt.Sprint(l.Name, ".", id) }

func (l List[T]) pageDoc(page goods.Number) string { return fmt.Sprint(l.Name, ".page.", page) }

func (l List[T]) header(tx *worldd.Tx) (h header) {
	tx.Doc(l.Account, l.Name, &h)
	return h
}

// Len returns the number of entries.
func (l List[T]) Len(tx *worldd.Tx) int { return l.header(tx).Count }

// Get returns the entry with the given id, and whether there is one.
func (l List[T]) Get(tx *worldd.Tx, id goods.Number) (value T, found bool) {
	found = tx.Doc(l.Account, l.entryDoc(id), &value) > 0
	return value, found
}

// IDs returns the ids of all the entries, oldest first.
func (l List[T]) IDs(tx *worldd.Tx) (all []goods.Number) {
	for _, page := range l.header(tx).Pages {
		var ids []goods.Number
		tx.Doc(l.Account, l.pageDoc(page), &ids)
		all = append(all, ids...)
	}
	return all
}

// Put stores the entry for an id that Add has returned.
func (l List[T]) Put(tx *worldd.Tx, id goods.Number, value T) {
	tx.Do(worldd.PutDoc{Account: l.Account, Name: l.entryDoc(id), Value: value})
}

// Add adds a new id to the list, and returns it. The caller must then store its entry with Put.
func (l List[T]) Add(tx *worldd.Tx) goods.Number {
	h := l.header(tx)
	h.Last++
	h.Count++
	l.editPage(tx, h, h.Last/idsPerPage, func(ids []goods.Number) []goods.Number { return append(ids, h.Last) })
	return h.Last
}

// Remove removes an entry, which must exist.
func (l List[T]) Remove(tx *worldd.Tx, id goods.Number) {
	h := l.header(tx)
	h.Count--
	l.editPage(tx, h, id/idsPerPage, func(ids []goods.Number) []goods.Number { return without(ids, id) })
	tx.Do(worldd.DeleteDoc{Account: l.Account, Name: l.entryDoc(id)})
}

func without(all []goods.Number, n goods.Number) []goods.Number {
	return slices.DeleteFunc(all, func(other goods.Number) bool { return other == n })
}

// editPage changes the ids of a page, creating or deleting the page as needed, and then stores the header.
func (l List[T]) editPage(tx *worldd.Tx, h header, page goods.Number, change func([]goods.Number) []goods.Number) {
	var ids []goods.Number
	if tx.Doc(l.Account, l.pageDoc(page), &ids) == 0 {
		h.Pages = append(h.Pages, page)
	}
	ids = change(ids)
	if len(ids) > 0 {
		tx.Do(worldd.PutDoc{Account: l.Account, Name: l.pageDoc(page), Value: ids})
	} else {
		h.Pages = without(h.Pages, page)
		tx.Do(worldd.DeleteDoc{Account: l.Account, Name: l.pageDoc(page)})
	}
	tx.Do(worldd.PutDoc{Account: l.Account, Name: l.Name, Value: h})
}

// Browse returns some of the wanted entries whose ids are below before, newest first. If before is 0, it begins with
// the newest entry. Unless next is 0, there may be more: pass it as before to go on.
func (l List[T]) Browse(tx *worldd.Tx, before goods.Number, wanted func(T) bool) (found []T, next goods.Number) {
	found = []T{}
	scanned := 0
	size := 0
	for _, page := range slices.Backward(l.header(tx).Pages) {
		if before != 0 && page > before/idsPerPage {
			continue
		}
		var ids []goods.Number
		tx.Doc(l.Account, l.pageDoc(page), &ids)
		for _, id := range slices.Backward(ids) {
			if before != 0 && id >= before {
				continue
			}
			scanned++
			if scanned > maxScanned {
				return found, id + 1
			}
			value, _ := l.Get(tx, id)
			if !wanted(value) {
				continue
			}
			text, _ := json.Marshal(value)
			size += len(text) + 1
			tooLarge := size > maxBytes && len(found) > 0 // the first entry is returned whatever its size
			if tooLarge || len(found) == maxFound {
				return found, id + 1
			}
			found = append(found, value)
		}
	}
	return found, 0
}

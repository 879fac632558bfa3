// Package shelf keeps a list of any length in an account's documents: one for each entry, and one for each page of their ids.
package shelf

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

const (
	idsPerPage = 256
	// These bound one call of Browse: what it reads, and what it gives, which is journalled and queues before a player's other answers.
	maxScanned, maxFound, maxBytes = 200, 20, 14 << 10
	// A player's call of Browse costs BrowseCost of its BrowseBurst of credit.
	BrowseBurst, BrowseCost = 5 * time.Second, 100 * time.Millisecond
)

// Shelf names a list. No id is used twice.
type Shelf[T any] struct{ Account, Name string }

type head struct {
	Last  goods.Number   `json:"last"`
	Count int            `json:"count"`
	Pages []goods.Number `json:"pages"`
}

func (s Shelf[T]) entry(id goods.Number) string { return fmt.Sprint(s.Name, ".", id) }

func (s Shelf[T]) page(n goods.Number) string { return fmt.Sprint(s.Name, ".page.", n) }

func (s Shelf[T]) head(tx *worldd.Tx) (h head) {
	tx.Doc(s.Account, s.Name, &h)
	return h
}

// Len returns the number of entries.
func (s Shelf[T]) Len(tx *worldd.Tx) int { return s.head(tx).Count }

// Get returns an entry, and whether there is one.
func (s Shelf[T]) Get(tx *worldd.Tx, id goods.Number) (value T, found bool) {
	found = tx.Doc(s.Account, s.entry(id), &value) > 0
	return value, found
}

// Put stores the entry of an id that Add has given.
func (s Shelf[T]) Put(tx *worldd.Tx, id goods.Number, value T) {
	tx.Do(worldd.PutDoc{Account: s.Account, Name: s.entry(id), Value: value})
}

// Add lists a new id, whose entry is to be Put.
func (s Shelf[T]) Add(tx *worldd.Tx) goods.Number {
	h := s.head(tx)
	h.Last = h.Last + 1
	h.Count = h.Count + 1
	s.edit(tx, h, h.Last/idsPerPage, func(ids []goods.Number) []goods.Number { return append(ids, h.Last) })
	return h.Last
}

// Remove takes away an entry that is there.
func (s Shelf[T]) Remove(tx *worldd.Tx, id goods.Number) {
	h := s.head(tx)
	h.Count--
	s.edit(tx, h, id/idsPerPage, func(ids []goods.Number) []goods.Number { return without(ids, id) })
	tx.Do(worldd.DeleteDoc{Account: s.Account, Name: s.entry(id)})
}

func without(all []goods.Number, n goods.Number) []goods.Number {
	return slices.DeleteFunc(all, func(other goods.Number) bool { return other == n })
}

func (s Shelf[T]) edit(tx *worldd.Tx, h head, page goods.Number, change func([]goods.Number) []goods.Number) {
	var ids []goods.Number
	if tx.Doc(s.Account, s.page(page), &ids) == 0 {
		h.Pages = append(h.Pages, page)
	}
	ids = change(ids)
	if len(ids) > 0 {
		tx.Do(worldd.PutDoc{Account: s.Account, Name: s.page(page), Value: ids})
	} else {
		h.Pages = without(h.Pages, page)
		tx.Do(worldd.DeleteDoc{Account: s.Account, Name: s.page(page)})
	}
	tx.Do(worldd.PutDoc{Account: s.Account, Name: s.Name, Value: h})
}

// Browse returns the wanted entries below an id, or with 0 from the top, the newest first. Unless next is 0, more may lie below that.
func (s Shelf[T]) Browse(tx *worldd.Tx, before goods.Number, wanted func(T) bool) (found []T, next goods.Number) {
	found = []T{}
	scanned := 0
	size := 0
	for _, page := range slices.Backward(s.head(tx).Pages) {
		var ids []goods.Number
		if before == 0 || page <= before/idsPerPage {
			tx.Doc(s.Account, s.page(page), &ids)
		}
		for _, id := range slices.Backward(ids) {
			if before != 0 && id >= before {
				continue
			}
			scanned++
			if scanned > maxScanned {
				return found, id + 1
			}
			if value, _ := s.Get(tx, id); wanted(value) {
				text, _ := json.Marshal(value)
				size += len(text) + 1
				if size > maxBytes && len(found) > 0 || len(found) == maxFound {
					return found, id + 1
				}
				found = append(found, value)
			}
		}
	}
	return found, 0
}

package world

import (
	"cmp"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// HoldingKey names one part of what an account has: an item, or else a container's balance, or else the container.
type HoldingKey struct {
	Container, Currency string
	Item                int64
}

// Holding is such a part as it is now. Its strings are stale after the next write.
type Holding struct {
	HoldingKey
	Gone bool
	// Amount is a balance, an item's quantity, or a container's capacity, which is -1 for no limit.
	Amount            int64
	Version           int64
	Kind, Slot, Attrs string
}

func (w *World) stackHolding(container string, s stack) Holding {
	return Holding{HoldingKey{Container: container, Item: s.id}, false, s.quantity, s.version, w.catalog.Items[s.kind].Name, s.slot, cmp.Or(s.attrs, "{}")}
}

// Holding reads one part. An item that another account has is gone.
func (w *World) Holding(account string, key HoldingKey) Holding {
	if key.Item != 0 {
		s, number, found := w.item(key.Item)
		holder, _ := w.tables[ownerTable].Get(numberKey(nil, number))
		if owner, name, _ := strings.Cut(codec.View(holder), "/"); found && owner == account {
			return w.stackHolding(name, s)
		}
		return Holding{HoldingKey: key, Gone: true}
	}
	h, found := w.holder((&container{name: key.Container}).holder(account))
	if key.Currency == "" {
		return Holding{HoldingKey: key, Gone: !found, Amount: h.capacity}
	}
	amount := h.balance(w.catalog.currency[key.Currency])
	return Holding{HoldingKey: key, Gone: amount == 0, Amount: amount}
}

// HoldingCursor is a place in a walk over an account's holdings. The zero value is the start.
type HoldingCursor struct {
	container string
	begun     bool
	currency  int // the next
	kind      int
	item      int64 // the last
}

// NextHoldings goes on with a walk until fn returns false, and reports whether it has ended.
// The world may change between calls: the walk gives all that stays as it was.
func (w *World) NextHoldings(account string, at *HoldingCursor, fn func(Holding) bool) (ended bool) {
	more := true
	visit := func(h holderRow) bool {
		if _, name, _ := strings.Cut(h.name, "/"); name < at.container {
			return true
		} else if name > at.container {
			*at = HoldingCursor{container: name}
		}
		if !at.begun {
			at.begun, more = true, fn(Holding{HoldingKey: HoldingKey{Container: at.container}, Amount: h.capacity})
		}
		h.eachBalance(func(currency int, amount int64) {
			if more && currency >= at.currency {
				at.currency = currency + 1
				more = fn(Holding{HoldingKey: HoldingKey{Container: at.container, Currency: w.catalog.Currencies[currency].Name}, Amount: amount})
			}
		})
		w.tables[stackTable].Ascend(numberKey(kindKey(nil, h.number, at.kind), at.item+1), func(key, value []byte) bool {
			if !more || int64(bigEndian.Uint64(key)) != h.number {
				return false
			}
			s := decodeStack(key, value)
			at.kind, at.item, more = s.kind, s.id, fn(w.stackHolding(at.container, s))
			return true
		})
		return more
	}
	if h, found := w.holder(account); found && visit(h) {
		w.eachContainerFrom(account, at.container, visit)
	}
	return more
}

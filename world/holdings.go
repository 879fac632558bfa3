package world

import (
	"cmp"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// HoldingKey names one part of what an account has. That is an item if Item is set, or else a container's balance if
// Currency is set, or else the container itself.
type HoldingKey struct {
	Container, Currency string
	Item                int64
}

// Holding is the current state of one part of what an account has. Its strings are stale after the next write.
type Holding struct {
	HoldingKey
	Gone bool
	// Amount is a balance, an item's quantity, or a container's capacity, which is -1 for no limit.
	Amount            int64
	Version           int64
	Kind, Slot, Attrs string
}

func (w *World) stackHolding(container string, s stack) Holding {
	return Holding{
		HoldingKey: HoldingKey{Container: container, Item: s.id},
		Amount:     s.quantity,
		Version:    s.version,
		Kind:       w.catalog.Items[s.kind].Name,
		Slot:       s.slot,
		Attrs:      cmp.Or(s.attrs, "{}"),
	}
}

// Holding returns one part of what an account has. An item that another account has counts as gone.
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

// HoldingCursor is a position in a walk over an account's holdings. The zero value is the start.
type HoldingCursor struct {
	container string
	begun     bool // the walk has reported the container itself
	currency  int  // the next currency to report
	// kind and item are those of the last stack that the walk has reported.
	kind int
	item int64
}

// NextHoldings calls fn for an account's holdings from a cursor on, until fn returns false, and moves the cursor.
// It reports whether the walk has ended. The world may change between calls: the walk still reports every holding that
// stays as it was.
func (w *World) NextHoldings(account string, at *HoldingCursor, fn func(Holding) bool) (ended bool) {
	more := true
	visit := func(h holderRow) bool {
		more = w.nextHoldingsIn(h, at, fn)
		return more
	}
	if h, found := w.holder(account); found && visit(h) {
		w.eachContainerFrom(account, at.container, visit)
	}
	return more
}

// nextHoldingsIn is NextHoldings for one holder: the container itself, then its balances, and then its stacks.
// It returns false if fn did.
func (w *World) nextHoldingsIn(h holderRow, at *HoldingCursor, fn func(Holding) bool) (more bool) {
	_, name, _ := strings.Cut(h.name, "/")
	if name < at.container {
		return true
	}
	if name > at.container {
		*at = HoldingCursor{container: name}
	}

	more = true
	if !at.begun {
		more = fn(Holding{HoldingKey: HoldingKey{Container: at.container}, Amount: h.capacity})
		at.begun = true
	}
	h.eachBalance(func(currency int, amount int64) {
		if more && currency >= at.currency {
			at.currency = currency + 1
			key := HoldingKey{Container: at.container, Currency: w.catalog.Currencies[currency].Name}
			more = fn(Holding{HoldingKey: key, Amount: amount})
		}
	})
	from := numberKey(kindKey(nil, h.number, at.kind), at.item+1)
	w.tables[stackTable].Ascend(from, func(key, value []byte) bool {
		if !more || readNumberKey(key) != h.number {
			return false
		}
		s := decodeStack(key, value)
		more = fn(w.stackHolding(at.container, s))
		at.kind = s.kind
		at.item = s.id
		return true
	})
	return more
}

package gateway

import (
	"slices"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

const (
	// So many items, and other holdings, wait for room in the stream. With more, all are sent again.
	maxDirtyItems, maxDirtyOthers = 1024, 64
	// Answers stop waiting for holdings that change faster than they can be sent.
	maxChurn = 2 * maxDirtyItems
)

// holdings is how far a client is behind on its containers. Only names wait, and
// values are read as they are written, so an account of any size costs a connection little.
type holdings struct {
	items  []int64
	others []world.HoldingKey
	walk   *world.HoldingCursor
	// churn counts the changes since an answer began to await the holdings.
	churn   int
	awaited bool
	// reset is to be written. After incomplete, the client waits to be told that all it has belongs to one moment.
	reset, incomplete, owed bool
}

func (h *holdings) restart() {
	h.items = nil
	h.others = nil
	h.walk = &world.HoldingCursor{}
	h.reset = true
}

func (h *holdings) note(key world.HoldingKey) {
	h.churn++
	switch {
	case h.reset || slices.Contains(h.items, key.Item) || slices.Contains(h.others, key):
	case key.Item != 0 && len(h.items) < maxDirtyItems:
		h.items = append(h.items, key.Item)
	case key.Item == 0 && len(h.others) < maxDirtyOthers:
		h.others = append(h.others, key)
	default:
		h.restart()
	}
}

// owe needs the connection's lock.
func (f *frames) owe(c *conn) {
	if !c.holdings.owed {
		f.owing = append(f.owing, c)
		c.holdings.owed = true
	}
}

// followHoldings runs in the same hold of the world as the news was taken in, so that what it calls complete is.
func (f *frames) followHoldings(w *world.World) {
	for _, held := range f.news.Holdings {
		if c := f.byAccount[held.Account]; c != nil {
			c.lock()
			c.holdings.note(held.HoldingKey)
			f.owe(c)
			c.mu.Unlock()
		}
	}
	f.owing = slices.DeleteFunc(f.owing, func(c *conn) bool {
		c.lock()
		defer c.mu.Unlock()
		h := &c.holdings
		if c.ending == nil && (c.answered < c.shown || c.crowding.yields(f.now)) {
			return false // the answers that are ready, or the entities, have their turn first
		}
		h.owed = c.ending == nil && !f.writeHoldings(w, c)
		switch {
		case !h.owed || h.awaited && h.churn > maxChurn:
			c.shown = c.run
			c.ownWritten = 0
			h.awaited = false
		case !h.awaited:
			h.awaited = c.run > c.shown
			h.churn = 0
		}
		return !h.owed
	})
}

// writeHolding reports whether there is room for another.
func (f *frames) writeHolding(c *conn, h world.Holding) bool {
	m := wire.Holding{Container: h.Container, Currency: h.Currency, Item: h.Item, Gone: h.Gone, Amount: h.Amount, Version: h.Version, Kind: h.Kind, Slot: h.Slot, Attrs: h.Attrs}
	f.message = m.Append(f.message[:0])
	c.holdings.incomplete = true
	c.link.Write(f.message, 0)
	return c.link.Buffered() < interest.HighWater
}

// writeHoldings reports whether the client will have them all.
func (f *frames) writeHoldings(w *world.World, c *conn) bool {
	h := &c.holdings
	account := c.session.Account
	room := c.link.Buffered() < interest.HighWater
	if h.reset && room {
		c.link.Write(wire.KindHoldingsReset.Begin(f.message[:0]), 0)
		h.reset = false
	}
	// From the end, so that the lists keep their memory.
	for ; room && len(h.others) > 0; h.others = h.others[:len(h.others)-1] {
		room = f.writeHolding(c, w.Holding(account, h.others[len(h.others)-1]))
	}
	for ; room && len(h.items) > 0; h.items = h.items[:len(h.items)-1] {
		room = f.writeHolding(c, w.Holding(account, world.HoldingKey{Item: h.items[len(h.items)-1]}))
	}
	if room && h.walk != nil && w.NextHoldings(account, h.walk, func(held world.Holding) bool { return f.writeHolding(c, held) }) {
		h.walk = nil
	}
	if h.walk != nil || len(h.items)+len(h.others) > 0 {
		return false
	}
	if h.incomplete {
		c.link.Write(wire.KindHoldingsComplete.Begin(f.message[:0]), 0)
	}
	h.items = nil
	h.others = nil
	h.incomplete = false
	return true
}

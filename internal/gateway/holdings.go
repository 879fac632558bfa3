package gateway

import (
	"slices"

	"github.com/worlddb/worldd/internal/interest"
	"github.com/worlddb/worldd/internal/wire"
	"github.com/worlddb/worldd/world"
)

// maxDirty holdings wait for room in the stream. With more, all are sent again.
const maxDirty = 32

// holdings is how far a client is behind on its containers. Only names wait, and
// values are read as they are written, so an account of any size costs a connection nothing.
type holdings struct {
	dirty []world.HoldingKey
	walk  *world.HoldingCursor
	// reset is to be written. After incomplete, the client waits to be told that all it has belongs to one moment.
	reset, incomplete, owed bool
}

func (h *holdings) restart() { h.dirty, h.walk, h.reset = nil, &world.HoldingCursor{}, true }

// owe needs the connection's lock.
func (f *frames) owe(c *conn) {
	if !c.holdings.owed {
		f.owing, c.holdings.owed = append(f.owing, c), true
	}
}

// followHoldings runs in the same hold of the world as the news was taken in, so that what it calls complete is.
func (f *frames) followHoldings(w *world.World) {
	for _, held := range f.news.Holdings {
		c := f.byAccount[held.Account]
		if c == nil {
			continue
		}
		c.lock()
		if h := &c.holdings; !h.reset && c.ending == nil && !slices.Contains(h.dirty, held.HoldingKey) {
			if len(h.dirty) == maxDirty {
				f.writeDirty(w, c)
			}
			if h.dirty = append(h.dirty, held.HoldingKey); len(h.dirty) > maxDirty {
				h.restart()
			}
			f.owe(c)
		}
		c.mu.Unlock()
	}
	f.owing = slices.DeleteFunc(f.owing, func(c *conn) bool {
		c.lock()
		defer c.mu.Unlock()
		c.holdings.owed = c.ending == nil && !f.writeHoldings(w, c)
		return !c.holdings.owed
	})
}

// writeHolding reports whether there is room for another.
func (f *frames) writeHolding(c *conn, h world.Holding) bool {
	m := wire.Holding{Container: h.Container, Currency: h.Currency, Item: h.Item, Gone: h.Gone, Amount: h.Amount, Version: h.Version, Kind: h.Kind, Slot: h.Slot, Attrs: h.Attrs}
	f.message, c.holdings.incomplete = m.Append(f.message[:0]), true
	c.link.Write(f.message, 0)
	return c.link.Buffered() < interest.HighWater
}

func (f *frames) writeDirty(w *world.World, c *conn) (room bool) {
	h := &c.holdings
	for room = c.link.Buffered() < interest.HighWater; room && len(h.dirty) > 0; h.dirty = h.dirty[1:] {
		room = f.writeHolding(c, w.Holding(c.session.Account, h.dirty[0]))
	}
	return room
}

// writeHoldings reports whether the client will have them all.
func (f *frames) writeHoldings(w *world.World, c *conn) bool {
	h := &c.holdings
	if h.reset && c.link.Buffered() < interest.HighWater {
		c.link.Write(wire.KindHoldingsReset.Begin(f.message[:0]), 0)
		h.reset = false
	}
	if !h.reset && f.writeDirty(w, c) && h.walk != nil && w.NextHoldings(c.session.Account, h.walk, func(held world.Holding) bool { return f.writeHolding(c, held) }) {
		h.walk = nil
	}
	if h.walk != nil || len(h.dirty) > 0 {
		return false
	} else if h.incomplete {
		c.link.Write(wire.KindHoldingsComplete.Begin(f.message[:0]), 0)
	}
	h.dirty, h.incomplete, c.shown = nil, false, c.run
	return true
}

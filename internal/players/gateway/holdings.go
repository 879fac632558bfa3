package gateway

import (
	"slices"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

const (
	// So many changed items, and other holdings, can wait for room in the stream. With more, all are sent again.
	maxDirtyItems  = 1024
	maxDirtyOthers = 64
	// After maxChurn changes, answers stop waiting for holdings that change faster than they can be sent.
	maxChurn = 2 * maxDirtyItems
)

// holdingsSync records which of its account's holdings a client has yet to be sent. Only keys wait here, and values are
// read from the world as they are written, so an account of any size costs a connection little memory.
type holdingsSync struct {
	dirtyItems  []int64
	dirtyOthers []world.HoldingKey   // balances and containers
	cursor      *world.HoldingCursor // set while all the holdings are being sent

	churn          int  // the changes since answers began to wait
	answersWaiting bool // for the holdings to be complete
	needsReset     bool // the client has yet to be told to forget its holdings
	needsComplete  bool // the client has yet to be told that what it was sent belongs to one moment
	isBehind       bool // the connection is in frames.behind
}

// restart has all the holdings sent again.
func (h *holdingsSync) restart() {
	h.dirtyItems = nil
	h.dirtyOthers = nil
	h.cursor = &world.HoldingCursor{}
	h.needsReset = true
}

func (h *holdingsSync) markDirty(key world.HoldingKey) {
	h.churn++
	if h.needsReset || slices.Contains(h.dirtyItems, key.Item) || slices.Contains(h.dirtyOthers, key) {
		return // it will be sent anyway
	}
	switch {
	case key.Item != 0 && len(h.dirtyItems) < maxDirtyItems:
		h.dirtyItems = append(h.dirtyItems, key.Item)
	case key.Item == 0 && len(h.dirtyOthers) < maxDirtyOthers:
		h.dirtyOthers = append(h.dirtyOthers, key)
	default:
		h.restart()
	}
}

// markBehind lists a connection for followHoldings. The caller holds the connection's lock.
func (f *frames) markBehind(c *conn) {
	if !c.holdings.isBehind {
		f.behind = append(f.behind, c)
		c.holdings.isBehind = true
	}
}

// followHoldings writes the holdings that have changed. It must run under the same hold of the world in which the news
// was taken, or the holdings that it calls complete might not be.
func (f *frames) followHoldings(w *world.World) {
	for _, changed := range f.news.Holdings {
		if c := f.byAccount[changed.Account]; c != nil {
			c.lockAndWake()
			c.holdings.markDirty(changed.HoldingKey)
			f.markBehind(c)
			c.mu.Unlock()
		}
	}
	f.behind = slices.DeleteFunc(f.behind, func(c *conn) bool { return f.syncHoldings(w, c) })
}

// syncHoldings writes what it can of one connection's holdings. Once all are written, the commands that have run can be
// answered. It reports whether the connection is no longer behind.
func (f *frames) syncHoldings(w *world.World, c *conn) bool {
	c.lockAndWake()
	defer c.mu.Unlock()
	h := &c.holdings
	isOpen := c.closeReason == nil
	if isOpen && (c.lastAnswered < c.lastAnswerable || c.starvation.shouldYield(f.now)) {
		return false // the answers that are ready, or the entities, go first
	}

	isDone := true
	if isOpen {
		isDone = f.writeHoldings(w, c)
	}
	h.isBehind = !isDone
	switch {
	case isDone || h.answersWaiting && h.churn > maxChurn:
		c.lastAnswerable = c.lastRun
		c.selfMessages = 0
		h.answersWaiting = false
	case !h.answersWaiting:
		h.answersWaiting = c.lastRun > c.lastAnswerable
		h.churn = 0
	}
	return isDone
}

// writeHoldings writes holdings as far as the stream has room, and reports whether that was all of them.
func (f *frames) writeHoldings(w *world.World, c *conn) bool {
	h := &c.holdings
	account := c.session.Account
	hasRoom := c.link.Buffered() < interest.HighWater
	if h.needsReset && hasRoom {
		c.link.Write(wire.KindHoldingsReset.Append(f.message[:0]), 0)
		h.needsReset = false
	}

	// The lists are taken from their ends, so that they keep their memory.
	for hasRoom && len(h.dirtyOthers) > 0 {
		last := len(h.dirtyOthers) - 1
		hasRoom = f.writeHolding(c, w.Holding(account, h.dirtyOthers[last]))
		h.dirtyOthers = h.dirtyOthers[:last]
	}
	for hasRoom && len(h.dirtyItems) > 0 {
		last := len(h.dirtyItems) - 1
		hasRoom = f.writeHolding(c, w.Holding(account, world.HoldingKey{Item: h.dirtyItems[last]}))
		h.dirtyItems = h.dirtyItems[:last]
	}
	if hasRoom && h.cursor != nil {
		write := func(holding world.Holding) bool { return f.writeHolding(c, holding) }
		if finished := w.NextHoldings(account, h.cursor, write); finished {
			h.cursor = nil
		}
	}
	if h.cursor != nil || len(h.dirtyItems)+len(h.dirtyOthers) > 0 {
		return false
	}

	if h.needsComplete {
		c.link.Write(wire.KindHoldingsComplete.Append(f.message[:0]), 0)
	}
	h.dirtyItems = nil
	h.dirtyOthers = nil
	h.needsComplete = false
	return true
}

// writeHolding writes one holding, and reports whether the stream has room for another.
func (f *frames) writeHolding(c *conn, holding world.Holding) bool {
	message := wire.Holding{
		Container: holding.Container,
		Currency:  holding.Currency,
		Item:      holding.Item,
		Gone:      holding.Gone,
		Amount:    holding.Amount,
		Version:   holding.Version,
		Kind:      holding.Kind,
		Slot:      holding.Slot,
		Attrs:     holding.Attrs,
	}
	f.message = message.Append(f.message[:0])
	c.holdings.needsComplete = true
	c.link.Write(f.message, 0)
	return c.link.Buffered() < interest.HighWater
}

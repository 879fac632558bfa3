package api

import (
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world/reply"
)

// readAheadBytes is the most that a reader of the journal has in memory while its entries are of an ordinary size.
const readAheadBytes = 512 << 10

// cursor reads committed transactions, and pays for the journal entry that it has in memory.
// It never waits for memory with an entry that is not paid for: it drops that, and reads it again later.
type cursor struct {
	share   *share
	history func() replay.History
	after   uint64 // the seq of the last transaction that it gave
	// cost returns what to pay while a transaction is in hand. Unread is the size of the rest of its entry.
	cost func(tx *replay.Committed, unread int) int

	reader *replay.Reader
	paid   int64
}

func (c *cursor) open() (err error) {
	if c.reader == nil {
		c.reader, err = c.history().After(c.after)
	}
	return err
}

// close gives the reader's memory back. The cursor can still be used.
func (c *cursor) close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
	c.share.shrink(c.paid)
	c.paid = 0
}

// next is replay.Reader.Next. After errNoMemory it can be called again.
func (c *cursor) next(end uint64) (*replay.Committed, error) {
	for {
		if err := c.open(); err != nil {
			return nil, err
		}
		tx, err := c.reader.Next(end)
		if errors.Is(err, io.EOF) && c.paid > 0 {
			c.close() // the next entry may be long in coming
		}
		if err != nil {
			return nil, err
		}
		cost := int64(c.cost(tx, c.reader.Unread()))
		if c.settle(cost) {
			c.after = tx.Seq
			return tx, nil
		}
		c.close()
		if err := c.share.grow(cost); err != nil {
			return nil, err
		}
		c.paid = cost
	}
}

// settle reports whether the cursor could pay a cost at once.
func (c *cursor) settle(cost int64) bool {
	if cost > c.paid && !c.share.tryGrow(cost-c.paid) {
		return false
	}
	if cost < c.paid {
		c.share.shrink(c.paid - cost)
	}
	c.paid = cost
	return true
}

// appendCommitted appends a transaction's time and its members to the object that dst has open.
func appendCommitted(dst []byte, tx *replay.Committed, spill reply.Spill) ([]byte, error) {
	dst = jsonscan.TextMember(dst, "at", replay.FormatTime(tx.TimeMicros))
	return reply.AppendTransaction(dst, &tx.Tx, reply.LedgerChanges, spill)
}

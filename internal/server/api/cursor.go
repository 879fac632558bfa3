package api

import (
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world/reply"
)

// readAheadBytes is the most memory that a reader of the journal takes while the entries are of an ordinary size.
const readAheadBytes = 512 << 10

// txCursor reads committed transactions, and reserves memory for the journal entry that it holds. It never waits for
// memory while it holds an entry that is not reserved for: it drops the entry, and reads it again afterwards.
type txCursor struct {
	share   *share
	history func() replay.History
	after   uint64 // the seq of the last transaction that next returned
	// memoryFor returns the bytes to reserve while a transaction is in use. unread is the size of the rest of its entry.
	memoryFor func(tx *replay.Committed, unread int) int

	reader   *replay.Reader // nil while the cursor is closed
	reserved int64
}

// open finds the cursor's place in history, unless the cursor is open already.
func (c *txCursor) open() (err error) {
	if c.reader == nil {
		c.reader, err = c.history().After(c.after)
	}
	return err
}

// close releases the reader and its memory. The cursor can still be used, and then opens again.
func (c *txCursor) close() {
	if c.reader != nil {
		c.reader.Close()
		c.reader = nil
	}
	c.share.shrink(c.reserved)
	c.reserved = 0
}

// next returns the next transaction, as [replay.Reader.Next] does. After errNoMemory it can be called again.
func (c *txCursor) next(end uint64) (*replay.Committed, error) {
	for {
		if err := c.open(); err != nil {
			return nil, err
		}
		tx, err := c.reader.Next(end)
		if errors.Is(err, io.EOF) && c.reserved > 0 {
			c.close() // the next entry may be long in coming
		}
		if err != nil {
			return nil, err
		}
		needed := int64(c.memoryFor(tx, c.reader.Unread()))
		if c.tryResize(needed) {
			c.after = tx.Seq
			return tx, nil
		}

		// Drop the entry, wait for the memory, and read the entry again.
		c.close()
		if err := c.share.grow(needed); err != nil {
			return nil, err
		}
		c.reserved = needed
	}
}

// tryResize sets the cursor's reservation to a number of bytes, and reports whether that was possible without waiting.
func (c *txCursor) tryResize(bytes int64) bool {
	if bytes > c.reserved && !c.share.tryGrow(bytes-c.reserved) {
		return false
	}
	if bytes < c.reserved {
		c.share.shrink(c.reserved - bytes)
	}
	c.reserved = bytes
	return true
}

// appendCommitted appends a transaction's time and its other members to the open object in dst.
func appendCommitted(dst []byte, tx *replay.Committed, spill reply.Spill) ([]byte, error) {
	dst = jsonscan.TextMember(dst, "at", replay.FormatTime(tx.TimeMicros))
	return reply.AppendTransaction(dst, &tx.Transaction, reply.LedgerChanges, spill)
}

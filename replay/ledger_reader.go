package replay

import (
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/system/disk"
)

// ledgerCursor is a reader's place in one history file.
type ledgerCursor struct {
	ledger  *Ledger
	file    LedgerFile
	offset  int64  // of the file's next block
	records []byte // the rest of the block in hand
}

func (l *Ledger) newCursor(f LedgerFile) *ledgerCursor {
	return &ledgerCursor{ledger: l, file: f, offset: int64(ledgerHeaderBytes)}
}

// next reads the first transaction whose seq is above after. It returns false at the file's end, or if the file has been removed.
func (c *ledgerCursor) next(after uint64, tx *Committed) (found bool, err error) {
	for after < c.file.Last {
		for len(c.records) > 0 {
			r := codec.NewReader(c.records)
			tx.Seq = r.Uint()
			tx.TimeMicros = r.Int()
			c.records, err = tx.Decode(r.Rest())
			if err != nil || tx.Seq > after {
				return err == nil, err
			}
		}
		if err := c.readNextBlock(after); err != nil {
			if _, kept := c.ledger.find(after); !kept {
				return false, nil
			}
			return false, err
		}
	}
	return false, nil
}

// readNextBlock takes the next block with a seq above after, from the twin if the file is damaged.
func (c *ledgerCursor) readNextBlock(after uint64) error {
	paths := c.ledger.paths(c.file)
	err := c.readNextBlockFrom(paths[0], after)
	if disk.IsDamage(err) && c.readNextBlockFrom(paths[1], after) == nil {
		return nil
	}
	return err
}

func (c *ledgerCursor) readNextBlockFrom(path string, after uint64) error {
	f, err := disk.OpenToCheck(c.ledger.fs, path, nil)
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		b, err := readBlock(f, path, c.offset, after)
		if err != nil {
			return err
		}
		c.offset = b.next
		if b.data != nil {
			c.records, err = c.ledger.decompressor.DecodeAll(b.data, nil)
			return err
		}
	}
}

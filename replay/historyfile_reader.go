package replay

import (
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/system/disk"
)

// fileCursor is a reader's place in one history file.
type fileCursor struct {
	files   *HistoryFiles
	file    HistoryFile
	offset  int64  // of the file's next block
	records []byte // the rest of the current block, decompressed
}

func (hf *HistoryFiles) newCursor(f HistoryFile) *fileCursor {
	return &fileCursor{files: hf, file: f, offset: int64(fileHeaderBytes)}
}

// next reads the first transaction whose seq is above after into tx. It returns false at the end of the file, or if the
// file has been removed.
func (c *fileCursor) next(after uint64, tx *Committed) (found bool, err error) {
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
			if _, kept := c.files.find(after); !kept {
				return false, nil
			}
			return false, err
		}
	}
	return false, nil
}

// readNextBlock loads the next block that has a seq above after. It reads the twin if the first copy is damaged.
func (c *fileCursor) readNextBlock(after uint64) error {
	paths := c.files.paths(c.file)
	err := c.readNextBlockFrom(paths[0], after)
	if disk.IsDamage(err) && c.readNextBlockFrom(paths[1], after) == nil {
		return nil
	}
	return err
}

func (c *fileCursor) readNextBlockFrom(path string, after uint64) error {
	f, err := disk.OpenToCheck(c.files.fs, path, nil)
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		b, err := readBlock(f, path, c.offset, after)
		if err != nil {
			return err
		}
		c.offset = b.nextOffset
		if b.data != nil {
			c.records, err = c.files.decompressor.DecodeAll(b.data, nil)
			return err
		}
	}
}

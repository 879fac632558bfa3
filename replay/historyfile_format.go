package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
)

// The package comment draws a history file.
const (
	historyMagic     = "WORLDDLH"
	blockHeaderBytes = 20
	// blockBytes is the size of records at which a block ends. The block's last transaction may go beyond it.
	blockBytes    = 256 << 10
	maxBlockBytes = 64 << 20
)

var (
	le              = binary.LittleEndian
	fileHeaderBytes = len(historyMagic) + 4 + binary.Size(fileHeader{}) + 4
)

// fileHeader is the fields of a history file's header. They are stored in this order, in 8 bytes each.
type fileHeader struct {
	// LastMicros is the stamp of the file's last transaction.
	LastMicros int64
	// These are the position in the journal at which the file ends.
	Index, Epoch, EpochTerm, Batch uint64
	// Size is the size of the whole file.
	Size int64
}

// end returns the position from which the journal continues a file.
func (f HistoryFile) end() Position {
	return Position{Index: f.Index, Epoch: f.Epoch, EpochTerm: f.EpochTerm, Batch: f.Batch, Seq: f.Last}
}

func (h fileHeader) encode() []byte {
	b := le.AppendUint32([]byte(historyMagic), disk.Format)
	b, _ = binary.Append(b, le, h) // this cannot fail, since every field has a fixed size
	return le.AppendUint32(b, disk.Checksum(0, b))
}

func readFileHeader(fsys disk.FS, path string) (summary fileHeader, err error) {
	f, err := disk.OpenToCheck(fsys, path, nil)
	if err != nil {
		return summary, err
	}
	defer f.Close()
	b := make([]byte, fileHeaderBytes)
	if err := readAt(f, path, b, 0); err != nil {
		return summary, err
	}
	body := b[:len(b)-4]
	if !bytes.HasPrefix(b, []byte(historyMagic)) || le.Uint32(b[len(body):]) != disk.Checksum(0, body) {
		return summary, disk.Damaged(path, "its header has a wrong checksum")
	}
	if err := disk.CheckFormat(path, uint64(le.Uint32(b[len(historyMagic):]))); err != nil {
		return summary, err
	}
	_, err = binary.Decode(body[len(historyMagic)+4:], le, &summary)
	return summary, err
}

func readAt(f disk.File, path string, b []byte, offset int64) error {
	n, err := f.ReadAt(b, offset)
	switch {
	case n == len(b):
		return nil
	case errors.Is(err, io.EOF):
		return &disk.DamageError{Path: path, Offset: offset + int64(n), Cause: "the file is cut short"}
	}
	return disk.AsDamage(path, err)
}

// readAt fills b from an offset of a file, and reports a file that is too short as damage.
type block struct {
	lastSeq    uint64
	data       []byte // nil if the block was skipped
	nextOffset int64  // of the block that follows
}

// readBlock reads the block at an offset. It skips the data unless the block has a seq above after.
func readBlock(f disk.File, path string, offset int64, after uint64) (block, error) {
	var header [blockHeaderBytes]byte
	if err := readAt(f, path, header[:], offset); err != nil {
		return block{}, err
	}
	length := le.Uint32(header[:])
	if le.Uint32(header[16:]) != disk.Checksum(0, header[:16]) || length > maxBlockBytes {
		return block{}, &disk.DamageError{Path: path, Offset: offset, Cause: "a block's header has a wrong checksum"}
	}
	b := block{lastSeq: le.Uint64(header[4:]), nextOffset: offset + blockHeaderBytes + int64(length)}
	if b.lastSeq <= after {
		return b, nil
	}
	b.data = make([]byte, length)
	if err := readAt(f, path, b.data, offset+blockHeaderBytes); err != nil {
		return block{}, err
	}
	if le.Uint32(header[12:]) != disk.Checksum(0, b.data) {
		return block{}, &disk.DamageError{Path: path, Offset: offset, Cause: "a block has a wrong checksum"}
	}
	return b, nil
}

// checkHistoryFile checks every checksum in one copy of a history file. The pace may be nil.
func checkHistoryFile(fsys disk.FS, path string, pace disk.Pace) error {
	summary, err := readFileHeader(fsys, path)
	if err != nil {
		return err
	}
	f, err := disk.OpenToCheck(fsys, path, pace)
	if err != nil {
		return err
	}
	defer f.Close()
	for offset := int64(fileHeaderBytes); offset < summary.Size; {
		b, err := readBlock(f, path, offset, 0)
		if err == nil && pace != nil {
			err = pace(b.nextOffset - offset)
		}
		if err != nil {
			return err
		}
		offset = b.nextOffset
	}
	return nil
}

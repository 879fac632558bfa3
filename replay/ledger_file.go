package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/worlddb/worldd/internal/system/disk"
)

// A history file is a header and then blocks. Fixed integers are little-endian.
//
//	header  | "WORLDDLH" | format 4 | the fields of ledgerSummary, 8 each | CRC32C 4 |
//	block   | length 4 | last seq 8 | data CRC32C 4 | header CRC32C 4 | data, one zstd frame |
//	record  | seq | time | transaction |
//
// A block's data is records, whose seq and time are varints. One blank transaction stands for each run that is left out.
const (
	ledgerMagic      = "WORLDDLH"
	blockHeaderBytes = 20
	// blockBytes of records end a block. Its last transaction can exceed them.
	blockBytes    = 256 << 10
	maxBlockBytes = 64 << 20
)

var (
	le                = binary.LittleEndian
	ledgerHeaderBytes = len(ledgerMagic) + 4 + binary.Size(ledgerSummary{}) + 4
)

// ledgerSummary is the header of a history file.
type ledgerSummary struct {
	// LastMicros is the stamp of its last transaction.
	LastMicros int64
	// These are the place in the journal at which it ends.
	Index, Epoch, EpochTerm, Batch uint64
	Size                           int64
}

// end returns the position from which the journal continues a file.
func (f LedgerFile) end() Position {
	return Position{Index: f.Index, Epoch: f.Epoch, EpochTerm: f.EpochTerm, Batch: f.Batch, Seq: f.Last}
}

func (s ledgerSummary) encode() []byte {
	b, _ := binary.Append(le.AppendUint32([]byte(ledgerMagic), disk.Format), le, s) // it has only fixed fields
	return le.AppendUint32(b, disk.Checksum(0, b))
}

func readLedgerSummary(fsys disk.FS, path string) (summary ledgerSummary, err error) {
	f, err := disk.OpenToCheck(fsys, path, nil)
	if err != nil {
		return summary, err
	}
	defer f.Close()
	b := make([]byte, ledgerHeaderBytes)
	if err := readAt(f, path, b, 0); err != nil {
		return summary, err
	}
	body := b[:len(b)-4]
	if !bytes.HasPrefix(b, []byte(ledgerMagic)) || le.Uint32(b[len(body):]) != disk.Checksum(0, body) {
		return summary, disk.Damaged(path, "its header has a wrong checksum")
	}
	if err := disk.CheckFormat(path, uint64(le.Uint32(b[len(ledgerMagic):]))); err != nil {
		return summary, err
	}
	_, err = binary.Decode(body[len(ledgerMagic)+4:], le, &summary)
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

// block is a block of a history file, still compressed.
type block struct {
	last uint64
	data []byte // nil if the block was passed over
	next int64  // the offset that follows it
}

// readBlock reads the block at an offset, and its data only if it has a seq above after.
func readBlock(f disk.File, path string, offset int64, after uint64) (block, error) {
	var header [blockHeaderBytes]byte
	if err := readAt(f, path, header[:], offset); err != nil {
		return block{}, err
	}
	length := le.Uint32(header[:])
	if le.Uint32(header[16:]) != disk.Checksum(0, header[:16]) || length > maxBlockBytes {
		return block{}, &disk.DamageError{Path: path, Offset: offset, Cause: "a block's header has a wrong checksum"}
	}
	b := block{last: le.Uint64(header[4:]), next: offset + blockHeaderBytes + int64(length)}
	if b.last <= after {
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

func checkLedgerFile(fsys disk.FS, path string, pace disk.Pace) error {
	summary, err := readLedgerSummary(fsys, path)
	if err != nil {
		return err
	}
	f, err := disk.OpenToCheck(fsys, path, pace)
	if err != nil {
		return err
	}
	defer f.Close()
	for offset := int64(ledgerHeaderBytes); offset < summary.Size; {
		b, err := readBlock(f, path, offset, 0)
		if err == nil && pace != nil {
			err = pace(b.next - offset)
		}
		if err != nil {
			return err
		}
		offset = b.next
	}
	return nil
}

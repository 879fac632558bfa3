// Package journal is the write-ahead log: numbered, checksummed entries in segment files.
//
// A directory holds segments (0000000001.wal ...) and HEAD, which names the oldest
// and the newest, so that a lost file is noticed. All integers are little-endian.
// A segment is a header, then records, then zeros:
//
//	header  | "WORLDDWL" | format 4 | flags 4 | number 8 | first index 8 | previous end 8 |
//	        | size 8 | committed 8 | created 8 | salt 4 | CRC32C 4 |
//	record  | header CRC32C 4 | data CRC32C 4 | length 4 | type 4 | synced 8 |
//	        | index 8 | term 8 | committed 8 | data |
//
// A record's header checksum starts from the segment's salt and the record's offset,
// so neither a misplaced write nor a user's bytes can pass for a record.
//
// Synced is how much of the segment was on disk when the record was written. A bad
// record is damage if a later one says that it had been synced, and otherwise a torn
// tail. A mark, a record with no entry, follows the last append to vouch for it.
//
// Bytes are never reused. Every cut begins a new segment, whose first index
// supersedes that entry and all later ones in the segments before it.
//
// A segment can have a twin, a file of the same name in another directory. Each record is
// repeated there once it is synced, and a read that meets damage takes the record from the twin.
package journal

import (
	"encoding/binary"
	"fmt"

	"github.com/worlddb/worldd/internal/system/disk"
)

// maxEntryBytes bounds the data of one entry.
const maxEntryBytes = 32 << 20

const (
	magic             = "WORLDDWL"
	headerBytes       = 72
	recordHeaderBytes = 48
	typeMark          = 1 << 8 // above every Entry.Type
	flagBase          = 1      // the segments before this one are void
	headFile          = "HEAD"
	spareFile         = "spare"
)

var le = binary.LittleEndian

// Entry is one element of the log. Term and Type mean nothing to the journal.
type Entry struct {
	Index uint64
	Term  uint64
	Type  uint8
	Data  []byte
}

// head is the content of HEAD.
type head struct {
	Oldest uint64 `json:"oldest"`
	Newest uint64 `json:"newest"`
	Synced int64  `json:"synced"` // of the newest segment, at least
	// UnsyncedTwin is the number from which a crash may have left twins incomplete.
	UnsyncedTwin uint64 `json:"unsynced_twin"`
}

type header struct {
	flags       uint32
	number      uint64
	first       uint64
	previousEnd int64
	size        int64 // zero-filled bytes at creation
	committed   uint64
	createdUnix int64
	salt        uint32
}

func segmentName(number uint64) string { return fmt.Sprintf("%010d.wal", number) }

func segmentNumber(name string) (number uint64, isSegment bool) {
	_, err := fmt.Sscanf(name, "%d.wal", &number)
	return number, err == nil && name == segmentName(number)
}

func (h header) encode() []byte {
	b := le.AppendUint32(le.AppendUint32([]byte(magic), disk.Format), h.flags)
	for _, v := range []uint64{h.number, h.first, uint64(h.previousEnd), uint64(h.size), h.committed, uint64(h.createdUnix)} {
		b = le.AppendUint64(b, v)
	}
	b = le.AppendUint32(b, h.salt)
	return le.AppendUint32(b, disk.Checksum(0, b))
}

func decodeHeader(path string, b []byte) (header, error) {
	if len(b) < headerBytes || string(b[:8]) != magic || le.Uint32(b[68:]) != disk.Checksum(0, b[:68]) {
		return header{}, &disk.DamageError{Path: path, Cause: "the segment's header has a wrong checksum"}
	}
	return header{
		flags:       le.Uint32(b[12:]),
		number:      le.Uint64(b[16:]),
		first:       le.Uint64(b[24:]),
		previousEnd: int64(le.Uint64(b[32:])),
		size:        int64(le.Uint64(b[40:])),
		committed:   le.Uint64(b[48:]),
		createdUnix: int64(le.Uint64(b[56:])),
		salt:        le.Uint32(b[64:]),
	}, disk.CheckFormat(path, uint64(le.Uint32(b[8:])))
}

type record struct {
	Entry
	mark      bool
	synced    int64
	committed uint64
}

func (r *record) size() int64 { return recordHeaderBytes + int64(len(r.Data)) }

// encode appends r as it stands at offset off of a segment.
func (r *record) encode(dst []byte, salt uint32, off int64) []byte {
	start := len(dst)
	kind := uint32(r.Type)
	if r.mark {
		kind = typeMark
	}
	for _, v := range [...]uint32{0, disk.Checksum(0, r.Data), uint32(len(r.Data)), kind} {
		dst = le.AppendUint32(dst, v)
	}
	for _, v := range [...]uint64{uint64(r.synced), r.Index, r.Term, r.committed} {
		dst = le.AppendUint64(dst, v)
	}
	le.PutUint32(dst[start:], disk.Checksum(salt^uint32(off), dst[start+4:]))
	return append(dst, r.Data...)
}

// decodeRecordHeader returns the record without its data, and the data's length and checksum.
func decodeRecordHeader(b []byte, salt uint32, off int64) (r record, length int, crc uint32, ok bool) {
	r.synced = int64(le.Uint64(b[16:]))
	length = int(le.Uint32(b[8:]))
	if r.synced < headerBytes || r.synced > off || length > maxEntryBytes ||
		le.Uint32(b) != disk.Checksum(salt^uint32(off), b[4:recordHeaderBytes]) {
		return record{}, 0, 0, false
	}
	r.Type = b[12]
	r.mark = le.Uint32(b[12:]) == typeMark
	r.Index = le.Uint64(b[24:])
	r.Term = le.Uint64(b[32:])
	r.committed = le.Uint64(b[40:])
	return r, length, le.Uint32(b[4:]), true
}

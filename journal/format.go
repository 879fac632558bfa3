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
	headerBytes       = 72 // of a segment's header
	recordHeaderBytes = 48
	typeMark          = 1 << 8 // the record type of a mark, which is above every Entry.Type
	flagBase          = 1      // in a segment's flags: all earlier segments are void
	headFile          = "HEAD"
	spareFile         = "spare"
)

var le = binary.LittleEndian

// Entry is one element of the log. The journal stores Term and Type but does not interpret them.
type Entry struct {
	Index uint64
	Term  uint64
	Type  uint8
	Data  []byte
}

// head is the content of the HEAD file.
type head struct {
	// Oldest and Newest are segment numbers.
	Oldest uint64 `json:"oldest"`
	Newest uint64 `json:"newest"`
	// Synced is a lower bound on how many bytes of the newest segment are on the disk.
	Synced int64 `json:"synced"`
	// UnsyncedTwin is the number of the first segment whose twin a crash may have left incomplete.
	UnsyncedTwin uint64 `json:"unsynced_twin"`
}

// header is the start of a segment.
type header struct {
	flags       uint32
	number      uint64
	first       uint64 // the index of the segment's first entry
	previousEnd int64  // where the valid records of the previous segment end
	size        int64  // the size to which the file was filled with zeros
	committed   uint64 // the watermark when the segment began
	createdUnix int64
	salt        uint32 // random; it seeds the checksums of the record headers
}

func segmentName(number uint64) string { return fmt.Sprintf("%010d.wal", number) }

func segmentNumber(name string) (number uint64, isSegment bool) {
	_, err := fmt.Sscanf(name, "%d.wal", &number)
	return number, err == nil && name == segmentName(number)
}

func (h header) encode() []byte {
	b := []byte(magic)
	b = le.AppendUint32(b, disk.Format)
	b = le.AppendUint32(b, h.flags)
	b = le.AppendUint64(b, h.number)
	b = le.AppendUint64(b, h.first)
	b = le.AppendUint64(b, uint64(h.previousEnd))
	b = le.AppendUint64(b, uint64(h.size))
	b = le.AppendUint64(b, h.committed)
	b = le.AppendUint64(b, uint64(h.createdUnix))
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

// record is an entry, or a mark, as a segment stores it.
type record struct {
	Entry
	isMark    bool   // a mark has no entry; its Index is that of the next entry
	synced    int64  // how much of the segment was on the disk when the record was written
	committed uint64 // the watermark at that time
}

func (r *record) size() int64 { return recordHeaderBytes + int64(len(r.Data)) }

// encode appends the bytes that r has at offset off of a segment with the given salt.
func (r *record) encode(dst []byte, salt uint32, off int64) []byte {
	start := len(dst)
	kind := uint32(r.Type)
	if r.isMark {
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

// decodeRecordHeader returns the record without its data, and the data's length and checksum. It returns false if b is
// not a valid header for offset off.
func decodeRecordHeader(b []byte, salt uint32, off int64) (r record, length int, crc uint32, ok bool) {
	r.synced = int64(le.Uint64(b[16:]))
	length = int(le.Uint32(b[8:]))
	plausible := r.synced >= headerBytes && r.synced <= off && length <= maxEntryBytes
	if !plausible || le.Uint32(b) != disk.Checksum(salt^uint32(off), b[4:recordHeaderBytes]) {
		return record{}, 0, 0, false
	}
	r.Type = b[12]
	r.isMark = le.Uint32(b[12:]) == typeMark
	r.Index = le.Uint64(b[24:])
	r.Term = le.Uint64(b[32:])
	r.committed = le.Uint64(b[40:])
	return r, length, le.Uint32(b[4:]), true
}

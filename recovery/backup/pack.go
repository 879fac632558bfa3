package backup

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

// The package comment draws a pack.
const (
	packMagic         = "WORLDDBL"
	packHeaderBytes   = len(packMagic) + 1
	packTrailerBytes  = 8
	recordHeaderBytes = 8
	indexEntryBytes   = 8
)

var le = binary.LittleEndian

// indexEntry locates one record of a pack. Key is the low 32 bits of the seq at which the account was hibernated.
type indexEntry struct{ Key, Offset uint32 }

// pack is the index of a pack, which stays in memory.
type pack struct {
	path  string
	size  int64
	index []indexEntry
}

func encodePack(sleepers []*world.Sleeper) []byte {
	data := append([]byte(packMagic), disk.Format)
	var index []indexEntry
	var body []byte
	for _, s := range sleepers {
		index = append(index, indexEntry{Key: uint32(s.Seq), Offset: uint32(len(data))})
		body = codec.AppendString(body[:0], s.Account)
		body = binary.AppendUvarint(body, s.Seq)
		body = append(body, s.Blob...)
		data = le.AppendUint32(data, uint32(len(body)))
		data = le.AppendUint32(data, disk.Checksum(0, body))
		data = append(data, body...)
	}
	slices.SortFunc(index, func(a, b indexEntry) int { return cmp.Compare(a.Key, b.Key) })
	indexStart := len(data)
	for _, entry := range index {
		data = le.AppendUint32(data, entry.Key)
		data = le.AppendUint32(data, entry.Offset)
	}
	data = le.AppendUint32(data, uint32(len(index)))
	return le.AppendUint32(data, indexChecksum(data[:packHeaderBytes], data[indexStart:]))
}

func indexChecksum(header, indexAndCount []byte) uint32 {
	return disk.Checksum(disk.Checksum(0, header), indexAndCount)
}

// readRange reads length bytes at an offset of the pack's file. It reports a range outside the file as damage.
func (p *pack) readRange(file io.ReaderAt, offset, length int64) ([]byte, error) {
	if offset < 0 || offset+length > p.size {
		return nil, disk.Damaged(p.path, "a length in it is impossible")
	}
	part := make([]byte, length)
	n, err := file.ReadAt(part, offset)
	switch {
	case n == len(part):
		return part, nil
	case err == io.EOF: //nolint:errorlint // ReadAt does not wrap it
		return nil, disk.Damaged(p.path, "it ends too soon")
	}
	return nil, fmt.Errorf("read %s: %w", p.path, err)
}

// readPack reads and checks a pack's index.
func readPack(path string, file io.ReaderAt, size int64) (*pack, error) {
	p := &pack{path: path, size: size}
	header, err := p.readRange(file, 0, int64(packHeaderBytes))
	if err != nil {
		return nil, err
	}
	trailer, err := p.readRange(file, size-packTrailerBytes, packTrailerBytes)
	if err != nil {
		return nil, err
	}
	indexBytes := int64(le.Uint32(trailer)) * indexEntryBytes
	indexAndCount, err := p.readRange(file, size-packTrailerBytes-indexBytes, indexBytes+4)
	if err != nil {
		return nil, err
	}
	if indexChecksum(header, indexAndCount) != le.Uint32(trailer[4:]) {
		return nil, disk.Damaged(path, "its index has a wrong checksum")
	}
	if err := disk.CheckFormat(path, uint64(header[len(packMagic)])); err != nil {
		return nil, err
	}
	p.index = make([]indexEntry, 0, indexBytes/indexEntryBytes)
	for entry := range slices.Chunk(indexAndCount[:indexBytes], indexEntryBytes) {
		p.index = append(p.index, indexEntry{Key: le.Uint32(entry), Offset: le.Uint32(entry[4:])})
	}
	return p, nil
}

// candidates returns the index entries whose key matches seq. A key is only 32 bits, so the caller checks each record.
func (p *pack) candidates(seq uint64) []indexEntry {
	key := uint32(seq)
	if len(p.index) == 0 || key < p.index[0].Key || key > p.index[len(p.index)-1].Key {
		return nil
	}
	first, _ := slices.BinarySearchFunc(p.index, key, func(e indexEntry, key uint32) int {
		return cmp.Compare(e.Key, key)
	})
	end := first
	for end < len(p.index) && p.index[end].Key == key {
		end++
	}
	return p.index[first:end]
}

// readRecord reads and checks one record, and returns it as a sleeper with its blob.
func (p *pack) readRecord(file io.ReaderAt, entry indexEntry) (*world.Sleeper, error) {
	header, err := p.readRange(file, int64(entry.Offset), recordHeaderBytes)
	if err != nil {
		return nil, err
	}
	body, err := p.readRange(file, int64(entry.Offset)+recordHeaderBytes, int64(le.Uint32(header)))
	if err != nil {
		return nil, err
	}
	fields := codec.NewReader(body)
	account := fields.Text()
	seq := fields.Uint()
	if disk.Checksum(0, body) != le.Uint32(header[4:]) || fields.Err() != nil {
		return nil, &disk.DamageError{Path: p.path, Offset: int64(entry.Offset), Cause: "a blob has a wrong checksum"}
	}
	return world.NewSleeper(account, seq, fields.Rest()), nil
}

// Package replay turns journal entries into committed transactions, in order.
//
// The leader runs ahead of the log, so the log can hold a batch that was computed
// on a state that never came to be. Position.Advance is the one rule that tells
// those from the rest. The server, recovery and the feed all go through it.
//
// A command entry is the format version, a kind, and then varints:
//
//	epoch  | format | 1 | timeline, as a length and bytes |
//	batch  | format | 2 | epoch | term | number | time | first seq | seqs |
//	       | base index | base number | base seq | transactions ... |
//	hash   | format | 3 | seq | the leader's state hash at that seq, as a length and bytes |
//	clock  | format | 4 | epoch | the seq after which the stamps were ahead | by how much | the true time |
package replay

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/journal"
)

// The types of journal entry that matter here. The numbers are Raft's.
const (
	TypeCommand = 0
	TypeMembers = 5
)

const (
	kindEpoch = 1
	kindBatch = 2
	kindHash  = 3
	kindClock = 4
)

// HeaderSpace is the room that a buffer of transactions leaves at its start for Encode.
const HeaderSpace = 2 + 9*binary.MaxVarintLen64

// Batch is a run of transactions that a leader proposes.
type Batch struct {
	Epoch, Term uint64 // the index and the term of the leader's epoch entry
	Number      uint64 // from 1 in each epoch
	TimeMicros  int64
	FirstSeq    uint64
	Seqs        uint64
	// Base is the last of this epoch that the leader knew to be accepted. It is true
	// even in a rejected batch, so a reader can begin anywhere without an index.
	Base struct{ Index, Number, Seq uint64 }
	Txs  []byte
}

// NewTimeline returns a random id for a history that begins now.
func NewTimeline() string { return strings.ToLower(rand.Text()[:16]) }

// EncodeEpoch returns the entry that begins an epoch. The timeline is adopted if the world has none.
func EncodeEpoch(timeline string) []byte {
	return codec.AppendString([]byte{disk.Format, kindEpoch}, timeline)
}

// EncodeHash returns the entry that has every replica compare its hash at seq with the leader's.
func EncodeHash(seq uint64, hash string) []byte {
	return codec.AppendString(binary.AppendUvarint([]byte{disk.Format, kindHash}, seq), hash)
}

// Encode returns the entry for the transactions in buf[HeaderSpace:], without copying them.
func (b *Batch) Encode(buf []byte) []byte {
	var space [HeaderSpace]byte
	header := append(space[:0], disk.Format, kindBatch)
	for _, v := range [...]uint64{b.Epoch, b.Term, b.Number, uint64(b.TimeMicros), b.FirstSeq, b.Seqs, b.Base.Index, b.Base.Number, b.Base.Seq} {
		header = binary.AppendUvarint(header, v)
	}
	buf = buf[HeaderSpace-len(header):]
	copy(buf, header)
	return buf
}

type command struct {
	kind     uint64
	timeline string
	batch    Batch
	hash     hashAt
	// A correction of the clock counts only in the epoch that it names.
	correction     Correction
	correctedEpoch uint64
}

type hashAt struct {
	seq  uint64
	hash string
}

func decodeCommand(e journal.Entry) (c command, err error) {
	r := codec.NewReader(e.Data)
	if format := r.Uint(); format > disk.Format {
		return c, disk.CheckFormat(fmt.Sprintf("journal entry %d", e.Index), format)
	}
	c.kind = r.Uint()
	switch c.kind {
	case kindEpoch:
		c.timeline = string(r.Bytes())
	case kindHash:
		c.hash = hashAt{r.Uint(), r.Text()}
	case kindClock:
		c.correctedEpoch = r.Uint()
		c.correction = Correction{AfterSeq: r.Uint(), ShiftMicros: r.Int(), TimeMicros: r.Int()}
	case kindBatch:
		b := &c.batch
		b.Epoch = r.Uint()
		b.Term = r.Uint()
		b.Number = r.Uint()
		b.TimeMicros = r.Int()
		b.FirstSeq = r.Uint()
		b.Seqs = r.Uint()
		b.Base.Index = r.Uint()
		b.Base.Number = r.Uint()
		b.Base.Seq = r.Uint()
		b.Txs = r.Rest()
	default:
		r.Fail()
	}
	if r.Err() != nil {
		return c, fmt.Errorf("journal entry %d: %w", e.Index, r.Err())
	}
	return c, nil
}

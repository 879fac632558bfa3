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

// These are the types of journal entry that replay reads. The numbers are Raft's.
const (
	TypeCommand = 0
	TypeMembers = 5
)

// These are the kinds of command entry, which the package comment draws.
const (
	kindEpoch = 1
	kindBatch = 2
	kindHash  = 3
	kindClock = 4
)

// HeaderSpace is how many bytes a buffer of transactions leaves free at its start, for the header that Batch.Encode
// writes: the format, the kind and nine varints.
const HeaderSpace = 2 + 9*binary.MaxVarintLen64

// Batch is a run of transactions that a leader proposes as one journal entry.
type Batch struct {
	Epoch, Term uint64 // the index and the term of the leader's epoch entry
	Number      uint64 // counts from 1 in each epoch
	TimeMicros  int64  // the stamp, which is the time of all its transactions
	FirstSeq    uint64 // the seq of its first event
	Seqs        uint64 // how many seqs its transactions use
	// Base is the last batch of this epoch that the leader knew to be accepted. It is valid even if this batch is
	// rejected, so a reader can begin anywhere in the journal without an index.
	Base struct{ Index, Number, Seq uint64 }
	Txs  []byte // the encoded transactions
}

// NewTimeline returns a random id for a history that begins now.
func NewTimeline() string { return strings.ToLower(rand.Text()[:16]) }

// EncodeEpoch returns the entry that begins an epoch. A world that has no timeline yet adopts the given one.
func EncodeEpoch(timeline string) []byte {
	return codec.AppendString([]byte{disk.Format, kindEpoch}, timeline)
}

// EncodeHash returns the entry that makes every replica compare its state hash at seq with the leader's.
func EncodeHash(seq uint64, hash string) []byte {
	entry := []byte{disk.Format, kindHash}
	entry = binary.AppendUvarint(entry, seq)
	return codec.AppendString(entry, hash)
}

// Encode returns the entry for the transactions in buf[HeaderSpace:]. It writes the header just before them, so they
// are not copied.
func (b *Batch) Encode(buf []byte) []byte {
	var space [HeaderSpace]byte
	header := append(space[:0], disk.Format, kindBatch)
	fields := [...]uint64{
		b.Epoch, b.Term, b.Number, uint64(b.TimeMicros), b.FirstSeq, b.Seqs,
		b.Base.Index, b.Base.Number, b.Base.Seq,
	}
	for _, v := range fields {
		header = binary.AppendUvarint(header, v)
	}
	buf = buf[HeaderSpace-len(header):]
	copy(buf, header)
	return buf
}

// decodedEntry is a decoded command entry. Only the fields of its kind are set.
type decodedEntry struct {
	kind     uint64
	timeline string
	batch    Batch
	hash     hashAt
	// A correction of the clock counts only in the epoch that it names.
	correction     Correction
	correctedEpoch uint64
}

// hashAt is the state hash at one seq.
type hashAt struct {
	seq  uint64
	hash string
}

func decodeCommand(e journal.Entry) (c decodedEntry, err error) {
	r := codec.NewReader(e.Data)
	if format := r.Uint(); format > disk.Format {
		return c, disk.CheckFormat(fmt.Sprintf("journal entry %d", e.Index), format)
	}
	c.kind = r.Uint()
	switch c.kind {
	case kindEpoch:
		c.timeline = string(r.Bytes())
	case kindHash:
		c.hash = hashAt{seq: r.Uint(), hash: r.Text()}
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

package replay

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"time"

	"github.com/worlddb/worldd/internal/journal"
	"github.com/worlddb/worldd/internal/jsonscan"
	"github.com/worlddb/worldd/internal/world"
)

// ErrGone reports history that the journal no longer has.
var ErrGone = errors.New("the journal does not have that history")

// History is the committed part of a journal.
type History struct {
	Journal *journal.Journal
	// End is the last committed position.
	End Position
	// Known are other true positions, such as those of checkpoints.
	Known []Position
}

// search collects the positions from which the journal can be read.
type search struct {
	History
	entries *journal.Reader
	first   uint64
}

func (h History) search() *search {
	s := &search{History: h, entries: h.Journal.NewReader()}
	s.first, _ = h.Journal.Bounds()
	s.Known = append([]Position{{}, h.End}, h.Known...)
	return s
}

// probe learns a position from the first batch at or after index. Damage gives the
// zero position: if it matters, the read that follows will meet it.
func (s *search) probe(index uint64) Position {
	for ; index <= s.End.Index; index++ {
		e, err := s.entries.Read(index)
		if err != nil {
			return Position{}
		}
		if e.Type != TypeCommand {
			continue
		}
		if c, err := decodeCommand(e); err == nil && c.kind == kindBatch {
			b := c.batch
			p := Position{Index: b.Base.Index, Epoch: b.Epoch, EpochTerm: b.Term, Batch: b.Base.Number, Seq: b.Base.Seq}
			s.Known = append(s.Known, p)
			return p
		}
	}
	return s.End
}

// best returns the readable position that wins every comparison.
func (s *search) best(allowed func(Position) bool, better func(a, b Position) bool) (best Position, found bool) {
	for _, p := range s.Known {
		if p.Index+1 >= s.first && allowed(p) && (!found || better(p, best)) {
			best, found = p, true
		}
	}
	return best, found
}

// Oldest returns the earliest position from which history can be read.
func (h History) Oldest() Position {
	s := h.search()
	defer s.entries.Close()
	// The first batches may have their base in a pruned segment.
	for index := s.first; index <= h.End.Index; index++ {
		if p := s.probe(index); p.Index == 0 || p.Index+1 >= s.first {
			break
		}
	}
	oldest, _ := s.best(func(Position) bool { return true }, func(a, b Position) bool { return a.Index < b.Index })
	return oldest
}

// WhyGone says why the journal lacks a run of seqs.
func (h History) WhyGone(first, last uint64) string {
	switch restored := h.End.Restored.Seq; {
	case first > restored:
		return "the journal has been pruned"
	case last > restored:
		return fmt.Sprintf("this world was restored at seq %d, and its journal has been pruned since", restored)
	default:
		return fmt.Sprintf("this world was restored at seq %d, and its journal begins there", restored)
	}
}

// Before returns a position shortly before the transactions whose seq is above after.
func (h History) Before(after uint64) (Position, error) {
	if after >= h.End.Seq {
		return h.End, nil
	}
	s := h.search()
	defer s.entries.Close()
	// First among the segments, whose starts cost no scan, and then within one.
	starts := append(h.Journal.SegmentStarts(), h.End.Index+1)
	if n := sort.Search(len(starts)-1, func(i int) bool { return s.probe(starts[i]).Seq > after }); n > 0 {
		from, to := starts[n-1], min(starts[n], h.End.Index+1)
		sort.Search(int(to-from), func(i int) bool { return s.probe(from+uint64(i)).Seq > after })
	}
	p, found := s.best(func(p Position) bool { return p.Seq <= after }, func(a, b Position) bool { return a.Index > b.Index })
	if !found {
		return p, ErrGone
	}
	return p, nil
}

// After returns a reader of the transactions whose seq is above after.
func (h History) After(after uint64) (*Reader, error) {
	p, err := h.Before(after)
	if err != nil {
		return nil, err
	}
	return NewReader(h.Journal.NewReader(), p, after), nil
}

// Entries is a journal or an archive. Read returns io.EOF past the last.
type Entries interface {
	Read(index uint64) (journal.Entry, error)
	Close()
}

// NewReader returns a reader of the transactions that follow a position, and whose seq is above after.
func NewReader(entries Entries, from Position, after uint64) *Reader {
	return &Reader{entries: entries, at: from, after: after}
}

// Each gives the transactions from after one seq up to another. Each is valid only during the call.
func (h History) Each(after, until uint64, fn func(*Committed) error) error {
	reader, err := h.After(after)
	if err != nil {
		return err
	}
	defer reader.Close()
	for err == nil {
		var tx *Committed
		if tx, err = reader.Next(h.End.Index); errors.Is(err, io.EOF) || err == nil && tx.Seq > until {
			return nil
		} else if err == nil {
			err = fn(tx)
		}
	}
	return err
}

// TimeAfter returns the time of the transaction that follows a seq.
func (h History) TimeAfter(seq uint64) (at time.Time, known bool) {
	_ = h.Each(seq, h.End.Seq, func(tx *Committed) error { at, known = time.UnixMicro(tx.TimeMicros), true; return io.EOF }) // known tells
	return at, known
}

// Committed is a transaction with its place in history.
type Committed struct {
	world.Tx
	Seq        uint64
	TimeMicros int64
}

// FormatTime spells a batch's time as the API does.
func FormatTime(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02T15:04:05.000000Z")
}

// AppendJSON appends the members of the transaction's line in the feed to the object that dst has open.
func (c *Committed) AppendJSON(dst []byte, all bool) ([]byte, error) {
	return c.Tx.AppendJSON(jsonscan.TextMember(jsonscan.IntMember(dst, "seq", c.Seq), "at", FormatTime(c.TimeMicros)), all)
}

// Reader gives committed transactions in order, but for those that have only notices. It is for one goroutine, which closes it.
type Reader struct {
	entries Entries
	at      Position
	after   uint64
	rest    []byte
	tx      Committed
}

// Next returns the next transaction, which is valid until the next call. It returns
// io.EOF after the entry at index end, and can go on later with a higher one.
func (r *Reader) Next(end uint64) (*Committed, error) {
	for {
		for len(r.rest) > 0 {
			var err error
			if r.rest, err = r.tx.Decode(r.rest); err != nil {
				return nil, err
			}
			if r.tx.Seq += r.tx.Seqs(); r.tx.Seq > r.after && r.tx.Seqs() > 0 {
				return &r.tx, nil
			}
		}
		if r.at.Index >= end {
			return nil, io.EOF
		}
		e, err := r.entries.Read(r.at.Index + 1)
		if errors.Is(err, journal.ErrPruned) {
			return nil, ErrGone
		} else if err != nil {
			return nil, err
		}
		verdict, batch, err := r.at.Advance(e)
		if err != nil {
			return nil, err
		}
		if verdict == Accepted && r.at.Seq > r.after {
			r.rest, r.tx.Seq, r.tx.TimeMicros = batch.Txs, batch.FirstSeq-1, batch.TimeMicros
		}
	}
}

// Close releases the reader's open file.
func (r *Reader) Close() { r.entries.Close() }

package replay

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/worlddb/worldd/journal"
)

// ErrGone reports history that the journal no longer has.
var ErrGone = errors.New("the journal does not have that history")

// History is the committed transactions that a node keeps: those of its journal, and before them those of its history files.
type History struct {
	Journal *journal.Journal
	// Ledger may be nil. History then is the journal alone, in which every event is whole.
	Ledger *Ledger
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
	for _, f := range slices.Backward(h.Ledger.Files()) {
		if f.Index+1 < s.first {
			break
		}
		if f.Index > 0 {
			s.Known = append(s.Known, f.end())
		}
	}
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
			best = p
			found = true
		}
	}
	return best, found
}

// Oldest returns the earliest position from which history can be read without a gap.
// If that is in a history file, it has only a seq.
func (h History) Oldest() Position {
	oldest := h.OldestInJournal()
	for _, f := range slices.Backward(h.Ledger.Files()) {
		if f.Last < oldest.Seq {
			break
		}
		if f.After < oldest.Seq {
			oldest = Position{Seq: f.After}
		}
	}
	return oldest
}

// StampFrom returns the corrected stamp of the first batch at or after an index. If there is none, it is that of the last.
func (h History) StampFrom(index uint64) int64 {
	entries := h.Journal.NewReader()
	defer entries.Close()
	for ; index <= h.End.Index; index++ {
		e, err := entries.Read(index)
		if err != nil || e.Type != TypeCommand {
			continue // a later stamp is a safe answer
		}
		c, err := decodeCommand(e)
		if err == nil && c.kind == kindBatch {
			return h.End.Corrections.batchTime(index, &c.batch)
		}
	}
	return h.End.TimeMicros
}

// OldestInJournal returns the earliest position from which the journal can be read.
func (h History) OldestInJournal() Position {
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

// Before returns a position in the journal shortly before the transactions whose seq is above after.
func (h History) Before(after uint64) (Position, error) {
	if after >= h.End.Seq {
		return h.End, nil
	}
	s := h.search()
	defer s.entries.Close()
	// First among the segments, whose starts cost no scan, and then within one.
	starts := append(h.Journal.SegmentStarts(), h.End.Index+1)
	if n := sort.Search(len(starts)-1, func(i int) bool { return s.probe(starts[i]).Seq > after }); n > 0 {
		from := starts[n-1]
		to := min(starts[n], h.End.Index+1)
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
	r := &Reader{entries: h.Journal.NewReader(), history: h, after: after}
	if err := r.seek(); err != nil {
		return nil, err
	}
	return r, nil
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
		tx, err = reader.Next(h.End.Index)
		if errors.Is(err, io.EOF) || err == nil && tx.Seq > until {
			return nil
		}
		if err == nil {
			err = fn(tx)
		}
	}
	return err
}

// TimeAfter returns the time of the transaction that follows a seq.
func (h History) TimeAfter(seq uint64) (at time.Time, known bool) {
	_ = h.Each(seq, h.End.Seq, func(tx *Committed) error {
		at = time.UnixMicro(tx.TimeMicros)
		known = true
		return io.EOF
	}) // known tells
	return at, known
}

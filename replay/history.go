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

// History is the committed transactions that a node keeps: those in its journal, and the older ones in its history
// files.
type History struct {
	Journal *journal.Journal
	// If this is nil, the history is the journal alone, in which no event has been blanked.
	Files *HistoryFiles
	// End is the last committed position.
	End Position
	// Known are other valid positions, such as those of checkpoints. A search can begin at them.
	Known []Position
}

// Oldest returns the earliest position from which history can be read without a gap. If that position is in a history
// file, only its Seq is set.
func (h History) Oldest() Position {
	oldest := h.OldestInJournal()
	for _, f := range slices.Backward(h.Files.List()) {
		if f.Last < oldest.Seq {
			break
		}
		if f.After < oldest.Seq {
			oldest = Position{Seq: f.After}
		}
	}
	return oldest
}

// StampFrom returns the corrected stamp of the first batch at or after an index. If there is no such batch, it returns
// the stamp of the last batch.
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
	s := h.newSearch()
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

// WhyGone returns a phrase for an error message, which says why the journal lacks the seqs from first to last.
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
	s := h.newSearch()
	defer s.entries.Close()
	// Search first among the segments, whose starts can be read without a scan, and then within one segment.
	// The searches are run for their probes, which add to s.Known.
	starts := append(h.Journal.SegmentStarts(), h.End.Index+1)
	if n := sort.Search(len(starts)-1, func(i int) bool { return s.probe(starts[i]).Seq > after }); n > 0 {
		from := starts[n-1]
		to := min(starts[n], h.End.Index+1)
		sort.Search(int(to-from), func(i int) bool { return s.probe(from+uint64(i)).Seq > after })
	}
	isEarlyEnough := func(p Position) bool { return p.Seq <= after }
	p, found := s.best(isEarlyEnough, func(a, b Position) bool { return a.Index > b.Index })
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

// Each calls fn with each transaction whose seq is above after and at most until. A transaction is valid only during
// the call.
func (h History) Each(after, until uint64, fn func(*Committed) error) error {
	reader, err := h.After(after)
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		tx, err := reader.Next(h.End.Index)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if tx.Seq > until {
			return nil
		}
		if err := fn(tx); err != nil {
			return err
		}
	}
}

// TimeAfter returns the time of the transaction that follows a seq.
func (h History) TimeAfter(seq uint64) (at time.Time, known bool) {
	// The error only stops the loop, or means that the time is not known.
	_ = h.Each(seq, h.End.Seq, func(tx *Committed) error {
		at = time.UnixMicro(tx.TimeMicros)
		known = true
		return io.EOF
	})
	return at, known
}

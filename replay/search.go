package replay

import (
	"slices"

	"github.com/worlddb/worldd/journal"
)

// positionSearch collects, in Known, positions from which the journal can be read. Its user closes entries.
type positionSearch struct {
	History
	entries *journal.Reader
	first   uint64 // the journal's first index
}

func (h History) newSearch() *positionSearch {
	s := &positionSearch{History: h, entries: h.Journal.NewReader()}
	s.first, _ = h.Journal.Bounds()
	s.Known = append([]Position{{}, h.End}, h.Known...)
	for _, f := range slices.Backward(h.Files.List()) {
		if f.Index+1 < s.first {
			break
		}
		if f.Index > 0 {
			s.Known = append(s.Known, f.end())
		}
	}
	return s
}

// probe learns a position from the base of the first batch at or after index, and returns it. On damage it returns the
// zero position: if the damage matters, the read that follows will meet it.
func (s *positionSearch) probe(index uint64) Position {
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

// best returns the best of the known positions that are allowed, and from which the journal can still be read.
func (s *positionSearch) best(allowed func(Position) bool, better func(a, b Position) bool) (Position, bool) {
	var best Position
	found := false
	for _, p := range s.Known {
		if p.Index+1 >= s.first && allowed(p) && (!found || better(p, best)) {
			best = p
			found = true
		}
	}
	return best, found
}

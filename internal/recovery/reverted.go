package recovery

import (
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/replay"
	"github.com/worlddb/worldd/internal/revert"
)

// undoing is a revert: the seqs of its own events, and of the changes that it undid.
type undoing struct {
	first, last uint64
	reason      string
	undone      []uint64
}

// findReverts reads ahead of the listing, which meets and reports any damage that stops it.
func (s *lister) findReverts(reader *replay.Reader, point uint64) error {
	var reverts []undoing
	for tx, end := reader.Next(math.MaxUint64); end == nil; tx, end = reader.Next(math.MaxUint64) {
		if undone, err := revert.Undone(tx); err != nil {
			return err
		} else if len(undone) > 0 {
			reverts = append(reverts, undoing{tx.Seq - tx.Seqs() + 1, tx.Seq, strings.Clone(tx.Reason), undone})
		}
	}
	// The newest comes first, since a revert that was itself reverted has undone nothing.
	for _, r := range slices.Backward(reverts) {
		stands := true
		for seq := r.first; seq <= r.last; seq++ {
			stands = stands && !s.undone[seq]
		}
		if !stands {
			continue
		}
		for _, seq := range r.undone {
			s.undone[seq] = true
		}
		if slices.Min(r.undone) <= point {
			s.Reverts = slices.Insert(s.Reverts, 0, r.reason)
		}
	}
	return nil
}

// parting divides a transaction's changes into those that a revert undid, and the rest.
type parting struct {
	kept, undone []history.Change
	// unmade are the items that undone changes made.
	unmade map[int64]bool
}

func (p *parting) add(c history.Change, undone bool) {
	// A revert does not name a move within a bag, but one of an item that is never made must go too.
	if !undone && !p.unmade[c.Item] {
		p.kept = append(p.kept, c)
		return
	}
	if p.undone = append(p.undone, c); c.NewItem != 0 || c.Op == "create_item" && !c.TopUp {
		if p.unmade == nil {
			p.unmade = map[int64]bool{}
		}
		p.unmade[c.Arrival()] = true
	}
}

package restorelist

import (
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/replay"
)

// reverts describes what the reverts after the point undid. A change is identified by the seq of its event.
type reverts struct {
	// bySeq has the changes that each revert undid, by the revert's own seq.
	bySeq map[uint64][]uint64
	// named are the changes that any revert undid.
	named map[uint64]bool
	// undone are the changes whose revert was not itself reverted.
	undone map[uint64]bool
	// orphans are the undone changes whose revert cannot be repeated. They are held back with it.
	orphans map[uint64]bool
	// orphansInEverything is the same for EverythingFile, which can repeat more reverts.
	orphansInEverything map[uint64]bool
	// ofEarlier are the reasons of the reverts that undid something from before the point.
	ofEarlier []string
	// lastKeyFloor is the date before which the history goes on to forget keys, or 0. The same pass finds it.
	lastKeyFloor int64
}

// findReverts reads the history ahead of the listing. It stops silently at any damage, which the listing will also
// meet and report.
func findReverts(reader *replay.Reader, point uint64) (*reverts, error) {
	type revertTx struct {
		first, last uint64 // the seqs of the revert's own events
		reason      string
	}
	found := &reverts{
		bySeq:               map[uint64][]uint64{},
		named:               map[uint64]bool{},
		undone:              map[uint64]bool{},
		orphans:             map[uint64]bool{},
		orphansInEverything: map[uint64]bool{},
	}
	var all []revertTx
	for {
		tx, err := reader.Next(math.MaxUint64)
		if err != nil {
			break
		}
		found.lastKeyFloor = max(found.lastKeyFloor, tx.NewKeyFloor())
		undone, err := revert.Undone(tx)
		if err != nil {
			return nil, err
		}
		if len(undone) > 0 {
			found.bySeq[tx.Seq] = undone
			all = append(all, revertTx{first: tx.Seq - tx.SeqCount() + 1, last: tx.Seq, reason: strings.Clone(tx.Reason)})
		}
	}

	// The newest comes first, since a revert that was itself reverted has undone nothing.
	for _, r := range slices.Backward(all) {
		stands := true
		for seq := r.first; seq <= r.last; seq++ {
			stands = stands && !found.undone[seq]
		}
		for _, seq := range found.bySeq[r.last] {
			found.named[seq] = true
			found.undone[seq] = found.undone[seq] || stands
		}
		if stands && slices.Min(found.bySeq[r.last]) <= point {
			found.ofEarlier = slices.Insert(found.ofEarlier, 0, r.reason)
		}
	}
	return found, nil
}

// markUnrepeatable records that the revert at a seq, if there is one, is missing from the lists that repeat what it
// undid.
func (r *reverts) markUnrepeatable(seq uint64) { r.addUndone(r.orphans, seq) }

// markNotInEverything records that EverythingFile lacks the revert at a seq, if there is one.
func (r *reverts) markNotInEverything(seq uint64) { r.addUndone(r.orphansInEverything, seq) }

func (r *reverts) orphanCount() int { return len(r.orphans) + len(r.orphansInEverything) }

func (r *reverts) addUndone(set map[uint64]bool, seq uint64) {
	for _, change := range r.bySeq[seq] {
		if r.undone[change] {
			set[change] = true
		}
	}
}

// divide splits a transaction's ops into those that no revert undid and those that one did.
func (r *reverts) divide(ops []op) (kept, undone []op) {
	unmade := map[int64]bool{}
	for _, o := range ops {
		// A revert does not name a move within a bag, but the move of an item that is never created must go too.
		if !r.undone[o.seq] && !unmade[o.Item] && !unmade[o.Onto] {
			kept = append(kept, o)
			continue
		}
		undone = append(undone, o)
		if o.NewItem != 0 || o.makesStack() {
			unmade[o.Arrival()] = true
		}
	}
	return kept, undone
}

func anyIn(set map[uint64]bool, ops []op) bool {
	return slices.ContainsFunc(ops, func(o op) bool { return set[o.seq] })
}

// shareItems reports whether two lists of ops touch one stack, so that their order matters.
func shareItems(a, b []op) bool {
	items := map[int64]bool{}
	for _, o := range a {
		items[o.Item] = true
		items[o.Arrival()] = true
	}
	delete(items, 0)
	return slices.ContainsFunc(b, func(o op) bool { return items[o.Item] || items[o.Arrival()] })
}

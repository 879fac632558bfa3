package history

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/worlddb/worldd/world"
)

// maxSplits bounds the passes over history in the search for an item's attrs. Each pass follows one split, from a
// stack to the stack that it was split from.
const maxSplits = 32

var noAttrs = json.RawMessage("{}")

// Moment identifies an item as it was after the transaction with a seq.
type Moment struct {
	Item int64
	Seq  uint64
}

// attrsQuery asks for the attrs of an item at a moment. If child is set, it asks more exactly for the attrs that the
// item had when child was split from it.
type attrsQuery struct {
	Moment
	child int64
}

// AttrsAt returns the attrs that items had at the wanted moments. It leaves out those that history no longer has.
func (s *Source) AttrsAt(ctx context.Context, wanted []Moment) (map[Moment]json.RawMessage, error) {
	found := map[Moment]json.RawMessage{}
	pending := map[Moment]attrsQuery{}
	for _, moment := range wanted {
		pending[moment] = attrsQuery{Moment: moment}
	}

	for range maxSplits {
		if err := s.resolveNeverUpdated(ctx, pending, found); err != nil {
			return nil, err
		}
		if len(pending) == 0 {
			break
		}
		lineage, err := s.readLineage(ctx, pending)
		if err != nil {
			return nil, err
		}
		for moment, query := range pending {
			origin, known := lineage.originFor(query)
			switch {
			case !known:
				delete(pending, moment)
			case origin.parent == 0:
				found[moment] = origin.attrs
				delete(pending, moment)
			default:
				pending[moment] = attrsQuery{Moment: Moment{Item: origin.parent, Seq: origin.seq}, child: query.Item}
			}
		}
	}
	return found, nil
}

// resolveNeverUpdated answers, from the present, the pending queries whose item has never had its attrs updated.
func (s *Source) resolveNeverUpdated(
	ctx context.Context, pending map[Moment]attrsQuery, found map[Moment]json.RawMessage,
) error {
	for moment, query := range pending {
		now, err := s.Item(query.Item)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if now == nil || now.Version > 1 { // only an update raises the version
			continue
		}
		found[moment] = now.Attrs
		delete(pending, moment)
		if err := s.Meter.Add(EntryBytes + len(now.Attrs)); err != nil {
			return err
		}
	}
	return nil
}

// attrsOrigin says where an item got its attrs: from a change that states them, or from the stack that the item was
// split from.
type attrsOrigin struct {
	seq         uint64
	createsItem bool
	attrs       json.RawMessage
	parent      int64 // the stack that the item was split from, 0 if attrs is set, or parentInGap
}

// parentInGap marks an origin that lies in a gap of history, and so is unknown.
const parentInGap = -1

// lineage is the history of some items' attrs.
type lineage struct {
	origins map[int64][]attrsOrigin // by item, oldest first
	// originsAtSplit has, for each item that was split off, how many origins its parent had at the time.
	originsAtSplit map[int64]int
}

// originFor returns the latest origin that applies to a query.
func (l lineage) originFor(query attrsQuery) (latest attrsOrigin, known bool) {
	for i, origin := range l.origins[query.Item] {
		var applies bool
		if query.child != 0 {
			applies = i < l.originsAtSplit[query.child]
		} else {
			// An item has no state before the transaction that created it, so its creation always applies.
			applies = origin.seq <= query.Seq || (i == 0 && origin.createsItem)
		}
		if applies {
			latest = origin
			known = origin.parent != parentInGap
		}
	}
	return latest, known
}

// readLineage makes one pass over the history of the items that the queries ask about.
func (s *Source) readLineage(ctx context.Context, queries map[Moment]attrsQuery) (lineage, error) {
	items := map[int64]bool{}
	var until uint64
	for _, query := range queries {
		items[query.Item] = true
		until = max(until, query.Seq)
	}
	// No transaction is longer than this, so the scan reaches the end of the next one.
	until += world.MaxEvents

	l := lineage{origins: map[int64][]attrsOrigin{}, originsAtSplit: map[int64]int{}}
	err := s.Scan(ctx, Filter{Items: items}, Range{Until: until}, func(tx *Transaction) error {
		if tx.Gap != nil {
			// Any of the items may have been updated in the gap.
			for item, origins := range l.origins {
				l.origins[item] = append(origins, attrsOrigin{seq: tx.Gap.First, parent: parentInGap})
			}
		}
		keptBytes := 0
		for i := range tx.Changes {
			keptBytes += EntryBytes + len(tx.Changes[i].Attrs)
			l.add(tx.Seq, &tx.Changes[i])
		}
		return s.Meter.Add(keptBytes)
	})
	return l, err
}

// add records a change if it gives an item its attrs.
func (l lineage) add(seq uint64, c *Change) {
	createsItem := c.Op == "create_item" && !c.TopUp
	switch {
	case c.NewItem != 0:
		l.originsAtSplit[c.NewItem] = len(l.origins[c.Item])
		l.origins[c.NewItem] = []attrsOrigin{{seq: seq, createsItem: true, parent: c.Item}}
	case createsItem || c.Op == "update_item":
		attrs := json.RawMessage(cmp.Or(string(c.Attrs), string(noAttrs)))
		l.origins[c.Item] = append(l.origins[c.Item], attrsOrigin{seq: seq, createsItem: createsItem, attrs: attrs})
	}
}

package history

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/worlddb/worldd/world"
)

// maxSplits bounds the passes over history that the search for an item's attrs makes, one for each split in its descent.
const maxSplits = 32

var noAttrs = json.RawMessage("{}")

// Moment is an item after the transaction with a seq.
type Moment struct {
	Item int64
	Seq  uint64
}

// AttrsAt returns what items' attrs were. It leaves out those that history no longer tells.
func (s *Source) AttrsAt(ctx context.Context, wanted []Moment) (map[Moment]json.RawMessage, error) {
	found := map[Moment]json.RawMessage{}
	sought := map[Moment]lead{}
	for _, m := range wanted {
		sought[m] = lead{Moment: m}
	}
	for pass := 0; pass < maxSplits; pass++ {
		for m, at := range sought {
			now, err := s.Item(at.Item)
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				return nil, err
			}
			if now == nil || now.Version > 1 { // only an update raises the version
				continue
			}
			found[m] = now.Attrs
			delete(sought, m)
			if err := s.Meter.Add(EntryBytes + len(now.Attrs)); err != nil {
				return nil, err
			}
		}
		if len(sought) == 0 {
			break
		}
		d, err := s.descent(ctx, sought)
		if err != nil {
			return nil, err
		}
		for m, at := range sought {
			o, known := d.origin(at)
			sought[m] = (lead{Moment{o.parent, o.seq}, at.Item})
			if known && o.parent == 0 {
				found[m] = o.attrs
			}
			if !known || o.parent == 0 {
				delete(sought, m)
			}
		}
	}
	return found, nil
}

// lead is an item at a moment, or more exactly as it was when a child was split from it.
type lead struct {
	Moment
	child int64
}

// origin is where an item got attrs from: a change that says them, or the stack that it was split from.
type origin struct {
	seq    uint64
	first  bool
	attrs  json.RawMessage
	parent int64 // negative in a gap
}

type descent struct {
	origins map[int64][]origin
	// atSplit is how many origins each child's parent had by then.
	atSplit map[int64]int
}

func (d descent) origin(at lead) (last origin, known bool) {
	for i, o := range d.origins[at.Item] {
		// Within its first transaction an item has no earlier self.
		if at.child != 0 && i < d.atSplit[at.child] || at.child == 0 && (o.seq <= at.Seq || i == 0 && o.first) {
			last = o
			known = o.parent >= 0
		}
	}
	return last, known
}

func (s *Source) descent(ctx context.Context, sought map[Moment]lead) (descent, error) {
	items := map[int64]bool{}
	d := descent{map[int64][]origin{}, map[int64]int{}}
	var until uint64
	for _, m := range sought {
		items[m.Item] = true
		until = max(until, m.Seq)
	}
	// Transactions are no longer than this, so it reaches the end of the one that follows.
	until += world.MaxEvents
	return d, s.Scan(ctx, Filter{Items: items}, Range{Until: until}, func(tx *Tx) error {
		if tx.Gap != nil {
			for item, list := range d.origins {
				d.origins[item] = append(list, origin{seq: tx.Gap.First, parent: -1}) // it may have been updated there
			}
		}
		kept := 0
		for _, c := range tx.Changes {
			kept += EntryBytes + len(c.Attrs)
			if c.NewItem != 0 {
				d.atSplit[c.NewItem] = len(d.origins[c.Item])
				d.origins[c.NewItem] = []origin{{seq: tx.Seq, first: true, parent: c.Item}}
			} else if c.Op == "update_item" || c.Op == "create_item" && !c.TopUp {
				d.origins[c.Item] = append(d.origins[c.Item], origin{seq: tx.Seq, first: c.Op == "create_item", attrs: json.RawMessage(cmp.Or(string(c.Attrs), string(noAttrs)))})
			}
		}
		return s.Meter.Add(kept)
	})
}

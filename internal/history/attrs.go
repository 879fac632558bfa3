package history

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/worlddb/worldd/world"
)

// maxSplits bounds the passes over history that the search for an item's attrs makes, one for each split in its descent.
const maxSplits = 8

var noAttrs = json.RawMessage("{}")

// Moment is an item after the transaction with a seq.
type Moment struct {
	Item int64
	Seq  uint64
}

// AttrsAt returns what items' attrs were. It leaves out those that history no longer tells.
func (s *Source) AttrsAt(ctx context.Context, wanted []Moment) (map[Moment]json.RawMessage, error) {
	found, sought := map[Moment]json.RawMessage{}, map[Moment]Moment{}
	for _, m := range wanted {
		// Only an update raises the version.
		now, err := s.Item(m.Item)
		if err != nil {
			return nil, err
		} else if now != nil && now.Version == 1 {
			found[m] = now.Attrs
		} else {
			sought[m] = m
		}
	}
	for pass := 0; pass < maxSplits && len(sought) > 0; pass++ {
		origins, err := s.origins(ctx, sought)
		if err != nil {
			return nil, err
		}
		for m, at := range sought {
			var last *origin
			for i, o := range origins[at.Item] {
				// Within its first transaction an item has no earlier self.
				if o.seq <= at.Seq || i == 0 && o.first {
					last = &origins[at.Item][i]
				}
			}
			if delete(sought, m); last != nil && last.parent == 0 {
				found[m] = last.attrs
			} else if last != nil {
				sought[m] = Moment{last.parent, last.seq}
			}
		}
	}
	return found, nil
}

// origin is where an item got attrs from: a change that says them, or the stack that it was split from.
type origin struct {
	seq    uint64
	first  bool
	attrs  json.RawMessage
	parent int64
}

func (s *Source) origins(ctx context.Context, sought map[Moment]Moment) (map[int64][]origin, error) {
	items, origins := map[int64]bool{}, map[int64][]origin{}
	var until uint64
	for _, m := range sought {
		items[m.Item], until = true, max(until, m.Seq)
	}
	// Transactions are no longer than this, so it reaches the end of the one that follows.
	until += world.MaxEvents
	return origins, s.Scan(ctx, Filter{Items: items}, Range{Until: until}, func(tx *Tx) error {
		if tx.Gap != nil {
			for item, list := range origins {
				origins[item] = append(list, origin{seq: tx.Gap.First, parent: -1}) // it may have been updated there
			}
		}
		for _, c := range tx.Changes {
			if c.NewItem != 0 {
				origins[c.NewItem] = append(origins[c.NewItem], origin{seq: tx.Seq, first: true, parent: c.Item})
			} else if c.Op == "update_item" || c.Op == "create_item" && !c.TopUp {
				origins[c.Item] = append(origins[c.Item], origin{seq: tx.Seq, first: c.Op == "create_item", attrs: json.RawMessage(cmp.Or(string(c.Attrs), string(noAttrs)))})
			}
		}
		return nil
	})
}

package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// Past is an account as it was. Its money and its stacks are always exact.
type Past struct {
	Account
	At Time `json:"at"`
	// Unknown names the details that history no longer tells, such as "docs/quest" or "items/77/attrs". They are left empty.
	Unknown []string `json:"unknown"`
}

type holding struct {
	holder, asset string
	item          int64
}

// rewind gathers what it takes to turn an account's present into its past.
type rewind struct {
	past Past
	// gained is the sum of the changes since.
	gained map[holding]int64
	// A detail is a part of the account that a change sets whole. These are its last change before, and its first since.
	before, since map[string]Change
	touched       map[int64]bool
	// slots has the slot in which each stack last arrived before.
	slots map[int64]string
	meter *Meter
	// whole is set if the journal has all of the account's life, and blind if it begins after the time.
	whole, blind bool
}

func detailOf(c *Change) string {
	switch c.Op {
	case "put_doc", "delete_doc":
		return "docs/" + c.Name
	case "claim_name":
		return "name"
	case "freeze", "unfreeze":
		return "frozen"
	case "create_container", "update_container", "delete_container":
		return "capacity/" + c.Holder
	case "create_account", "delete_account":
		return "account"
	}
	return ""
}

// AccountAt returns an account as it was at a time. It works back from the present, so it needs all history since.
func (s *Source) AccountAt(ctx context.Context, id string, at time.Time) (*Past, error) {
	now, err := s.Account(id, reply.AccountView{})
	if err != nil {
		return nil, err
	}
	r := &rewind{past: Past{At: Time{at}, Unknown: []string{}}, gained: map[holding]int64{}, before: map[string]Change{}, since: map[string]Change{}, touched: map[int64]bool{}}
	r.slots = map[int64]string{}
	r.meter = s.Meter
	if now != nil {
		r.past.Account = *now
	} else {
		r.past.Account = Account{ID: id, Container: Container{Balances: map[string]Amount{}}, Containers: map[string]*Container{}, Docs: map[string]Doc{}}
	}
	// The source's end is read after the present, so it has every change that went into that.
	s.Journal = s.Refresh()
	until := r.past.Seq
	oldest := s.Journal.Oldest().Seq
	first, _ := s.Journal.TimeAfter(oldest)
	r.past.Seq = 0
	r.past.Revision = 0
	r.blind = oldest > 0 && (first.IsZero() || first.After(at)) && s.Journal.End.SeqAt(at.UnixMicro()) < oldest
	var gap *Gap
	err = s.Scan(ctx, Filter{Account: id}, Range{Until: until}, func(tx *Tx) error {
		if tx.Gap != nil {
			gap = tx.Gap
			return nil
		}
		if !tx.At.After(at) {
			gap = nil
		}
		return r.take(tx)
	})
	switch life, known := r.before["account"]; {
	case err != nil:
		return nil, err
	case gap != nil && r.blind && s.Journal.End.SeqAt(at.UnixMicro()) < gap.Last:
		return nil, fmt.Errorf("%w: seqs %d to %d may lie after that time: %s. To see it, restore a backup from before that time", replay.ErrGone, gap.First, gap.Last, gap.Cause)
	case r.since["account"].Op == "create_account" || life.Op == "delete_account" || now == nil && !known && r.since["account"].Op == "":
		return nil, fmt.Errorf("account %s at that time: %w", id, world.ErrNotFound)
	}
	r.restoreHoldings()
	r.restoreDetails()
	err = r.restoreAttrs(ctx, s)
	slices.Sort(r.past.Unknown)
	return &r.past, err
}

// take notes one of the account's transactions, and charges for what it keeps of that.
func (r *rewind) take(tx *Tx) error {
	later := tx.At.After(r.past.At.Time)
	if !later {
		r.past.Seq = tx.Seq
		r.past.Revision = tx.Seq
	}
	entries := r.entries()
	grown := 0
	for _, c := range tx.Changes {
		r.whole = r.whole || c.Op == "create_account"
		if later {
			grown += r.takeLater(c)
		} else {
			grown += r.takeEarlier(c, tx.FromSQL)
		}
	}
	return r.meter.Add(grown + (r.entries()-entries)*EntryBytes)
}

func (r *rewind) entries() int { return len(r.gained) + len(r.touched) + len(r.slots) }

// takeEarlier returns by how many bytes the changes that are kept have grown, which may be below zero.
func (r *rewind) takeEarlier(c Change, fromSQL bool) (grown int) {
	if AccountOf(c.To) == r.past.ID && c.Item != 0 && !c.TopUp && c.Onto == 0 && !fromSQL {
		r.slots[c.Arrival()] = c.Slot
		return 0
	}
	detail := detailOf(&c)
	if replaced, seen := r.before[detail]; seen {
		grown = -replaced.Size()
	}
	r.before[detail] = c
	return grown + c.Size()
}

// takeLater returns by how many bytes the changes that are kept have grown.
func (r *rewind) takeLater(c Change) (grown int) {
	r.touched[c.Item] = true
	if AccountOf(c.To) == r.past.ID {
		r.gained[holding{c.To, c.Currency + c.Kind, c.Arrival()}] += c.Amount + c.Quantity
	}
	if AccountOf(c.From) == r.past.ID && c.Op != "update_item" {
		r.gained[holding{c.From, c.Currency + c.Kind, c.Item}] -= c.Amount + c.Quantity
	}
	detail := detailOf(&c)
	if _, seen := r.since[detail]; seen {
		return 0
	}
	c.Value = nil // only that it happened matters
	r.since[detail] = c
	return c.Size()
}

// open returns one of the account's containers, which may have been deleted since.
func (r *rewind) open(holder string) *Container {
	if r.past.Holder(holder) == nil {
		r.past.Containers[holder[len(r.past.ID)+1:]] = &Container{Balances: map[string]Amount{}}
	}
	return r.past.Holder(holder)
}

func (r *rewind) restoreHoldings() {
	places := map[holding]int{}
	for name, c := range r.past.Holders() {
		for i, item := range c.Items {
			places[holding{name, item.Kind, item.ID}] = i
		}
	}
	for h, n := range r.gained {
		if n == 0 {
			continue
		}
		c := r.open(h.holder)
		if i, has := places[h]; has {
			c.Items[i].Quantity -= n
		} else if h.item != 0 {
			c.Items = append(c.Items, Item{ID: h.item, Kind: h.asset, Quantity: -n})
		} else if c.Balances[h.asset] -= Amount(n); c.Balances[h.asset] == 0 {
			delete(c.Balances, h.asset)
		}
	}
}

func (r *rewind) restoreDetails() {
	p := &r.past
	if _, deleted := r.since["account"]; deleted {
		r.since["name"] = Change{}
		r.since["frozen"] = Change{}
		r.since["capacity/"+p.ID] = Change{}
		p.System = r.before["account"].System
	}
	if r.blind {
		p.Name = ""
		p.Frozen = false
		p.Docs = map[string]Doc{}
		p.Unknown = append(p.Unknown, "name", "frozen", "docs", "capacities", "slots")
		for holder, c := range r.past.Holders() {
			c.Capacity = nil
			if holder != p.ID && len(c.Balances) == 0 && !slices.ContainsFunc(c.Items, func(item Item) bool { return item.Quantity > 0 }) {
				delete(p.Containers, holder[len(p.ID)+1:])
			}
		}
		return
	}
	for detail, next := range r.since {
		last, known := r.before[detail]
		kind, name, _ := strings.Cut(detail, "/")
		switch kind {
		case "name":
			p.Name = last.Name
		case "frozen":
			p.Frozen = last.Op == "freeze" || next.Op == "unfreeze"
			known = known || next.Op != ""
		case "docs":
			delete(p.Docs, name)
			if last.Op == "put_doc" {
				p.Docs[name] = Doc{last.Version, last.Value}
			}
		case "capacity":
			r.open(name).Capacity = last.Capacity
			if next.Op == "create_container" {
				delete(p.Containers, name[len(p.ID)+1:])
				known = true
			}
		default:
			known = true
		}
		if !known && !r.whole {
			p.Unknown = append(p.Unknown, detail)
		}
	}
}

func (r *rewind) restoreAttrs(ctx context.Context, s *Source) error {
	// The account's last change is no bound on when its items got their attrs, but nothing changed them between that and the time.
	var wanted []Moment
	containers := slices.Collect(maps.Values(r.past.Holders()))
	seq := max(r.past.Seq, s.Journal.End.SeqAt(r.past.At.UnixMicro()))
	for _, c := range containers {
		c.Items = slices.DeleteFunc(append([]Item{}, c.Items...), func(item Item) bool { return item.Quantity == 0 })
		slices.SortFunc(c.Items, func(a, b Item) int { return cmp.Compare(a.ID, b.ID) })
		for _, item := range c.Items {
			if r.touched[item.ID] {
				wanted = append(wanted, Moment{item.ID, seq})
			}
		}
	}
	found, err := s.AttrsAt(ctx, wanted)
	for _, c := range containers {
		for i := range c.Items {
			item := &c.Items[i]
			if r.blind {
				item.Slot = ""
			}
			if !r.touched[item.ID] {
				continue
			}
			id := strconv.FormatInt(item.ID, 10)
			slot, known := r.slots[item.ID]
			item.Slot = slot
			item.Version = 0
			item.Attrs = found[Moment{item.ID, seq}]
			if item.Attrs == nil {
				item.Attrs = noAttrs
				r.past.Unknown = append(r.past.Unknown, "items/"+id+"/attrs")
			}
			if !known && !r.blind {
				r.past.Unknown = append(r.past.Unknown, "items/"+id+"/slot")
			}
		}
	}
	r.past.Seq = seq
	return err
}

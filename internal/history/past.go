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
	// Unknown names the details that history no longer has, such as "docs/quest" or "items/77/attrs". They are left
	// empty.
	Unknown []string `json:"unknown"`
}

// holding is a holder's balance of a currency, or one of its stacks.
type holding struct {
	holder, asset string
	item          int64
}

// rewind gathers what it takes to turn an account's present state into its state at a target time.
type rewind struct {
	past Past
	// gained is the net change of each holding since the target time.
	gained map[holding]int64
	// lastBefore has each detail's last change up to the target time, and firstAfter its first change since.
	lastBefore, firstAfter map[string]Change
	// changedItems are the stacks that have changed since the target time.
	changedItems map[int64]bool
	// slots has the slot in which each stack last arrived, up to the target time.
	slots map[int64]string
	meter *Meter
	// sawCreation is set if history has the account's creation, and so its whole life.
	sawCreation bool
	// beforeJournal is set if the journal begins after the target time.
	beforeJournal bool
}

// newRewind starts from an account's present state, which is nil if the account does not exist.
func newRewind(id string, now *Account, at time.Time, meter *Meter) *rewind {
	if now == nil {
		now = &Account{
			ID:         id,
			Container:  Container{Balances: map[string]Amount{}},
			Containers: map[string]*Container{},
			Docs:       map[string]Doc{},
		}
	}
	return &rewind{
		past:         Past{Account: *now, At: Time{at}, Unknown: []string{}},
		gained:       map[holding]int64{},
		lastBefore:   map[string]Change{},
		firstAfter:   map[string]Change{},
		changedItems: map[int64]bool{},
		slots:        map[int64]string{},
		meter:        meter,
	}
}

// detailOf returns the name of the detail that a change sets, or "". A detail is a part of an account that a change
// replaces as a whole, unlike a balance.
func detailOf(c *Change) string {
	switch c.Op {
	case "put_doc", "delete_doc":
		return "docs/" + c.Name
	case "claim_name":
		return "name"
	case "freeze", "unfreeze":
		return "frozen"
	case "create_container", "update_container", "delete_container", "hold", "capture", "release", "expire":
		return "capacity/" + c.Holder
	case "create_account", "delete_account":
		return "account"
	}
	return ""
}

// AccountAt returns an account as it was at a time. It works back from the present, so it needs all history since
// that time.
func (s *Source) AccountAt(ctx context.Context, id string, at time.Time) (*Past, error) {
	now, err := s.Account(id, reply.AccountView{})
	if err != nil {
		return nil, err
	}
	r := newRewind(id, now, at, s.Meter)
	presentSeq := r.past.Seq
	r.past.Seq = 0
	r.past.Revision = 0

	// The journal is refreshed after the account is read, so it has every change that the account shows.
	s.Journal = s.Refresh()
	oldest := s.Journal.Oldest().Seq
	journalStart, _ := s.Journal.TimeAfter(oldest)
	seqAtTime := s.Journal.End.SeqAt(at.UnixMicro())
	startsLater := journalStart.IsZero() || journalStart.After(at)
	r.beforeJournal = oldest > 0 && startsLater && seqAtTime < oldest

	var gap *Gap // the latest gap that may lie after the target time
	// The rows that an account owns are no part of it, and do not raise its revision.
	err = s.Scan(ctx, Filter{Account: id, WithoutRows: true}, Range{Until: presentSeq}, func(tx *Transaction) error {
		if tx.Gap != nil {
			gap = tx.Gap
			return nil
		}
		if !tx.At.After(at) {
			gap = nil
		}
		return r.add(tx)
	})
	switch {
	case err != nil:
		return nil, err
	case gap != nil && r.beforeJournal && seqAtTime < gap.Last:
		return nil, fmt.Errorf("%w: seqs %d to %d may lie after that time: %s. "+
			"To see it, restore a backup from before that time", replay.ErrGone, gap.First, gap.Last, gap.Cause)
	case !r.existed(now != nil):
		return nil, fmt.Errorf("account %s at that time: %w", id, world.ErrNotFound)
	}

	r.restoreHoldings()
	r.restoreDetails()
	err = r.restoreItems(ctx, s)
	slices.Sort(r.past.Unknown)
	return &r.past, err
}

// existed reports whether the account existed at the target time.
func (r *rewind) existed(existsNow bool) bool {
	last, seenBefore := r.lastBefore["account"]
	next := r.firstAfter["account"]
	if next.Op == "create_account" || last.Op == "delete_account" {
		return false
	}
	return existsNow || seenBefore || next.Op != ""
}

// add records one of the account's transactions, and charges the meter for what it keeps.
func (r *rewind) add(tx *Transaction) error {
	later := tx.At.After(r.past.At.Time)
	if !later {
		r.past.Seq = tx.Seq
		r.past.Revision = tx.Seq
	}
	entries := r.entryCount()
	grown := 0
	for _, c := range tx.Changes {
		r.sawCreation = r.sawCreation || c.Op == "create_account"
		if later {
			grown += r.addLater(c)
		} else {
			grown += r.addEarlier(c, tx.FromSQL)
		}
	}
	return r.meter.Add(grown + (r.entryCount()-entries)*EntryBytes)
}

func (r *rewind) entryCount() int { return len(r.gained) + len(r.changedItems) + len(r.slots) }

// addEarlier records a change that is not after the target time. It returns by how many bytes the kept changes have
// grown, which may be negative.
func (r *rewind) addEarlier(c Change, fromSQL bool) (grown int) {
	arrivesAsStack := c.Item != 0 && !c.TopUp && c.Onto == 0
	if AccountOf(c.To) == r.past.ID && arrivesAsStack && !fromSQL {
		r.slots[c.Arrival()] = c.Slot
		return 0
	}
	detail := detailOf(&c)
	if replaced, seen := r.lastBefore[detail]; seen {
		grown = -replaced.Size()
	}
	r.lastBefore[detail] = c
	return grown + c.Size()
}

// addLater records a change after the target time. It returns by how many bytes the kept changes have grown.
func (r *rewind) addLater(c Change) (grown int) {
	r.changedItems[c.Item] = true
	if AccountOf(c.To) == r.past.ID {
		r.gained[holding{c.To, c.Currency + c.Kind, c.Arrival()}] += c.Amount + c.Quantity
	}
	if AccountOf(c.From) == r.past.ID && c.Op != "update_item" {
		r.gained[holding{c.From, c.Currency + c.Kind, c.Item}] -= c.Amount + c.Quantity
	}
	detail := detailOf(&c)
	if _, seen := r.firstAfter[detail]; seen {
		return 0
	}
	c.Value = nil // only that it happened matters
	r.firstAfter[detail] = c
	return c.Size()
}

// container returns one of the account's containers, and adds it if it has been deleted since the target time.
func (r *rewind) container(holder string) *Container {
	if r.past.Holder(holder) == nil {
		r.past.Containers[r.past.containerName(holder)] = &Container{Balances: map[string]Amount{}}
	}
	return r.past.Holder(holder)
}

// restoreHoldings subtracts what the account has gained since the target time.
func (r *rewind) restoreHoldings() {
	indexOf := map[holding]int{} // of each stack in its container's Items
	for holder, c := range r.past.Holders() {
		for i, item := range c.Items {
			indexOf[holding{holder, item.Kind, item.ID}] = i
		}
	}

	for h, gain := range r.gained {
		if gain == 0 {
			continue
		}
		c := r.container(h.holder)
		switch i, stillHeld := indexOf[h]; {
		case stillHeld:
			c.Items[i].Quantity -= gain
		case h.item != 0:
			c.Items = append(c.Items, Item{ID: h.item, Kind: h.asset, Quantity: -gain})
		default:
			c.Balances[h.asset] -= Amount(gain)
			if c.Balances[h.asset] == 0 {
				delete(c.Balances, h.asset)
			}
		}
	}
}

// dropDetails clears every detail and lists it as unknown, since only the journal has the history of details.
func (r *rewind) dropDetails() {
	p := &r.past
	p.Name = ""
	p.Frozen = false
	p.Docs = map[string]Doc{}
	p.Unknown = append(p.Unknown, "name", "frozen", "docs", "capacities", "slots")
	for holder, c := range p.Holders() {
		c.Capacity = nil
		hasItems := slices.ContainsFunc(c.Items, func(item Item) bool { return item.Quantity > 0 })
		if holder != p.ID && len(c.Balances) == 0 && !hasItems {
			delete(p.Containers, p.containerName(holder))
		}
	}
}

// restoreDetails sets each detail that has changed since the target time back to its last earlier value.
func (r *rewind) restoreDetails() {
	p := &r.past
	if _, deleted := r.firstAfter["account"]; deleted {
		// The deletion also cleared these details.
		r.firstAfter["name"] = Change{}
		r.firstAfter["frozen"] = Change{}
		r.firstAfter["capacity/"+p.ID] = Change{}
		p.System = r.lastBefore["account"].System
	}
	if r.beforeJournal {
		r.dropDetails()
		return
	}

	for detail, next := range r.firstAfter {
		last, known := r.lastBefore[detail]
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
				p.Docs[name] = Doc{Version: last.Version, Value: last.Value}
			}
		case "capacity":
			r.container(name).Capacity = last.Capacity
			known = known || world.IsHold(name) // a hold has no capacity
			if next.Op == "create_container" || next.Op == "hold" {
				delete(p.Containers, p.containerName(name))
				known = true
			}
		default:
			known = true
		}
		if !known && !r.sawCreation {
			p.Unknown = append(p.Unknown, detail)
		}
	}
}

// restoreItems drops empty stacks, sorts the others, and restores the attrs and slots of those that have changed
// since the target time.
func (r *rewind) restoreItems(ctx context.Context, s *Source) error {
	// The items may have got their attrs after the account's last change before the target time, so ask for the attrs
	// as of the target time itself.
	var wanted []Moment
	containers := slices.Collect(maps.Values(r.past.Holders()))
	seq := max(r.past.Seq, s.Journal.End.SeqAt(r.past.At.UnixMicro()))
	for _, c := range containers {
		c.Items = slices.DeleteFunc(append([]Item{}, c.Items...), func(item Item) bool { return item.Quantity == 0 })
		slices.SortFunc(c.Items, func(a, b Item) int { return cmp.Compare(a.ID, b.ID) })
		for _, item := range c.Items {
			if r.changedItems[item.ID] {
				wanted = append(wanted, Moment{item.ID, seq})
			}
		}
	}

	found, err := s.AttrsAt(ctx, wanted)
	for _, c := range containers {
		for i := range c.Items {
			item := &c.Items[i]
			if r.beforeJournal {
				item.Slot = ""
			}
			if !r.changedItems[item.ID] {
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
			if !known && !r.beforeJournal {
				r.past.Unknown = append(r.past.Unknown, "items/"+id+"/slot")
			}
		}
	}
	r.past.Seq = seq
	return err
}

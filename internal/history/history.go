// Package history answers questions about the past: what happened to an account or an item, and what an
// account held at a time. It reads the journal, and SQL for what that has lost.
package history

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// Tx is a line of the change feed, or with Gap set stands for history that is not to be had.
type Tx struct {
	Seq     uint64          `json:"seq,string,omitempty"`
	At      Time            `json:"at,omitzero"`
	Key     string          `json:"key"`
	Reason  string          `json:"reason"`
	Actor   string          `json:"actor"`
	Once    string          `json:"once,omitempty"`
	Meta    json.RawMessage `json:"meta,omitempty"`
	Changes []Change        `json:"changes"`
	// FromSQL marks one that has only its money and its items, and no slots.
	FromSQL bool `json:"from_sql,omitempty"`
	Gap     *Gap `json:"gap,omitempty"`
}

// Gap is a run of seqs.
type Gap struct {
	First uint64 `json:"first_seq,string"`
	Last  uint64 `json:"last_seq,string"`
	Cause string `json:"cause"`
}

// Time is spelled as the feed does.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return json.Marshal(replay.FormatTime(t.UnixMicro())) }

// Change is one thing that a transaction did. Without NewItem, Version and TopUp it is also the op that does that.
type Change struct {
	Op       string          `json:"op"`
	From     string          `json:"from,omitempty"`
	To       string          `json:"to,omitempty"`
	Currency string          `json:"currency,omitempty"`
	Kind     string          `json:"kind,omitempty"`
	Account  string          `json:"account,omitempty"`
	Holder   string          `json:"holder,omitempty"`
	Slot     string          `json:"slot,omitempty"`
	Name     string          `json:"name,omitempty"`
	Attrs    json.RawMessage `json:"attrs,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	Amount   int64           `json:"amount,string,omitempty"`
	Item     int64           `json:"item,string,omitempty"`
	Quantity int64           `json:"quantity,string,omitempty"`
	Onto     int64           `json:"onto,string,omitempty"`
	NewItem  int64           `json:"new_item,string,omitempty"`
	Version  int64           `json:"version,string,omitempty"`
	TopUp    bool            `json:"top_up,omitempty"`
	Capacity *int64          `json:"capacity,string,omitempty"`
	System   bool            `json:"system,omitempty"`
}

// Arrival returns the stack that a created or moved quantity ends in.
func (c *Change) Arrival() int64 { return cmp.Or(c.NewItem, c.Onto, c.Item) }

// AccountOf returns a holder's account.
func AccountOf(holder string) string {
	account, _, _ := strings.Cut(holder, "/")
	return account
}

func raw(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}

// Filter picks the changes to an account or to some items. The zero one picks all of the ledger's.
type Filter struct {
	Account string
	Items   map[int64]bool
}

func (f Filter) picks(c *world.Change) bool {
	switch {
	case f.Account != "":
		return c.Account == f.Account || AccountOf(c.From) == f.Account || AccountOf(c.To) == f.Account || AccountOf(c.Holder) == f.Account
	case f.Items != nil:
		return c.Item != 0 && (f.Items[c.Item] || f.Items[c.NewItem] || f.Items[c.Onto])
	}
	return true
}

// pick returns a transaction with those of its changes to the ledger that a filter picks, and nil if there is none.
// It also returns what it has charged for them.
func (s *Source) pick(from *replay.Committed, f Filter) (tx *Tx, charged int, err error) {
	if f.Account != "" && !from.MayName(f.Account) {
		return nil, 0, nil
	}
	var changes []Change
	err = from.EachChange(func(c *world.Change) error {
		if !c.InLedger || !f.picks(c) {
			return nil
		}
		change := CopyChange(c)
		changes = append(changes, change)
		charged += change.Size()
		return s.Meter.Add(change.Size())
	})
	if changes == nil {
		return nil, charged, err
	}
	own := strings.Clone
	return &Tx{
		Seq: from.Seq, At: Time{time.UnixMicro(from.TimeMicros)}, Key: own(from.Key), Reason: own(from.Reason), Actor: own(from.Actor),
		Once: own(from.Once), Meta: raw(from.Meta), Changes: changes,
	}, charged, err
}

// CopyChange returns a change that outlasts the call which gave it.
func CopyChange(c *world.Change) Change {
	own := strings.Clone
	change := Change{
		Op: c.Op, From: own(c.From), To: own(c.To), Currency: own(c.Currency), Kind: own(c.Kind), Account: own(c.Account), Holder: own(c.Holder),
		Slot: own(c.Slot), Name: own(c.Name), Attrs: raw(c.Attrs), Value: raw(c.Value),
		Amount: c.Amount, Item: c.Item, Quantity: c.Quantity, Onto: c.Onto, NewItem: c.NewItem, Version: c.Version, TopUp: c.TopUp, System: c.System,
	}
	if c.HasCapacity {
		change.Capacity = new(c.Capacity)
	}
	return change
}

// Source is a node's history as of one moment.
type Source struct {
	Journal replay.History
	SQL     *SQL // nil without a sink
	// Refresh returns the journal as it is by now.
	Refresh func() replay.History
	// These give the present: the pages of GET /v1/accounts/ID, all of one state, and the JSON of GET /v1/items/ID.
	ReadAccount func(id string, view reply.AccountView, fn func(page []byte) error) error
	ReadItem    func(id int64) ([]byte, error)
	Meter       *Meter
}

// Range is the transactions after a seq, from a time on, and unless Until is 0 up to that seq.
type Range struct {
	After, Until uint64
	Since        time.Time
}

// Scan gives the transactions that have changes which a filter picks, the oldest first, and the gaps among them.
func (s *Source) Scan(ctx context.Context, f Filter, r Range, fn func(*Tx) error) error {
	r.Until = min(cmp.Or(r.Until, s.Journal.End.Seq), s.Journal.End.Seq)
	oldest := s.Journal.Oldest().Seq
	if !r.Since.IsZero() {
		r.After = max(r.After, s.Journal.End.SeqAt(r.Since.UnixMicro()-1))
		if first, known := s.Journal.TimeAfter(oldest); known && first.Before(r.Since) {
			r.After = max(r.After, oldest)
		}
	}
	give := func(tx *Tx) error {
		if tx == nil || tx.Gap == nil && tx.At.Before(r.Since) {
			return nil
		}
		if err := ctx.Err(); err != nil { // a query that was cancelled is no gap
			return err
		}
		return fn(tx)
	}
	if last := min(oldest, r.Until); r.After < last {
		if err := s.SQL.scan(ctx, f, r.After, last, s.Journal.WhyGone, give); err != nil {
			return err
		}
	}
	if max(r.After, oldest) >= r.Until {
		return nil
	}
	return s.Journal.Each(max(r.After, oldest), r.Until, func(committed *replay.Committed) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		tx, charged, err := s.pick(committed, f)
		defer s.Meter.Remove(charged)
		if err != nil {
			return err
		}
		return give(tx)
	})
}

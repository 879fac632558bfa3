// Package history answers questions about the past: what happened to an account, an item or a table's rows, and what
// an account held at a given time.
//
// It reads the journal, and the sink's SQL tables for what the journal no longer has. History that neither has is
// reported as a Gap, and never silently skipped. What a search keeps in memory is charged to a Meter.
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

// Transaction is a committed transaction, in the format of a line of the change feed. If Gap is set, it stands instead
// for history that is not available.
type Transaction struct {
	Seq     uint64          `json:"seq,string,omitempty"`
	At      Time            `json:"at,omitzero"`
	Key     string          `json:"key"`
	Reason  string          `json:"reason"`
	Actor   string          `json:"actor"`
	Once    string          `json:"once,omitempty"`
	Meta    json.RawMessage `json:"meta,omitempty"`
	Changes []Change        `json:"changes"`
	// FromSQL marks a transaction that was read from SQL. It has only its changes to money, items and rows, and no
	// slots.
	FromSQL bool `json:"from_sql,omitempty"`
	Gap     *Gap `json:"gap,omitempty"`
}

// Gap is a range of seqs whose history is not available. Both ends are included.
type Gap struct {
	First uint64 `json:"first_seq,string"`
	Last  uint64 `json:"last_seq,string"`
	Cause string `json:"cause"`
}

// Time is a time that is marshalled in the format of the change feed.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return json.Marshal(replay.FormatTime(t.UnixMicro())) }

// Change is one thing that a transaction did. Without NewItem, Version, TopUp and Old, its JSON is also the op that
// makes that change, unless it is a hold's.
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
	Hold     string          `json:"hold,omitempty"`
	Table    string          `json:"table,omitempty"`
	Key      string          `json:"key,omitempty"`
	Owner    string          `json:"owner,omitempty"`
	Attrs    json.RawMessage `json:"attrs,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	// Old is the row that a change to a row replaced or deleted. It is nil for a new row.
	Old      *Row   `json:"old,omitempty"`
	Amount   int64  `json:"amount,string,omitempty"`
	Item     int64  `json:"item,string,omitempty"`
	Quantity int64  `json:"quantity,string,omitempty"`
	Onto     int64  `json:"onto,string,omitempty"`
	NewItem  int64  `json:"new_item,string,omitempty"`
	Version  int64  `json:"version,string,omitempty"`
	TopUp    bool   `json:"top_up,omitempty"`
	Capacity *int64 `json:"capacity,string,omitempty"`
	System   bool   `json:"system,omitempty"`
	// ExpiresAt is set for a new hold. A change that begins or ends a hold has the hold's source in From, and its
	// container in Holder.
	ExpiresAt Time `json:"expires_at,omitzero"`
	// IfVersion is set only in the ops of a revert's plan.
	IfVersion *int64 `json:"if_version,string,omitempty"`
}

// Arrival returns the id of the stack in which a created or moved quantity ends up.
func (c *Change) Arrival() int64 { return cmp.Or(c.NewItem, c.Onto, c.Item) }

// AccountOf returns the account that a holder is or belongs to.
func AccountOf(holder string) string {
	account, _, _ := strings.Cut(holder, "/")
	return account
}

// rawJSON converts text to a RawMessage, which is nil if text is empty.
func rawJSON(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}

// Filter selects the changes to an account, to some items or to a table. The zero Filter selects every change to the
// ledger.
type Filter struct {
	// Account also selects each change to a row that the account owned before or after it, unless WithoutRows is set.
	Account     string
	WithoutRows bool
	Items       map[int64]bool
	// Table selects the changes to all its rows, or only to the one whose key is Row.
	Table, Row string
	// HoldsAsSources reads the journal as EachChangeAtSource does.
	HoldsAsSources bool
}

// mayMatch is a quick test of a whole transaction, which can be wrong only by saying true.
func (f Filter) mayMatch(tx *replay.Committed) bool {
	if strings.ContainsAny(f.Account, `"\`) {
		return true // a row's old owner is stored in JSON, which escapes these
	}
	text := cmp.Or(f.Account, f.Row, f.Table)
	return text == "" || tx.MayMention(text)
}

func (f Filter) matches(c *world.Change) bool {
	switch {
	case f.Table != "":
		return c.Table == f.Table && (f.Row == "" || c.Key == f.Row)
	case f.Account != "" && c.Table != "":
		return !f.WithoutRows && (c.Owner == f.Account || oldOwner(c) == f.Account)
	case f.Account != "":
		holds := func(holder string) bool { return AccountOf(holder) == f.Account }
		return c.Account == f.Account || holds(c.From) || holds(c.To) || holds(c.Holder)
	case f.Items != nil:
		return c.Item != 0 && (f.Items[c.Item] || f.Items[c.NewItem] || f.Items[c.Onto])
	}
	return true
}

// copyMatching copies a transaction with only those changes to the ledger that match a filter. It returns nil if none
// does. It also returns the bytes that it charged to the meter, for the caller to release.
func (s *Source) copyMatching(from *replay.Committed, f Filter) (tx *Transaction, charged int, err error) {
	if !f.mayMatch(from) {
		return nil, 0, nil
	}
	var changes []Change
	copyIfMatching := func(c *world.Change) error {
		if !c.InLedger || !f.matches(c) {
			return nil
		}
		change := CopyChange(c)
		changes = append(changes, change)
		charged += change.Size()
		return s.Meter.Add(change.Size())
	}
	if f.HoldsAsSources {
		err = EachChangeAtSource(from, copyIfMatching)
	} else {
		err = from.EachChange(copyIfMatching)
	}
	if changes == nil {
		return nil, charged, err
	}
	return &Transaction{
		Seq:     from.Seq,
		At:      Time{time.UnixMicro(from.TimeMicros)},
		Key:     strings.Clone(from.Key),
		Reason:  strings.Clone(from.Reason),
		Actor:   strings.Clone(from.Actor),
		Once:    strings.Clone(from.Once),
		Meta:    rawJSON(from.Meta),
		Changes: changes,
	}, charged, err
}

// CopyChange returns a copy of c that shares no memory with it, and so stays valid after the callback that was given
// c has returned.
func CopyChange(c *world.Change) Change {
	change := Change{
		Op:       c.Op,
		From:     strings.Clone(c.From),
		To:       strings.Clone(c.To),
		Currency: strings.Clone(c.Currency),
		Kind:     strings.Clone(c.Kind),
		Account:  strings.Clone(c.Account),
		Holder:   strings.Clone(c.Holder),
		Slot:     strings.Clone(c.Slot),
		Name:     strings.Clone(c.Name),
		Table:    strings.Clone(c.Table),
		Key:      strings.Clone(c.Key),
		Owner:    strings.Clone(c.Owner),
		Old:      oldRow(c),
		Attrs:    rawJSON(c.Attrs),
		Value:    rawJSON(c.Value),
		Amount:   c.Amount,
		Item:     c.Item,
		Quantity: c.Quantity,
		Onto:     c.Onto,
		NewItem:  c.NewItem,
		Version:  c.Version,
		TopUp:    c.TopUp,
		System:   c.System,
	}
	if c.HasCapacity {
		change.Capacity = new(c.Capacity)
	}
	if isOfHold(c.Op) {
		change.Hold = change.Name
		change.Name = ""
	}
	if c.Op == "hold" {
		change.ExpiresAt = Time{time.UnixMicro(c.ExpiresMicros)}
	}
	return change
}

// Source is a node's history as of one moment.
type Source struct {
	Journal replay.History
	SQL     *SQL // nil without a sink
	// Refresh returns the journal as it is at the time of the call.
	Refresh func() replay.History
	// ReadAccount calls fn with each page of GET /v1/accounts/ID. All pages come from one state of the present world.
	ReadAccount func(id string, view reply.AccountView, fn func(page []byte) error) error
	// ReadItem returns the JSON of GET /v1/items/ID in the present world.
	ReadItem func(id int64) ([]byte, error)
	Meter    *Meter
}

// Range selects the transactions that come after the seq After and not before the time Since. Unless Until is 0, it
// ends with that seq.
type Range struct {
	After, Until uint64
	Since        time.Time
}

// Scan calls fn, oldest first, with each transaction in a range that has changes matching a filter, and with the gaps
// among those transactions.
func (s *Source) Scan(ctx context.Context, f Filter, r Range, fn func(*Transaction) error) error {
	r.Until = min(cmp.Or(r.Until, s.Journal.End.Seq), s.Journal.End.Seq)
	oldest := s.Journal.Oldest().Seq
	if !r.Since.IsZero() {
		r.After = max(r.After, s.Journal.End.SeqAt(r.Since.UnixMicro()-1))
		if first, known := s.Journal.TimeAfter(oldest); known && first.Before(r.Since) {
			r.After = max(r.After, oldest)
		}
	}

	emit := func(tx *Transaction) error {
		if tx == nil || (tx.Gap == nil && tx.At.Before(r.Since)) {
			return nil
		}
		if err := ctx.Err(); err != nil { // do not report a cancelled query as a gap
			return err
		}
		return fn(tx)
	}

	// SQL covers the part of the range that is older than the journal.
	if last := min(oldest, r.Until); r.After < last {
		if err := s.SQL.scan(ctx, f, r.After, last, s.Journal.WhyGone, emit); err != nil {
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
		tx, charged, err := s.copyMatching(committed, f)
		defer s.Meter.Remove(charged)
		if err != nil {
			return err
		}
		return emit(tx)
	})
}

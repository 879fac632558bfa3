package world

import (
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world/field"
)

// Change is an event in the form in which a projection, such as the SQL sink, reads it. A field that the event lacks
// is zero. A Change and its strings are valid only during the call that it is passed to.
type Change struct {
	Op string // the event's name, as in the feed

	From, To, Currency, Kind, Account, Holder, Slot, Name, Attrs, Value, Zone string
	// These are set for a row of a game table. Old is a JSON object with the owner, value and version that the row had
	// before, or is empty for a new row.
	Table, Key, Owner, Old string

	Amount, Item, Quantity, Onto, NewItem, Version, Capacity int64
	TopUp, System, HasCapacity                               bool
	// ExpiresMicros is set for a new hold. Each event of a hold has its source in From, its container in Holder, and
	// its name in Name.
	ExpiresMicros int64
	// InLedger is set for the changes to the ledger.
	InLedger bool

	// Entity and Position are set for a character that joins or leaves. Entity is also set for a structure.
	Entity   int64
	Position space.Vec
	// Plot is set for a change to the ground, whose place is Zone.
	Plot *Plot
	// Deployment is set for a deployment, and then no other field is but Op. Its seq is that of the change, and is 0 here.
	Deployment *Deployment
}

// EachChange calls fn for each of the transaction's events, in order. Each takes one seq.
func (tx *Transaction) EachChange(fn func(*Change) error) error {
	var e Event
	var c Change
	return tx.EachEvent(&e, func() error {
		c.setFrom(&e)
		return fn(&c)
	})
}

// setFrom replaces c with the change that an event makes.
func (c *Change) setFrom(e *Event) {
	*c = Change{
		Op:          eventSpecs[e.Kind].name,
		From:        e.Text[field.From],
		To:          e.Text[field.To],
		Currency:    e.Text[field.Currency],
		Kind:        e.Text[field.Kind],
		Account:     e.Text[field.Account],
		Holder:      e.Text[field.Holder],
		Slot:        e.Text[field.Slot],
		Name:        e.Text[field.Name],
		Attrs:       e.Text[field.Attrs],
		Value:       e.Text[field.Value],
		Amount:      e.Int[field.Amount],
		Item:        e.Int[field.Item],
		Quantity:    e.Int[field.Quantity],
		Onto:        e.Int[field.Onto],
		NewItem:     e.Int[field.NewItem],
		Version:     e.Int[field.Version],
		Capacity:    e.Int[field.Capacity],
		TopUp:       e.HasInt(field.TopUp),
		System:      e.HasInt(field.System),
		HasCapacity: e.HasInt(field.Capacity),
		InLedger:    e.Kind.InLedger(),
	}
	switch {
	case e.Kind == EventJoin || e.Kind == EventLeave:
		body, _ := DecodeBody(e.Text[field.Body])
		c.Entity = e.Int[field.Entity]
		c.Zone = e.Text[field.Zone]
		c.Position = body.Motion.Position
	case e.Text[field.Plot] != "":
		plot, _ := DecodePlot(e.Text[field.Plot])
		c.Entity = e.Int[field.Entity]
		c.Zone = e.Text[field.Zone]
		c.Plot = &plot
	case e.Kind == EventPutRow || e.Kind == EventDeleteRow:
		c.Table = e.Text[field.Table]
		c.Key = e.Text[field.Key]
		c.Owner = e.Text[field.Owner]
		c.Old = e.Text[field.Old]
	case e.Kind == EventDeploy:
		d := e.Deployment()
		*c = Change{Op: c.Op, Deployment: &d}
	case e.Kind == EventHold:
		c.ExpiresMicros = e.Int[field.Time]
	case e.Kind == EventCreateToken:
		c.Kind = "" // the event keeps the token's role there, and a projection takes any change with a kind for an item's
	}
}

// MayMention reports whether an event of the transaction may contain a text. It can be wrong only by saying true,
// and is much quicker than decoding the events.
func (tx *Transaction) MayMention(text string) bool {
	return strings.Contains(codec.View(tx.events), text)
}

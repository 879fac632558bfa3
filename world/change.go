package world

import (
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world/field"
)

// Change is an event, for a projection to read. A field that its op lacks is zero.
// It and its strings are valid only during the call that gives it.
type Change struct {
	Op string // as in the feed

	From, To, Currency, Kind, Account, Holder, Slot, Name, Attrs, Value, Zone string

	Amount, Item, Quantity, Onto, NewItem, Version, Capacity int64
	TopUp, System, HasCapacity                               bool
	// InLedger is set for those that the feed has.
	InLedger bool

	// These are of a character that joins or leaves.
	Entity   int64
	Position space.Vec
	// Plot is set for a change to the ground, whose place is Zone.
	Plot *Plot
}

// EachChange gives the transaction's events in order. Each takes one seq.
func (tx *Tx) EachChange(fn func(*Change) error) error {
	var e Event
	var c Change
	return tx.EachEvent(&e, func() error {
		c = Change{
			Op: eventSpecs[e.Kind].name, From: e.Text[field.From], To: e.Text[field.To], Currency: e.Text[field.Currency], Kind: e.Text[field.Kind],
			Account: e.Text[field.Account], Slot: e.Text[field.Slot], Name: e.Text[field.Name], Attrs: e.Text[field.Attrs], Value: e.Text[field.Value],
			Amount: e.Int[field.Amount], Item: e.Int[field.Item], Quantity: e.Int[field.Quantity], Onto: e.Int[field.Onto], NewItem: e.Int[field.NewItem],
			Version: e.Int[field.Version], TopUp: e.HasInt(field.TopUp), System: e.HasInt(field.System),
			Holder: e.Text[field.Holder], Capacity: e.Int[field.Capacity], HasCapacity: e.HasInt(field.Capacity), InLedger: e.Kind.InLedger(),
		}
		if e.Kind == EventJoin || e.Kind == EventLeave {
			body, _ := DecodeBody(e.Text[field.Body])
			c.Entity = e.Int[field.Entity]
			c.Zone = e.Text[field.Zone]
			c.Position = body.Motion.Position
		} else if e.Text[field.Plot] != "" {
			plot, _ := DecodePlot(e.Text[field.Plot])
			c.Entity = e.Int[field.Entity]
			c.Zone = e.Text[field.Zone]
			c.Plot = &plot
		} else if e.Kind == EventCreateToken {
			c.Kind = "" // it is the role, and a projection takes whatever has a kind for an item
		}
		return fn(&c)
	})
}

// MayName is false only if no event of the transaction has that text. It is much quicker than reading them.
func (tx *Tx) MayName(text string) bool { return strings.Contains(codec.View(tx.events), text) }

// Recount gives changes that would bring an empty projection to the world's state,
// sleepers included. Fetch is as for EachSleeper. Lost hears of one whose blob is damaged, which then has nothing.
func (w *World) Recount(cold ColdIndex, fetch func([]*Sleeper) error, lost func(account string, err error), fn func(*Change) error) (err error) {
	var c Change
	give := func(kind EventKind, change Change) {
		c.Op = eventSpecs[kind].name
		c = change
		if err == nil {
			err = fn(&c)
		}
	}
	giveDeleted := func(account string) error {
		give(EventCreateAccount, Change{Account: account})
		give(EventDeleteAccount, Change{Account: account})
		return err
	}
	if err := w.eachBuried(cold, giveDeleted); err != nil {
		return err
	}
	w.scan(holderTable, nil, func(key, value []byte) bool {
		if h := decodeHolder(codec.View(key[8:]), value); h.flags&flagDeleted != 0 {
			err = giveDeleted(h.name)
		} else if !isContainer(h.name) {
			w.recountAccount(h.name, w.readAccountData(h), give)
		}
		return err == nil
	})
	w.recountGround(give)
	if err != nil {
		return err
	}
	return w.EachSleeper(cold, fetch, func(s *Sleeper) error {
		b, openErr := w.openBlob(s)
		if errors.Is(openErr, ErrBlobDamaged) {
			b = &accountData{}
			lost(s.Account, openErr)
		} else if openErr != nil {
			return openErr
		}
		w.recountAccount(s.Account, b, give)
		give(EventHibernate, Change{Account: s.Account})
		return err
	})
}

func (w *World) recountAccount(id string, b *accountData, give func(EventKind, Change)) {
	give(EventCreateAccount, Change{Account: id, System: b.flags&flagSystem != 0})
	if b.flags&flagFrozen != 0 {
		give(EventFreeze, Change{Account: id})
	}
	if b.name != "" {
		give(EventClaimName, Change{Account: id, Name: b.name})
	}
	for _, d := range b.docs {
		give(EventPutDoc, Change{Account: id, Name: d.name, Version: d.version, Value: d.value})
	}
	for _, row := range b.characters {
		c := decodeCharacter(codec.Unview(row[1]))
		give(EventLeave, Change{Account: id, Name: row[0], Entity: c.Entity, Zone: c.Zone, Position: c.Body.Motion.Position})
	}
	if p, online := w.Player(id); online {
		e, _ := w.Entity(p.Entity)
		give(EventJoin, Change{Account: id, Name: p.Character, Entity: e.ID, Zone: e.Zone, Position: e.Body.At(w.clockMillis)})
	}
	for _, c := range b.containers {
		holder := c.holder(id)
		for _, held := range c.balances {
			give(EventMint, Change{To: holder, Currency: w.catalog.Currencies[held.currency].Name, Amount: held.amount})
		}
		for _, s := range c.stacks {
			give(EventCreateItem, Change{To: holder, Item: s.id, Kind: w.catalog.Items[s.kind].Name, Quantity: s.quantity, Slot: s.slot, Attrs: s.attrs})
		}
	}
}

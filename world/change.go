package world

import (
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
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
	var e event
	var c Change
	return tx.eachEvent(&e, func() error {
		c = Change{
			Op: events[e.kind].name, From: e.text[fFrom], To: e.text[fTo], Currency: e.text[fCurrency], Kind: e.text[fKind],
			Account: e.text[fAccount], Slot: e.text[fSlot], Name: e.text[fName], Attrs: e.text[fAttrs], Value: e.text[fValue],
			Amount: e.num[fAmount], Item: e.num[fItem], Quantity: e.num[fQuantity], Onto: e.num[fOnto], NewItem: e.num[fNewItem],
			Version: e.num[fVersion], TopUp: e.hasNum(fTopUp), System: e.hasNum(fSystem),
			Holder: e.text[fHolder], Capacity: e.num[fCapacity], HasCapacity: e.hasNum(fCapacity), InLedger: e.kind.inLedger(),
		}
		if e.kind == evJoin || e.kind == evLeave {
			body, _ := decodeBody(e.text[fBody])
			c.Entity = e.num[fEntity]
			c.Zone = e.text[fZone]
			c.Position = body.Motion.Position
		} else if e.text[fPlot] != "" {
			plot, _ := decodePlot(e.text[fPlot])
			c.Entity = e.num[fEntity]
			c.Zone = e.text[fZone]
			c.Plot = &plot
		} else if e.kind == evCreateToken {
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
	give := func(kind eventKind, change Change) {
		c.Op = events[kind].name
		c = change
		if err == nil {
			err = fn(&c)
		}
	}
	giveDeleted := func(account string) error {
		give(evCreateAccount, Change{Account: account})
		give(evDeleteAccount, Change{Account: account})
		return err
	}
	if err := w.eachBuried(cold, giveDeleted); err != nil {
		return err
	}
	w.scan(holderTable, nil, func(key, value []byte) bool {
		if h := decodeHolder(codec.View(key[8:]), value); h.flags&flagDeleted != 0 {
			err = giveDeleted(h.name)
		} else if !isContainer(h.name) {
			w.recountAccount(h.name, w.gather(h), give)
		}
		return err == nil
	})
	w.recountGround(give)
	if err != nil {
		return err
	}
	return w.EachSleeper(cold, fetch, func(s *Sleeper) error {
		b, openErr := w.open(s)
		if errors.Is(openErr, ErrBlobDamaged) {
			b = &belongings{}
			lost(s.Account, openErr)
		} else if openErr != nil {
			return openErr
		}
		w.recountAccount(s.Account, b, give)
		give(evHibernate, Change{Account: s.Account})
		return err
	})
}

func (w *World) recountAccount(id string, b *belongings, give func(eventKind, Change)) {
	give(evCreateAccount, Change{Account: id, System: b.flags&flagSystem != 0})
	if b.flags&flagFrozen != 0 {
		give(evFreeze, Change{Account: id})
	}
	if b.name != "" {
		give(evClaimName, Change{Account: id, Name: b.name})
	}
	for _, d := range b.docs {
		give(evPutDoc, Change{Account: id, Name: d.name, Version: d.version, Value: d.value})
	}
	for _, row := range b.characters {
		c := decodeCharacter(codec.Unview(row[1]))
		give(evLeave, Change{Account: id, Name: row[0], Entity: c.Entity, Zone: c.Zone, Position: c.Body.Motion.Position})
	}
	if p, online := w.Player(id); online {
		e, _ := w.Entity(p.Entity)
		give(evJoin, Change{Account: id, Name: p.Character, Entity: e.ID, Zone: e.Zone, Position: e.Body.At(w.clockMillis)})
	}
	for _, c := range b.containers {
		holder := c.holder(id)
		for _, held := range c.balances {
			give(evMint, Change{To: holder, Currency: w.catalog.Currencies[held.currency].Name, Amount: held.amount})
		}
		for _, s := range c.stacks {
			give(evCreateItem, Change{To: holder, Item: s.id, Kind: w.catalog.Items[s.kind].Name, Quantity: s.quantity, Slot: s.slot, Attrs: s.attrs})
		}
	}
}

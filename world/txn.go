package world

import (
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Txn is the transaction that a working world is executing. Ops and the game's handlers change the world through it.
// A world has one Txn, which is reused with its slices for each transaction.
type Txn struct {
	*World
	cold Cold

	opIndex   int    // the position of the running op, or -1
	result    Result // of the running op
	firstLots []Lot  // the first item in each op's result, which "$N" refers to

	// These are the encoded parts of the transaction so far.
	answer  []byte
	events  []byte
	notices []byte

	body                []byte // scratch space for an encoded body
	rowJSON, oldRowJSON []byte // scratch space for the values in a row's event
	once                string // the request's once key
	reverting           bool   // the transaction is a revert, so frozen accounts and full containers do not stop it
	ignoresCaps         bool   // see SetIgnoresCaps
	stacksScanned       int
	// settling is the account that deletion hooks or a deploy step are running for. It can pay out even if frozen.
	settling string

	// These are what checkEndState looks at.
	changedHolders   []changedHolder
	savepointHolders int // where the innermost savepoint's part of changedHolders begins
	slotUses         []slotUse
	excused          []int64 // the holder's number, for each stack that has returned from a hold

	sources []stack // the parts of stacks that the running op takes or fills

	bounds        bounds
	hasAllowance  bool // the bounds are an allowance, which is lower than the limits
	overAllowance bool
	deleting      bool // the transaction is emptying an account in order to delete it

	// These are running totals over all transactions. See World.Work and World.BytesChanged.
	work, bytes int
}

// startTxn resets the world's Txn for a new transaction, and returns it.
func (w *World) startTxn(cold Cold) *Txn {
	w.begin()
	t := &w.txn
	t.World = w
	t.cold = cold
	t.opIndex = -1
	t.stacksScanned = 0
	t.savepointHolders = 0
	t.firstLots = t.firstLots[:0]
	t.events = t.events[:0]
	t.changedHolders = t.changedHolders[:0]
	t.slotUses = t.slotUses[:0]
	t.excused = t.excused[:0]
	t.answer = append(t.answer[:0], answerSuccess)
	t.notices = t.notices[:0]
	t.once = ""
	t.reverting = false
	t.ignoresCaps = false
	t.settling = ""
	t.bounds = txLimits
	t.hasAllowance = false
	t.overAllowance = false
	t.deleting = false
	return t
}

// SetIgnoresCaps says whether a transfer or a mint may take a balance beyond its currency's max. It returns the setting
// that it replaces.
func (t *Txn) SetIgnoresCaps(ignores bool) (before bool) {
	before = t.ignoresCaps
	t.ignoresCaps = ignores
	return before
}

// newEvent begins an event. A transaction builds one event at a time, so this overwrites the previous one.
func (t *Txn) newEvent(kind EventKind) *Event {
	t.event = Event{Kind: kind}
	return &t.event
}

// eventFrom is newEvent for an event that begins with those of an op's fields that are in set.
func (t *Txn) eventFrom(kind EventKind, op *field.Record, set field.Set) *Event {
	t.event = Event{Kind: kind, Record: *op}
	t.event.Has &= set
	return &t.event
}

// emit adds an event to the transaction and applies it. It encodes the event and applies what it decodes again,
// so that the working world sees exactly what the committed world will.
func (t *Txn) emit(e *Event) error {
	t.checkWritable()
	start := len(t.events)
	t.events = e.encode(t.events)
	if t.exceeds(&t.bounds) {
		if err := t.overBounds(); err != nil {
			t.events = t.events[:start]
			return err
		}
	}
	t.work++
	r := codec.NewReader(t.events[start:])
	e.decode(&r)
	return t.apply(e)
}

func (t *Txn) accountEvent(kind EventKind, account string) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Account, account)
	return e
}

func (t *Txn) namedEvent(kind EventKind, name string) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Name, name)
	return e
}

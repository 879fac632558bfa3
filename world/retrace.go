package world

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/world/field"
)

// Trace is what a restore needs to know of a left-out transaction to write its exact request, beyond the changes that
// the feed has.
type Trace struct {
	// Steps are the events that an exact op can repeat, in order.
	Steps []Step
	// FirstSceneEvent names the first event that changed an entity, a zone or the ground, which no op can repeat.
	// Motion does not count, nor does a player's leaving.
	FirstSceneEvent string
	// ChangesRules is set if the transaction changed the catalog or declared a type.
	ChangesRules bool
	// Revert is the transaction's record of what it undid, if it is a revert.
	Revert string
	// Answer is the blob for the op "answer", if the transaction has a key.
	Answer []byte
}

// Step describes one event of a Trace. Its strings are copies.
type Step struct {
	// Event is the event's position in the transaction.
	Event int
	// Was is the fingerprint of what the event replaced, if its kind replaces anything.
	Was string
	// Once is the once key that the event used up, if it is a handler's.
	Once string
	// Timer is the timer that the event set or ended. For one that it set, TypeSum stands for the timer's Type.
	Timer   *Timer
	TypeSum string
	// Hold is the hold that the event begins, takes from or ends. GivesBack is set if the event returns a whole stack
	// or some money to where a release would put it.
	Hold      *LiveHold
	GivesBack bool
	// OverCap is set if the event took a balance beyond its currency's max, as a game or a revert may.
	OverCap bool
	// Progress is set if the event records the progress of a deploy step.
	Progress *StepProgress
}

// changesScene reports whether an event of this kind counts for Trace.FirstSceneEvent.
func (k EventKind) changesScene() bool {
	switch k {
	case EventSpawn, EventHandoff, EventDespawn, EventSetComponent, EventRemoveComponent,
		EventJoinGroup, EventLeaveGroup, EventJoin, EventOpenInstance, EventCloseInstance,
		EventEditCell, EventRestoreCell, EventBuild, EventDemolish:
		return true
	}
	return false
}

// Retrace is Apply for a working copy that follows the history which a restore leaves out. It also returns the
// transaction's trace. The copy drops its cold rows as they pile up, so they must not be read.
func (w *World) Retrace(tx *Transaction) (trace Trace, err error) {
	w.begin()
	position := 0
	err = tx.EachEvent(&w.event, func() error {
		w.traceEvent(&trace, position)
		position++
		return w.apply(&w.event)
	})
	if err != nil {
		return trace, fmt.Errorf("apply the transaction after seq %d: %w", w.txStart, err)
	}
	if tx.Key != "" {
		trace.Answer = slices.Concat(tx.hash[:], tx.answer)
	}
	w.finish(tx)
	const keptBytes = 16 << 20
	if w.RecentBytes() > keptBytes {
		w.SealRecent()
		w.Evict(w.seq)
	}
	return trace, nil
}

// traceEvent adds w.event to a trace. It must come before the event is applied, to see what the event replaces.
func (w *World) traceEvent(trace *Trace, position int) {
	e := &w.event
	isTimer := e.Kind == EventSetTimer || e.Kind == EventEndTimer
	// A timer whose owner has a '/' belongs to an instance, and so to the scene.
	if e.Kind.changesScene() || isTimer && isContainer(e.Text[field.Account]) {
		if trace.FirstSceneEvent == "" {
			trace.FirstSceneEvent = eventSpecs[e.Kind].name
		}
		return
	}
	if e.Kind.SetsCatalog() || e.Kind == EventDeclare {
		trace.ChangesRules = true
	}
	if e.Kind == EventRevert {
		trace.Revert = strings.Clone(e.Text[field.Value])
	}
	isProgress := e.Kind == EventAdvanceStep || e.Kind == EventFinishStep
	if !e.Kind.InLedger() && !isTimer && !isProgress && e.Kind != EventOnce {
		return
	}

	step := Step{Event: position}
	step.Was, _ = w.fingerprintTarget(e.Kind, &e.Record)
	if e.Kind == EventOnce {
		step.Once = strings.Clone(e.Text[field.Key])
	}
	if isTimer {
		step.Timer = &Timer{
			TimerID: TimerID{
				Account: strings.Clone(e.Text[field.Account]),
				Name:    strings.Clone(e.Text[field.Name]),
				Key:     strings.Clone(e.Text[field.Key]),
			},
			DueMicros: e.Int[field.Time],
			Tries:     e.Int[field.Tries],
			Data:      strings.Clone(e.Text[field.Blob]),
		}
	}
	if e.Kind == EventSetTimer {
		step.TypeSum = w.typeSum(e.Int[field.Type])
	}
	if isProgress {
		step.Progress = &StepProgress{
			Table:   strings.Clone(e.Text[field.Table]),
			Cursor:  strings.Clone(e.Text[field.Key]),
			Visited: e.Int[field.Number],
		}
	}
	step.OverCap = w.passesCap(e)
	w.traceHold(&step)
	trace.Steps = append(trace.Steps, step)
}

// passesCap reports whether an event that has yet to be applied takes a balance beyond its currency's max.
func (w *World) passesCap(e *Event) bool {
	if e.Kind != EventTransfer && e.Kind != EventMint {
		return false
	}
	currency, known := w.catalog.currency[e.Text[field.Currency]]
	to, found := w.holder(e.Text[field.To])
	return known && found && e.Int[field.Amount] > w.catalog.Currencies[currency].Max-to.balance(currency)
}

// traceHold completes the step of w.event, if that concerns a hold.
func (w *World) traceHold(step *Step) {
	e := &w.event
	from := e.Text[field.From]
	account, name, takesFromHold := SplitHold(from)
	switch {
	case e.Kind == EventHold:
		step.Hold = &LiveHold{From: strings.Clone(from), ExpiresMicros: e.Int[field.Time]}
	case e.Kind.IsOfHold():
		hold, _ := w.Hold(account, e.Text[field.Hold])
		step.Hold = &hold
	case takesFromHold:
		hold, _ := w.Hold(account, name)
		step.Hold = &hold
		step.GivesBack = e.Text[field.To] == w.holderOrAccount(hold.From) && !e.HasInt(field.NewItem)
	}
}

// NewKeyFloor returns the date in Unix seconds before which the transaction forgets keys, or 0 if it forgets none.
func (tx *Transaction) NewKeyFloor() (floor int64) {
	if tx.Key != "" || tx.eventCount != 1 {
		return 0
	}
	var e Event
	_ = tx.EachEvent(&e, func() error { // it was applied, so it can be read
		if e.Kind == EventForgetKeys {
			floor = time.UnixMicro(e.Int[field.Time]).Unix()
		}
		return nil
	})
	return floor
}

// RemembersKey reports whether a request with this key would get an earlier answer, or a conflict.
func (w *World) RemembersKey(cold Cold, key string) (bool, error) {
	coldRowKey := appendColdKey(nil, coldKey, key)
	row, err := layeredCold{w, cold}.Get(coldRowKey)
	return len(row) > 0 && !IsForgotten(coldRowKey, row, w.KeyFloor()), err
}

// TakeRules gives a working copy the catalog and the stored types of a later state of the same world.
func (w *World) TakeRules(later *World) {
	w.planIndexWork(later.catalog)
	w.catalog = later.catalog
	for id, found := w.nextIndexWork(); found; id, found = w.nextIndexWork() {
		w.begin() // nothing undoes this, so the undo log need not grow
		w.stepIndex(id, IndexStepRows)
	}
	w.tables[typeTable] = later.tables[typeTable].Clone()
}

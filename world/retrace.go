package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/world/field"
)

// Trace is what an exact request needs of a transaction, beyond the changes that the feed has.
type Trace struct {
	// Steps are its events that an exact op can repeat, in order.
	Steps []Step
	// Scene names its first event that changed an entity, a zone or the ground, which no op can repeat.
	// Motion does not count, nor does a player's leaving.
	Scene string
	// Rules is set if it changed the catalog or declared a type.
	Rules bool
	// Revert is its record, if it is a revert.
	Revert string
	// Answer is the blob of the op "answer", if a key remembers it.
	Answer []byte
}

// Step is one event. Its strings are copies.
type Step struct {
	// Event is its position in the transaction.
	Event int
	// Was is the fingerprint of what it replaced, if its kind replaces anything.
	Was string
	// Once is the once that it used up, if it is a handler's once.
	Once string
	// Timer is the one that it set or ended. TypeSum stands for the Type of one that it set.
	Timer   *Timer
	TypeSum string
}

// changesScene reports whether events of this kind are those of Trace.Scene.
func (k EventKind) changesScene() bool {
	switch k {
	case EventSpawn, EventHandoff, EventDespawn, EventSetComponent, EventRemoveComponent, EventJoinGroup, EventLeaveGroup, EventJoin,
		EventOpenInstance, EventCloseInstance, EventEditCell, EventRestoreCell, EventBuild, EventDemolish:
		return true
	}
	return false
}

// Retrace is Apply for a working copy that follows the history which a restore leaves out. The copy keeps no cold rows.
func (w *World) Retrace(tx *Tx) (trace Trace, err error) {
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
		w.Seal()
		w.Evict(w.seq)
	}
	return trace, nil
}

func (w *World) traceEvent(trace *Trace, position int) {
	e := &w.event
	isTimer := e.Kind == EventSetTimer || e.Kind == EventEndTimer
	// An instance's timer goes with the instance.
	if e.Kind.changesScene() || isTimer && isContainer(e.Text[field.Account]) {
		if trace.Scene == "" {
			trace.Scene = eventSpecs[e.Kind].name
		}
		return
	}
	if e.Kind == EventCatalog || e.Kind == EventDeclare {
		trace.Rules = true
	}
	if e.Kind == EventRevert {
		trace.Revert = strings.Clone(e.Text[field.Value])
	}
	if !e.Kind.InLedger() && !isTimer && e.Kind != EventOnce {
		return
	}
	step := Step{Event: position}
	step.Was, _ = w.fingerprintTarget(e.Kind, &e.Record)
	if e.Kind == EventOnce {
		step.Once = strings.Clone(e.Text[field.Key])
	}
	if isTimer {
		id := TimerID{strings.Clone(e.Text[field.Account]), strings.Clone(e.Text[field.Name]), strings.Clone(e.Text[field.Key])}
		step.Timer = &Timer{TimerID: id, DueMicros: e.Int[field.Time], Tries: e.Int[field.Tries], Data: strings.Clone(e.Text[field.Blob])}
	}
	if e.Kind == EventSetTimer {
		step.TypeSum = w.typeSum(e.Int[field.Type])
	}
	trace.Steps = append(trace.Steps, step)
}

// TakeRules gives a working copy the catalog and the stored types of a later state of the same world.
func (w *World) TakeRules(later *World) {
	w.catalog = later.catalog
	w.tables[typeTable] = later.tables[typeTable].Clone()
}

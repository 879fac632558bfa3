package world

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Event is one change to the world, and takes one seq. It says in full what happened, with names and not indexes,
// so the feed and SQL need no state to read it.
//
// It is stored as one byte for its kind, and then its record.
type Event struct {
	Kind EventKind
	field.Record
}

// EventKind says which change an event makes. The numbers are a stored format: add a new kind at the end of the list,
// and give it a row in eventSpecs.
type EventKind uint8

// The kinds of event.
const (
	EventCatalog EventKind = iota

	// These change the ledger, and are in the feed.

	EventCreateAccount
	EventDeleteAccount
	EventCreateContainer
	EventUpdateContainer
	EventDeleteContainer
	EventMint
	EventBurn
	EventTransfer
	EventCreateItem
	EventMoveItem
	EventDestroyItem
	EventUpdateItem
	EventPutDoc
	EventDeleteDoc
	EventClaimName
	EventFreeze
	EventUnfreeze

	// These take an account out of memory, and bring it back.

	EventHibernate
	EventVault
	EventWake

	// These change the game's clock, entities and zones.

	EventTick
	EventSpawn
	EventMove
	EventHandoff
	EventDespawn
	EventDeclare
	EventSetComponent
	EventRemoveComponent
	EventJoinGroup
	EventLeaveGroup
	EventJoin
	EventLeave
	EventSetZone
	EventOpenInstance
	EventCloseInstance

	// These change timers, once keys and sessions.

	EventSetTimer
	EventEndTimer
	EventOnce
	EventLogin
	EventCommand

	// These change the ground.

	EventMapChunk
	EventEditCell
	EventRestoreCell
	EventBuild
	EventDemolish

	// These record what an operator does.

	EventCreateToken
	EventRevokeToken
	EventDisableCommand
	EventEnableCommand
	EventRevert
	EventConfirmToken

	// These move deleted accounts and sleepers' timers between hot and cold rows.

	EventBury
	EventStoreTimers
	EventLoadTimers
	EventPutRow
	EventDeleteRow
	EventIndexStep

	// These begin and end a hold. The goods move by the events around them.
	EventHold
	EventCapture
	EventRelease
	EventExpire

	EventForgetKeys

	// EventSkip stands for an op of a restore list's line that a hold's expiry has left nothing to do.
	EventSkip

	// EventLinger begins or ends the time for which a player stays in the world after its session has ended.
	EventLinger

	// These record the progress of a deploy step.
	EventAdvanceStep
	EventFinishStep

	// These store a piece of a large deployment's files, and then make the deployment.
	EventDeployFile
	EventDeploy

	eventKindCount
)

// String returns the name that the feed and the journal's dump give the kind.
func (k EventKind) String() string { return eventSpecs[k].name }

// InLedger reports whether events of this kind change the ledger.
func (k EventKind) InLedger() bool { return eventSpecs[k].inLedger }

// SetsCatalog reports whether events of this kind replace the catalog.
func (k EventKind) SetsCatalog() bool { return k == EventCatalog || k == EventDeploy }

// InFeed reports whether the feed has the event: it changes the ledger, or is a deployment to a running world.
func (e *Event) InFeed() bool {
	return e.Kind.InLedger() || e.Kind == EventDeploy && e.Deployment().IsLive()
}

// eventSpec describes one kind of event.
type eventSpec struct {
	name     string
	inLedger bool
	// apply changes the rows. It checks the invariants that no rule may break, but it checks no rule: rules belong to
	// the ops, and can change without changing what an old journal means.
	apply func(*World, *Event) error
}

// These make the rows of eventSpecs readable.
const (
	inLedger    = true
	notInLedger = false
)

// eventSpecs has a row for each kind of event.
var eventSpecs = [eventKindCount]eventSpec{
	EventCatalog:         {"set_catalog", notInLedger, (*World).applyCatalog},
	EventCreateAccount:   {"create_account", inLedger, (*World).applyCreateAccount},
	EventDeleteAccount:   {"delete_account", inLedger, onAccount((*World).applyDeleteAccount)},
	EventCreateContainer: {"create_container", inLedger, (*World).applyCreateContainer},
	EventUpdateContainer: {"update_container", inLedger, (*World).applyUpdateContainer},
	EventDeleteContainer: {"delete_container", inLedger, (*World).applyDeleteContainer},
	EventMint:            {"mint", inLedger, (*World).applyMoney},
	EventBurn:            {"burn", inLedger, (*World).applyMoney},
	EventTransfer:        {"transfer", inLedger, (*World).applyMoney},
	EventCreateItem:      {"create_item", inLedger, (*World).applyCreateItem},
	EventMoveItem:        {"move_item", inLedger, onItem((*World).applyMoveItem)},
	EventDestroyItem:     {"destroy_item", inLedger, onItem((*World).applyDestroyItem)},
	EventUpdateItem:      {"update_item", inLedger, onItem((*World).applyUpdateItem)},
	EventPutDoc:          {"put_doc", inLedger, onAccount((*World).applyPutDoc)},
	EventDeleteDoc:       {"delete_doc", inLedger, onAccount((*World).applyDeleteDoc)},
	EventClaimName:       {"claim_name", inLedger, onAccount((*World).applyClaimName)},
	EventFreeze:          {"freeze", inLedger, onAccount((*World).applyFreeze)},
	EventUnfreeze:        {"unfreeze", inLedger, onAccount((*World).applyFreeze)},
	EventHibernate:       {"hibernate", notInLedger, (*World).applyHibernate},
	EventVault:           {"vault", notInLedger, (*World).applyVault},
	EventWake:            {"wake", notInLedger, (*World).applyWake},
	EventTick:            {"tick", notInLedger, (*World).applyTick},
	EventSpawn:           {"spawn", notInLedger, (*World).applySpawn},
	EventMove:            {"move", notInLedger, onEntity((*World).applyMove)},
	EventHandoff:         {"handoff", notInLedger, onEntity((*World).applyHandoff)},
	EventDespawn:         {"despawn", notInLedger, onEntity((*World).applyDespawn)},
	EventDeclare:         {"declare", notInLedger, (*World).applyDeclare},
	EventSetComponent:    {"set_component", notInLedger, (*World).applySetComponent},
	EventRemoveComponent: {"remove_component", notInLedger, onEntity((*World).applyRemoveComponent)},
	EventJoinGroup:       {"join_group", notInLedger, onEntity((*World).applyGroup)},
	EventLeaveGroup:      {"leave_group", notInLedger, onEntity((*World).applyGroup)},
	EventJoin:            {"join", notInLedger, (*World).applyJoin},
	EventLeave:           {"leave", notInLedger, (*World).applyLeave},
	EventSetZone:         {"set_zone", notInLedger, (*World).applySetZone},
	EventOpenInstance:    {"open_instance", notInLedger, (*World).applyOpenInstance},
	EventCloseInstance:   {"close_instance", notInLedger, (*World).applyCloseInstance},
	EventSetTimer:        {"set_timer", notInLedger, (*World).applySetTimer},
	EventEndTimer:        {"end_timer", notInLedger, (*World).applyEndTimer},
	EventOnce:            {"once", notInLedger, (*World).applyOnce},
	EventLogin:           {"login", notInLedger, (*World).applyLogin},
	EventCommand:         {"command", notInLedger, (*World).applyCommand},
	EventMapChunk:        {"map_chunk", notInLedger, (*World).applyMapChunk},
	EventEditCell:        {"edit_cell", notInLedger, (*World).applyEditCell},
	EventRestoreCell:     {"restore_cell", notInLedger, (*World).applyEditCell},
	EventBuild:           {"build", notInLedger, onEntity((*World).applyBuild)},
	EventDemolish:        {"demolish", notInLedger, (*World).applyDemolish},
	EventCreateToken:     {"create_token", notInLedger, (*World).applyCreateToken},
	EventRevokeToken:     {"revoke_token", notInLedger, (*World).applyRevokeToken},
	EventDisableCommand:  {"disable_command", notInLedger, (*World).applySwitch},
	EventEnableCommand:   {"enable_command", notInLedger, (*World).applySwitch},
	EventRevert:          {"revert", notInLedger, (*World).applyRevert},
	EventConfirmToken:    {"confirm_token", notInLedger, (*World).applyConfirmToken},
	EventBury:            {"bury", notInLedger, (*World).applyBury},
	EventStoreTimers:     {"store_timers", notInLedger, (*World).applyStoreTimers},
	EventLoadTimers:      {"load_timers", notInLedger, (*World).applyLoadTimers},
	EventPutRow:          {"put_row", inLedger, (*World).applyPutRow},
	EventDeleteRow:       {"delete_row", inLedger, (*World).applyDeleteRow},
	EventIndexStep:       {"index_step", notInLedger, (*World).applyIndexStep},
	EventHold:            {"hold", inLedger, (*World).applyHold},
	EventCapture:         {"capture", inLedger, (*World).applyEndHold},
	EventRelease:         {"release", inLedger, (*World).applyEndHold},
	EventExpire:          {"expire", inLedger, (*World).applyEndHold},
	EventForgetKeys:      {"forget_keys", notInLedger, (*World).applyForgetKeys},
	EventSkip:            {"skip", notInLedger, (*World).applySkip},
	EventLinger:          {"linger", notInLedger, (*World).applyLinger},
	EventAdvanceStep:     {"advance_step", notInLedger, (*World).applyStepProgress},
	EventFinishStep:      {"finish_step", notInLedger, (*World).applyStepProgress},
	EventDeployFile:      {"deploy_file", notInLedger, (*World).applyDeployFile},
	EventDeploy:          {"deploy", notInLedger, (*World).applyDeploy},
}

var (
	errNoHolder = errors.New("there is no such holder")
	errTaken    = errors.New("the id is taken or cannot be one")
	errNotEmpty = errors.New("it still holds something")
)

func (e *Event) encode(dst []byte) []byte {
	dst = append(dst, byte(e.Kind))
	return e.Append(dst)
}

func (e *Event) decode(r *codec.Reader) {
	kind := r.Uint()
	if kind >= uint64(eventKindCount) {
		r.Fail()
		return
	}
	e.Kind = EventKind(kind)
	e.Read(r)
}

// apply gives an event the next seq and changes the rows. Every event of Execute and of Apply comes through here.
func (w *World) apply(e *Event) error {
	w.seq++
	if err := eventSpecs[e.Kind].apply(w, e); err != nil {
		return fmt.Errorf("event %d, %s %.300s: %w", w.seq, e.Kind, e.Describe(), err)
	}
	if w.observer != nil {
		w.observer.EventApplied(w, e)
	}
	return nil
}

package world

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// An event says what happened in full, by name, so the feed and SQL need no state to read it.
type Event struct {
	Kind EventKind
	field.Record
}

// EventKind is a stored format: add at the end.
type EventKind uint8

const (
	EventCatalog EventKind = iota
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
	EventHibernate
	EventVault
	EventWake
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
	EventSetTimer
	EventEndTimer
	EventOnce
	EventLogin
	EventCommand
	EventMapChunk
	EventEditCell
	EventRestoreCell
	EventBuild
	EventDemolish
	EventCreateToken
	EventRevokeToken
	EventDisableCommand
	EventEnableCommand
	EventRevert
	EventConfirmToken
	EventBury
	EventStoreTimers
	EventLoadTimers
	eventKindCount
)

// String returns the name that the feed and the journal's dump give the kind.
func (k EventKind) String() string { return eventSpecs[k].name }

// InLedger reports whether the feed has events of this kind.
func (k EventKind) InLedger() bool { return k > EventCatalog && k < EventHibernate }

// Each apply function checks the invariants that no rule may break, and no rule.
var eventSpecs = [eventKindCount]struct {
	name  string
	apply func(*World, *Event) error
}{
	EventCatalog:         {"set_catalog", (*World).applyCatalog},
	EventCreateAccount:   {"create_account", (*World).applyCreateAccount},
	EventDeleteAccount:   {"delete_account", onAccount((*World).applyDeleteAccount)},
	EventCreateContainer: {"create_container", (*World).applyCreateContainer},
	EventUpdateContainer: {"update_container", (*World).applyUpdateContainer},
	EventDeleteContainer: {"delete_container", (*World).applyDeleteContainer},
	EventMint:            {"mint", (*World).applyMoney},
	EventBurn:            {"burn", (*World).applyMoney},
	EventTransfer:        {"transfer", (*World).applyMoney},
	EventCreateItem:      {"create_item", (*World).applyCreateItem},
	EventMoveItem:        {"move_item", onItem((*World).applyMoveItem)},
	EventDestroyItem:     {"destroy_item", onItem((*World).applyDestroyItem)},
	EventUpdateItem:      {"update_item", onItem((*World).applyUpdateItem)},
	EventPutDoc:          {"put_doc", onAccount((*World).applyPutDoc)},
	EventDeleteDoc:       {"delete_doc", onAccount((*World).applyDeleteDoc)},
	EventClaimName:       {"claim_name", onAccount((*World).applyClaimName)},
	EventFreeze:          {"freeze", onAccount((*World).applyFreeze)},
	EventUnfreeze:        {"unfreeze", onAccount((*World).applyFreeze)},
	EventHibernate:       {"hibernate", (*World).applyHibernate},
	EventVault:           {"vault", (*World).applyVault},
	EventWake:            {"wake", (*World).applyWake},
	EventTick:            {"tick", (*World).applyTick},
	EventSpawn:           {"spawn", (*World).applySpawn},
	EventMove:            {"move", onEntity((*World).applyMove)},
	EventHandoff:         {"handoff", onEntity((*World).applyHandoff)},
	EventDespawn:         {"despawn", onEntity((*World).applyDespawn)},
	EventDeclare:         {"declare", (*World).applyDeclare},
	EventSetComponent:    {"set_component", (*World).applySetComponent},
	EventRemoveComponent: {"remove_component", onEntity((*World).applyRemoveComponent)},
	EventJoinGroup:       {"join_group", onEntity((*World).applyGroup)},
	EventLeaveGroup:      {"leave_group", onEntity((*World).applyGroup)},
	EventJoin:            {"join", (*World).applyJoin},
	EventLeave:           {"leave", (*World).applyLeave},
	EventSetZone:         {"set_zone", (*World).applySetZone},
	EventOpenInstance:    {"open_instance", (*World).applyOpenInstance},
	EventCloseInstance:   {"close_instance", (*World).applyCloseInstance},
	EventSetTimer:        {"set_timer", (*World).applySetTimer},
	EventEndTimer:        {"end_timer", (*World).applyEndTimer},
	EventOnce:            {"once", (*World).applyOnce},
	EventLogin:           {"login", (*World).applyLogin},
	EventCommand:         {"command", (*World).applyCommand},
	EventMapChunk:        {"map_chunk", (*World).applyMapChunk},
	EventEditCell:        {"edit_cell", (*World).applyEditCell},
	EventRestoreCell:     {"restore_cell", (*World).applyEditCell},
	EventBuild:           {"build", onEntity((*World).applyBuild)},
	EventDemolish:        {"demolish", (*World).applyDemolish},
	EventCreateToken:     {"create_token", (*World).applyCreateToken},
	EventRevokeToken:     {"revoke_token", (*World).applyRevokeToken},
	EventDisableCommand:  {"disable_command", (*World).applySwitch},
	EventEnableCommand:   {"enable_command", (*World).applySwitch},
	EventRevert:          {"revert", (*World).applyRevert},
	EventConfirmToken:    {"confirm_token", (*World).applyConfirmToken},
	EventBury:            {"bury", (*World).applyBury},
	EventStoreTimers:     {"store_timers", (*World).applyStoreTimers},
	EventLoadTimers:      {"load_timers", (*World).applyLoadTimers},
}

var (
	errNoHolder = errors.New("there is no such holder")
	errTaken    = errors.New("the id is taken or cannot be one")
	errNotEmpty = errors.New("it still holds something")
)

func (e *Event) encode(dst []byte) []byte { return e.Record.Append(append(dst, byte(e.Kind))) }

func (e *Event) decode(r *codec.Reader) {
	if kind := r.Uint(); kind < uint64(eventKindCount) {
		e.Kind = EventKind(kind)
		e.Record.Read(r)
	} else {
		r.Fail()
	}
}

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

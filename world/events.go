package world

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// An event says what happened in full, by name, so the feed and SQL need no state to read it.
type event struct {
	kind eventKind
	fields
}

// eventKind is a stored format: add at the end.
type eventKind uint8

const (
	evCatalog eventKind = iota
	evCreateAccount
	evDeleteAccount
	evCreateContainer
	evUpdateContainer
	evDeleteContainer
	evMint
	evBurn
	evTransfer
	evCreateItem
	evMoveItem
	evDestroyItem
	evUpdateItem
	evPutDoc
	evDeleteDoc
	evClaimName
	evFreeze
	evUnfreeze
	evHibernate
	evVault
	evWake
	evTick
	evSpawn
	evMove
	evHandoff
	evDespawn
	evDeclare
	evSetComponent
	evRemoveComponent
	evJoinGroup
	evLeaveGroup
	evJoin
	evLeave
	evSetZone
	evOpenInstance
	evCloseInstance
	evSetTimer
	evEndTimer
	evOnce
	evLogin
	evCommand
	evMapChunk
	evEditCell
	evRestoreCell
	evBuild
	evDemolish
	evCreateToken
	evRevokeToken
	evDisableCommand
	evEnableCommand
	evRevert
	evConfirmToken
	evBury
	evStoreTimers
	evLoadTimers
	eventKindCount
)

// inLedger reports whether the feed has events of this kind.
func (k eventKind) inLedger() bool { return k > evCatalog && k < evHibernate }

// Each apply function checks the invariants that no rule may break, and no rule.
var events = [eventKindCount]struct {
	name  string
	apply func(*World, *event) error
}{
	evCatalog:         {"set_catalog", (*World).applyCatalog},
	evCreateAccount:   {"create_account", (*World).applyCreateAccount},
	evDeleteAccount:   {"delete_account", onAccount((*World).applyDeleteAccount)},
	evCreateContainer: {"create_container", (*World).applyCreateContainer},
	evUpdateContainer: {"update_container", (*World).applyUpdateContainer},
	evDeleteContainer: {"delete_container", (*World).applyDeleteContainer},
	evMint:            {"mint", (*World).applyMoney},
	evBurn:            {"burn", (*World).applyMoney},
	evTransfer:        {"transfer", (*World).applyMoney},
	evCreateItem:      {"create_item", (*World).applyCreateItem},
	evMoveItem:        {"move_item", onItem((*World).applyMoveItem)},
	evDestroyItem:     {"destroy_item", onItem((*World).applyDestroyItem)},
	evUpdateItem:      {"update_item", onItem((*World).applyUpdateItem)},
	evPutDoc:          {"put_doc", onAccount((*World).applyPutDoc)},
	evDeleteDoc:       {"delete_doc", onAccount((*World).applyDeleteDoc)},
	evClaimName:       {"claim_name", onAccount((*World).applyClaimName)},
	evFreeze:          {"freeze", onAccount((*World).applyFreeze)},
	evUnfreeze:        {"unfreeze", onAccount((*World).applyFreeze)},
	evHibernate:       {"hibernate", (*World).applyHibernate},
	evVault:           {"vault", (*World).applyVault},
	evWake:            {"wake", (*World).applyWake},
	evTick:            {"tick", (*World).applyTick},
	evSpawn:           {"spawn", (*World).applySpawn},
	evMove:            {"move", onEntity((*World).applyMove)},
	evHandoff:         {"handoff", onEntity((*World).applyHandoff)},
	evDespawn:         {"despawn", onEntity((*World).applyDespawn)},
	evDeclare:         {"declare", (*World).applyDeclare},
	evSetComponent:    {"set_component", (*World).applySetComponent},
	evRemoveComponent: {"remove_component", onEntity((*World).applyRemoveComponent)},
	evJoinGroup:       {"join_group", onEntity((*World).applyGroup)},
	evLeaveGroup:      {"leave_group", onEntity((*World).applyGroup)},
	evJoin:            {"join", (*World).applyJoin},
	evLeave:           {"leave", (*World).applyLeave},
	evSetZone:         {"set_zone", (*World).applySetZone},
	evOpenInstance:    {"open_instance", (*World).applyOpenInstance},
	evCloseInstance:   {"close_instance", (*World).applyCloseInstance},
	evSetTimer:        {"set_timer", (*World).applySetTimer},
	evEndTimer:        {"end_timer", (*World).applyEndTimer},
	evOnce:            {"once", (*World).applyOnce},
	evLogin:           {"login", (*World).applyLogin},
	evCommand:         {"command", (*World).applyCommand},
	evMapChunk:        {"map_chunk", (*World).applyMapChunk},
	evEditCell:        {"edit_cell", (*World).applyEditCell},
	evRestoreCell:     {"restore_cell", (*World).applyEditCell},
	evBuild:           {"build", onEntity((*World).applyBuild)},
	evDemolish:        {"demolish", (*World).applyDemolish},
	evCreateToken:     {"create_token", (*World).applyCreateToken},
	evRevokeToken:     {"revoke_token", (*World).applyRevokeToken},
	evDisableCommand:  {"disable_command", (*World).applySwitch},
	evEnableCommand:   {"enable_command", (*World).applySwitch},
	evRevert:          {"revert", (*World).applyRevert},
	evConfirmToken:    {"confirm_token", (*World).applyConfirmToken},
	evBury:            {"bury", (*World).applyBury},
	evStoreTimers:     {"store_timers", (*World).applyStoreTimers},
	evLoadTimers:      {"load_timers", (*World).applyLoadTimers},
}

var (
	errNoHolder = errors.New("there is no such holder")
	errTaken    = errors.New("the id is taken or cannot be one")
	errNotEmpty = errors.New("it still holds something")
)

func (e *event) encode(dst []byte) []byte { return e.fields.encode(append(dst, byte(e.kind))) }

func (e *event) decode(r *codec.Reader) {
	if kind := r.Uint(); kind < uint64(eventKindCount) {
		e.kind = eventKind(kind)
		e.fields.decode(r)
	} else {
		r.Fail()
	}
}

func (w *World) apply(e *event) error {
	w.seq++
	if err := events[e.kind].apply(w, e); err != nil {
		return fmt.Errorf("event %d, %s %.300s}: %w", w.seq, events[e.kind].name, e.appendJSON([]byte{'{'}), err)
	}
	if w.news != nil {
		w.report(e)
	}
	return nil
}

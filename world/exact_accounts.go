package world

import (
	"strings"

	"github.com/worlddb/worldd/world/field"
)

// exactDeleteAccount refuses an account that still has items or currency, since the ops before it name all that the
// original destroyed. With up_to it erases the account whatever it holds, and marks the id as taken even if this world
// never had the account.
func (t *Txn) exactDeleteAccount(op *field.Record) error {
	id := op.Text[field.Account]
	deleted, err := t.isDeleted(id)
	if deleted || err != nil {
		return err
	}
	if op.HasInt(field.UpTo) {
		creation := *op
		creation.SetInt(field.IfMissing, 1)
		err = t.createAccount(&creation)
	} else {
		err = t.requireEmpty(id)
	}
	if err != nil {
		return err
	}
	if err := t.forceLeave(op); err != nil || t.isUnburied(id) {
		return err // a hook can delete the account
	}
	if op.HasInt(field.UpTo) {
		return t.deleteAccount(op)
	}
	return t.deleteSettledAccount(op) // the ops before this one have repeated what the hooks did
}

func (t *Txn) requireEmpty(id string) error {
	account, err := t.findHolder(id)
	if err != nil {
		return err
	}
	if t.ownsRows(id) {
		return t.refuse("not_empty", "%s owns rows that the original deletion did not delete", id)
	}
	empty := account.isEmpty()
	t.eachContainer(id, func(h holderRow) bool {
		empty = empty && h.isEmpty()
		return empty
	})
	if !empty {
		return t.refuse("not_empty", "%s holds items or currency that the original deletion did not destroy", id)
	}
	return nil
}

// exactFreeze also ends the account's session, which a restore may have brought back.
func (t *Txn) exactFreeze(op *field.Record) error {
	if err := setFrozen(EventFreeze)(t, op); err != nil {
		return err
	}
	return t.forceLeave(op)
}

// forceLeave takes the player of an op's account out of the world, if it is in the world.
func (t *Txn) forceLeave(op *field.Record) error {
	player, online := t.Player(op.Text[field.Account])
	if !online {
		return nil
	}
	if t.game != nil {
		return t.leave(op)
	}
	// A restore tries its lines on a world that runs no game.
	entity, _ := t.Entity(player.Entity)
	return t.Exit(op.Text[field.Account], strings.Clone(entity.Zone), &Body{})
}

package world

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/world/field"
)

func (t *Txn) createAccount(op *field.Record) error {
	id := op.Text[field.Account]
	deleted, err := t.isDeleted(id)
	if err != nil {
		return err
	}
	taken := deleted || t.IsAwake(id)
	if !taken {
		taken, err = t.isAsleep(id)
		if err != nil {
			return err
		}
	}

	t.result.setCreated(!taken)
	switch {
	case !taken:
		return t.emit(t.eventFrom(EventCreateAccount, op, field.Account.Bit()|field.System.Bit()))
	case deleted:
		return t.refuse("already_exists", "the account %s was deleted, and its id stays taken", id)
	case !op.HasInt(field.IfMissing):
		return t.refuse("already_exists", "the account %s exists", id)
	}
	return nil
}

// setFrozen returns the rules of freeze or of unfreeze. Neither emits an event if the account is already in that state.
func setFrozen(kind EventKind) func(*Txn, *field.Record) error {
	return func(t *Txn, op *field.Record) error {
		account, err := t.findHolder(op.Text[field.Account])
		if err != nil {
			return err
		}
		isFrozen := account.flags&flagFrozen != 0
		if isFrozen == (kind == EventFreeze) {
			return nil
		}
		return t.emit(t.eventFrom(kind, op, field.Account.Bit()))
	}
}

// freeze freezes an account, and runs the game's hooks if it was not frozen before.
func (t *Txn) freeze(op *field.Record) error {
	before := t.seq
	if err := setFrozen(EventFreeze)(t, op); err != nil || t.seq == before || t.game == nil {
		return err
	}
	err := t.game.AfterFreeze(t, op.Text[field.Account])
	t.result = Result{Items: t.result.Items[:0]} // the hooks' ops have left theirs
	return err
}

func checkNamedContainer(op *field.Record) error {
	if !isContainer(op.Text[field.Holder]) {
		return fmt.Errorf("holder must be account/container: %q is the default container, "+
			"which comes and goes with its account", op.Text[field.Holder])
	}
	return nil
}

func (t *Txn) createContainer(op *field.Record) error {
	if _, err := t.findHolder(AccountOf(op.Text[field.Holder])); err != nil {
		return err
	}
	_, taken := t.holder(op.Text[field.Holder])
	t.result.setCreated(!taken)
	switch {
	case !taken:
		return t.emit(t.eventFrom(EventCreateContainer, op, field.Holder.Bit()|field.Capacity.Bit()))
	case !op.HasInt(field.IfMissing):
		return t.refuse("already_exists", "the container %s exists", op.Text[field.Holder])
	}
	return nil
}

func (t *Txn) updateContainer(op *field.Record) error {
	h, err := t.findHolder(op.Text[field.Holder])
	if err != nil || h.capacity == capacityOf(op) {
		return err
	}
	return t.emit(t.eventFrom(EventUpdateContainer, op, field.Holder.Bit()|field.Capacity.Bit()))
}

func (t *Txn) deleteContainer(op *field.Record) error {
	h, err := t.findHolder(op.Text[field.Holder])
	if err != nil {
		return err
	}
	if !h.isEmpty() {
		return t.refuse("not_empty", "%s still holds items or currency", h.name)
	}
	return t.emit(t.eventFrom(EventDeleteContainer, op, field.Holder.Bit()))
}

// checkVersion refuses an op whose if_version, if it has one, is not the version of the thing that it changes.
func (t *Txn) checkVersion(op *field.Record, what string, version int64) error {
	if want := op.Int[field.IfVersion]; op.HasInt(field.IfVersion) && version != want {
		return t.refuse("version_mismatch", "%s is at version %d, not %d", what, version, want).withCounts(version, want)
	}
	return nil
}

// findDoc returns the version of the document that an op names, or 0 if there is none. It checks the op's if_version.
func (t *Txn) findDoc(op *field.Record) (int64, error) {
	account, err := t.findHolder(op.Text[field.Account])
	if err != nil {
		return 0, err
	}
	version := t.docVersion(account.number, op.Text[field.Name])
	return version, t.checkVersion(op, "the document "+op.Text[field.Name], version)
}

func (t *Txn) putDoc(op *field.Record) error {
	if _, err := t.findDoc(op); err != nil {
		return err
	}
	e := t.eventFrom(EventPutDoc, op, field.Account.Bit()|field.Name.Bit()|field.Value.Bit())
	// One counter serves all documents, so a version cannot return after a delete.
	t.result.setVersion(t.LastIDs().Version + 1)
	e.SetInt(field.Version, t.result.Version)
	return t.emit(e)
}

func (t *Txn) deleteDoc(op *field.Record) error {
	if version, err := t.findDoc(op); err != nil || version == 0 {
		return err
	}
	return t.emit(t.eventFrom(EventDeleteDoc, op, field.Account.Bit()|field.Name.Bit()))
}

// checkClaimName also folds the name, so that this work is done before the request waits for its turn. The folded name
// is not added to op.Has, so the request's hash does not depend on the Unicode version.
func checkClaimName(op *field.Record) error {
	op.Text[field.Folded] = foldName(op.Text[field.Name])
	if op.Text[field.Folded] == "" {
		return errors.New("name has no visible character")
	}
	return nil
}

func (t *Txn) claimName(op *field.Record) error {
	account, err := t.findHolder(op.Text[field.Account])
	if err != nil {
		return err
	}
	owner, err := t.getCold(t.cold, coldName, op.Text[field.Folded])
	if err != nil {
		return err
	}
	if len(owner) > 0 && string(owner) != account.name {
		// The message leaves the name out, because an answer is kept for ever and a name can be erased.
		return t.refuse("already_exists", "another account has that name")
	}
	if name, _ := t.displayName(account.number); name == op.Text[field.Name] {
		return nil
	}
	e := t.eventFrom(EventClaimName, op, field.Account.Bit()|field.Name.Bit())
	e.SetText(field.Folded, op.Text[field.Folded])
	return t.emit(e)
}

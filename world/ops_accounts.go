package world

import (
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/world/field"
)

func (t *Txn) createAccount(op *field.Record) error {
	id := op.Text[field.Account]
	deleted, err := t.isDeleted(id)
	taken := deleted || t.IsAwake(id)
	if !taken && err == nil {
		taken, err = t.isAsleep(id)
	}
	if err != nil {
		return err
	}
	t.result.setCreated(!taken)
	switch {
	case !taken:
		return t.emit(t.eventFrom(EventCreateAccount, op, field.Account.Bit()|field.System.Bit()))
	case deleted:
		return t.refuse("already_exists", "the account %s was deleted, and its id stays taken", id)
	case !op.HasInt(field.IfMissing):
		return t.refuse("already_exists", "the account %s exists", op.Text[field.Account])
	}
	return nil
}

// deleteAccount first burns and drops each thing by its own event, so that history accounts for all of it.
func (t *Txn) deleteAccount(op *field.Record) error {
	if gone, err := t.leaveBeforeDeletion(op); err != nil || gone {
		return err
	}
	if err := t.LoadTimers(op.Text[field.Account]); err != nil {
		return err
	}
	t.deleting = true
	if err := t.emptyAccount(op); err != nil {
		return err
	}
	if err := t.emit(t.eventFrom(EventDeleteAccount, op, field.Account.Bit())); err != nil {
		return err
	}
	t.deleting = false
	return nil
}

// leaveBeforeDeletion takes an account that is to be deleted out of the world. It reports whether a hook has then deleted it.
func (t *Txn) leaveBeforeDeletion(op *field.Record) (gone bool, err error) {
	account, err := t.findHolder(op.Text[field.Account])
	if err != nil {
		return false, err
	}
	if _, online := t.Player(account.name); !online {
		return false, nil
	}
	err = t.leave(op)
	_, exists := t.holder(account.name)
	return !exists, err
}

// emptyAccount burns an account's currency, destroys its items, and deletes its containers and documents.
func (t *Txn) emptyAccount(op *field.Record) error {
	account, _ := t.holder(op.Text[field.Account])
	// Each list stops just past what emit would refuse.
	most := int(t.bounds.events)
	holders := []string{account.name}
	t.eachContainer(account.name, func(h holderRow) bool {
		holders = append(holders, h.name)
		return len(holders) <= most+1
	})
	var docs []string
	t.scan(docTable, numberKey(nil, account.number), func(key, _ []byte) bool {
		docs = append(docs, string(key[8:]))
		return len(docs) <= most
	})
	for _, holder := range holders {
		if err := t.clearHolder(holder); err != nil {
			return err
		}
	}
	for _, name := range docs {
		e := t.eventFrom(EventDeleteDoc, op, field.Account.Bit())
		e.SetText(field.Name, name)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

// clearHolder empties a container, and deletes it unless it is the default one.
func (t *Txn) clearHolder(holder string) (err error) {
	h, _ := t.holder(holder)
	h.balances = slices.Clone(h.balances)
	h.eachBalance(func(currency int, amount int64) {
		if err == nil {
			e := t.newEvent(EventBurn)
			e.SetText(field.From, holder)
			e.SetText(field.Currency, t.catalog.Currencies[currency].Name)
			e.SetInt(field.Amount, amount)
			err = t.emit(e)
		}
	})
	if err != nil {
		return err
	}
	t.sources = t.sources[:0]
	t.scan(stackTable, numberKey(nil, h.number), func(key, value []byte) bool {
		t.sources = append(t.sources, decodeStack(key, value))
		return len(t.sources) <= int(t.bounds.events)
	})
	for _, s := range t.sources {
		if err := t.emit(t.itemEvent(EventDestroyItem, holder, s)); err != nil {
			return err
		}
	}
	if !isContainer(holder) {
		return nil
	}
	e := t.newEvent(EventDeleteContainer)
	e.SetText(field.Holder, holder)
	return t.emit(e)
}

func setFrozen(kind EventKind) func(*Txn, *field.Record) error {
	return func(t *Txn, op *field.Record) error {
		account, err := t.findHolder(op.Text[field.Account])
		if err != nil || (account.flags&flagFrozen != 0) == (kind == EventFreeze) {
			return err
		}
		return t.emit(t.eventFrom(kind, op, field.Account.Bit()))
	}
}

func checkNamedContainer(op *field.Record) error {
	if !isContainer(op.Text[field.Holder]) {
		return fmt.Errorf("holder must be account/container: %q is the default container, which comes and goes with its account", op.Text[field.Holder])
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

func (t *Txn) checkVersion(op *field.Record, what string, version int64) error {
	if want := op.Int[field.IfVersion]; op.HasInt(field.IfVersion) && version != want {
		return t.refuse("version_mismatch", "%s is at version %d, not %d", what, version, want).withCounts(version, want)
	}
	return nil
}

// findDoc returns the version of an op's document, if the op's condition on it holds.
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

// checkClaimName also folds the name, before the request waits its turn. That is
// not marked as given, so the request's hash does not depend on the Unicode version.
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
		return t.refuse("already_exists", "another account has that name") // an answer is kept for ever, and a name can be erased
	}
	if name, _ := t.displayName(account.number); name == op.Text[field.Name] {
		return nil
	}
	e := t.eventFrom(EventClaimName, op, field.Account.Bit()|field.Name.Bit())
	e.SetText(field.Folded, op.Text[field.Folded])
	return t.emit(e)
}

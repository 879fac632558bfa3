package world

import (
	"errors"
	"fmt"
	"slices"
)

func (t *Txn) createAccount(op *fields) error {
	id := op.text[fAccount]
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
		return t.emit(t.eventFrom(evCreateAccount, op, fAccount.bit()|fSystem.bit()))
	case deleted:
		return t.refuse("already_exists", "the account %s was deleted, and its id stays taken", id)
	case !op.hasNum(fIfMissing):
		return t.refuse("already_exists", "the account %s exists", op.text[fAccount])
	}
	return nil
}

// deleteAccount first burns and drops each thing by its own event, so that history accounts for all of it.
func (t *Txn) deleteAccount(op *fields) error {
	if gone, err := t.leaveForGood(op); err != nil || gone {
		return err
	}
	if err := t.LoadTimers(op.text[fAccount]); err != nil {
		return err
	}
	t.deleting = true
	if err := t.dropBelongings(op); err != nil {
		return err
	}
	if err := t.emit(t.eventFrom(evDeleteAccount, op, fAccount.bit())); err != nil {
		return err
	}
	t.deleting = false
	return nil
}

// leaveForGood takes an account that is to be deleted out of the world. It reports whether a hook has then deleted it.
func (t *Txn) leaveForGood(op *fields) (gone bool, err error) {
	account, err := t.find(op.text[fAccount])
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

// dropBelongings burns an account's currency, destroys its items, and deletes its containers and documents.
func (t *Txn) dropBelongings(op *fields) error {
	account, _ := t.holder(op.text[fAccount])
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
		if err := t.dissolve(holder); err != nil {
			return err
		}
	}
	for _, name := range docs {
		e := t.eventFrom(evDeleteDoc, op, fAccount.bit())
		e.setText(fName, name)
		if err := t.emit(e); err != nil {
			return err
		}
	}
	return nil
}

// dissolve empties a container, and deletes it unless it is the default one.
func (t *Txn) dissolve(holder string) (err error) {
	h, _ := t.holder(holder)
	h.balances = slices.Clone(h.balances)
	h.eachBalance(func(currency int, amount int64) {
		if err == nil {
			e := t.newEvent(evBurn)
			e.setText(fFrom, holder)
			e.setText(fCurrency, t.catalog.Currencies[currency].Name)
			e.setNum(fAmount, amount)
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
		if err := t.emit(t.itemEvent(evDestroyItem, holder, s)); err != nil {
			return err
		}
	}
	if !isContainer(holder) {
		return nil
	}
	e := t.newEvent(evDeleteContainer)
	e.setText(fHolder, holder)
	return t.emit(e)
}

func setFrozen(kind eventKind) func(*Txn, *fields) error {
	return func(t *Txn, op *fields) error {
		account, err := t.find(op.text[fAccount])
		if err != nil || (account.flags&flagFrozen != 0) == (kind == evFreeze) {
			return err
		}
		return t.emit(t.eventFrom(kind, op, fAccount.bit()))
	}
}

func checkNamedContainer(op *fields) error {
	if !isContainer(op.text[fHolder]) {
		return fmt.Errorf("holder must be account/container: %q is the default container, which comes and goes with its account", op.text[fHolder])
	}
	return nil
}

func (t *Txn) createContainer(op *fields) error {
	if _, err := t.find(accountOf(op.text[fHolder])); err != nil {
		return err
	}
	_, taken := t.holder(op.text[fHolder])
	t.result.setCreated(!taken)
	switch {
	case !taken:
		return t.emit(t.eventFrom(evCreateContainer, op, fHolder.bit()|fCapacity.bit()))
	case !op.hasNum(fIfMissing):
		return t.refuse("already_exists", "the container %s exists", op.text[fHolder])
	}
	return nil
}

func (t *Txn) updateContainer(op *fields) error {
	h, err := t.find(op.text[fHolder])
	if err != nil || h.capacity == op.capacity() {
		return err
	}
	return t.emit(t.eventFrom(evUpdateContainer, op, fHolder.bit()|fCapacity.bit()))
}

func (t *Txn) deleteContainer(op *fields) error {
	h, err := t.find(op.text[fHolder])
	if err != nil {
		return err
	}
	if !h.empty() {
		return t.refuse("not_empty", "%s still holds items or currency", h.name)
	}
	return t.emit(t.eventFrom(evDeleteContainer, op, fHolder.bit()))
}

func (t *Txn) checkVersion(op *fields, what string, version int64) error {
	if want := op.num[fIfVersion]; op.hasNum(fIfVersion) && version != want {
		return t.refuse("version_mismatch", "%s is at version %d, not %d", what, version, want).with(version, want)
	}
	return nil
}

// findDoc returns the version of an op's document, if the op's condition on it holds.
func (t *Txn) findDoc(op *fields) (int64, error) {
	account, err := t.find(op.text[fAccount])
	if err != nil {
		return 0, err
	}
	version := t.docVersion(account.number, op.text[fName])
	return version, t.checkVersion(op, "the document "+op.text[fName], version)
}

func (t *Txn) putDoc(op *fields) error {
	if _, err := t.findDoc(op); err != nil {
		return err
	}
	e := t.eventFrom(evPutDoc, op, fAccount.bit()|fName.bit()|fValue.bit())
	// One counter serves all documents, so a version cannot return after a delete.
	t.result.setVersion(t.LastIDs().Version + 1)
	e.setNum(fVersion, t.result.version)
	return t.emit(e)
}

func (t *Txn) deleteDoc(op *fields) error {
	if version, err := t.findDoc(op); err != nil || version == 0 {
		return err
	}
	return t.emit(t.eventFrom(evDeleteDoc, op, fAccount.bit()|fName.bit()))
}

// checkClaimName also folds the name, before the request waits its turn. That is
// not marked as given, so the request's hash does not depend on the Unicode version.
func checkClaimName(op *fields) error {
	op.text[fFolded] = foldName(op.text[fName])
	if op.text[fFolded] == "" {
		return errors.New("name has no visible character")
	}
	return nil
}

func (t *Txn) claimName(op *fields) error {
	account, err := t.find(op.text[fAccount])
	if err != nil {
		return err
	}
	owner, err := t.getCold(t.cold, coldName, op.text[fFolded])
	if err != nil {
		return err
	}
	if len(owner) > 0 && string(owner) != account.name {
		return t.refuse("already_exists", "another account has that name") // an answer is kept for ever, and a name can be erased
	}
	if name, _ := t.displayName(account.number); name == op.text[fName] {
		return nil
	}
	e := t.eventFrom(evClaimName, op, fAccount.bit()|fName.bit())
	e.setText(fFolded, op.text[fFolded])
	return t.emit(e)
}

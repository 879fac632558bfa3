package world

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// putHolder stores h, and sets its account's revision to the current seq.
func (w *World) putHolder(h *holderRow) { w.putHolderWith(h, h.balances, nil, nil) }

// putHolderWith is putHolder with new balances. They come in three parts, so that a caller can replace the middle one
// without copying the others first.
func (w *World) putHolderWith(h *holderRow, before, middle, after []byte) {
	isAccount := !isContainer(h.name)
	if isAccount {
		if h.revision <= w.txStart { // this is the transaction's first change to the account
			w.touched = append(w.touched, touchedAccount{account: h.name, revision: h.revision})
		}
		h.revision = w.seq
	}
	w.keyBuf = holderKey(w.keyBuf[:0], h.name)
	row := h.appendHead(w.valueBuf[:0])
	row = append(row, before...)
	row = append(row, middle...)
	w.valueBuf = append(row, after...)
	w.put(holderTable, w.keyBuf, w.valueBuf)
	if !isAccount {
		w.touchAccount(h.name)
	}
}

// touchAccount sets the revision of a holder's account to the current seq.
func (w *World) touchAccount(holder string) {
	if account, _ := w.holder(AccountOf(holder)); account.revision != w.seq {
		w.putHolder(&account)
	}
}

// addHolder stores a new holder under the next container number.
func (w *World) addHolder(h holderRow) error {
	if _, taken := w.anyHolder(h.name); taken {
		return errTaken
	}
	w.lastContainer++
	h.number = w.lastContainer
	w.putHolder(&h)
	w.put(ownerTable, numberKey(nil, h.number), []byte(h.name))
	return nil
}

// onAccount wraps an apply function: it looks up the event's account beforehand, and stores the account afterwards.
func onAccount(apply func(*World, *Event, *holderRow) error) func(*World, *Event) error {
	return func(w *World, e *Event) error {
		account, found := w.holder(e.Text[field.Account])
		if !found || isContainer(account.name) {
			return errNoHolder
		}
		err := apply(w, e, &account)
		w.putHolder(&account)
		return err
	}
}

func (w *World) applyCreateAccount(e *Event) error {
	name := e.Text[field.Account]
	if name == "" || isContainer(name) {
		return errTaken
	}
	account := holderRow{name: name, capacity: unlimited}
	if e.HasInt(field.System) {
		account.flags = flagSystem
	}
	w.accounts++
	w.markNewInWalks("", name)
	w.put(directoryTable, []byte(name), nil)
	return w.addHolder(account)
}

// applyDeleteAccount needs an empty account: earlier events have burned and destroyed what it had.
// The account's row stays, marked as deleted, so that its id stays taken.
func (w *World) applyDeleteAccount(_ *Event, account *holderRow) error {
	number := numberKey(nil, account.number)
	containers := holderKey(nil, account.name+"/")
	if !account.isEmpty() || w.hasAny(docTable, number) || w.hasAny(holderTable, containers) || w.ownsRows(account.name) {
		return errNotEmpty
	}
	if err := w.dropCharactersAndTimers(account); err != nil {
		return err
	}
	w.releaseName(account)
	w.remove(directoryTable, []byte(account.name))
	w.remove(ownerTable, number)
	w.accounts--
	account.flags = flagDeleted
	return nil
}

func (w *World) applyFreeze(e *Event, account *holderRow) error {
	account.flags &^= flagFrozen
	if e.Kind == EventFreeze {
		account.flags |= flagFrozen
	}
	return nil
}

// capacityOf returns the capacity that an op or an event gives a container.
func capacityOf(f *field.Record) int64 {
	if f.HasInt(field.Capacity) {
		return f.Int[field.Capacity]
	}
	return unlimited
}

func (w *World) applyCreateContainer(e *Event) error {
	if _, found := w.holder(AccountOf(e.Text[field.Holder])); !found {
		return errNoHolder
	}
	return w.addHolder(holderRow{name: e.Text[field.Holder], capacity: capacityOf(&e.Record)})
}

func (w *World) applyUpdateContainer(e *Event) error {
	h, found := w.holder(e.Text[field.Holder])
	if !found {
		return errNoHolder
	}
	h.capacity = capacityOf(&e.Record)
	w.putHolder(&h)
	return nil
}

func (w *World) applyDeleteContainer(e *Event) error {
	h, found := w.holder(e.Text[field.Holder])
	if !found || !isContainer(h.name) {
		return errNoHolder
	}
	if !h.isEmpty() {
		return errNotEmpty
	}
	w.remove(holderTable, holderKey(nil, h.name))
	w.remove(ownerTable, numberKey(nil, h.number))
	w.touchAccount(h.name)
	return nil
}

func (w *World) applyPutDoc(e *Event, account *holderRow) error {
	if e.Int[field.Version] <= w.lastVersion {
		return errors.New("the version has been used")
	}
	w.lastVersion = e.Int[field.Version]
	w.putDocRow(account.number, document{name: e.Text[field.Name], version: w.lastVersion, value: e.Text[field.Value]})
	return nil
}

func (w *World) putDocRow(account int64, d document) {
	w.keyBuf = docKey(w.keyBuf[:0], account, d.name)
	w.valueBuf = binary.AppendUvarint(w.valueBuf[:0], uint64(d.version))
	w.valueBuf = append(w.valueBuf, d.value...)
	w.put(docTable, w.keyBuf, w.valueBuf)
}

func (w *World) applyDeleteDoc(e *Event, account *holderRow) error {
	w.remove(docTable, docKey(nil, account.number, e.Text[field.Name]))
	return nil
}

func (w *World) applyClaimName(e *Event, account *holderRow) error {
	if e.Text[field.Folded] == "" {
		return errTaken
	}
	w.releaseName(account)
	w.putDisplayName(account.number, e.Text[field.Name], e.Text[field.Folded])
	w.stageCold(coldName, e.Text[field.Folded], nil, []byte(account.name))
	return nil
}

// releaseName removes an account's display name, if it has one, so that another account can claim it.
func (w *World) releaseName(account *holderRow) {
	if _, folded := w.displayName(account.number); folded != "" {
		w.remove(nameTable, numberKey(nil, account.number))
		w.stageCold(coldName, folded, []byte(account.name), nil)
	}
}

func (w *World) putDisplayName(account int64, name, folded string) {
	row := codec.AppendString(nil, name)
	row = append(row, folded...)
	w.put(nameTable, numberKey(nil, account), row)
}

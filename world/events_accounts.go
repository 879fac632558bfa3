package world

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

func isContainer(holder string) bool { return strings.IndexByte(holder, '/') >= 0 }

// putHolder stores h and moves its account's revision on.
func (w *World) putHolder(h *holderRow) { w.putHolderWith(h, h.balances, nil, nil) }

// putHolderWith is putHolder with the balances in three parts.
func (w *World) putHolderWith(h *holderRow, before, middle, after []byte) {
	container := isContainer(h.name)
	if !container {
		if h.revision <= w.txStart {
			w.touched = append(w.touched, touchedAccount{h.name, h.revision})
		}
		h.revision = w.seq
	}
	w.keyBuf = holderKey(w.keyBuf[:0], h.name)
	w.valueBuf = append(append(append(h.appendHead(w.valueBuf[:0]), before...), middle...), after...)
	w.put(holderTable, w.keyBuf, w.valueBuf)
	if container {
		w.touchAccount(h.name)
	}
}

func (w *World) touchAccount(holder string) {
	if account, _ := w.holder(AccountOf(holder)); account.revision != w.seq {
		w.putHolder(&account)
	}
}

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

// onAccount hands an apply function the event's account, and stores it afterwards.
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
	w.put(directoryTable, []byte(name), nil)
	return w.addHolder(account)
}

// applyDeleteAccount follows events that burned and dropped what the account had.
func (w *World) applyDeleteAccount(_ *Event, account *holderRow) error {
	number := numberKey(nil, account.number)
	if !account.isEmpty() || w.hasAny(docTable, number) || w.hasAny(holderTable, holderKey(nil, account.name+"/")) {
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

// applyMoney takes an amount from one side and gives it to the other. The far side
// of a mint or a burn is the supply, so no event can break conservation.
func (w *World) applyMoney(e *Event) error {
	currency, known := w.catalog.currency[e.Text[field.Currency]]
	amount := e.Int[field.Amount]
	if !known || amount <= 0 {
		return errors.New("there is no such currency, or no amount")
	}
	var err error
	if e.Kind == EventMint {
		err = w.addTotal(supplyTable, currency, amount)
	} else {
		err = w.addBalance(e.Text[field.From], currency, -amount)
	}
	if err != nil {
		return err
	}
	if e.Kind == EventBurn {
		return w.addTotal(supplyTable, currency, -amount)
	}
	return w.addBalance(e.Text[field.To], currency, amount)
}

func (w *World) addTotal(t table, currency int, amount int64) error {
	total := w.total(t, currency) + amount
	if total < 0 {
		return errors.New("a total would overflow, or be negative")
	}
	w.keyBuf = numberKey(w.keyBuf[:0], int64(currency))
	w.valueBuf = binary.LittleEndian.AppendUint64(w.valueBuf[:0], uint64(total))
	w.put(t, w.keyBuf, w.valueBuf)
	return nil
}

func (w *World) addBalance(holder string, currency int, amount int64) error {
	h, found := w.holderToChange(holder)
	if !found {
		return errNoHolder
	}
	at, had := h.findBalance(currency)
	if had+amount < 0 {
		return errors.New("the balance would be negative")
	}
	var buf [balanceBytes]byte
	var balance []byte
	if had+amount > 0 {
		balance = appendBalance(buf[:0], currency, had+amount)
	}
	after := h.balances[at:]
	if had > 0 {
		after = after[balanceBytes:]
	}
	w.putHolderWith(&h, h.balances[:at], balance, after)
	return nil
}

func (w *World) applyPutDoc(e *Event, account *holderRow) error {
	if e.Int[field.Version] <= w.lastVersion {
		return errors.New("the version has been used")
	}
	w.lastVersion = e.Int[field.Version]
	w.putDocRow(account.number, document{e.Text[field.Name], w.lastVersion, e.Text[field.Value]})
	return nil
}

func (w *World) putDocRow(account int64, d document) {
	w.keyBuf = docKey(w.keyBuf[:0], account, d.name)
	w.valueBuf = append(binary.AppendUvarint(w.valueBuf[:0], uint64(d.version)), d.value...)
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
	w.put(nameTable, numberKey(nil, account.number), append(codec.AppendString(nil, e.Text[field.Name]), e.Text[field.Folded]...))
	w.stageCold(coldName, e.Text[field.Folded], nil, []byte(account.name))
	return nil
}

func (w *World) releaseName(account *holderRow) {
	if _, folded := w.displayName(account.number); folded != "" {
		w.remove(nameTable, numberKey(nil, account.number))
		w.stageCold(coldName, folded, []byte(account.name), nil)
	}
}

package world

import (
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// applyHibernate turns an account's hot rows into cold ones. Like the other events in this file, it leaves the
// account's revision alone, so that no caller can tell that the account has hibernated.
func (w *World) applyHibernate(e *Event) error {
	account, found := w.holder(e.Text[field.Account])
	if _, online := w.Player(account.name); !found || online || isContainer(account.name) {
		return errors.New("the account does not exist, or is in the world")
	}
	data := w.readAccountData(account)
	w.removeAccountRows(account, data)
	blob := data.encode()
	w.stageCold(coldSleeper, account.name, nil, encodeSleeperRow(w.seq, blob))
	w.stageCold(coldBlob, account.name, nil, blob)
	w.stageItems(data, nil, []byte(account.name))
	w.sleepers++
	w.embeddedBlobs++
	return w.addSleeperBalances(data, 1)
}

// applyVault drops the world's copy of a blob that the vault has, unless KeepBlobs was called.
func (w *World) applyVault(e *Event) error {
	if w.missingBlobs == nil {
		w.stageCold(coldBlob, e.Text[field.Account], nil, nil)
		w.embeddedBlobs--
	}
	return nil
}

// applyWake turns the blob in the event back into hot rows, and deletes the sleeper's cold rows.
func (w *World) applyWake(e *Event) error {
	account := e.Text[field.Account]
	blob := []byte(e.Text[field.Blob])
	data, err := w.decodeBlob(blob)
	if err != nil {
		return err
	}
	if err := w.insertAccountRows(account, data); err != nil {
		return err
	}
	w.stageCold(coldSleeper, account, encodeSleeperRow(uint64(e.Int[field.Slept]), blob), nil)
	w.stageItems(data, []byte(account), nil)
	w.sleepers--
	if w.hasBlob(e) {
		w.stageCold(coldBlob, account, nil, nil)
		w.embeddedBlobs--
	}
	return w.addSleeperBalances(data, -1)
}

// stageItems writes, for each of an account's items, the cold row that says which sleeper holds it.
func (w *World) stageItems(data *accountData, oldValue, value []byte) {
	for _, c := range data.containers {
		for _, s := range c.stacks {
			w.stagedCold = append(w.stagedCold, coldRow{key: coldItemKey(s.id), oldValue: oldValue, value: value})
		}
	}
}

func coldItemKey(id int64) []byte {
	key := append(make([]byte, 0, 1+numberBytes), coldItem)
	return numberKey(key, id)
}

// addSleeperBalances adds an account's balances to the totals that sleepers hold, or with a sign of -1 subtracts them.
// With those totals, conservation can be checked without reading any blob.
func (w *World) addSleeperBalances(data *accountData, sign int64) error {
	for _, c := range data.containers {
		for _, held := range c.balances {
			if err := w.addTotal(asleepTable, held.currency, sign*held.amount); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeAccountRows removes the hot rows that data was read from. The display name stays claimed by its cold row.
func (w *World) removeAccountRows(account holderRow, data *accountData) {
	w.remove(directoryTable, []byte(account.name))
	if data.folded != "" {
		w.remove(nameTable, numberKey(nil, account.number))
	}
	for _, d := range data.docs {
		w.remove(docTable, docKey(nil, account.number, d.name))
	}
	for _, c := range data.characters {
		w.remove(characterTable, docKey(nil, account.number, c.name))
	}
	for _, c := range data.containers {
		w.remove(holderTable, holderKey(nil, c.holder(account.name)))
		w.remove(ownerTable, numberKey(nil, c.number))
		for _, s := range c.stacks {
			w.dropStack(c.number, s)
		}
	}
}

// insertAccountRows writes the hot rows of an account that has none. Its containers get new numbers.
func (w *World) insertAccountRows(account string, data *accountData) error {
	if _, taken := w.anyHolder(account); taken || account == "" || isContainer(account) {
		return errTaken
	}
	number := w.lastContainer + 1 // the default container comes first, and will get this number
	w.markActive(account)
	if data.folded != "" {
		w.putDisplayName(number, data.name, data.folded)
	}
	for _, d := range data.docs {
		w.putDocRow(number, d)
	}
	for _, c := range data.characters {
		w.put(characterTable, docKey(nil, number, c.name), []byte(c.row))
	}
	for _, c := range data.containers {
		w.lastContainer++
		h := holderRow{name: c.holder(account), number: w.lastContainer, capacity: c.capacity, stacks: int64(len(c.stacks))}
		if c.name == "" {
			h.flags = data.flags
			h.revision = data.revision
		}
		row := h.appendHead(nil)
		for _, held := range c.balances {
			row = appendBalance(row, held.currency, held.amount)
		}
		w.put(holderTable, holderKey(nil, h.name), row)
		w.put(ownerTable, numberKey(nil, h.number), []byte(h.name))
		for _, s := range c.stacks {
			if _, _, taken := w.item(s.id); taken {
				return errors.New("another holder has one of its items")
			}
			w.insertStack(h.number, s)
		}
	}
	return nil
}

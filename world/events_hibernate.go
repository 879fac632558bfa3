package world

import (
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// applyHibernate turns an account's hot rows into cold ones. Like the other events
// here it leaves the revision alone, so that no caller can tell.
func (w *World) applyHibernate(e *Event) error {
	account, found := w.holder(e.Text[field.Account])
	if _, online := w.Player(account.name); !found || online || isContainer(account.name) {
		return errors.New("the account does not exist, or is in the world")
	}
	b := w.readAccountData(account)
	w.removeAccountRows(account, b)
	blob := b.encode()
	w.stageCold(coldSleeper, account.name, nil, encodeSleeperRow(w.seq, blob))
	w.stageCold(coldBlob, account.name, nil, blob)
	w.stageItems(b, nil, []byte(account.name))
	w.sleepers++
	w.embeddedBlobs++
	return w.addSleeperBalances(b, 1)
}

// applyVault drops a blob that the vault has.
func (w *World) applyVault(e *Event) error {
	if w.missingBlobs == nil {
		w.stageCold(coldBlob, e.Text[field.Account], nil, nil)
		w.embeddedBlobs--
	}
	return nil
}

func (w *World) applyWake(e *Event) error {
	account := e.Text[field.Account]
	blob := []byte(e.Text[field.Blob])
	b, err := w.decodeBlob(blob)
	if err == nil {
		err = w.insertAccountRows(account, b)
	}
	if err != nil {
		return err
	}
	w.stageCold(coldSleeper, account, encodeSleeperRow(uint64(e.Int[field.Slept]), blob), nil)
	w.stageItems(b, []byte(account), nil)
	w.sleepers--
	if w.hasBlob(e) {
		w.stageCold(coldBlob, account, nil, nil)
		w.embeddedBlobs--
	}
	return w.addSleeperBalances(b, -1)
}

func (w *World) stageItems(b *accountData, was, value []byte) {
	for _, c := range b.containers {
		for _, s := range c.stacks {
			w.stagedCold = append(w.stagedCold, coldRow{coldItemKey(s.id), was, value})
		}
	}
}

func coldItemKey(id int64) []byte { return numberKey(append(make([]byte, 0, 9), coldItem), id) }

// addSleeperBalances keeps up what the sleepers hold, so that conservation can be checked without their blobs.
func (w *World) addSleeperBalances(b *accountData, sign int64) error {
	for _, c := range b.containers {
		for _, held := range c.balances {
			if err := w.addTotal(asleepTable, held.currency, sign*held.amount); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeAccountRows removes the hot rows that b was gathered from. The name stays claimed.
func (w *World) removeAccountRows(account holderRow, b *accountData) {
	w.remove(directoryTable, []byte(account.name))
	if b.folded != "" {
		w.remove(nameTable, numberKey(nil, account.number))
	}
	for _, d := range b.docs {
		w.remove(docTable, docKey(nil, account.number, d.name))
	}
	for _, c := range b.characters {
		w.remove(characterTable, docKey(nil, account.number, c[0]))
	}
	for _, c := range b.containers {
		w.remove(holderTable, holderKey(nil, c.holder(account.name)))
		w.remove(ownerTable, numberKey(nil, c.number))
		for _, s := range c.stacks {
			w.dropStack(c.number, s)
		}
	}
}

// insertAccountRows gives an account its hot rows.
func (w *World) insertAccountRows(account string, b *accountData) error {
	if _, taken := w.anyHolder(account); taken || account == "" || isContainer(account) {
		return errTaken
	}
	number := w.lastContainer + 1
	w.markActive(account)
	if b.folded != "" {
		w.put(nameTable, numberKey(nil, number), append(codec.AppendString(nil, b.name), b.folded...))
	}
	for _, d := range b.docs {
		w.putDocRow(number, d)
	}
	for _, c := range b.characters {
		w.put(characterTable, docKey(nil, number, c[0]), []byte(c[1]))
	}
	for _, c := range b.containers {
		w.lastContainer++
		h := holderRow{name: c.holder(account), number: w.lastContainer, capacity: c.capacity, stacks: int64(len(c.stacks))}
		if c.name == "" {
			h.flags = b.flags
			h.revision = b.revision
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

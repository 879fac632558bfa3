package world

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// applyMoney takes an amount from one side and gives it to the other. The other side of a mint or a burn is the
// currency's supply, so no event can break conservation.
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

// addTotal adds an amount, which may be negative, to one of the sums that World.total reads.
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

// addBalance adds an amount, which may be negative, to a holder's balance. A balance of zero is not stored.
func (w *World) addBalance(holder string, currency int, amount int64) error {
	h, found := w.holderToChange(holder)
	if !found {
		return errNoHolder
	}
	offset, had := h.findBalance(currency)
	if had+amount < 0 {
		return errors.New("the balance would be negative")
	}

	var buf [balanceBytes]byte
	var balance []byte
	if had+amount > 0 {
		balance = appendBalance(buf[:0], currency, had+amount)
	}
	after := h.balances[offset:]
	if had > 0 {
		after = after[balanceBytes:]
	}
	w.putHolderWith(&h, h.balances[:offset], balance, after)
	return nil
}

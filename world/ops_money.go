package world

import (
	"fmt"
	"math"

	"github.com/worlddb/worldd/world/field"
)

// findCurrency returns a currency's index in the catalog, or refuses a name that is not there.
func (t *Txn) findCurrency(name string) (int, error) {
	currency, known := t.catalog.currency[name]
	if !known {
		return 0, t.refuse("unknown_currency", "there is no currency %s", name)
	}
	return currency, nil
}

func checkTransfer(op *field.Record) error {
	if op.Text[field.From] == op.Text[field.To] {
		return fmt.Errorf("from and to are both %q", op.Text[field.To])
	}
	return nil
}

// moveMoney returns the rules of the op that makes an event of a kind: a transfer, a mint or a burn.
func moveMoney(kind EventKind) func(*Txn, *field.Record) error {
	eventFields := field.SetOf(field.From, field.To, field.Currency, field.Amount)
	return func(t *Txn, op *field.Record) error {
		currency, err := t.findCurrency(op.Text[field.Currency])
		if err != nil {
			return err
		}
		var to holderRow
		if kind != EventBurn {
			to, err = t.findHolder(op.Text[field.To])
			if err != nil {
				return err
			}
		}

		var amount int64
		if kind == EventMint {
			amount, err = t.mintable(op, currency, to)
		} else {
			amount, err = t.payable(op, currency)
		}
		if err != nil {
			return err
		}

		asset := &t.catalog.Currencies[currency]
		has := to.balance(currency)
		isCapped := kind != EventBurn && !t.ignoresCaps && !t.reverting && !op.HasInt(field.OverCap)
		if room := max(asset.Max-has, 0); isCapped && amount > room {
			return t.refuse("over_cap", "%s has %d %s and cannot take %d more: the cap is %d",
				to.name, has, asset.Name, amount, asset.Max).withCounts(room, amount)
		}

		t.result.setAmount(amount)
		if amount == 0 {
			return nil
		}
		e := t.eventFrom(kind, op, eventFields)
		e.SetInt(field.Amount, amount)
		return t.emit(e)
	}
}

// mintable returns the amount that a mint creates. With up_to, that is no more than the receiver has room for.
func (t *Txn) mintable(op *field.Record, currency int, to holderRow) (int64, error) {
	asset := t.catalog.Currencies[currency]
	amount := op.Int[field.Amount]
	if asset.Retired {
		return 0, t.refuse("retired", "%s is no longer in the manifest, so no more can be minted", asset.Name)
	}
	if op.HasInt(field.UpTo) {
		amount = min(amount, max(asset.Max-to.balance(currency), 0))
	}
	if room := math.MaxInt64 - t.supply(currency); amount > room {
		return 0, t.refuse("over_cap", "the world's supply of %s can grow by only %d",
			asset.Name, room).withCounts(room, amount)
	}
	return amount, nil
}

// payable returns the amount that a transfer or a burn takes. With up_to, that is no more than the payer has.
func (t *Txn) payable(op *field.Record, currency int) (int64, error) {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return 0, err
	}
	if to := op.Text[field.To]; to != "" {
		if err := t.checkOutgoing(from, to); err != nil {
			return 0, err
		}
	}
	has := from.balance(currency)
	amount := op.Int[field.Amount]
	if has < amount && !op.HasInt(field.UpTo) {
		return 0, t.refuseShortage("insufficient_funds", from, op.Text[field.Currency], has, amount)
	}
	return min(has, amount), nil
}

package goods

import (
	"errors"
	"fmt"
	"math"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// The refusals in this file keep the ledger's codes and counts, which programs rely on. Only their messages are new:
// they speak to the player, and name no account.

// CheckFunds returns the refusal "insufficient_funds" unless the handler's account can pay an amount and a fee on top
// of it. Neither may be negative. If only the fee is short, the message says so.
func CheckFunds(tx *worldd.Tx, r *rules.Rules, currency string, amount, fee int64) error {
	has := tx.Balance(tx.Account(), currency)
	if amount <= has && fee <= has-amount {
		return nil
	}
	title := r.Title(tx, currency)
	message := fmt.Sprintf("you need %d %s, and have only %d", amount, title, has)
	switch {
	case amount == 0:
		message = fmt.Sprintf("you need %d %s for the fee, and have only %d", fee, title, has)
	case amount <= has:
		message = fmt.Sprintf("you have the %d %s, but not the fee of %d on top of it", amount, title, fee)
	}
	total := amount + min(fee, math.MaxInt64-amount)
	burn := worldd.Burn{From: tx.Account(), Currency: currency, Amount: total}
	return shortage(tx, burn, "insufficient_funds", message)
}

// Pay takes count times each amount of currency from the handler's account. It returns the refusals of [Amounts.Each]
// and [CheckFunds].
func (a Amounts) Pay(tx *worldd.Tx, r *rules.Rules, count int64) error {
	for _, currency := range a.Names() {
		amount, err := Times(a[currency], count)
		if err != nil {
			return err
		}
		if err := CheckFunds(tx, r, currency, amount, 0); err != nil {
			return err
		}
	}
	return a.Burn(tx, tx.Account(), count)
}

// shortage returns the ledger's refusal of an op that takes more than there is, with another message.
func shortage(tx *worldd.Tx, op worldd.Op, code, message string) error {
	err := tx.Try(func() error {
		tx.Do(op)
		return &worldd.Refusal{Code: code} // the true need is more than an op can name
	})
	return reword(err, code, message)
}

// Receive runs fn, which puts money or items into the bag of the handler's account, as [worldd.Tx.Try] does. If they do
// not fit, it returns "container_full" or "over_cap" with a message for the player.
func Receive(tx *worldd.Tx, fn func() error) error {
	err := reword(tx.Try(fn), "container_full", "your bag has no room for that")
	return reword(err, "over_cap", "you cannot carry that much more money")
}

// reword gives err another message if it is the ledger's refusal with that code. It returns any other error as it is.
func reword(err error, code, message string) error {
	refusal, isRefusal := errors.AsType[*worldd.Refusal](err)
	if !isRefusal || refusal.Code != code {
		return err
	}
	reworded := *refusal
	reworded.Message = message
	return &reworded
}

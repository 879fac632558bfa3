package worldd

import "time"

// Held is what a live hold has. Make a hold with the op [Hold], and end it with [Capture] or [Release].
type Held struct {
	// From is the holder that the goods go back to.
	From      string
	ExpiresAt time.Time
	// A hold has either an amount of one currency, or items.
	Currency string
	Amount   int64
	Items    []Item
}

// Held returns one of an account's holds, and whether it is live. A hold is live until it is captured or released, or
// until its goods have gone back, which is moments after ExpiresAt. From ExpiresAt on, it cannot be captured.
func (tx *Tx) Held(account, name string) (held Held, isLive bool) {
	txn := tx.core().Txn()
	owner := tx.allowedHolder(tx.cleanID("the account", account))
	hold, isLive := txn.Hold(owner, tx.cleanID("the hold", name))
	if !isLive {
		return Held{}, false
	}
	held = Held{From: hold.From, ExpiresAt: time.UnixMicro(hold.ExpiresMicros).UTC(), Items: tx.items(hold.Container())}
	balances, err := txn.Balances(hold.Container())
	for currency, amount := range must(tx, balances, err) {
		held.Currency = currency
		held.Amount = amount
	}
	return held, true
}

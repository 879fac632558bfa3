package social

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Forfeit destroys all the money and items of a holder. It is for goods that are due to a deleted account, which go as
// that account's own holdings did.
func Forfeit(tx *worldd.Tx, holder string) {
	balances := goods.Amounts(tx.Balances(holder))
	for _, currency := range balances.Names() {
		tx.Do(worldd.Burn{From: holder, Currency: currency, Amount: balances[currency]})
	}
	for _, item := range tx.Items(holder) {
		tx.Do(worldd.DestroyItem{From: holder, Item: item.ID})
	}
}

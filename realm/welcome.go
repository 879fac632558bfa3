package realm

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// welcomedDoc is the document that marks an account as having had its welcome.
const welcomedDoc = "realm.welcomed"

// welcome is the table [game.realm]: what an account gets at its first login. Bag is the capacity of the account's bag,
// and 0 means no limit.
type welcome struct {
	Bag   uint16        `json:"bag"`
	Money goods.Amounts `json:"money"`
	Items goods.Amounts `json:"items"`
}

func (w welcome) Check() error { return cmp.Or(w.Money.Check(), w.Items.Check()) }

// addWelcome declares the settings, and the hook that gives each account its welcome.
func addWelcome(g *worldd.Game) {
	settings := worldd.NewSettings(g, "realm", welcome{})
	g.Check(func(m worldd.Manifest) error {
		w := settings.In(m)
		err := cmp.Or(goods.CheckCurrencies(m, w.Money.Names()...), goods.CheckItems(m, w.Items.Names()...))
		if err != nil {
			return fmt.Errorf("[game.realm]: %w", err)
		}
		return nil
	})
	g.OnJoin(func(tx *worldd.Tx) error {
		if tx.Doc(tx.Account(), welcomedDoc, new(bool)) == 0 {
			// An account that a service has filled may have no room. It still logs in, and gets its welcome at the
			// first login at which it has room.
			_ = tx.Try(func() error { return settings.Get(tx).give(tx) })
		}
		return nil
	})
}

func (w welcome) give(tx *worldd.Tx) error {
	account := tx.Account()
	tx.Do(worldd.PutDoc{Account: account, Name: welcomedDoc, Value: true})
	if w.Bag > 0 {
		tx.Do(worldd.UpdateContainer{Holder: account, Capacity: new(int64(w.Bag))})
	}
	moneyErr := w.Money.Each(1, func(currency string, amount int64) {
		tx.Do(worldd.Mint{To: account, Currency: currency, Amount: amount})
	})
	itemsErr := w.Items.Each(1, func(kind string, quantity int64) {
		tx.Do(worldd.CreateItem{To: account, Kind: kind, Quantity: &quantity})
	})
	return errors.Join(moneyErr, itemsErr)
}

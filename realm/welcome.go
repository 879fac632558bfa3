package realm

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// welcomedDoc marks an account that has had its welcome.
const welcomedDoc = "realm.welcomed"

// welcome is what an account gets at its first login. A Bag of 0 has no limit.
type welcome struct {
	Bag   uint16        `json:"bag"`
	Money goods.Amounts `json:"money"`
	Items goods.Amounts `json:"items"`
}

func (w welcome) Check() error { return cmp.Or(w.Money.Check(), w.Items.Check()) }

func addWelcome(g *worldd.Game) {
	settings := worldd.NewSettings(g, "realm", welcome{})
	g.Check(func(m worldd.Manifest) error {
		w := settings.In(m)
		if err := cmp.Or(goods.CheckCurrencies(m, w.Money.Names()...), goods.CheckItems(m, w.Items.Names()...)); err != nil {
			return fmt.Errorf("[game.realm]: %w", err)
		}
		return nil
	})
	g.OnJoin(func(tx *worldd.Tx) error {
		if tx.Doc(tx.Account(), welcomedDoc, new(bool)) == 0 {
			// An account that a service has filled may have no room. It still logs in, and gets this once it has.
			_ = tx.Try(func() error { return settings.Get(tx).give(tx) })
		}
		return nil
	})
}

func (w welcome) give(tx *worldd.Tx) error {
	own := tx.Account()
	tx.Do(worldd.PutDoc{Account: own, Name: welcomedDoc, Value: true})
	if w.Bag > 0 {
		tx.Do(worldd.UpdateContainer{Holder: own, Capacity: new(int64(w.Bag))})
	}
	return errors.Join(
		w.Money.Each(1, func(currency string, n int64) { tx.Do(worldd.Mint{To: own, Currency: currency, Amount: n}) }),
		w.Items.Each(1, func(kind string, n int64) { tx.Do(worldd.CreateItem{To: own, Kind: kind, Quantity: &n}) }))
}

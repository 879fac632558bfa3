package mail

import (
	"cmp"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Take moves as much as fits of a letter's goods into the bag of the handler's account. If everything fitted, it
// deletes the letter and reports true.
func (m *Mail) Take(tx *worldd.Tx, id goods.Number) bool {
	e, err := m.find(tx, tx.Account(), id)
	if err != nil || !e.HasGoods {
		return false
	}
	if _, err := unpack(tx, e); err != nil {
		return false
	}
	m.discard(tx, e)
	return true
}

// claim succeeds if any of the goods fit.
func (m *Mail) claim(tx *worldd.Tx, ref Ref) (Claimed, error) {
	e, err := m.find(tx, tx.Account(), ref.ID)
	if err := cmp.Or(m.rules.CheckCanAct(tx), err); err != nil {
		return Claimed{}, err
	}
	if !e.HasGoods {
		return Claimed{}, worldd.Refuse("claimed", "the letter has nothing to take")
	}
	moved, err := unpack(tx, e)
	if err != nil && !moved {
		return Claimed{}, err
	}
	if err != nil {
		return Claimed{Left: true}, nil //nolint:nilerr // the rest waits in the letter
	}
	tx.Do(worldd.DeleteContainer{Holder: e.holder()})
	e.HasGoods = false
	if c := e.readContents(tx); tx.Now().Before(c.Expires) {
		m.Letters.Put(tx, e.key(), e)
	} else { // only its goods have kept it, and its timer has fired
		c.Expires = tx.Now().Add(day)
		m.store(tx, e, c)
	}
	return Claimed{}, nil
}

// unpack moves as much as fits of a letter's goods into its recipient's bag, and reports whether anything moved. If
// anything is left, it also returns the refusal to move that.
func unpack(tx *worldd.Tx, e Envelope) (moved bool, refusal error) {
	tx.Do(worldd.CreateContainer{Holder: e.holder(), IfMissing: true}) // an operator may have deleted it
	balances := goods.Amounts(tx.Balances(e.holder()))
	for _, currency := range balances.Names() {
		paid := goods.PayWhatFits(tx, e.holder(), e.To, currency, balances[currency])
		moved = moved || paid > 0
	}
	for _, item := range tx.Items(e.holder()) {
		quantity := goods.MoveWhatFits(tx, item, e.To)
		moved = moved || quantity > 0
	}
	return moved, goods.Receive(tx, func() error {
		goods.MoveAll(tx, e.holder(), e.To)
		return nil
	})
}

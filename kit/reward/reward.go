// Package reward makes the money and the items that a game promises to players, as for a quest or a rank.
//
// A promise is kept through changes of the manifest. No full bag or lowered max can stop it, since the goods then wait
// in a letter. Only a currency or a kind that has left the manifest is left out, because no more of it can be made.
package reward

import (
	"cmp"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
)

// The limits of one reward.
const (
	maxParts = 8 // currencies and kinds of item together
	maxMoney = 1_000_000_000_000
	// maxItems bounds the items of all kinds, so that paying is a bounded step even if no kind stacks.
	maxItems = 1000
)

// Reward is what is made for a player. A manifest writes it as {money = {gold = 5}, items = {ore = 2}}.
type Reward struct {
	Money goods.Amounts `json:"money,omitempty"`
	Items goods.Amounts `json:"items,omitempty"`
}

// IsEmpty reports whether the reward has no money and no items.
func (r Reward) IsEmpty() bool { return len(r.Money)+len(r.Items) == 0 }

// CheckIn returns an error if the reward is over a limit, or names something that the manifest lacks. It is meant for
// [worldd.Game.Check].
func (r Reward) CheckIn(m worldd.Manifest) error {
	if len(r.Money)+len(r.Items) > maxParts {
		return fmt.Errorf("a reward has at most %d currencies and kinds of item", maxParts)
	}
	for _, currency := range r.Money.Names() {
		if r.Money[currency] > maxMoney {
			return fmt.Errorf("a reward has at most %d %s", int64(maxMoney), currency)
		}
	}
	var items int64
	for _, quantity := range r.Items {
		items += min(quantity, maxItems+1)
	}
	if items > maxItems {
		return fmt.Errorf("a reward has at most %d items", maxItems)
	}
	return cmp.Or(r.Money.Check(), r.Items.Check(),
		goods.CheckCurrencies(m, r.Money.Names()...), goods.CheckItems(m, r.Items.Names()...))
}

// Give puts the reward into the bag of the handler's account. What does not fit waits in a letter with the given
// subject, and Give then reports true. If the mailbox is full too, it returns the refusal "mailbox_full".
func (r Reward) Give(tx *worldd.Tx, post *mail.Mail, subject string) (mailed bool, _ error) {
	account := tx.Account()
	err := tx.Try(func() error {
		r.create(tx, account)
		return nil
	})
	if err == nil {
		return false, nil
	}
	if err := post.CheckRoom(tx, account); err != nil {
		return false, err
	}
	letter := r.Send(tx, post, account, subject)
	return !post.Take(tx, letter), nil
}

// Send mails the reward to any account, even one that is frozen or has a full mailbox. It returns the letter's id.
func (r Reward) Send(tx *worldd.Tx, post *mail.Mail, account, subject string) goods.Number {
	return post.Post(tx, account, subject, func(holder string) {
		tx.IgnoreCaps(func() { r.create(tx, holder) })
	})
}

func (r Reward) create(tx *worldd.Tx, holder string) {
	for _, currency := range r.Money.Names() {
		if tx.Manifest().HasCurrency(currency) {
			tx.Do(worldd.Mint{To: holder, Currency: currency, Amount: r.Money[currency]})
		}
	}
	for _, kind := range r.Items.Names() {
		if tx.Manifest().HasItem(kind) {
			tx.Do(worldd.CreateItem{To: holder, Kind: kind, Quantity: new(r.Items[kind])})
		}
	}
}

package mail

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// The rate limit: a character can send a letter in two seconds, or 150 at once. Each may wake its recipient.
const (
	sendCost  = 2 * time.Second
	sendBurst = 150 * sendCost
)

// Post delivers a letter from the game to an account, even if its mailbox is full, and returns the letter's id. The
// subject is cut to twice [MaxSubject].
//
// Unless fill is nil, Post calls it with the holder into which it must put the letter's goods. No currency's max
// applies to what fill does. A letter from the game does not expire while it has goods.
func (m *Mail) Post(tx *worldd.Tx, to, subject string, fill func(holder string)) goods.Number {
	return m.deliver(tx, "", to, contents{Subject: fmt.Sprintf("%.*s", 2*MaxSubject, subject)}, fill)
}

// deliver puts a letter into a mailbox. The sender is an account, or "" for the game.
func (m *Mail) deliver(tx *worldd.Tx, sender, to string, c contents, fill func(holder string)) goods.Number {
	e := Envelope{Sent: tx.Now(), HasGoods: fill != nil, To: to, Sender: sender}
	c.Expires = tx.Now().Add(time.Duration(m.settings.Get(tx).KeepDays) * day)
	tx.AsWorld(func() {
		b := readBox(tx, to)
		b.Last++
		writeBox(tx, to, b)
		e.ID = b.Last
		m.store(tx, e, c)
		m.beginMigration(tx, to)
	})
	if fill != nil {
		tx.Allow(to)
		tx.Do(worldd.CreateContainer{Holder: e.holder()})
		tx.IgnoreCaps(func() { fill(e.holder()) })
	}
	m.Arrived.Send(tx, worldd.ToPlayer(to), Ref{ID: e.ID})
	return e.ID
}

func (m *Mail) send(tx *worldd.Tx, draft Draft) (none struct{}, _ error) {
	sender := tx.Account()
	_, nameErr := social.OwnName(tx)
	to, toErr := social.Other(tx, draft.To)
	parcel, parcelErr := goods.FindTitled(tx, m.rules, sender, draft.Pick)
	subjectErr := social.CheckText(draft.Subject, MaxSubject, false)
	bodyErr := social.CheckText(draft.Body, MaxBody, true)
	if err := cmp.Or(m.rules.CheckCanAct(tx), nameErr, toErr, parcelErr, subjectErr, bodyErr); err != nil {
		return none, err
	}
	tx.Allow(to)
	speechErr := m.rules.CheckCanSpeak(tx)
	if err := cmp.Or(speechErr, m.rules.CheckContact(tx, to), m.checkRoomForSender(tx, to, sender)); err != nil {
		return none, err
	}

	var fill func(string)
	if len(parcel.Money)+len(parcel.Items) > 0 {
		if err := m.checkCanComeBack(tx, to); err != nil {
			return none, err
		}
		fill = func(holder string) { parcel.Move(tx, sender, holder) }
	}
	m.deliver(tx, sender, to, contents{Subject: draft.Subject, Body: draft.Body}, fill)
	if err := m.charge(tx, parcel); err != nil {
		return none, err
	}
	m.rules.Did(tx, sender, rules.Deed{Verb: "mail", Count: 1})
	return none, m.sendCredit.Spend(tx, sendCost)
}

// checkCanComeBack refuses to send the caller's goods if they could not be returned: nothing leaves a frozen account,
// and a return is one more letter from the game.
func (m *Mail) checkCanComeBack(tx *worldd.Tx, to string) error {
	if tx.IsFrozen(to) {
		return worldd.Refuse("unavailable", "%s cannot be sent goods for now", tx.Name(to))
	}
	return m.CheckRoom(tx, tx.Account())
}

// charge takes the fees and the postage of a parcel that has left the caller's bag. Each is burnt by itself, and never
// added to an amount, so nothing can overflow.
func (m *Mail) charge(tx *worldd.Tx, parcel goods.Parcel) error {
	config := m.settings.Get(tx)
	for _, money := range parcel.Money {
		if err := m.burn(tx, "the fee", money.Currency, config.FeePercent.Of(int64(money.Amount))); err != nil {
			return err
		}
	}
	for _, currency := range config.Postage.Names() {
		if err := m.burn(tx, "the postage", currency, config.Postage[currency]); err != nil {
			return err
		}
	}
	return nil
}

// burn takes a charge from the caller. The message of a refusal calls it what.
func (m *Mail) burn(tx *worldd.Tx, what, currency string, amount int64) error {
	if amount == 0 {
		return nil
	}
	err := tx.Try(func() error {
		tx.Do(worldd.Burn{From: tx.Account(), Currency: currency, Amount: amount})
		return nil
	})
	if refusal, ok := errors.AsType[*worldd.Refusal](err); ok && refusal.Code == "insufficient_funds" {
		refusal.Message = fmt.Sprintf("%s is %d %s on top of what you send, and you are %d short",
			what, amount, m.rules.Title(tx, currency), amount-refusal.Have)
	}
	return err
}

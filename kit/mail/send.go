package mail

import (
	"cmp"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// Post delivers a letter from the game to an account, even if its mailbox is full, and returns the letter's id. The
// subject is cut to twice [MaxSubject].
//
// Unless fill is nil, Post calls it with the holder into which it must put the letter's goods. A letter from the game
// does not expire while it has goods.
func (m *Mail) Post(tx *worldd.Tx, to, subject string, fill func(holder string)) goods.Number {
	return m.deliver(tx, "", to, Letter{Subject: fmt.Sprintf("%.*s", 2*MaxSubject, subject)}, fill)
}

// deliver puts a letter into a mailbox, and sets its expiry. The sender is an account, or "" for the game.
func (m *Mail) deliver(tx *worldd.Tx, sender, to string, letter Letter, fill func(holder string)) goods.Number {
	tx.AsWorld(func() {
		lifetime := time.Duration(m.settings.Get(tx).KeepDays) * day
		letter.ID = mailbox(to).Add(tx)
		letter.Sent = tx.Now()
		letter.Expires = tx.Now().Add(lifetime)
		if fill != nil {
			letter.Container = fmt.Sprint("mail.", letter.ID)
			tx.Do(worldd.CreateContainer{Holder: to + "/" + letter.Container})
		}
		mailbox(to).Put(tx, letter.ID, record{Letter: letter, Sender: sender})
		countLetter(tx, to, sender, 1)
		m.expiry.Set(tx, timerKey(to, letter.ID), lifetime, expiry{Account: to, Sender: sender, ID: letter.ID})
	})
	if fill != nil {
		tx.Allow(to)
		fill(to + "/" + letter.Container)
	}
	m.Arrived.Send(tx, worldd.ToPlayer(to), Ref{ID: letter.ID})
	return letter.ID
}

func (m *Mail) send(tx *worldd.Tx, draft Draft) (none struct{}, _ error) {
	sender := tx.Account()
	config := m.settings.Get(tx)
	name, nameErr := social.OwnName(tx)
	to, toErr := social.Other(tx, draft.To)
	parcel, parcelErr := goods.Find(tx, sender, draft.Pick)
	subjectErr := social.CheckText(draft.Subject, MaxSubject, false)
	bodyErr := social.CheckText(draft.Body, MaxBody, true)
	if err := cmp.Or(nameErr, toErr, parcelErr, subjectErr, bodyErr); err != nil {
		return none, err
	}
	tx.Allow(to)
	if err := m.checkRoomForSender(tx, to, sender); err != nil {
		return none, err
	}

	var fill func(string)
	if len(parcel.Money)+len(parcel.Items) > 0 {
		fill = func(holder string) { parcel.Move(tx, sender, holder) }
	}
	m.deliver(tx, sender, to, Letter{From: name, Subject: draft.Subject, Body: draft.Body}, fill)

	// The fee is burnt by itself, and never added to the amount, so nothing can overflow.
	for _, money := range parcel.Money {
		if fee := config.FeePercent.Of(int64(money.Amount)); fee > 0 {
			tx.Do(worldd.Burn{From: sender, Currency: money.Currency, Amount: fee})
		}
	}
	return none, config.Postage.Burn(tx, sender, 1)
}

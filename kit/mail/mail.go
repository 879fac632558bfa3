// Package mail sends letters with money and items, to any account, awake or not.
//
// A letter's goods lie in a container of their own in the recipient's account, so a full bag or purse never
// stops a delivery, and what has been claimed is no longer there to be claimed again.
package mail

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/pace"
	"github.com/worlddb/worldd/kit/internal/shelf"
	"github.com/worlddb/worldd/kit/internal/social"
)

// These bound a letter, in characters.
const MaxSubject, MaxBody = 80, 1000

type settings struct {
	FeePercent goods.Percent `json:"fee_percent"`
	Postage    goods.Amounts `json:"postage"`
	KeepDays   uint16        `json:"keep_days"`
	Capacity   int           `json:"capacity"`
	PerSender  int           `json:"per_sender"`
}

func (s settings) Check() error {
	if s.FeePercent > 100 || s.KeepDays < 1 || s.KeepDays > 3650 || min(s.Capacity, s.PerSender) < 1 {
		return errors.New("fee_percent is 0 to 100, keep_days 1 to 3650, and capacity and per_sender 1 or more")
	}
	return s.Postage.Check()
}

// Letter is one in a mailbox.
type Letter struct {
	ID goods.Number `json:"id"`
	// From is the sender's name, or empty for the game.
	From    string    `json:"from"`
	Subject string    `json:"subject"`
	Body    string    `json:"body"`
	Sent    time.Time `json:"sent"`
	Expires time.Time `json:"expires"`
	// Container is the recipient's that has the goods, or empty once there are none.
	Container string `json:"container"`
}

// The commands' arguments and results.
type (
	// Draft is a letter to be sent.
	Draft struct {
		To      string `json:"to"` // a display name
		Subject string `json:"subject"`
		Body    string `json:"body,omitempty"`
		goods.Pick
	}
	// Ref names a letter.
	Ref struct {
		ID goods.Number `json:"id"`
	}
	// Query asks for the letters below the Next of an earlier page, or for the newest.
	Query struct {
		Before goods.Number `json:"before,omitempty"`
	}
	// Page has letters, the newest first. There are more unless Next is 0.
	Page struct {
		Letters []Letter     `json:"letters"`
		Next    goods.Number `json:"next"`
	}
	// Claimed says whether goods are left, for want of room.
	Claimed struct {
		Left bool `json:"left"`
	}
)

// Mail is the module.
type Mail struct {
	Send    worldd.Command[Draft, struct{}]
	List    worldd.Command[Query, Page]
	Claim   worldd.Command[Ref, Claimed]
	Delete  worldd.Command[Ref, struct{}]
	Arrived worldd.Notice[Ref]

	settings worldd.Settings[settings]
	expiry   worldd.Timer[expiry]
}

type expiry struct {
	Account, Sender string
	ID              goods.Number
}

// Add declares the module, with the settings [game.mail].
func Add(g *worldd.Game) *Mail {
	m := &Mail{settings: worldd.NewSettings(g, "mail", settings{KeepDays: 30, Capacity: 100, PerSender: 10}), Arrived: worldd.NewNotice[Ref](g, "mail.arrived")}
	m.Send, m.Delete, m.expiry = worldd.NewCommand(g, "mail.send", m.send), worldd.NewCommand(g, "mail.delete", m.delete), worldd.NewTimer(g, "mail.expiry", m.expire)
	credit := pace.New(g, "mail.credit", shelf.BrowseBurst)
	m.List = worldd.NewCommand(g, "mail.list", func(tx *worldd.Tx, q Query) (p Page, _ error) {
		if err := credit.Spend(tx, shelf.BrowseCost); err != nil {
			return p, err
		}
		records, next := box(tx.Account()).Browse(tx, q.Before, func(record) bool { return true })
		p = Page{Letters: []Letter{}, Next: next}
		for _, r := range records {
			p.Letters = append(p.Letters, r.Letter)
		}
		return p, nil
	})
	m.Claim = worldd.NewCommand(g, "mail.claim", func(tx *worldd.Tx, r Ref) (Claimed, error) {
		moved, left, err := m.take(tx, r.ID)
		if moved {
			err = nil
		}
		return Claimed{left}, err
	})
	g.Check(func(manifest worldd.Manifest) error {
		if err := goods.CheckCurrencies(manifest, m.settings.In(manifest).Postage.Names()...); err != nil {
			return fmt.Errorf("[game.mail]: postage: %w", err)
		}
		return nil
	})
	return m
}

func timerKey(account string, id goods.Number) string {
	// A key is no longer than an account's id.
	return fmt.Sprintf("%x.%d", sha256.Sum256([]byte(account)), id)
}

// Post delivers a letter from the game to an account, and returns its id. Fill puts the goods into the holder that it is given. They never expire.
func (m *Mail) Post(tx *worldd.Tx, to, subject string, fill func(holder string)) goods.Number {
	return m.post(tx, "", to, Letter{Subject: fmt.Sprintf("%.*s", 2*MaxSubject, subject)}, fill)
}

func (m *Mail) post(tx *worldd.Tx, sender, to string, l Letter, fill func(holder string)) goods.Number {
	tx.AsWorld(func() {
		keep := time.Duration(m.settings.Get(tx).KeepDays) * 24 * time.Hour
		l.ID = box(to).Add(tx)
		l.Sent = tx.Now()
		l.Expires = tx.Now().Add(keep)
		if fill != nil {
			l.Container = fmt.Sprint("mail.", l.ID)
			tx.Do(worldd.CreateContainer{Holder: to + "/" + l.Container})
		}
		box(to).Put(tx, l.ID, record{l, sender})
		tally(tx, to, sender, 1)
		m.expiry.Set(tx, timerKey(to, l.ID), keep, expiry{to, sender, l.ID})
	})
	if fill != nil {
		tx.Allow(to)
		fill(to + "/" + l.Container)
	}
	m.Arrived.Send(tx, worldd.ToPlayer(to), Ref{l.ID})
	return l.ID
}

func (m *Mail) send(tx *worldd.Tx, d Draft) (none struct{}, _ error) {
	own := tx.Account()
	s := m.settings.Get(tx)
	name, nameErr := social.OwnName(tx)
	to, toErr := social.Other(tx, d.To)
	parcel, err := goods.Find(tx, own, d.Pick)
	if err := cmp.Or(nameErr, toErr, err, social.CheckText(d.Subject, MaxSubject, false), social.CheckText(d.Body, MaxBody, true)); err != nil {
		return none, err
	}
	tx.Allow(to)
	if err := m.checkSender(tx, to, own); err != nil {
		return none, err
	}
	var fill func(string)
	if len(parcel.Money)+len(parcel.Items) > 0 {
		fill = func(holder string) { parcel.Move(tx, own, holder) }
	}
	m.post(tx, own, to, Letter{From: name, Subject: d.Subject, Body: d.Body}, fill)
	// The fee is on top, and is never added to the amount, so nothing can overflow.
	for _, money := range parcel.Money {
		if fee := s.FeePercent.Of(int64(money.Amount)); fee > 0 {
			tx.Do(worldd.Burn{From: own, Currency: money.Currency, Amount: fee})
		}
	}
	return none, s.Postage.Burn(tx, own, 1)
}

func letter(tx *worldd.Tx, id goods.Number) (record, error) {
	if l, found := box(tx.Account()).Get(tx, id); found {
		return l, nil
	}
	return record{}, worldd.Refuse("no_letter", "there is no letter %d", id)
}

// shed reports whether a letter has no goods, and then deletes any container that an operator has emptied.
func shed(tx *worldd.Tx, account string, l record) bool {
	holder := account + "/" + l.Container
	if l.Container == "" || !tx.Exists(holder) {
		return true
	}
	if !goods.IsEmpty(tx, holder) {
		return false
	}
	tx.Do(worldd.DeleteContainer{Holder: holder})
	return true
}

func (m *Mail) delete(tx *worldd.Tx, r Ref) (none struct{}, _ error) {
	l, err := letter(tx, r.ID)
	if err == nil && !shed(tx, tx.Account(), l) {
		err = worldd.Refuse("unclaimed", "claim the letter's goods first")
	} else if err == nil {
		m.drop(tx, tx.Account(), r.ID)
	}
	return none, err
}

func (m *Mail) drop(tx *worldd.Tx, account string, id goods.Number) {
	remove(tx, account, id)
	tx.AsWorld(func() { m.expiry.Cancel(tx, timerKey(account, id)) })
}

// expire sends unclaimed goods back. Those with nobody to go back to stay, as do those of a frozen account until it thaws.
func (m *Mail) expire(tx *worldd.Tx, e expiry) error {
	if !tx.Exists(e.Account) {
		return nil
	}
	l, found := box(e.Account).Get(tx, e.ID)
	if !found {
		return nil
	}
	laden := !shed(tx, e.Account, l)
	if laden && (e.Sender == "" || !tx.Exists(e.Sender)) {
		return nil
	}
	err := tx.Try(func() error {
		if from := e.Account + "/" + l.Container; laden {
			m.Post(tx, e.Sender, strings.TrimSpace("Returned: "+l.Subject), func(to string) { goods.MoveAll(tx, from, to) })
			tx.Do(worldd.DeleteContainer{Holder: from})
		}
		remove(tx, e.Account, e.ID)
		return nil
	})
	if err != nil {
		tx.Again(24 * time.Hour)
	}
	return nil
}

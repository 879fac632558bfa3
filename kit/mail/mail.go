// Package mail sends letters with money and items to any account, whether or not it is online.
//
// A letter's goods lie in a container of their own in the recipient's account. So a full bag or a capped balance never
// stops a delivery, and goods that have been claimed are no longer there to be claimed again.
package mail

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/paged"
	"github.com/worlddb/worldd/kit/pace"
)

// The limits of a player's letter, in characters.
const (
	MaxSubject = 80
	MaxBody    = 1000
)

const day = 24 * time.Hour

// settings is the table [game.mail].
type settings struct {
	FeePercent goods.Percent `json:"fee_percent"` // of the money in a letter, paid on top of it
	Postage    goods.Amounts `json:"postage"`     // paid for each letter
	KeepDays   uint16        `json:"keep_days"`   // until a letter expires
	Capacity   int           `json:"capacity"`    // letters in one mailbox
	PerSender  int           `json:"per_sender"`  // letters from one player in one mailbox
}

var defaults = settings{KeepDays: 30, Capacity: 100, PerSender: 10}

func (s settings) Check() error {
	if s.FeePercent > 100 || s.KeepDays < 1 || s.KeepDays > 3650 || min(s.Capacity, s.PerSender) < 1 {
		return errors.New("fee_percent is 0 to 100, keep_days 1 to 3650, and capacity and per_sender 1 or more")
	}
	return s.Postage.Check()
}

// Letter is a letter in a mailbox, as its recipient sees it.
type Letter struct {
	ID goods.Number `json:"id"`
	// From is the sender's display name, or "" for the game.
	From    string    `json:"from"`
	Subject string    `json:"subject"`
	Body    string    `json:"body"`
	Sent    time.Time `json:"sent"`
	Expires time.Time `json:"expires"`
	// Container names the recipient's container that holds the letter's goods. It is "" if there are none, or once all
	// have been claimed.
	Container string `json:"container"`
}

// The commands' arguments and results.
type (
	// Draft is a letter to be sent, with any money and items that go with it.
	Draft struct {
		To      string `json:"to"` // a display name
		Subject string `json:"subject"`
		Body    string `json:"body,omitempty"`
		goods.Pick
	}
	// Ref names a letter in the caller's mailbox.
	Ref struct {
		ID goods.Number `json:"id"`
	}
	// Query asks for a page of letters. Before is 0 for the newest letters, or else the Next of the previous page.
	Query struct {
		Before goods.Number `json:"before,omitempty"`
	}
	// Page has up to 20 letters, newest first. Next is 0 on the last page.
	Page struct {
		Letters []Letter     `json:"letters"`
		Next    goods.Number `json:"next"`
	}
	// Claimed is the result of a claim. Left is set if some goods did not fit, and are still in the letter.
	Claimed struct {
		Left bool `json:"left"`
	}
)

// Mail is the mail module, which [Add] returns. A game's own handlers send letters with [Mail.Post].
type Mail struct {
	// Send ("mail.send") sends a letter to another player. The sender pays the postage and the fee.
	Send worldd.Command[Draft, struct{}]
	// List ("mail.list") returns a page of the caller's letters.
	List worldd.Command[Query, Page]
	// Claim ("mail.claim") moves as much as fits of a letter's goods into the caller's bag. It is refused if nothing fits.
	Claim worldd.Command[Ref, Claimed]
	// Delete ("mail.delete") deletes a letter. It refuses one that still has goods as "unclaimed".
	Delete worldd.Command[Ref, struct{}]
	// Arrived ("mail.arrived") tells a player about a new letter.
	Arrived worldd.Notice[Ref]

	settings worldd.Settings[settings]
	expiry   worldd.Timer[expiry]
	credit   pace.Credit // limits List
}

// Add declares the module on a game. Its settings are the manifest's table [game.mail].
func Add(g *worldd.Game) *Mail {
	m := &Mail{}
	m.settings = worldd.NewSettings(g, "mail", defaults)
	m.Arrived = worldd.NewNotice[Ref](g, "mail.arrived")
	m.Send = worldd.NewCommand(g, "mail.send", m.send)
	m.Delete = worldd.NewCommand(g, "mail.delete", m.delete)
	m.expiry = worldd.NewTimer(g, "mail.expiry", m.expire)
	m.credit = pace.New(g, "mail.credit", paged.BrowseBurst)
	m.List = worldd.NewCommand(g, "mail.list", m.list)
	m.Claim = worldd.NewCommand(g, "mail.claim", claim)
	g.OnDelete(m.returnAll)
	g.OnDelete(reportUnreturned) // a hook of its own, since its error must not undo the returns
	g.Check(m.checkManifest)
	return m
}

func (m *Mail) checkManifest(manifest worldd.Manifest) error {
	postage := m.settings.In(manifest).Postage
	if err := goods.CheckCurrencies(manifest, postage.Names()...); err != nil {
		return fmt.Errorf("[game.mail]: postage: %w", err)
	}
	return nil
}

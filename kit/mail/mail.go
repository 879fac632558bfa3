// Package mail sends letters with money and items to any account, whether or not it is online.
//
// A letter's goods lie in a container of their own in the recipient's account. So a full bag or a capped balance never
// stops a delivery, and goods that have been claimed are no longer there to be claimed again.
//
// Each letter is a small row, by which mailboxes are listed, counted and watched. Its words are a document of the
// recipient, so they leave memory when that account hibernates.
package mail

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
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
	// From is the sender's present display name, or "" for the game. It is "(deleted)" if the sender's account is gone,
	// and the letter then has no subject and no body.
	From    string    `json:"from"`
	Subject string    `json:"subject"`
	Body    string    `json:"body"`
	Sent    time.Time `json:"sent"`
	Expires time.Time `json:"expires"`
	// Container names the recipient's container that holds the letter's goods. It is "" if there are none, or once all
	// have been claimed.
	Container string `json:"container"`
}

// Envelope is a letter's row. The views show its ID, Sent and HasGoods.
type Envelope struct {
	ID       goods.Number
	Sent     time.Time
	HasGoods bool
	// To is the recipient's account. Sender is the sender's, or "" for the game, or "/" once the sender has been deleted.
	To, Sender string
}

// The arguments and results of the commands, queries and views.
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
		// Kind, if set, selects the letters that hold that kind of item, or that currency.
		Kind string `json:"kind,omitempty"`
	}
	// Page has up to 20 letters, newest first. Unless Next is 0 there may be more, even after an empty page.
	Page struct {
		Letters []Letter     `json:"letters"`
		Next    goods.Number `json:"next"`
	}
	// Mailboxes names up to 100 accounts, by their ids.
	Mailboxes struct {
		Accounts []string `json:"accounts"`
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
	// List ("mail.list") is Search as a command, for clients that have no queries.
	List worldd.Command[Query, Page]
	// Claim ("mail.claim") moves as much as fits of a letter's goods into the caller's bag. It is refused if nothing fits.
	Claim worldd.Command[Ref, Claimed]
	// Delete ("mail.delete") deletes a letter. It refuses one that still has goods as "unclaimed".
	Delete worldd.Command[Ref, struct{}]
	// Return ("mail.return") sends a letter's goods back to the player who sent them, and deletes the letter.
	Return worldd.Command[Ref, struct{}]
	// Discard ("mail.discard") deletes a letter from a deleted player, and destroys its goods.
	Discard worldd.Command[Ref, struct{}]
	// Migrate ("mail.migrate") is for services. It begins to migrate the letters that release 1 stored for some accounts.
	Migrate worldd.Command[Mailboxes, struct{}]
	// MarkRead ("mail.mark_read") takes a letter and all earlier ones out of Unread.
	MarkRead worldd.Command[Ref, struct{}]
	// Search ("mail.search") returns a page of the caller's letters.
	Search worldd.Lookup[Query, Page]
	// Inbox ("mail.inbox") shows the viewer's newest 100 letters, and counts them all.
	Inbox worldd.View[struct{}, Envelope]
	// Unread ("mail.unread") shows the viewer's newest unread letter, and counts them all.
	Unread worldd.View[struct{}, Envelope]
	// Arrived ("mail.arrived") tells a player about a new letter.
	Arrived worldd.Notice[Ref]
	// Letters ("mail.letters") has a row for each letter. A game may read it, and must not change it.
	Letters worldd.Table[Envelope]

	rules      *rules.Rules
	settings   worldd.Settings[settings]
	credit     pace.Credit // limits List
	sendCredit pace.Credit

	newestFirst worldd.Index[Envelope]
	byPair      worldd.Index[Envelope] // by recipient, and then by sender
	bySender    worldd.Index[Envelope]

	expiry    worldd.Timer[expiry]
	erasure   worldd.Timer[erasure]   // its key is the sender
	migration worldd.Timer[migration] // its key is the recipient
}

// Add declares the module on a game. Its settings are the manifest's table [game.mail].
func Add(g *worldd.Game) *Mail {
	m := &Mail{rules: rules.Of(g)}
	m.settings = worldd.NewSettings(g, "mail", defaults)
	m.sendCredit = pace.New(g, "mail.send_credit", sendBurst)
	m.credit = pace.New(g, "mail.credit", listBurst)
	g.Check(m.checkManifest)

	m.Letters = worldd.NewTable[Envelope](g, "mail.letters")
	m.newestFirst = worldd.NewIndex(m.Letters, "newest_first", "to", "-id")
	m.byPair = worldd.NewIndex(m.Letters, "by_pair", "to", "sender")
	m.bySender = worldd.NewIndex(m.Letters, "by_sender", "sender")

	m.Send = worldd.NewCommand(g, "mail.send", m.send)
	m.List = worldd.NewCommand(g, "mail.list", m.list)
	m.Claim = worldd.NewCommand(g, "mail.claim", m.claim)
	m.Delete = worldd.NewCommand(g, "mail.delete", m.delete)
	m.Return = worldd.NewCommand(g, "mail.return", m.decline)
	m.Discard = worldd.NewCommand(g, "mail.discard", m.throwAway)
	m.Migrate = worldd.NewServiceCommand(g, "mail.migrate", m.migrateMailboxes)
	m.MarkRead = worldd.NewCommand(g, "mail.mark_read", markRead)
	m.Search = worldd.NewLookup(g, "mail.search", m.search)
	shown := worldd.Show{Fields: []string{"id", "sent", "has_goods"}}
	m.Inbox = worldd.NewView(g, "mail.inbox", m.newestFirst, shown, chooseInbox)
	m.Unread = worldd.NewView(g, "mail.unread", m.newestFirst, shown, chooseUnread)
	m.Arrived = worldd.NewNotice[Ref](g, "mail.arrived")

	m.expiry = worldd.NewWorldTimer(g, "mail.expiry", m.expire)
	m.erasure = worldd.NewWorldTimer(g, "mail.erasure", m.eraseSome)
	m.migration = worldd.NewWorldTimer(g, "mail.migration", m.migrateSome)
	g.OnJoin(m.migrateOnJoin)
	g.OnDelete(m.returnAll)
	g.OnDelete(m.beginErasure)
	return m
}

func (m *Mail) checkManifest(manifest worldd.Manifest) error {
	postage := m.settings.In(manifest).Postage
	if err := goods.CheckCurrencies(manifest, postage.Names()...); err != nil {
		return fmt.Errorf("[game.mail]: postage: %w", err)
	}
	return nil
}

package mail

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// maxFromPlayers bounds the letters from players in one mailbox, whatever its capacity, so that the transaction which
// deletes the recipient can send them all back.
const maxFromPlayers = 500

// boxDoc is the recipient's document that has its [box].
const boxDoc = "mail"

// box is what an account's letters have in common.
type box struct {
	// Last is the last id that was given out. No id is used twice.
	Last goods.Number `json:"last"`
	// Read is the id up to which the letters have been read.
	Read goods.Number `json:"read,omitempty"`
	oldLetters
}

func readBox(tx *worldd.Tx, account string) (b box) {
	tx.Doc(account, boxDoc, &b)
	return b
}

func writeBox(tx *worldd.Tx, account string, b box) {
	tx.Do(worldd.PutDoc{Account: account, Name: boxDoc, Value: b})
}

// contents is the part of a letter that is a document of its recipient.
type contents struct {
	Subject string    `json:"subject,omitempty"`
	Body    string    `json:"body,omitempty"`
	Expires time.Time `json:"expires"`
}

func rowKey(account string, id goods.Number) string { return account + "/" + id.String() }

func (e Envelope) key() string { return rowKey(e.To, e.ID) }

func (e Envelope) contentsDoc() string { return fmt.Sprint("mail.text.", e.ID) }

func (e Envelope) container() string { return fmt.Sprint("mail.", e.ID) }

// holder returns the holder of the letter's goods. An operator can take from it, or delete it.
func (e Envelope) holder() string { return e.To + "/" + e.container() }

func (e Envelope) readContents(tx *worldd.Tx) (c contents) {
	tx.Doc(e.To, e.contentsDoc(), &c)
	return c
}

// isEmpty reports whether the letter has no goods now.
func (e Envelope) isEmpty(tx *worldd.Tx) bool { return !e.HasGoods || goods.IsEmpty(tx, e.holder()) }

// hasSender reports whether the letter is from a player whose account still exists.
func (e Envelope) hasSender(tx *worldd.Tx) bool {
	return e.Sender != "" && e.Sender != deletedSender && tx.Exists(e.Sender)
}

// store writes a letter's row and document, and sets its timer.
func (m *Mail) store(tx *worldd.Tx, e Envelope, c contents) {
	m.Letters.PutOwned(tx, e.key(), e.To, e)
	tx.Do(worldd.PutDoc{Account: e.To, Name: e.contentsDoc(), Value: c})
	m.expiry.Set(tx, e.timerKey(), c.Expires.Sub(tx.Now()), expiry{Account: e.To, ID: e.ID})
}

// discard removes a letter that has no goods, with its container and its timer.
func (m *Mail) discard(tx *worldd.Tx, e Envelope) {
	if e.HasGoods && tx.Exists(e.holder()) {
		tx.Do(worldd.DeleteContainer{Holder: e.holder()})
	}
	deleteDocIfAny(tx, e.To, e.contentsDoc())
	m.Letters.Delete(tx, e.key())
	m.expiry.Cancel(tx, e.timerKey())
}

func deleteDocIfAny(tx *worldd.Tx, account, name string) {
	if tx.Doc(account, name, new(json.RawMessage)) > 0 {
		tx.Do(worldd.DeleteDoc{Account: account, Name: name})
	}
}

// find returns one of an account's letters, or the refusal "no_letter". It migrates a letter of release 1 first.
func (m *Mail) find(tx *worldd.Tx, account string, id goods.Number) (Envelope, error) {
	e, found := m.Letters.Get(tx, rowKey(account, id))
	if !found {
		e, found = m.migrate(tx, account, id)
	}
	if !found {
		return e, worldd.Refuse("no_letter", "that letter is no longer in your mailbox")
	}
	return e, nil
}

// count returns how many letters an account has, and how many of those are from players.
func (m *Mail) count(tx *worldd.Tx, account string) (all, fromPlayers int) {
	rows := int(m.byPair.Count(tx, account))
	fromGame := int(m.byPair.Count(tx, account, ""))
	return rows + readBox(tx, account).Count, rows - fromGame + readOldCount(tx, account, oldPlayersDoc)
}

// CheckRoom returns the refusal "mailbox_full" if an account's mailbox is full of the game's letters. [Mail.Post]
// delivers even to a full mailbox, so a module calls CheckRoom before it lets a player begin something that ends in a
// letter.
//
// Letters from players do not count. Otherwise a player could fill a rival's mailbox to keep it from bidding.
func (m *Mail) CheckRoom(tx *worldd.Tx, account string) error {
	if all, fromPlayers := m.count(tx, account); all-fromPlayers >= m.settings.Get(tx).Capacity {
		return worldd.Refuse("mailbox_full", "your mailbox is full: take and delete some letters first")
	}
	return nil
}

// checkRoomForSender refuses a player's letter if the mailbox is full, or has too many letters from that player.
func (m *Mail) checkRoomForSender(tx *worldd.Tx, to, sender string) error {
	config := m.settings.Get(tx)
	fromSender := int(m.byPair.Count(tx, to, sender)) + readOldCount(tx, to, oldSenderDoc(sender))
	if fromSender >= config.PerSender {
		return worldd.Refuse("mailbox_full", "%s already has %d of your letters", tx.Name(to), fromSender)
	}
	if all, fromPlayers := m.count(tx, to); all >= config.Capacity || fromPlayers >= maxFromPlayers {
		return worldd.Refuse("mailbox_full", "the mailbox of %s is full", tx.Name(to))
	}
	return nil
}

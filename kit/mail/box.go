package mail

import (
	"crypto/sha256"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/shelf"
)

// record is a letter as it is stored. Its Sender is an account, which the recipient is not told, or empty for the game.
type record struct {
	Letter
	Sender string `json:"sender,omitempty"`
}

func box(account string) shelf.Shelf[record] {
	return shelf.Shelf[record]{Account: account, Name: "mail"}
}

// playersDoc counts a mailbox's letters from all players, and senderDoc those from one.
const playersDoc = "mail.from"

func senderDoc(sender string) string {
	return fmt.Sprintf("%s.%x", playersDoc, sha256.Sum256([]byte(sender)))
}

func count(tx *worldd.Tx, account, doc string) (n int) {
	tx.Doc(account, doc, &n)
	return n
}

func tally(tx *worldd.Tx, account, sender string, change int) {
	if sender == "" {
		return
	}
	for _, doc := range []string{playersDoc, senderDoc(sender)} {
		if n := count(tx, account, doc) + change; n > 0 {
			tx.Do(worldd.PutDoc{Account: account, Name: doc, Value: n})
		} else {
			tx.Do(worldd.DeleteDoc{Account: account, Name: doc})
		}
	}
}

func remove(tx *worldd.Tx, account string, id goods.Number) {
	r, _ := box(account).Get(tx, id)
	tally(tx, account, r.Sender, -1)
	box(account).Remove(tx, id)
}

// CheckRoom refuses an account that has a mailbox full of the game's letters, as "mailbox_full". [Mail.Post] delivers to it all the same,
// so a module calls this before a player begins something that ends in a letter. Players' letters do not count, or they could keep a rival from bidding.
func (m *Mail) CheckRoom(tx *worldd.Tx, account string) error {
	return m.checkLen(tx, box(account).Len(tx)-count(tx, account, playersDoc))
}

func (m *Mail) checkLen(tx *worldd.Tx, letters int) error {
	if capacity := m.settings.Get(tx).Capacity; letters >= capacity {
		return worldd.Refuse("mailbox_full", "the mailbox has %d letters", capacity)
	}
	return nil
}

func (m *Mail) checkSender(tx *worldd.Tx, to, sender string) error {
	if most := m.settings.Get(tx).PerSender; count(tx, to, senderDoc(sender)) >= most {
		return worldd.Refuse("mailbox_full", "the mailbox has %d of your letters", most)
	}
	return m.checkLen(tx, box(to).Len(tx))
}

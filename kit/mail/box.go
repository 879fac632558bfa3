package mail

import (
	"crypto/sha256"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/paged"
)

// record is a letter as it is stored. Sender is the sender's account, or "" for the game. The recipient is not told it.
type record struct {
	Letter
	Sender string `json:"sender,omitempty"`
}

// mailbox returns the list of an account's letters.
func mailbox(account string) paged.List[record] {
	return paged.List[record]{Account: account, Name: "mail"}
}

// playerLettersDoc is the recipient's document that counts its letters from players, as opposed to the game.
const playerLettersDoc = "mail.from"

// senderLettersDoc names the recipient's document that counts its letters from one sender.
func senderLettersDoc(sender string) string {
	return fmt.Sprintf("%s.%x", playerLettersDoc, sha256.Sum256([]byte(sender)))
}

func readCount(tx *worldd.Tx, account, doc string) (n int) {
	tx.Doc(account, doc, &n)
	return n
}

// countLetter adds change to an account's counts of letters from players, and from this sender. The game's letters are
// not counted.
func countLetter(tx *worldd.Tx, account, sender string, change int) {
	if sender == "" {
		return
	}
	for _, doc := range []string{playerLettersDoc, senderLettersDoc(sender)} {
		if n := readCount(tx, account, doc) + change; n > 0 {
			tx.Do(worldd.PutDoc{Account: account, Name: doc, Value: n})
		} else {
			tx.Do(worldd.DeleteDoc{Account: account, Name: doc})
		}
	}
}

// removeLetter takes a letter out of a mailbox. It leaves the letter's container and timer to the caller.
func removeLetter(tx *worldd.Tx, account string, id goods.Number) {
	letter, _ := mailbox(account).Get(tx, id)
	countLetter(tx, account, letter.Sender, -1)
	mailbox(account).Remove(tx, id)
}

// CheckRoom returns the refusal "mailbox_full" if an account's mailbox is full of the game's letters. [Mail.Post]
// delivers even to a full mailbox, so a module calls CheckRoom before it lets a player begin something that ends in a
// letter.
//
// Letters from players do not count. Otherwise a player could fill a rival's mailbox to keep it from bidding.
func (m *Mail) CheckRoom(tx *worldd.Tx, account string) error {
	return m.checkCapacity(tx, mailbox(account).Len(tx)-readCount(tx, account, playerLettersDoc))
}

func (m *Mail) checkCapacity(tx *worldd.Tx, letters int) error {
	if capacity := m.settings.Get(tx).Capacity; letters >= capacity {
		return worldd.Refuse("mailbox_full", "the mailbox has %d letters", capacity)
	}
	return nil
}

// checkRoomForSender refuses a player's letter if the mailbox is full, or has too many letters from that player.
func (m *Mail) checkRoomForSender(tx *worldd.Tx, to, sender string) error {
	if limit := m.settings.Get(tx).PerSender; readCount(tx, to, senderLettersDoc(sender)) >= limit {
		return worldd.Refuse("mailbox_full", "the mailbox has %d of your letters", limit)
	}
	return m.checkCapacity(tx, mailbox(to).Len(tx))
}

// findLetter returns a letter from the mailbox of the handler's account.
func findLetter(tx *worldd.Tx, id goods.Number) (record, error) {
	if letter, found := mailbox(tx.Account()).Get(tx, id); found {
		return letter, nil
	}
	return record{}, worldd.Refuse("no_letter", "there is no letter %d", id)
}

func (m *Mail) list(tx *worldd.Tx, query Query) (Page, error) {
	if err := m.credit.Spend(tx, paged.BrowseCost); err != nil {
		return Page{}, err
	}
	records, next := mailbox(tx.Account()).Browse(tx, query.Before, func(record) bool { return true })
	page := Page{Letters: []Letter{}, Next: next}
	for _, r := range records {
		page.Letters = append(page.Letters, r.Letter)
	}
	return page, nil
}

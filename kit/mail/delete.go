package mail

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// expiry is the argument of a letter's timer. Account is the recipient.
type expiry struct {
	Account, Sender string
	ID              goods.Number
}

// timerKey returns the key of a letter's timer. The account is hashed to keep the key short, however long its id is.
func timerKey(account string, id goods.Number) string {
	return fmt.Sprintf("%x.%d", sha256.Sum256([]byte(account)), id)
}

func (m *Mail) delete(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	letter, err := findLetter(tx, ref.ID)
	if err != nil {
		return none, err
	}
	if !removeContainerIfEmpty(tx, tx.Account(), letter) {
		return none, worldd.Refuse("unclaimed", "claim the letter's goods first")
	}
	m.discard(tx, tx.Account(), ref.ID)
	return none, nil
}

// removeContainerIfEmpty reports whether a letter has no goods. If it still has a container, which an operator has
// emptied, that container is deleted.
func removeContainerIfEmpty(tx *worldd.Tx, account string, letter record) bool {
	holder := account + "/" + letter.Container
	if letter.Container == "" || !tx.Exists(holder) {
		return true
	}
	if !goods.IsEmpty(tx, holder) {
		return false
	}
	tx.Do(worldd.DeleteContainer{Holder: holder})
	return true
}

// discard removes a letter that has no goods, and cancels its expiry.
func (m *Mail) discard(tx *worldd.Tx, account string, id goods.Number) {
	removeLetter(tx, account, id)
	tx.AsWorld(func() { m.expiry.Cancel(tx, timerKey(account, id)) })
}

// expire removes a letter whose time is up, and sends any unclaimed goods back. If there is nobody to send them back
// to, the letter stays.
func (m *Mail) expire(tx *worldd.Tx, e expiry) error {
	if !tx.Exists(e.Account) {
		return nil
	}
	letter, found := mailbox(e.Account).Get(tx, e.ID)
	if !found {
		return nil
	}
	hasGoods := !removeContainerIfEmpty(tx, e.Account, letter)
	if hasGoods && (e.Sender == "" || !tx.Exists(e.Sender)) {
		return nil
	}

	err := tx.Try(func() error {
		if hasGoods {
			m.sendBack(tx, e.Account, e.Sender, letter.Letter)
		}
		removeLetter(tx, e.Account, e.ID)
		return nil
	})
	if err != nil {
		// The goods cannot move while the account is frozen, for example.
		tx.Again(day)
	}
	return nil
}

// sendBack mails the goods of a letter in an account's mailbox to its sender, and deletes the letter's container.
func (m *Mail) sendBack(tx *worldd.Tx, account, sender string, letter Letter) {
	from := account + "/" + letter.Container
	subject := strings.TrimSpace("Returned: " + letter.Subject)
	m.Post(tx, sender, subject, func(to string) { goods.MoveAll(tx, from, to) })
	tx.Do(worldd.DeleteContainer{Holder: from})
}

package mail

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// expiry is the argument of a letter's timer. Account is the recipient.
type expiry struct {
	Account string
	ID      goods.Number
}

// timerKey returns the key of the letter's timer. The account is hashed to keep the key short, however long its id is.
func (e Envelope) timerKey() string { return fmt.Sprintf("%x.%d", sha256.Sum256([]byte(e.To)), e.ID) }

func (m *Mail) delete(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	e, err := m.find(tx, tx.Account(), ref.ID)
	if err != nil {
		return none, err
	}
	if !e.isEmpty(tx) {
		return none, worldd.Refuse("unclaimed", "take the letter's goods first")
	}
	m.discard(tx, e)
	return none, nil
}

// decline is the command mail.return. With it, a player need not take unwanted goods to make room in its mailbox.
func (m *Mail) decline(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	e, err := m.find(tx, tx.Account(), ref.ID)
	if err != nil {
		return none, err
	}
	if e.isEmpty(tx) {
		return none, worldd.Refuse("claimed", "the letter has nothing to send back")
	}
	if !e.hasSender(tx) {
		return none, worldd.Refuse("no_sender", "there is nobody to send it back to")
	}
	m.sendBack(tx, e)
	return none, nil
}

// throwAway is the command mail.discard. Without it, junk whose sender is gone could fill a mailbox for good.
func (m *Mail) throwAway(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	e, err := m.find(tx, tx.Account(), ref.ID)
	if err != nil {
		return none, err
	}
	if !e.isEmpty(tx) {
		if e.Sender == "" || e.hasSender(tx) {
			return none, worldd.Refuse("unclaimed", "only goods from a player who is gone can be thrown away")
		}
		social.Forfeit(tx, e.holder())
	}
	m.discard(tx, e)
	return none, nil
}

// expire removes a letter whose time is up, and sends any unclaimed goods back. If there is nobody to send them back
// to, the letter stays.
func (m *Mail) expire(tx *worldd.Tx, due expiry) error {
	if !tx.Exists(due.Account) {
		return nil
	}
	e, err := m.find(tx, due.Account, due.ID)
	m.beginMigration(tx, due.Account) // the account is awake now, and its other letters may have no timers
	switch {
	case err != nil:
		// The letter is gone. Release 1 could not cancel a timer from within an instance.
	case e.isEmpty(tx):
		m.discard(tx, e)
	case !e.hasSender(tx):
		// The goods are the recipient's for good.
	case tx.IsFrozen(e.To):
		tx.Again(day)
	default:
		m.sendBack(tx, e)
	}
	return nil
}

// sendBack mails a letter's goods to its sender, and removes the letter.
func (m *Mail) sendBack(tx *worldd.Tx, e Envelope) {
	subject := strings.TrimSpace("Returned: " + e.readContents(tx).Subject)
	tx.AsWorld(func() {
		m.Post(tx, e.Sender, subject, func(holder string) { goods.MoveAll(tx, e.holder(), holder) })
	})
	m.discard(tx, e)
}

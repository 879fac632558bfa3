package mail

import (
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// returnable returns the letters of the handler's account whose goods could go back to a player.
func returnable(tx *worldd.Tx) (letters []record) {
	account := tx.Account()
	fromPlayers := readCount(tx, account, playerLettersDoc)
	if fromPlayers == 0 {
		return nil
	}
	for _, id := range mailbox(account).IDs(tx) {
		letter, _ := mailbox(account).Get(tx, id)
		if letter.Sender == "" || letter.Container == "" {
			continue
		}
		if tx.Exists(letter.Sender) && !goods.IsEmpty(tx, account+"/"+letter.Container) {
			letters = append(letters, letter)
		}
	}
	return letters
}

// returnAll is the hook that sends unclaimed goods back when their recipient is deleted.
func (m *Mail) returnAll(tx *worldd.Tx) error {
	account := tx.Account()
	for _, letter := range returnable(tx) {
		// A letter that cannot go back must not keep the others. reportUnreturned names it.
		_ = tx.Try(func() error {
			m.sendBack(tx, account, letter.Sender, letter.Letter)
			m.discard(tx, account, letter.ID)
			return nil
		})
	}
	return nil
}

// reportUnreturned is the hook that logs the letters which returnAll has had to leave. That happens if a letter has
// more of a currency than the manifest now lets a container hold.
func reportUnreturned(tx *worldd.Tx) error {
	var ids []goods.Number
	for _, letter := range returnable(tx) {
		ids = append(ids, letter.ID)
	}
	if len(ids) > 0 {
		return fmt.Errorf("the goods of the letters %v to %s could not go back to their senders", ids, tx.Account())
	}
	return nil
}

package mail

import "github.com/worlddb/worldd"

// deletedSender is the Sender of a letter whose sender has been deleted. No account has this id.
const deletedSender = "/"

// erasuresPerStep bounds one transaction of an erasure. Each letter may wake its recipient.
const erasuresPerStep = 10

// erasure is the argument of the timer that erases what a deleted account has written.
type erasure struct{ Sender string }

// returnAll is the hook that sends unclaimed goods back when their recipient is deleted.
func (m *Mail) returnAll(tx *worldd.Tx) error {
	m.migrateFromPlayers(tx, tx.Account())
	// The game's letters come first in the index, and there is no bound on their number.
	fromPlayers := worldd.Range{Equal: []any{tx.Account()}, From: "\x01"}
	for {
		page := m.byPair.Page(tx, fromPlayers)
		for _, row := range page.Rows {
			if e := row.Value; e.hasSender(tx) && !e.isEmpty(tx) {
				m.sendBack(tx, e)
			}
		}
		if page.Next == "" {
			return nil
		}
		fromPlayers.After = page.Next
	}
}

// beginErasure is the hook that has a deleted account's words erased from others' mailboxes. They are hidden at once.
func (m *Mail) beginErasure(tx *worldd.Tx) error {
	if sender := tx.Account(); m.bySender.Count(tx, sender) > 0 {
		m.erasure.Set(tx, sender, 0, erasure{Sender: sender})
	}
	return nil
}

// eraseSome is one step of an erasure. A letter that has goods stays, without its words. Any other is removed.
func (m *Mail) eraseSome(tx *worldd.Tx, job erasure) error {
	page := m.bySender.Page(tx, worldd.Range{Equal: []any{job.Sender}, Limit: erasuresPerStep})
	for _, row := range page.Rows {
		e := row.Value
		if e.isEmpty(tx) {
			m.discard(tx, e)
			continue
		}
		e.Sender = deletedSender
		m.store(tx, e, contents{Expires: e.readContents(tx).Expires})
	}
	if page.Next != "" {
		tx.Again(0)
	}
	return nil
}

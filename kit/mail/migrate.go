package mail

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// Release 1 kept a mailbox in these documents of its account:
//
//	mail            the last id, the number of letters, and which pages exist
//	mail.page.N     the letters' ids from N*256 to N*256+255, in order
//	mail.ID         one letter
//	mail.from       the number of letters from players
//	mail.from.HASH  the number from one player
//
// Each letter is migrated by itself, and is in either the old form or the new one. Reading and counting take both into
// account. So it does not matter when a migration stops or goes on, and no hibernated account is woken for one
// unless a service asks. Nothing leads from a sender to its old letters, so a deleted sender's words are erased only as
// those letters migrate.

const (
	oldIDsPerPage = 256
	oldPlayersDoc = "mail.from"
	// lettersPerStep bounds one transaction of a migration.
	lettersPerStep = 50
	// maxMailboxes bounds one call of mail.migrate. Each may wake an account.
	maxMailboxes = 100
)

// oldLetters is the part of a [box] that describes the letters which have not been migrated.
type oldLetters struct {
	Count int            `json:"count,omitempty"`
	Pages []goods.Number `json:"pages,omitempty"`
}

// migration is the argument of the timer that migrates a mailbox.
type migration struct{ Account string }

func oldLetterDoc(id goods.Number) string { return fmt.Sprint("mail.", id) }

func oldPageDoc(page goods.Number) string { return fmt.Sprint("mail.page.", page) }

func oldSenderDoc(sender string) string {
	return fmt.Sprintf("%s.%x", oldPlayersDoc, sha256.Sum256([]byte(sender)))
}

func readOldCount(tx *worldd.Tx, account, doc string) (n int) {
	tx.Doc(account, doc, &n)
	return n
}

func readOldPage(tx *worldd.Tx, account string, page goods.Number) (ids []goods.Number) {
	tx.Doc(account, oldPageDoc(page), &ids)
	return ids
}

func readOldLetter(tx *worldd.Tx, account string, id goods.Number) (_ Envelope, _ contents, found bool) {
	var old struct {
		Letter
		Sender string `json:"sender"`
	}
	found = tx.Doc(account, oldLetterDoc(id), &old) > 0
	e := Envelope{ID: id, Sent: old.Sent, HasGoods: old.Container != "", To: account, Sender: old.Sender}
	return e, contents{Subject: old.Subject, Body: old.Body, Expires: old.Expires}, found
}

// oldIDsBelow returns up to limit ids of letters that have not been migrated, newest first.
func oldIDsBelow(tx *worldd.Tx, account string, before goods.Number, limit int) (ids []goods.Number) {
	for _, page := range slices.Backward(readBox(tx, account).Pages) {
		if page > before/oldIDsPerPage {
			continue
		}
		for _, id := range slices.Backward(readOldPage(tx, account, page)) {
			if len(ids) == limit {
				return ids
			}
			if id < before {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (m *Mail) migrateOnJoin(tx *worldd.Tx) error {
	m.beginMigration(tx, tx.Account())
	return nil
}

func (m *Mail) migrateMailboxes(tx *worldd.Tx, boxes Mailboxes) (none struct{}, _ error) {
	if len(boxes.Accounts) > maxMailboxes {
		return none, worldd.Refuse("too_many", "name at most %d accounts in one call", maxMailboxes)
	}
	tx.AsWorld(func() {
		for _, account := range boxes.Accounts {
			if tx.Exists(account) {
				m.beginMigration(tx, account)
			}
		}
	})
	return none, nil
}

// beginMigration sets the timer that migrates a mailbox, if it has old letters.
func (m *Mail) beginMigration(tx *worldd.Tx, account string) {
	if readBox(tx, account).Count > 0 {
		m.migration.Set(tx, account, 0, migration{Account: account})
	}
}

// migrateSome is one step of a mailbox's migration.
func (m *Mail) migrateSome(tx *worldd.Tx, job migration) error {
	if !tx.Exists(job.Account) {
		return nil
	}
	ids := oldIDsBelow(tx, job.Account, math.MaxInt64, lettersPerStep)
	for _, id := range ids {
		if _, found := m.migrate(tx, job.Account, id); !found {
			unlist(tx, job.Account, id) // an operator has deleted its document
		}
	}
	if len(ids) == lettersPerStep {
		tx.Again(0)
	}
	return nil
}

// migrateFromPlayers migrates all of an account's old letters from players.
func (m *Mail) migrateFromPlayers(tx *worldd.Tx, account string) {
	if readOldCount(tx, account, oldPlayersDoc) == 0 {
		return
	}
	for _, id := range oldIDsBelow(tx, account, math.MaxInt64, math.MaxInt) {
		if e, _, _ := readOldLetter(tx, account, id); e.Sender != "" {
			m.migrate(tx, account, id)
		}
	}
}

// migrate puts an old letter into the new form, and reports whether there is such a letter. It sets the letter's timer
// again, since release 1 lost the timers of letters that were sent from an instance.
func (m *Mail) migrate(tx *worldd.Tx, account string, id goods.Number) (Envelope, bool) {
	e, c, found := readOldLetter(tx, account, id)
	if !found {
		return Envelope{}, false
	}
	tx.Do(worldd.DeleteDoc{Account: account, Name: oldLetterDoc(id)})
	unlist(tx, account, id)
	if e.Sender != "" {
		lowerOldCount(tx, account, oldPlayersDoc)
		lowerOldCount(tx, account, oldSenderDoc(e.Sender))
		if !e.hasSender(tx) {
			e.Sender = deletedSender
			c = contents{Expires: c.Expires}
		}
	}
	m.store(tx, e, c)
	return e, true
}

// unlist takes an id off its old page, and deletes the page if that was the last.
func unlist(tx *worldd.Tx, account string, id goods.Number) {
	b := readBox(tx, account)
	b.Count = max(b.Count-1, 0)
	page := id / oldIDsPerPage
	ids := without(readOldPage(tx, account, page), id)
	if len(ids) > 0 {
		tx.Do(worldd.PutDoc{Account: account, Name: oldPageDoc(page), Value: ids})
	} else {
		b.Pages = without(b.Pages, page)
		deleteDocIfAny(tx, account, oldPageDoc(page))
	}
	writeBox(tx, account, b)
}

func without(all []goods.Number, n goods.Number) []goods.Number {
	return slices.DeleteFunc(all, func(other goods.Number) bool { return other == n })
}

func lowerOldCount(tx *worldd.Tx, account, doc string) {
	if n := readOldCount(tx, account, doc); n > 1 {
		tx.Do(worldd.PutDoc{Account: account, Name: doc, Value: n - 1})
	} else {
		deleteDocIfAny(tx, account, doc)
	}
}

package quests

import (
	"crypto/sha256"
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// maxSavedDeeds bounds the rows of an account that is away. One more kind of deed wakes it, and all are counted.
const maxSavedDeeds = 32

// countedVerb is a row that only has to exist. Quest names the first quest that counted the verb.
type countedVerb struct{ Quest string }

// savedDeed sums up equal deeds of an account that is not in the world, such as its sales on a market. The account may
// be hibernated, and the buyer should not have to wait until it has woken. The account owns the row.
type savedDeed struct {
	Verb, What string
	Count      int64
}

func (q *Quests) countDeed(tx *worldd.Tx, account string, deed rules.Deed) error {
	if !validName.MatchString(deed.Verb) || !q.verbs.Has(tx, deed.Verb) {
		return nil
	}
	if tx.PlayerOf(account) != 0 {
		q.advance(tx, account, deed)
		return nil
	}

	key := fmt.Sprintf("%s/%.12x", account, sha256.Sum256([]byte(deed.Verb+"/"+deed.What)))
	saved, _ := q.saved.Get(tx, key)
	total := min(saved.Count+min(deed.Count, maxCount), maxCount)
	q.saved.PutOwned(tx, key, account, savedDeed{Verb: deed.Verb, What: deed.What, Count: total})
	if saved.Count == 0 && len(q.savedDeeds(tx, account)) > maxSavedDeeds {
		q.catchUp(tx, account)
	}
	return nil
}

// advance counts a deed of a player who is in the world.
func (q *Quests) advance(tx *worldd.Tx, account string, deed rules.Deed) {
	log := q.storedLog(tx, account)
	advanced := log.count(deed)
	if len(advanced) == 0 {
		return
	}
	q.saveLog(tx, account, log)
	for _, name := range advanced {
		if isComplete(log[name]) {
			agreed, _ := q.terms.For(name).Get(tx, account)
			q.Completed.Send(tx, worldd.ToPlayer(account), Completion{Quest: name, Title: agreed.Title})
		}
	}
}

func (q *Quests) savedDeeds(tx *worldd.Tx, account string) []worldd.Row[savedDeed] {
	// No account's id has a '/', and '~' sorts after every digit of the hash.
	return q.saved.ByKey().Page(tx, worldd.Range{From: account + "/", To: account + "/~"}).Rows
}

// currentLog returns an account's log with its saved deeds counted, and the rows of those. It only reads.
func (q *Quests) currentLog(tx *worldd.Tx, account string) (questLog, []worldd.Row[savedDeed]) {
	log := q.storedLog(tx, account)
	rows := q.savedDeeds(tx, account)
	for _, row := range rows {
		log.count(rules.Deed(row.Value))
	}
	return log, rows
}

// catchUp counts an account's saved deeds for good, and returns its log. It has to run before a quest is accepted, or
// else earlier deeds would count for that quest.
func (q *Quests) catchUp(tx *worldd.Tx, account string) questLog {
	log, rows := q.currentLog(tx, account)
	for _, row := range rows {
		q.saved.Delete(tx, row.Key)
	}
	if len(rows) > 0 && len(log) > 0 {
		q.saveLog(tx, account, log)
	}
	return log
}

package quests

import (
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// goal is an objective of a quest under way, without its text.
type goal struct {
	Objective
	Done int32 `json:"done"`
}

// questLog has the goals of an account's quests that are under way, by quest. Each deed that counts writes it, so the
// texts and the rewards are in other documents.
type questLog map[string][]goal

func isComplete(goals []goal) bool {
	return !slices.ContainsFunc(goals, func(g goal) bool { return g.Done < g.Count })
}

func progressOf(name string, goals []goal) Progress {
	progress := Progress{Quest: name, IsComplete: isComplete(goals)}
	for _, g := range goals {
		progress.Done = append(progress.Done, g.Done)
	}
	return progress
}

// count adds a deed to the goals that it serves, and returns the quests that have moved on, in order of name.
func (log questLog) count(deed rules.Deed) (advanced []string) {
	for name, goals := range log {
		for i, g := range goals {
			if g.counts(deed) && g.Done < g.Count {
				goals[i].Done += int32(min(deed.Count, int64(g.Count-g.Done)))
				advanced = append(advanced, name)
			}
		}
	}
	slices.Sort(advanced)
	return slices.Compact(advanced)
}

// storedLog returns an account's log as its document has it.
func (q *Quests) storedLog(tx *worldd.Tx, account string) questLog {
	log, _ := q.underWay.Get(tx, account)
	if log == nil {
		return questLog{}
	}
	return log
}

// saveLog stores an account's log, and shows it to the account's player.
func (q *Quests) saveLog(tx *worldd.Tx, account string, log questLog) {
	if len(log) == 0 {
		q.underWay.Delete(tx, account)
	} else {
		q.underWay.Set(tx, account, log)
	}
	q.showLog(tx, account, log)
}

func (q *Quests) showLog(tx *worldd.Tx, account string, log questLog) {
	player := tx.PlayerOf(account)
	if player == 0 {
		return
	}
	if len(log) == 0 {
		q.Log.Remove(tx, player)
		return
	}
	var shown Log
	for _, name := range slices.Sorted(maps.Keys(log)) {
		shown.Quests = append(shown.Quests, progressOf(name, log[name]))
	}
	q.Log.Set(tx, player, shown)
}

// welcome is the hook that shows a character what has happened since it left, also to the account's other characters.
func (q *Quests) welcome(tx *worldd.Tx) error {
	q.showLog(tx, tx.Account(), q.catchUp(tx, tx.Account()))
	return nil
}

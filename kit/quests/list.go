package quests

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd"
)

// maxPageBytes bounds the JSON of a page's entries, so that the page fits in a reply to a player.
const maxPageBytes = 15 << 10

// The states of a quest in a player's list.
const (
	Offered   = "offered"    // it can be accepted
	UnderWay  = "under_way"  // it has been accepted
	Complete  = "complete"   // it can be claimed
	DoneToday = "done_today" // it is a daily quest, which will be offered again
)

type (
	// Query asks for a page of quests. After is "" for the first page, or else the Next of the page before.
	Query struct {
		After string `json:"after,omitempty"`
	}
	// Page has quests in order of name. Next is "" on the last page.
	Page struct {
		Quests []Entry `json:"quests"`
		Next   string  `json:"next"`
	}
	// Entry is a quest as one player sees it. One that is under way has the terms on which it was accepted, and a count
	// in Done for each objective. One that is done for today is offered Again at that time.
	Entry struct {
		Name  string `json:"quest"`
		State string `json:"state"`
		Quest
		Done  []int32   `json:"done,omitempty"`
		Again time.Time `json:"again,omitzero"`
	}
)

func (q *Quests) list(tx *worldd.Tx, query Query) (Page, error) {
	log, _ := q.currentLog(tx, tx.Account())
	names := slices.AppendSeq(slices.Collect(maps.Keys(log)), maps.Keys(q.settings.Get(tx)))
	slices.Sort(names)

	page := Page{Quests: []Entry{}}
	size := 0
	for _, name := range slices.Compact(names) {
		if name <= query.After {
			continue
		}
		entry, isShown := q.entry(tx, log, name)
		if !isShown {
			continue
		}
		text, err := json.Marshal(entry)
		if err != nil {
			return Page{}, err
		}
		size += len(text) + len(",")
		if size > maxPageBytes {
			page.Next = page.Quests[len(page.Quests)-1].Name
			break
		}
		page.Quests = append(page.Quests, entry)
	}
	return page, nil
}

// entry returns a quest as the caller sees it. Quests that are finished for good, or are still locked, are not shown.
func (q *Quests) entry(tx *worldd.Tx, log questLog, name string) (_ Entry, isShown bool) {
	if goals := log[name]; goals != nil {
		agreed, _ := q.terms.For(name).Get(tx, tx.Account())
		entry := Entry{Name: name, State: UnderWay, Quest: agreed.Quest, Done: progressOf(name, goals).Done}
		if isComplete(goals) {
			entry.State = Complete
		}
		return entry, true
	}
	quest := q.settings.Get(tx)[name]
	last, hasFinished := q.finished.For(name).Get(tx, tx.Account())
	if hasFinished && !quest.Daily || q.missingStep(tx, quest) != "" {
		return Entry{}, false
	}
	entry := Entry{Name: name, State: Offered, Quest: quest.withDefaults(name)}
	if !last.isDue(tx.Now()) {
		entry.State = DoneToday
		entry.Again = last.dueAt(tx.Now())
	}
	return entry, true
}

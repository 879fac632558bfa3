package quests

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// maxUnderWay bounds the quests in one log.
const maxUnderWay = 20

// terms is a quest as it was when a player accepted it.
type terms struct {
	Quest
	// DayEnds is the end of the day on which it was accepted. Claiming it uses up that day's turn.
	DayEnds time.Time `json:"day_ends"`
}

func (q *Quests) accept(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	account := tx.Account()
	if err := q.rules.CheckCanAct(tx); err != nil {
		return none, err
	}
	quest, exists := q.settings.Get(tx)[ref.Quest]
	if !exists {
		return none, worldd.Refuse("no_quest", "there is no quest %.64q", ref.Quest)
	}
	quest = quest.withDefaults(ref.Quest)
	log := q.catchUp(tx, account)
	if err := q.checkCanAccept(tx, log, ref.Quest, quest); err != nil {
		return none, err
	}

	for _, objective := range quest.Objectives {
		objective.Text = ""
		log[ref.Quest] = append(log[ref.Quest], goal{Objective: objective})
		if !q.verbs.Has(tx, objective.Deed) {
			q.verbs.Put(tx, objective.Deed, countedVerb(ref))
		}
	}
	q.terms.For(ref.Quest).Set(tx, account, terms{Quest: quest, DayEnds: q.endOfToday(tx)})
	q.saveLog(tx, account, log)
	return none, q.credit.Spend(tx, acceptCost)
}

func (q *Quests) checkCanAccept(tx *worldd.Tx, log questLog, name string, quest Quest) error {
	last, hasFinished := q.finished.For(name).Get(tx, tx.Account())
	missing := q.missingStep(tx, quest)
	switch {
	case log[name] != nil:
		return worldd.Refuse("under_way", "you have already accepted this quest")
	case hasFinished && !quest.Daily:
		return worldd.Refuse("finished", "you have already finished this quest")
	case !last.isDue(tx.Now()):
		return worldd.Refuse("done_today", "you have already done this quest today")
	case missing != "":
		return worldd.Refuse("locked", "finish %q first", q.settings.Get(tx)[missing].withDefaults(missing).Title)
	case len(log) >= maxUnderWay:
		return worldd.Refuse("log_full", "you have %d quests under way, so finish or abandon one first", maxUnderWay)
	}
	return nil
}

// missingStep returns a quest that the caller has to finish before this one, or "" if there is none.
func (q *Quests) missingStep(tx *worldd.Tx, quest Quest) string {
	for _, name := range quest.After {
		if !q.HasFinished(tx, tx.Account(), name) {
			return name
		}
	}
	return ""
}

// takeOut takes a quest out of the caller's log, and returns its terms and its goals.
func (q *Quests) takeOut(tx *worldd.Tx, name string) (terms, []goal, error) {
	account := tx.Account()
	log := q.catchUp(tx, account)
	goals := log[name]
	if goals == nil {
		return terms{}, nil, worldd.Refuse("not_under_way", "that quest is not in your log")
	}
	agreed, _ := q.terms.For(name).Get(tx, account)
	q.terms.For(name).Delete(tx, account)
	delete(log, name)
	q.saveLog(tx, account, log)
	return agreed, goals, nil
}

func (q *Quests) abandon(tx *worldd.Tx, ref Ref) (none struct{}, _ error) {
	_, _, err := q.takeOut(tx, ref.Quest)
	return none, err
}

func (q *Quests) claim(tx *worldd.Tx, ref Ref) (Claimed, error) {
	account := tx.Account()
	if err := q.rules.CheckCanAct(tx); err != nil {
		return Claimed{}, err
	}
	agreed, goals, err := q.takeOut(tx, ref.Quest)
	if err != nil {
		return Claimed{}, err
	}
	if !isComplete(goals) {
		return Claimed{}, worldd.Refuse("incomplete", "you have not met all the objectives of %q yet", agreed.Title)
	}
	last, _ := q.finished.For(ref.Quest).Get(tx, account)
	q.finished.For(ref.Quest).Set(tx, account, last.use(agreed.DayEnds))
	mailed, err := agreed.Reward.Give(tx, q.mail, "Reward: "+agreed.Title)
	if err != nil {
		return Claimed{}, err
	}
	q.rules.Did(tx, account, rules.Deed{Verb: "quest", What: ref.Quest, Count: 1})
	return Claimed{Reward: agreed.Reward, Mailed: mailed}, nil
}

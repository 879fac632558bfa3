// Package quests has quests, whose objectives count a player's deeds, and a daily reward with a streak.
//
// All that is known about a player is in its account's documents. So its characters share one log and one set of
// rewards, and the state leaves memory when the account hibernates. The character that is in the world has a copy of
// the progress in a component, which keeps its client up to date.
//
// A reward is made in the transaction that records its claim, so it is paid exactly once.
package quests

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/reward"
	"github.com/worlddb/worldd/kit/rules"
)

// A player can accept a quest each second, with a burst.
const (
	acceptCost  = time.Second
	acceptBurst = 30 * time.Second
)

// The commands' arguments and results, and what players are sent.
type (
	// Ref names a quest.
	Ref struct {
		Quest string `json:"quest"`
	}
	// Claimed is a reward that has been paid. Mailed is set if some of it did not fit the bag, and waits in a letter.
	Claimed struct {
		Reward reward.Reward `json:"reward"`
		Mailed bool          `json:"mailed"`
	}
	// Progress says how far a quest under way has come. Done has a count for each objective.
	Progress struct {
		Quest      string  `json:"quest"`
		Done       []int32 `json:"done"`
		IsComplete bool    `json:"is_complete"`
	}
	// Log has a player's quests that are under way, in order of name.
	Log struct {
		Quests []Progress `json:"quests"`
	}
	// Completion names a quest whose objectives have all been met.
	Completion struct {
		Quest string `json:"quest"`
		Title string `json:"title"`
	}
)

// Quests is the quest module, which [Add] returns. A game's own handlers advance quests with [rules.Rules.Did].
type Quests struct {
	// Accept ("quests.accept") begins a quest, on the terms that the manifest has now. Only later deeds count.
	Accept worldd.Command[Ref, struct{}]
	// Abandon ("quests.abandon") gives a quest up, with its progress. It can be accepted again.
	Abandon worldd.Command[Ref, struct{}]
	// Claim ("quests.claim") finishes a quest whose objectives are met, and pays its reward.
	Claim worldd.Command[Ref, Claimed]
	// ClaimDaily ("quests.claim_daily") pays today's daily reward.
	ClaimDaily worldd.Command[struct{}, Claimed]
	// List ("quests.list") returns a page of the quests that the caller has under way or can accept.
	List worldd.Lookup[Query, Page]
	// Daily ("quests.daily") returns the caller's streak and its next daily reward.
	Daily worldd.Lookup[struct{}, Streak]
	// Log ("quests") is the progress of a player who has quests under way. Only that player is sent it.
	Log worldd.Component[Log]
	// Completed ("quests.completed") tells a player that it can claim a quest.
	Completed worldd.Notice[Completion]

	mail     *mail.Mail
	rules    *rules.Rules
	settings worldd.Settings[settings]
	daily    worldd.Settings[dailySettings]
	credit   pace.Credit // limits Accept

	underWay worldd.Document[questLog]
	terms    worldd.Document[terms] // one for each quest under way
	finished worldd.Document[turn]  // one for each quest that has been claimed
	streaks  worldd.Document[streak]

	// verbs has a row for each verb that an accepted quest has ever counted. Other deeds need no look at the account.
	verbs worldd.Table[countedVerb]
	saved worldd.Table[savedDeed]
}

// Add declares the module on a game. Rewards that do not fit the bag go through the mail module m. Its settings are the
// manifest's tables [game.quests.NAME] and [game.daily].
func Add(g *worldd.Game, m *mail.Mail) *Quests {
	q := &Quests{
		mail:     m,
		rules:    rules.Of(g),
		settings: worldd.NewSettings(g, "quests", settings{}),
		daily:    worldd.NewSettings(g, "daily", dailySettings{}),
		credit:   pace.New(g, "quests.credit", acceptBurst),
		underWay: worldd.NewDocument[questLog](g, "quests.log"),
		terms:    worldd.NewDocument[terms](g, "quests.terms"),
		finished: worldd.NewDocument[turn](g, "quests.finished"),
		streaks:  worldd.NewDocument[streak](g, "quests.daily"),
		verbs:    worldd.NewTable[countedVerb](g, "quests.verbs"),
		saved:    worldd.NewTable[savedDeed](g, "quests.saved_deeds"),
	}
	q.Accept = worldd.NewCommand(g, "quests.accept", q.accept)
	q.Abandon = worldd.NewCommand(g, "quests.abandon", q.abandon)
	q.Claim = worldd.NewCommand(g, "quests.claim", q.claim)
	q.ClaimDaily = worldd.NewCommand(g, "quests.claim_daily", q.claimDaily)
	q.List = worldd.NewLookup(g, "quests.list", q.list)
	q.Daily = worldd.NewLookup(g, "quests.daily", q.showStreak)
	q.Log = worldd.NewComponent[Log](g, "quests", worldd.OwnerOnly)
	q.Completed = worldd.NewNotice[Completion](g, "quests.completed")
	q.rules.OnDeed(q.countDeed)
	g.OnJoin(q.welcome)
	g.Check(q.checkQuests)
	g.Check(q.checkDaily)
	return q
}

// HasFinished reports whether an account has ever claimed a quest. The handler must be allowed to use the account.
func (q *Quests) HasFinished(tx *worldd.Tx, account, quest string) bool {
	_, found := q.finished.For(quest).Get(tx, account)
	return found
}

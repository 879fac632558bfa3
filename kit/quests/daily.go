package quests

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/calendar"
	"github.com/worlddb/worldd/kit/reward"
	"github.com/worlddb/worldd/kit/rules"
)

const maxDailyRewards = 366

// dailySettings is the table [game.daily].
type dailySettings struct {
	// Anchor is any moment at which a day begins, for daily quests too. The default is midnight UTC.
	Anchor calendar.Anchor `json:"anchor,omitzero"`
	// Rewards are those of a streak's days. After the last, they begin again.
	Rewards []reward.Reward `json:"rewards"`
}

// streak is an account's record of its daily rewards.
type streak struct {
	Turn turn `json:"turn"`
	Days int  `json:"days"`
}

// Streak describes a player's daily reward.
type Streak struct {
	// Days counts the days in a row on which the player has claimed. It is 0 once a day has been missed.
	Days int `json:"days"`
	// Reward is what the next claim pays, if the streak holds. It is empty if the game has no daily rewards.
	Reward reward.Reward `json:"reward"`
	// IsReady is set if the reward can be claimed now. Otherwise Next says from when.
	IsReady bool      `json:"is_ready"`
	Next    time.Time `json:"next,omitzero"`
}

func (q *Quests) checkDaily(m worldd.Manifest) error {
	rewards := q.daily.In(m).Rewards
	if len(rewards) > maxDailyRewards {
		return fmt.Errorf("[game.daily]: there are at most %d rewards", maxDailyRewards)
	}
	for i, r := range rewards {
		if r.IsEmpty() {
			return fmt.Errorf("[game.daily]: the reward of day %d needs money or items", i+1)
		}
		if err := r.CheckIn(m); err != nil {
			return fmt.Errorf("[game.daily]: the reward of day %d: %w", i+1, err)
		}
	}
	return nil
}

func (q *Quests) endOfToday(tx *worldd.Tx) time.Time {
	return calendar.Schedule{Days: 1, Anchor: q.daily.Get(tx).Anchor}.End(tx.Now())
}

func (q *Quests) showStreak(tx *worldd.Tx, _ struct{}) (Streak, error) {
	stored, _ := q.streaks.Get(tx, tx.Account())
	return q.describe(tx, stored), nil
}

func (q *Quests) describe(tx *worldd.Tx, stored streak) (shown Streak) {
	rewards := q.daily.Get(tx).Rewards
	if len(rewards) == 0 {
		return shown
	}
	if tx.Now().Before(stored.Turn.Next.Add(day)) {
		shown.Days = max(stored.Days, 0)
	}
	shown.Reward = rewards[shown.Days%len(rewards)]
	shown.IsReady = stored.Turn.isDue(tx.Now())
	if !shown.IsReady {
		shown.Next = stored.Turn.dueAt(tx.Now())
	}
	return shown
}

func (q *Quests) claimDaily(tx *worldd.Tx, _ struct{}) (Claimed, error) {
	account := tx.Account()
	if err := q.rules.CheckCanAct(tx); err != nil {
		return Claimed{}, err
	}
	stored, _ := q.streaks.Get(tx, account)
	today := q.describe(tx, stored)
	if today.Reward.IsEmpty() {
		return Claimed{}, worldd.Refuse("no_daily", "this game has no daily reward")
	}
	if !today.IsReady {
		return Claimed{}, worldd.Refuse("done_today", "you have already claimed today's reward")
	}
	q.streaks.Set(tx, account, streak{Turn: stored.Turn.use(q.endOfToday(tx)), Days: today.Days + 1})
	mailed, err := today.Reward.Give(tx, q.mail, "Daily reward")
	if err != nil {
		return Claimed{}, err
	}
	q.rules.Did(tx, account, rules.Deed{Verb: "daily", Count: 1})
	return Claimed{Reward: today.Reward, Mailed: mailed}, nil
}

package kit_test

import (
	"math"

	"github.com/worlddb/worldd/kit/quests"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	part := &questsPart{Quests: quests.Add(r.game, r.mail), rules: rules.Of(r.game), claimed: map[string]bool{}}
	part.rules.AddDeed("dig", nil)
	return crowdPart{
		name: "quests",
		settings: []string{`[game.daily]
			rewards = [{money = {gems = 1}}, {items = {potion = 2}}]
			[game.quests]
			first = {objectives = [{deed = "dig", count = 2}], reward = {items = {crown = 2}}}
			second = {after = ["first"], objectives = [{deed = "dig"}, {deed = "mail"}], reward = {money = {gems = 3}}}
			chores = {daily = true, objectives = [{deed = "dig"}], reward = {money = {gems = 1}}}`, `[game.daily]
			anchor = 2030-01-01T04:00:00+09:00
			rewards = [{items = {ore = 1}}]
			[game.quests]
			first = {objectives = [{deed = "dig"}], reward = {money = {gems = 9}}}
			second = {objectives = [{deed = "market_sell"}]}`,
		},
		act:    part.act,
		finish: part.finish,
	}
})

type questsPart struct {
	*quests.Quests
	rules *rules.Rules
	// claimed has the accounts that have been paid for the quest "first", which is never a daily one.
	claimed map[string]bool
}

func (q *questsPart) act(c *crowd, p *Player) {
	ref := quests.Ref{Quest: []string{"first", "first", "second", "chores", "chores", "a/b"}[c.rng.IntN(6)]}
	try(c, p, q.Accept, ref)
	account := c.anyone().Account
	deed := rules.Deed{Verb: "dig", Count: []int64{1, 2, -1, math.MaxInt64}[c.rng.IntN(4)]}
	c.Do(func(tx *Tx) {
		q.rules.Did(tx, account, deed)
		q.rules.Did(tx, p.Account, deed)
	})
	switch c.rng.IntN(4) {
	case 0:
		try(c, p, q.Abandon, ref)
	case 1:
		try(c, p, q.ClaimDaily, none{})
		if _, paidAgain := try(c, p, q.ClaimDaily, none{}); paidAgain {
			c.t.Fatalf("%s has had two daily rewards at once", p.Account)
		}
	default:
		q.claim(c, p, ref)
	}
}

func (q *questsPart) claim(c *crowd, p *Player, ref quests.Ref) {
	if _, paid := try(c, p, q.Claim, ref); paid && ref.Quest == "first" {
		if q.claimed[p.Account] {
			c.t.Fatalf("%s has been paid twice for one quest", p.Account)
		}
		q.claimed[p.Account] = true
	}
}

func (q *questsPart) finish(c *crowd, p *Player) {
	page, err := worlddtest.Ask(p, q.List, quests.Query{})
	c.note(q.List, err)
	for _, entry := range page.Quests {
		if entry.State == quests.Complete {
			q.claim(c, p, quests.Ref{Quest: entry.Name})
		}
	}
}

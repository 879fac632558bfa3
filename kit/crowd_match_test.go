package kit_test

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/match"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	m := match.Add(r.game, r.party)
	return crowdPart{
		name: "match",
		settings: []string{
			`[game.match.queues]
			duel = {template = "crypt", teams = 2, team_size = 1, ready_seconds = 3}
			raid = {template = "crypt", teams = 1, team_size = 2, goal = {verb = "trade"}}`,
			`[game.match]
			away_seconds = 0
			linger_seconds = 0
			queues.duel = {template = "crypt", teams = 1, team_size = 1, minutes = 1}`,
		},
		act: func(c *crowd, p *Player) { matchAtRandom(c, m, p) },
		explain: func(c *crowd, tx *Tx) []claim {
			for _, p := range c.players {
				entry, found := m.EntryOf(tx, p.Account)
				isWaiting := entry.Ticket != "" && entry.Match == "" && tx.PlayerOf(p.Account) != 0
				if entry.Ready != "" && (!isWaiting || tx.Now().Sub(entry.Ends) > time.Second) {
					c.t.Errorf("%s is stuck in a ready check: %+v", p.Account, entry)
				}
				if found && !isWaiting && !m.Keeps(tx, entry.Match) {
					c.t.Errorf("%s neither waits nor plays: %+v", p.Account, entry)
				}
			}
			return nil
		},
		finish: func(c *crowd, p *Player) { try(c, p, m.Leave, none{}) },
	}
})

func matchAtRandom(c *crowd, m *match.Match, p *Player) {
	queue := match.Ref{Queue: []string{"duel", "duel", "duel", "raid", "a/b"}[c.rng.IntN(5)]}
	_, err := worlddtest.Ask(p, m.Rating, queue)
	c.note(m.Rating, err)
	for _, player := range []*Player{p, c.anyone(), c.anyone()} {
		try(c, player, m.Join, queue)
	}
	c.Skip(time.Second)
	for _, player := range c.players {
		if c.rng.IntN(6) > 0 {
			try(c, player, m.Accept, none{})
		}
	}
	c.Skip(time.Second)

	var instance worldd.Zone
	c.Do(func(tx *Tx) { instance = m.InstanceOf(tx, p.Account) })
	if c.rng.IntN(2) == 0 {
		try(c, p, c.party.Exit, none{})
		try(c, p, m.Enter, none{})
	}
	if c.rng.IntN(2) == 0 {
		_, err := worlddtest.CallAs(c.World, "", m.Report, match.Result{Match: instance, Winner: c.rng.IntN(5) - 1})
		c.note(m.Report, err)
	}
	// Most leave again, since the other modules need players in the town.
	for _, player := range c.players {
		if c.rng.IntN(6) > 0 {
			try(c, player, m.Leave, none{})
		}
	}
}

package kit_test

import (
	"math"

	"github.com/worlddb/worldd/kit/boards"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	b := boards.Add(r.game, r.mail)
	b.UseFriends(friends.Add(r.game).Of)
	return crowdPart{
		name: "boards",
		settings: []string{`[game.boards]
			race = {season = {days = 2}, rewards = [{top = 1, items = {crown = 1}}, {top = 3, money = {gems = 2}}]}
			post = {deed = "mail", season = {days = 7}, rewards = [{top = 1, money = {gems = 1}}]}`, `[game.boards]
			race = {keep = "best", season = {hours = 30}, rewards = [{top = 2, items = {potion = 7}}]}`, `[game.boards]
			post = {deed = "trade"}`,
		},
		act: func(c *crowd, p *Player) { useBoards(c, p, b) },
	}
})

func useBoards(c *crowd, p *Player, b *boards.Boards) {
	ref := boards.Ref{Board: []string{"race", "race", "race", "post", "", "a/b"}[c.rng.IntN(6)]}
	standing, err := worlddtest.Ask(p, b.Rank, ref)
	c.note(b.Rank, err)
	switch c.rng.IntN(8) {
	case 0:
		_, err = worlddtest.CallAs(c.World, "", b.Remove, boards.Removal{Board: ref.Board, Account: p.Account})
		c.note(b.Remove, err)
	case 1:
		_, err = worlddtest.CallAs(c.World, "", b.EndSeason, boards.SeasonRef{Board: ref.Board, Season: standing.Season})
		c.note(b.EndSeason, err)
	default:
		points := []goods.Number{1, 2, 3, 0, -1, math.MaxInt64}[c.rng.IntN(6)]
		_, err = worlddtest.CallAs(c.World, p.Account, b.Submit, boards.Entry{Board: ref.Board, Points: points})
		c.note(b.Submit, err)
	}

	_, err = worlddtest.Ask(p, b.Around, ref)
	c.note(b.Around, err)
	_, err = worlddtest.Ask(p, b.Friends, ref)
	c.note(b.Friends, err)
	record, err := worlddtest.Ask(p, b.Last, ref)
	c.note(b.Last, err)
	for i, line := range record.Lines {
		if line.Rank > record.Players || i > 0 && line.Rank <= record.Lines[i-1].Rank {
			c.t.Fatalf("the record of %s is %+v", ref.Board, record)
		}
	}
}

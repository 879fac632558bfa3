package kit_test

import (
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/worlddtest"
)

// someDisplayName returns a player's name, or now and then a text that is nobody's.
func someDisplayName(c *crowd) string {
	if c.rng.IntN(10) == 0 {
		return []string{"", "nobody", "a/b", "\x00", strings.Repeat("x", 500)}[c.rng.IntN(5)]
	}
	return c.nameOf(c.anyone())
}

var _ = joinCrowd(func(r *rig) crowdPart {
	f := friends.Add(r.game)
	// commands has what a player can do about a line of its list.
	commands := map[string][]worldd.Command[friends.Who, none]{
		friends.Friend:   {f.Remove, f.Request},
		friends.Received: {f.Accept, f.Accept, f.Decline},
		friends.Sent:     {f.Cancel, f.Accept},
	}
	act := func(c *crowd, p *Player) {
		who := friends.Who{Name: someDisplayName(c)}
		switch roll := c.rng.IntN(10); {
		case roll < 8:
			try(c, p, f.Request, who)
			p = c.anyone()
			rows, err := worlddtest.Rows(p, f.List, none{})
			if c.note(f.List, err) && len(rows) > 0 {
				link := rows[c.rng.IntN(len(rows))].Value
				choices := commands[link.State]
				try(c, p, choices[c.rng.IntN(len(choices))], friends.Who{Name: link.Name})
			}
		case roll < 9:
			try(c, p, f.Block, who)
		default:
			// Blocks stay few, so that the other modules' deals still happen.
			for _, p := range c.players {
				page, err := worlddtest.Ask(p, f.Blocked, social.Cursor{})
				c.note(f.Blocked, err)
				for _, name := range page.Names {
					try(c, p, f.Unblock, friends.Who{Name: name})
				}
			}
		}
	}
	// Friends hold no goods. But each friendship must be mutual, and between accounts that exist.
	explain := func(c *crowd, tx *Tx) []claim {
		for _, p := range c.players {
			for _, friend := range f.Of(tx, p.Account) {
				c.expect([]bool{tx.Exists(friend), slices.Contains(f.Of(tx, friend), p.Account)}, "[true true]")
			}
		}
		return nil
	}
	return crowdPart{
		name:     "friends",
		settings: []string{"[game.friends]", "[game.friends]\nmax_friends = 2\nmax_blocks = 1\nrequest_days = 1"},
		act:      act,
		explain:  explain,
	}
})

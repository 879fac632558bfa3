package kit_test

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/party"
)

var _ = joinCrowd(func(*rig) crowdPart {
	return crowdPart{
		name:     "party",
		settings: []string{"[game.party]", "[game.party]\naway_seconds = 86400"},
		act:      partyAtRandom,
		explain: func(c *crowd, tx *Tx) []claim {
			for player, member := range c.party.Member.All(tx) {
				size := len(c.party.Members(tx, player)) + len(c.party.Away(tx, player))
				if size < 2 || size > 8 || c.party.Group(tx, member.Leader) != member.Group {
					c.t.Errorf("the party %+v has %d members, or lacks its leader", member, size)
				}
			}
			return nil
		},
	}
})

func partyAtRandom(c *crowd, p *Player) {
	other := c.anyone()
	host := party.Who{Name: c.nameOf(p)}
	guest := party.Who{Name: c.nameOf(other)}
	switch c.rng.IntN(8) {
	case 0:
		try(c, p, c.party.Invite, guest)
		try(c, other, c.party.Decline, host)
		try(c, p, c.party.Invite, guest)
		try(c, p, c.party.Cancel, guest)
	case 1:
		commands := []worldd.Command[party.Who, none]{
			c.party.Invite, c.party.Accept, c.party.Decline, c.party.Cancel, c.party.Kick,
		}
		for _, command := range commands {
			try(c, p, command, party.Who{Name: []string{"", "a/b", "\u202e", host.Name}[c.rng.IntN(4)]})
		}
	case 2:
		try(c, p, c.party.Enter, none{})
	case 3:
		try(c, p, c.party.Exit, none{})
	case 4:
		try(c, p, c.party.Leave, none{})
	default:
		try(c, p, c.party.Invite, guest)
		try(c, other, c.party.Accept, host)
		if c.rng.IntN(2) == 0 {
			try(c, p, c.party.Kick, guest)
		}
	}
}

package kit_test

import (
	"math"
	"strings"

	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(r *rig) crowdPart {
	channels := []string{"say", "party", "global", "whisper", "whisper", "guild", ""}
	texts := []string{"hello", "<b>", "hi", strings.Repeat("😀", 300), " ", "a\nb"}
	act := func(c *crowd, p *Player) {
		channel := channels[c.rng.IntN(len(channels))]
		name := someDisplayName(c)
		switch roll := c.rng.IntN(10); {
		case roll < 5:
			text := texts[c.rng.IntN(len(texts))]
			try(c, p, r.chat.Send, chat.Draft{Channel: channel, To: name, Text: text, EvenIfAway: roll < 3})
			_, err := worlddtest.Ask(p, r.chat.History, chat.Search{Channel: channel})
			c.note(r.chat.History, err)
		case roll < 7:
			try(c, p, r.chat.Mute, chat.Who{Name: name})
			_, err := worlddtest.Ask(p, r.chat.Muted, social.Cursor{})
			c.note(r.chat.Muted, err)
		case roll < 8:
			try(c, p, r.chat.Unmute, chat.Who{Name: name})
		default:
			sentence := chat.Sentence{Seconds: []int64{0, 60, 3600, math.MinInt64}[c.rng.IntN(4)]}
			_, err := worlddtest.CallAs(c.World, p.Account, r.chat.Silence, sentence)
			c.note(r.chat.Silence, err)
		}
	}
	return crowdPart{
		name:     "chat",
		settings: []string{"[game.chat]", "[game.chat]\nkeep_lines = 1\nmax_mutes = 1", "[game.chat]\nkeep_days = 0"},
		act:      act,
	}
})

// Package chat carries lines of text between players, at a limited rate.
package chat

import (
	"cmp"
	"strings"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/internal/pace"
	"github.com/worlddb/worldd/kit/internal/social"
	"github.com/worlddb/worldd/space"
)

const (
	// maxLetters bounds a line.
	maxLetters = 300
	// earshot is how far the channel "say" carries.
	earshot = 25 * space.Metre
	// A character has burst of credit, which comes back with time. A line costs lineCost of it, or globalCost.
	burst, lineCost, globalCost = 10 * time.Second, time.Second, 5 * time.Second
)

// Draft is a line for the Channel "say", "party", "global", or "whisper" To a display name.
type Draft struct {
	Channel string `json:"channel"`
	To      string `json:"to,omitempty"`
	Text    string `json:"text"`
}

// Line is what is heard, also by its speaker. Its Text is as it was typed, and is never markup.
type Line struct {
	Channel string        `json:"channel"`
	Speaker worldd.Entity `json:"speaker"`
	From    string        `json:"from"`
	To      string        `json:"to"`
	Text    string        `json:"text"`
}

// Chat is the module.
type Chat struct {
	Send worldd.Command[Draft, struct{}]
	Line worldd.Notice[Line]

	groupOf func(*worldd.Tx, worldd.Entity) string
	credit  pace.Credit
}

// Add declares the module. groupOf gives a player's for the channel "party", as party.Party.Group does. It may be nil.
func Add(g *worldd.Game, groupOf func(*worldd.Tx, worldd.Entity) string) *Chat {
	c := &Chat{groupOf: groupOf, Line: worldd.NewNotice[Line](g, "chat.line"), credit: pace.New(g, "chat.credit", burst)}
	c.Send = worldd.NewCommand(g, "chat.send", func(tx *worldd.Tx, d Draft) (struct{}, error) { return struct{}{}, c.send(tx, d) })
	return c
}

func (c *Chat) send(tx *worldd.Tx, d Draft) error {
	name, err := social.OwnName(tx)
	line := Line{Channel: d.Channel, Speaker: tx.Player(), From: name, Text: strings.TrimSpace(d.Text)}
	cost := lineCost
	if err := cmp.Or(err, social.CheckText(line.Text, maxLetters, false)); err != nil {
		return err
	}
	if line.Text == "" {
		return worldd.Refuse("bad_text", "it is empty")
	}
	var scope worldd.Scope
	switch d.Channel {
	case "say":
		scope = worldd.ToRadius(line.Speaker, earshot)
	case "global":
		scope = worldd.ToAll()
		cost = globalCost
	case "party":
		if c.groupOf == nil || c.groupOf(tx, line.Speaker) == "" {
			return worldd.Refuse("no_party", "join a party first")
		}
		scope = worldd.ToGroup(c.groupOf(tx, line.Speaker))
	case "whisper":
		e, err := social.Online(tx, d.To)
		if err != nil {
			return err
		}
		account, _ := tx.Owner(e)
		scope = worldd.ToPlayer(account)
		line.To = tx.Name(account)
		c.Line.Send(tx, worldd.ToPlayer(tx.Account()), line)
	default:
		return worldd.Refuse("no_channel", "the channels are say, party, whisper and global")
	}
	c.Line.Send(tx, scope, line)
	return c.credit.Spend(tx, cost)
}

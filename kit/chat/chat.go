// Package chat carries lines of text between players, at a limited rate.
package chat

import (
	"cmp"
	"strings"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/space"
)

const (
	// maxLetters bounds a line, in characters.
	maxLetters = 300
	// earshot is how far the channel "say" carries.
	earshot = 25 * space.Metre
)

// The rate limit: a character can send a line a second, or ten at once. A global line counts as five.
const (
	burst      = 10 * time.Second
	lineCost   = time.Second
	globalCost = 5 * time.Second
)

// Draft is a line to be sent.
type Draft struct {
	// Channel is "say" (players within 25 m), "party", "global" or "whisper".
	Channel string `json:"channel"`
	// To is the display name of a whisper's recipient.
	To string `json:"to,omitempty"`
	// Text is 1 to 300 characters, on one line.
	Text string `json:"text"`
}

// Line is a line of chat, as its listeners and its speaker receive it. From and To are display names. Text is what the
// speaker typed, so a client must never treat it as markup.
type Line struct {
	Channel string        `json:"channel"`
	Speaker worldd.Entity `json:"speaker"`
	From    string        `json:"from"`
	To      string        `json:"to"`
	Text    string        `json:"text"`
}

// Chat is the chat module, which [Add] returns.
type Chat struct {
	// Send ("chat.send") sends a line. It refuses a character that sends too many as "too_fast".
	Send worldd.Command[Draft, struct{}]
	// Line ("chat.line") is the notice that delivers a line. Lines are not stored.
	Line worldd.Notice[Line]

	groupOf func(*worldd.Tx, worldd.Entity) string
	credit  pace.Credit
}

// Add declares the module on a game.
//
// The function groupOf serves the channel "party". It returns the group of a player's party, or "", as the method Group
// of the party module does. It may be nil if the game has no parties.
func Add(g *worldd.Game, groupOf func(*worldd.Tx, worldd.Entity) string) *Chat {
	c := &Chat{groupOf: groupOf}
	c.Line = worldd.NewNotice[Line](g, "chat.line")
	c.credit = pace.New(g, "chat.credit", burst)
	c.Send = worldd.NewCommand(g, "chat.send", c.send)
	return c
}

func (c *Chat) send(tx *worldd.Tx, draft Draft) (none struct{}, _ error) {
	name, err := social.OwnName(tx)
	line := Line{Channel: draft.Channel, Speaker: tx.Player(), From: name, Text: strings.TrimSpace(draft.Text)}
	if err := cmp.Or(err, social.CheckText(line.Text, maxLetters, false)); err != nil {
		return none, err
	}
	if line.Text == "" {
		return none, worldd.Refuse("bad_text", "it is empty")
	}

	var scope worldd.Scope
	cost := lineCost
	switch draft.Channel {
	case "say":
		scope = worldd.ToRadius(line.Speaker, earshot)
	case "global":
		scope = worldd.ToAll()
		cost = globalCost
	case "party":
		if c.groupOf == nil || c.groupOf(tx, line.Speaker) == "" {
			return none, worldd.Refuse("no_party", "join a party first")
		}
		scope = worldd.ToGroup(c.groupOf(tx, line.Speaker))
	case "whisper":
		listener, err := social.Online(tx, draft.To)
		if err != nil {
			return none, err
		}
		account, _ := tx.Owner(listener)
		scope = worldd.ToPlayer(account)
		line.To = tx.Name(account)
		c.Line.Send(tx, worldd.ToPlayer(tx.Account()), line) // the speaker's own copy
	default:
		return none, worldd.Refuse("no_channel", "the channels are say, party, whisper and global")
	}
	c.Line.Send(tx, scope, line)

	// If the credit has run out, the refusal undoes the notices too.
	return none, c.credit.Spend(tx, cost)
}

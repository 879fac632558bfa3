// Package chat carries lines of text between players, at a limited rate. It keeps a history of whispers and of the
// channels that other modules add, and sends no player a line from somebody whom it has muted or blocked.
package chat

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// maxLetters bounds a line, in characters.
const maxLetters = 300

// The rate limit: a character can send a line a second, or ten at once. A global line counts as five.
const (
	burst      = 10 * time.Second
	lineCost   = time.Second
	globalCost = 5 * time.Second
)

// Settings are the table [game.chat].
type Settings struct {
	// KeepDays is how long a line stays in the history. With 0, no line is kept.
	KeepDays int64 `json:"keep_days"`
	// KeepLines bounds the kept whispers of one author, and the kept lines of one room in an added channel.
	KeepLines int64 `json:"keep_lines"`
	// MaxMutes bounds the players that one player has muted.
	MaxMutes int64 `json:"max_mutes"`
}

// Check returns an error if a setting is out of range.
func (s Settings) Check() error {
	switch {
	case s.KeepDays < 0 || s.KeepDays > 365:
		return errors.New("keep_days is 0 to 365")
	case s.KeepLines < 1 || s.KeepLines > maxKeptLines:
		return errors.New("keep_lines is 1 to 1000")
	case s.MaxMutes < 1 || s.MaxMutes > 1000:
		return errors.New("max_mutes is 1 to 1000")
	}
	return nil
}

// Draft is a line to be sent.
type Draft struct {
	// Channel is "say" (players within 25 m), "party", "global", "whisper", or one that [Chat.AddChannel] has added.
	Channel string `json:"channel"`
	// To is the display name of a whisper's recipient.
	To string `json:"to,omitempty"`
	// Text is 1 to 300 characters, on one line.
	Text string `json:"text"`
	// EvenIfAway leaves a whisper in the history of a recipient who is not in the world. Without it, such a whisper is
	// refused as "offline".
	EvenIfAway bool `json:"even_if_away,omitempty"`
}

// Line is a line of chat, as its listeners and its speaker receive it. From and To are display names. Text is what the
// speaker typed, so a client must never treat it as markup.
type Line struct {
	Channel string        `json:"channel"`
	Speaker worldd.Entity `json:"speaker"`
	From    string        `json:"from"`
	To      string        `json:"to"`
	Text    string        `json:"text"`
	// ID is the line's id in the history, or 0 if the line is not kept.
	ID goods.Number `json:"id"`
	// Away is set if the recipient of a whisper was not in the world.
	Away bool `json:"away"`
}

// Chat is the chat module, which [Add] returns.
type Chat struct {
	// Send ("chat.send") sends a line. It refuses a character that sends too many as "too_fast".
	Send worldd.Command[Draft, struct{}]
	// Line ("chat.line") is the notice that delivers a line.
	Line worldd.Notice[Line]
	// History ("chat.history") is the query that returns the caller's whispers, or the lines of its room in an added
	// channel.
	History worldd.Lookup[Search, Transcript]
	// Mute ("chat.mute") stops a player's lines from reaching the caller, in every channel. That player is not told.
	// Unmute ("chat.unmute") lets them through again.
	Mute, Unmute worldd.Command[Who, struct{}]
	// Muted ("chat.muted") is the query that lists the players whom the caller has muted.
	Muted worldd.Lookup[social.Cursor, social.NamePage]
	// Silence ("chat.silence") is for services. It keeps the account that it is called for from sending lines.
	Silence worldd.Command[Sentence, struct{}]
	// Silenced ("chat.silenced") is the notice that tells a player of that.
	Silenced worldd.Notice[Sentence]

	settings worldd.Settings[Settings]
	rules    *rules.Rules
	credit   pace.Credit
	groupOf  func(*worldd.Tx, worldd.Entity) string
	added    []channel
	archive  *archive
	mutes    *social.IgnoreList
	ignorers *social.Ignorers
	// silences has a row under each account that is silenced.
	silences      worldd.Table[silence]
	silenceExpiry social.Expiry
}

// Add declares the module on a game.
//
// The function groupOf serves the channel "party". It returns the group of a player's party, or "", as the method Group
// of the party module does. It may be nil if the game has no parties.
func Add(g *worldd.Game, groupOf func(*worldd.Tx, worldd.Entity) string) *Chat {
	c := &Chat{groupOf: groupOf, rules: rules.Of(g), ignorers: social.IgnorersOf(g), archive: newArchive(g)}
	c.settings = worldd.NewSettings(g, "chat", Settings{KeepDays: 7, KeepLines: 200, MaxMutes: 200})
	c.Line = worldd.NewNotice[Line](g, "chat.line")
	c.credit = pace.New(g, "chat.credit", burst)
	rules.Of(g).LimitSpeech(c.checkNotSilenced)
	c.Send = worldd.NewCommand(g, "chat.send", c.send)
	c.History = worldd.NewLookup(g, "chat.history", c.history)
	c.declareMuting(g)
	return c
}

func (c *Chat) send(tx *worldd.Tx, draft Draft) (none struct{}, _ error) {
	name, err := social.OwnName(tx)
	line := Line{Channel: draft.Channel, Speaker: tx.Player(), From: name, Text: strings.TrimSpace(draft.Text)}
	if err := cmp.Or(err, c.checkNotSilenced(tx), social.CheckText(line.Text, maxLetters, false)); err != nil {
		return none, err
	}
	if line.Text == "" {
		return none, worldd.Refuse("bad_text", "the text is empty")
	}
	cost := lineCost
	if draft.Channel == global {
		cost = globalCost
	}
	// The credit is spent first, so that a line that comes too fast costs no search for its listeners.
	if err := c.credit.Spend(tx, cost); err != nil {
		return none, err
	}

	switch draft.Channel {
	case say:
		c.sendNearby(tx, line)
	case global:
		c.Line.Send(tx, worldd.ToAllExcept(c.ignorers.Players(tx, tx.Account())...), line)
	case party:
		err = c.sendToParty(tx, line)
	case whisper:
		err = c.sendWhisper(tx, line, draft)
	default:
		err = c.sendToRoom(tx, line)
	}
	return none, err
}

package chat

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/social"
)

// The limits of a sentence.
const (
	maxSilenceSeconds = 3650 * 24 * 60 * 60
	maxReasonLetters  = 200
)

// Who names a player by its display name.
type Who struct {
	Name string `json:"name"`
}

// Sentence silences a player for a time, and replaces any earlier sentence.
type Sentence struct {
	// Seconds is up to ten years. With 0, the player may speak again.
	Seconds int64 `json:"seconds"`
	// Reason has up to 200 characters, and is shown to the player.
	Reason string `json:"reason,omitempty"`
}

// silence is a sentence that is being served. The silenced account owns it.
type silence struct {
	Until  time.Time
	Reason string
}

func (c *Chat) declareMuting(g *worldd.Game) {
	c.mutes = social.NewIgnoreList(g, "chat.mutes")
	c.Mute = worldd.NewCommand(g, "chat.mute", c.mute)
	c.Unmute = worldd.NewCommand(g, "chat.unmute", c.unmute)
	c.Muted = worldd.NewLookup(g, "chat.muted", c.mutes.Page)

	c.silences = worldd.NewTable[silence](g, "chat.silences")
	c.silenceExpiry = social.NewExpiry(g, "chat.silence_expiry", worldd.NewIndex(c.silences, "by_until", "until"),
		func(s silence) time.Time { return s.Until },
		func(tx *worldd.Tx, row worldd.Row[silence]) { c.silences.Delete(tx, row.Key) })
	c.Silence = worldd.NewServiceCommand(g, "chat.silence", c.silence)
	c.Silenced = worldd.NewNotice[Sentence](g, "chat.silenced")
}

// ignores reports whether a listener has muted or blocked a speaker.
func (c *Chat) ignores(tx *worldd.Tx, listener, speaker string) bool {
	return c.mutes.Has(tx, listener, speaker) || c.rules.HasBlocked(tx, listener, speaker)
}

func (c *Chat) mute(tx *worldd.Tx, who Who) (none struct{}, _ error) {
	other, err := social.Other(tx, who.Name)
	if err != nil {
		return none, err
	}
	return none, c.mutes.Add(tx, other, c.settings.Get(tx).MaxMutes)
}

func (c *Chat) unmute(tx *worldd.Tx, who Who) (none struct{}, _ error) {
	other, err := social.Other(tx, who.Name)
	if err != nil {
		return none, err
	}
	c.mutes.Remove(tx, other)
	return none, nil
}

func (c *Chat) silence(tx *worldd.Tx, sentence Sentence) (none struct{}, _ error) {
	account := tx.Account()
	if account == "" {
		return none, worldd.Refuse("no_account", "call this for the account that is to be silenced")
	}
	if sentence.Seconds < 0 || sentence.Seconds > maxSilenceSeconds {
		return none, worldd.Refuse("bad_time", "seconds is 0 to %d", maxSilenceSeconds)
	}
	if err := social.CheckText(sentence.Reason, maxReasonLetters, false); err != nil {
		return none, err
	}
	c.Silenced.Send(tx, worldd.ToPlayer(account), sentence)
	if sentence.Seconds == 0 {
		c.silences.Delete(tx, account)
		return none, nil
	}
	until := tx.Now().Add(time.Duration(sentence.Seconds) * time.Second)
	c.silences.PutOwned(tx, account, account, silence{Until: until, Reason: sentence.Reason})
	c.silenceExpiry.Expect(tx, until)
	return none, nil
}

func (c *Chat) checkNotSilenced(tx *worldd.Tx) error {
	s, found := c.silences.Get(tx, tx.Account())
	left := s.Until.Sub(tx.Now())
	switch {
	case !found || left <= 0:
		return nil
	case s.Reason == "":
		return worldd.Refuse("silenced", "you may not chat for %s", inWords(left))
	}
	return worldd.Refuse("silenced", "you may not chat for %s: %s", inWords(left), s.Reason)
}

// inWords words the time that is left of a sentence, rounded up.
func inWords(left time.Duration) string {
	switch {
	case left <= time.Minute:
		return "another minute"
	case left <= 2*time.Hour:
		return fmt.Sprintf("another %d minutes", (left-1)/time.Minute+1)
	case left <= 2*social.Day:
		return fmt.Sprintf("another %d hours", (left-1)/time.Hour+1)
	}
	return fmt.Sprintf("another %d days", (left-1)/social.Day+1)
}

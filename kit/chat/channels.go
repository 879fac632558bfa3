package chat

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/space"
)

// The channels that every game has.
const (
	say     = "say"
	party   = "party"
	whisper = "whisper"
	global  = "global"
)

// earshot is how far the channel "say" carries.
const earshot = 25 * space.Metre

// channel is a channel that [Chat.AddChannel] has added.
type channel struct {
	name    string
	members func(*worldd.Tx) (room string, accounts []string, err error)
}

// AddChannel adds a channel with a history, such as "guild". Call it while declaring. It panics if the name is in use.
//
// The function members returns the room of the handler's account, such as the id of its guild, and all the accounts in
// that room. It refuses an account that may not use the channel. It also decides who may read a room's history, so it
// runs in queries too, and must only read.
func (c *Chat) AddChannel(name string, members func(tx *worldd.Tx) (room string, accounts []string, err error)) {
	if name == "" || slices.Contains(c.channelNames(), name) {
		panic(fmt.Sprintf("chat: the name %q is empty, or is another channel's", name))
	}
	c.added = append(c.added, channel{name: name, members: members})
}

// Forget deletes a room's history, in every added channel. Call it when the room ends, as when a guild is disbanded.
func (c *Chat) Forget(tx *worldd.Tx, room string) { c.archive.forgetRoom(tx, room) }

func (c *Chat) channelNames() []string {
	names := []string{say, party, whisper, global}
	for _, channel := range c.added {
		names = append(names, channel.name)
	}
	return names
}

// room returns the caller's room in an added channel, and the accounts in it.
func (c *Chat) room(tx *worldd.Tx, name string) (room string, accounts []string, err error) {
	for _, channel := range c.added {
		if channel.name == name {
			return channel.members(tx)
		}
	}
	return "", nil, worldd.Refuse("no_channel", "the channels are %s", strings.Join(c.channelNames(), ", "))
}

func (c *Chat) sendNearby(tx *worldd.Tx, line Line) {
	c.sendToScope(tx, line, worldd.ToRadius(line.Speaker, earshot), tx.Near(tx.Position(line.Speaker), earshot))
}

func (c *Chat) sendToParty(tx *worldd.Tx, line Line) error {
	if c.groupOf == nil || c.groupOf(tx, line.Speaker) == "" {
		return worldd.Refuse("no_party", "join a party first")
	}
	group := c.groupOf(tx, line.Speaker)
	c.sendToScope(tx, line, worldd.ToGroup(group), tx.Group(group))
	return nil
}

// sendToScope sends a line to the players among the entities of a scope. That takes only one notice, unless one of them
// ignores the speaker.
func (c *Chat) sendToScope(tx *worldd.Tx, line Line, scope worldd.Scope, entities iter.Seq[worldd.Entity]) {
	var accounts []string
	for e := range entities {
		if account, _ := tx.Owner(e); account != "" {
			accounts = append(accounts, account)
		}
	}
	if slices.ContainsFunc(accounts, func(account string) bool { return c.ignores(tx, account, tx.Account()) }) {
		c.sendToEach(tx, line, accounts)
	} else {
		c.Line.Send(tx, scope, line)
	}
}

// sendToEach sends a line to each of the accounts that is in the world and does not ignore the speaker.
func (c *Chat) sendToEach(tx *worldd.Tx, line Line, accounts []string) {
	for _, account := range accounts {
		if tx.PlayerOf(account) != 0 && !c.ignores(tx, account, tx.Account()) {
			c.Line.Send(tx, worldd.ToPlayer(account), line)
		}
	}
}

func (c *Chat) sendWhisper(tx *worldd.Tx, line Line, draft Draft) error {
	recipient, err := social.Other(tx, draft.To)
	if err != nil {
		return err
	}
	if err := c.rules.CheckContact(tx, recipient); err != nil {
		return err
	}
	settings := c.settings.Get(tx)
	line.Away = tx.PlayerOf(recipient) == 0
	if line.Away && (!draft.EvenIfAway || settings.KeepDays == 0) {
		return worldd.Refuse("offline", "%s is not in the world", draft.To)
	}
	line.To = tx.Name(recipient)
	line.ID = c.archive.keep(tx, inboxOf(recipient), line, settings)
	c.sendToEach(tx, line, []string{tx.Account(), recipient})
	return nil
}

func (c *Chat) sendToRoom(tx *worldd.Tx, line Line) error {
	room, accounts, err := c.room(tx, line.Channel)
	if err != nil {
		return err
	}
	line.ID = c.archive.keep(tx, placeOf(room), line, c.settings.Get(tx))
	c.sendToEach(tx, line, accounts)
	return nil
}

// Package friends lets players befriend and block each other, and shows each player which of its friends are in the
// world.
//
// Two players who are friends, or between whom a request is open, have two links: one in each player's list. The two
// are always made and deleted together. A link has a copy of the other player's name, and so the other player owns it.
package friends

import (
	"errors"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// Settings are the table [game.friends].
type Settings struct {
	// MaxFriends bounds a player's friends, together with the requests that it has sent.
	MaxFriends int64 `json:"max_friends"`
	// MaxRequests bounds the open requests that a player has sent.
	MaxRequests int64 `json:"max_requests"`
	// MaxBlocks bounds the players that one player has blocked.
	MaxBlocks int64 `json:"max_blocks"`
	// RequestDays is how long a request stays open.
	RequestDays int64 `json:"request_days"`
}

// Check returns an error if a setting is out of range.
func (s Settings) Check() error {
	switch {
	case s.MaxFriends < 1 || s.MaxFriends > maxLinks-maxReceived:
		return errors.New("max_friends is 1 to 500")
	case s.MaxRequests < 1 || s.MaxRequests > 100:
		return errors.New("max_requests is 1 to 100")
	case s.MaxBlocks < 1 || s.MaxBlocks > 1000:
		return errors.New("max_blocks is 1 to 1000")
	case s.RequestDays < 1 || s.RequestDays > 365:
		return errors.New("request_days is 1 to 365")
	}
	return nil
}

// Who names a player by its display name.
type Who struct {
	Name string `json:"name"`
}

// News tells a player what has become of a request or a friendship.
type News struct {
	// Name is the other player's display name.
	Name string `json:"name"`
	// What is "requested", "accepted", "declined", "cancelled" or "removed" if the other player has done that, or
	// "expired" if a request has lapsed.
	What string `json:"what"`
}

// Friends is the friends module, which [Add] returns.
type Friends struct {
	// Request ("friends.request") asks a player to be a friend. If that player has asked the caller, it accepts.
	Request worldd.Command[Who, struct{}]
	// Accept ("friends.accept") and Decline ("friends.decline") answer a player's request. Cancel ("friends.cancel")
	// withdraws the caller's own, and Remove ("friends.remove") ends a friendship.
	Accept, Decline, Cancel, Remove worldd.Command[Who, struct{}]
	// Block ("friends.block") blocks a player, which also ends a friendship or a request between the two. Unblock
	// ("friends.unblock") lifts the block.
	Block, Unblock worldd.Command[Who, struct{}]
	// Blocked ("friends.blocked") is the query that lists the players whom the caller has blocked.
	Blocked worldd.Lookup[social.Cursor, social.NamePage]
	// List ("friends.list") is the view of the viewer's friends, received requests and sent requests, in that order.
	// It shows the fields name, state and online.
	List worldd.View[struct{}, Link]
	// News ("friends.news") is the notice of what another player has done.
	News worldd.Notice[News]

	settings worldd.Settings[Settings]
	rules    *rules.Rules
	credit   pace.Credit
	blocks   *social.IgnoreList
	links    worldd.Table[Link]
	byPlayer worldd.Index[Link]
	// requests has a row for each open request, under the key of its sender's link.
	requests worldd.Table[request]
	byTo     worldd.Index[request]
	expiry   social.Expiry
	// records has, under each account, the most friends that it has had at once.
	records worldd.Table[record]
}

// Add declares the module on a game. If the game has the module already, Add returns that.
func Add(g *worldd.Game) *Friends { return worldd.Shared(g, declare) }

func declare(g *worldd.Game) *Friends {
	f := &Friends{rules: rules.Of(g)}
	f.settings = worldd.NewSettings(g, "friends",
		Settings{MaxFriends: 100, MaxRequests: 20, MaxBlocks: 200, RequestDays: 7})
	f.credit = pace.New(g, "friends.credit", requestBurst)
	f.blocks = social.NewIgnoreList(g, "friends.blocks")
	f.links = worldd.NewTable[Link](g, "friends.links")
	f.byPlayer = worldd.NewIndex(f.links, "by_player", "player", "state", "-online", "name")
	f.requests = worldd.NewTable[request](g, "friends.requests")
	f.byTo = worldd.NewIndex(f.requests, "by_to", "to", "expires")
	f.expiry = social.NewExpiry(g, "friends.expiry", worldd.NewIndex(f.requests, "by_expiry", "expires"),
		func(r request) time.Time { return r.Expires }, f.expire)
	f.records = worldd.NewTable[record](g, "friends.records")

	f.Request = worldd.NewCommand(g, "friends.request", withOther(f.request))
	f.Accept = worldd.NewCommand(g, "friends.accept", withOther(f.accept))
	f.Decline = worldd.NewCommand(g, "friends.decline", withOther(f.decline))
	f.Cancel = worldd.NewCommand(g, "friends.cancel", withOther(f.cancel))
	f.Remove = worldd.NewCommand(g, "friends.remove", withOther(f.remove))
	f.Block = worldd.NewCommand(g, "friends.block", withOther(f.block))
	f.Unblock = worldd.NewCommand(g, "friends.unblock", withOther(f.unblock))
	f.Blocked = worldd.NewLookup(g, "friends.blocked", f.blocks.Page)
	shown := worldd.Show{Fields: []string{"name", "state", "online"}}
	f.List = worldd.NewView(g, "friends.list", f.byPlayer, shown, ownList)
	f.News = worldd.NewNotice[News](g, "friends.news")

	f.rules.AddBlocking(f.blocks.Has)
	f.rules.OnDeed(f.followRename)
	g.OnJoin(func(tx *worldd.Tx) error { return f.publish(tx, tx.Account(), true) })
	g.OnLeave(func(tx *worldd.Tx) error { return f.publish(tx, tx.Account(), false) })
	g.OnFreeze(f.endRequests)
	g.OnDelete(f.endLinks)
	return f
}

// withOther makes the handler of a command that names another player. It gives run that player's account.
func withOther(run func(*worldd.Tx, string) error) func(*worldd.Tx, Who) (struct{}, error) {
	return social.NoResult(func(tx *worldd.Tx, who Who) error {
		other, err := social.Other(tx, who.Name)
		if err != nil {
			return err
		}
		return run(tx, other)
	})
}

// Of returns the accounts of an account's friends. It only reads rows, so it wakes nobody, and a query can call it.
func (f *Friends) Of(tx *worldd.Tx, account string) (friends []string) {
	for _, row := range f.byPlayer.Page(tx, worldd.Range{Equal: []any{account, Friend}, Limit: maxLinks}).Rows {
		friends = append(friends, row.Owner)
	}
	return friends
}

func (f *Friends) remove(tx *worldd.Tx, other string) error {
	if f.state(tx, tx.Account(), other) != Friend {
		return worldd.Refuse("not_friends", "that player is not your friend") // tx.Name would wake any account
	}
	f.end(tx, tx.Account(), other)
	return nil
}

func (f *Friends) block(tx *worldd.Tx, other string) error {
	f.end(tx, tx.Account(), other)
	return f.blocks.Add(tx, other, f.settings.Get(tx).MaxBlocks)
}

func (f *Friends) unblock(tx *worldd.Tx, other string) error {
	f.blocks.Remove(tx, other)
	return nil
}

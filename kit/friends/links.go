package friends

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// maxLinks bounds one player's links. It is as many rows as a view can show.
const maxLinks = 1000

// The states of a link.
const (
	Friend   = "friend"
	Received = "received" // the other player has asked
	Sent     = "sent"     // the other player has been asked
)

// Link is one line of a player's list. The row's owner is the other player.
type Link struct {
	// Player is the account whose list has the link. The view leaves it out.
	Player string
	// Name is the other player's display name.
	Name  string
	State string
	// Online says whether the other player is in the world. Only a friend may know, so in a request it is false.
	Online bool
}

func ownList(tx *worldd.Tx, _ struct{}) (worldd.Range, error) {
	return worldd.Range{Equal: []any{tx.Account()}, Limit: maxLinks}, nil
}

// state returns the state of the link in a player's list, or "" if there is none.
func (f *Friends) state(tx *worldd.Tx, player, other string) string {
	link, _ := f.links.Get(tx, social.PairKey(player, other))
	return link.State
}

// link writes the link in a player's list.
func (f *Friends) link(tx *worldd.Tx, player, other, state string) {
	link := Link{Player: player, Name: tx.Name(other), State: state, Online: state == Friend && tx.PlayerOf(other) != 0}
	f.links.PutOwned(tx, social.PairKey(player, other), other, link)
}

// unlink deletes all that is between two players.
func (f *Friends) unlink(tx *worldd.Tx, a, b string) {
	for _, key := range []string{social.PairKey(a, b), social.PairKey(b, a)} {
		f.links.Delete(tx, key)
		f.requests.Delete(tx, key)
	}
}

// tell sends a player news of another. It takes the name from their link, so that it wakes nobody.
func (f *Friends) tell(tx *worldd.Tx, player, other, what string) {
	if link, found := f.links.Get(tx, social.PairKey(player, other)); found && tx.PlayerOf(player) != 0 {
		f.News.Send(tx, worldd.ToPlayer(player), News{Name: link.Name, What: what})
	}
}

// endings has the news that the other player gets when a player ends a link of each state.
var endings = map[string]string{Friend: "removed", Received: "declined", Sent: "cancelled"}

// end ends a player's friendship or request with another, if there is one, and tells the other.
func (f *Friends) end(tx *worldd.Tx, player, other string) {
	f.tell(tx, other, player, endings[f.state(tx, player, other)])
	f.unlink(tx, player, other)
}

// endLinks ends all the links of an account that is being deleted. The others get no notice, since that would put the
// name into the journal once more. Their views show the change.
func (f *Friends) endLinks(tx *worldd.Tx) error {
	for row := range f.byPlayer.All(tx, tx.Account()) {
		f.unlink(tx, tx.Account(), row.Owner)
	}
	return nil
}

// publish brings an account's name and presence up to date in the lists of other players.
func (f *Friends) publish(tx *worldd.Tx, account string, isOnline bool) error {
	name := tx.Name(account)
	for own := range f.byPlayer.All(tx, account) {
		key := social.PairKey(own.Owner, account)
		old, found := f.links.Get(tx, key)
		link := old
		link.Name = name
		link.Online = isOnline && link.State == Friend
		if found && link != old {
			f.links.Put(tx, key, link)
		}
	}
	return nil
}

func (f *Friends) followRename(tx *worldd.Tx, account string, deed rules.Deed) error {
	if deed.Verb != "rename" {
		return nil
	}
	return f.publish(tx, account, tx.PlayerOf(account) != 0)
}

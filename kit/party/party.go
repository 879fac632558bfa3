// Package party lets up to eight players form a party, and enter dungeons together.
//
// A party's members share a group. So wherever they are, each is sent the others' components that have the audience
// [worldd.GroupOnly] or [worldd.Nearby].
package party

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/social"
)

const (
	// InvitationLife is how long an invitation can be accepted. While it is open, inviting the same player again does
	// nothing.
	InvitationLife = time.Minute
	// maxMembers bounds a party, including its leader.
	maxMembers = 8
	// maxInvitations bounds one inviter's open invitations.
	maxInvitations = 2 * maxMembers
)

// Member is the component that every member of a party has.
type Member struct {
	Group  string        `json:"group"` // the name of the party's group
	Leader worldd.Entity `json:"leader"`
}

// Who names a player by its display name.
type Who struct {
	Name string `json:"name"`
}

// invitation is stored with the inviter, so that nobody can crowd out another player's invitations.
type invitation struct {
	To      worldd.Entity
	Expires int64 // Unix seconds
}

// Party is the party module, which [Add] returns.
type Party struct {
	// Invite ("party.invite") invites a player, Accept ("party.accept") accepts a player's invitation, and Kick
	// ("party.kick") removes a member. Within a party, only the leader can invite and kick.
	Invite, Accept, Kick worldd.Command[Who, struct{}]
	// Leave ("party.leave") leaves the party, as logging out does. Enter ("party.enter") enters the dungeon whose
	// entrance is within 10 m, and Exit ("party.exit") returns from it.
	Leave, Enter, Exit worldd.Command[struct{}, struct{}]
	// Member ("party") is the component of a player who is in a party.
	Member worldd.Component[Member]
	// Invited ("party.invited") tells a player who has invited it.
	Invited worldd.Notice[Who]

	invitations worldd.Component[[]invitation]
	credit      pace.Credit // limits the opening of dungeons
}

// command declares a command of this module that has no result.
func command[A any](g *worldd.Game, name string, run func(*worldd.Tx, A) error) worldd.Command[A, struct{}] {
	return worldd.NewCommand(g, "party."+name, func(tx *worldd.Tx, args A) (struct{}, error) {
		return struct{}{}, run(tx, args)
	})
}

// Add declares the module on a game. A dungeon's entrance is a map object of the class "dungeon", whose property "zone"
// names a zone with instance = true.
func Add(g *worldd.Game) *Party {
	p := &Party{}
	p.Member = worldd.NewComponent[Member](g, "party", worldd.GroupOnly)
	p.Invited = worldd.NewNotice[Who](g, "party.invited")
	p.invitations = worldd.NewComponent[[]invitation](g, "party.invitations", worldd.ServerOnly)
	p.credit = pace.New(g, "party.credit", openBurst)
	p.Invite = command(g, "invite", p.invite)
	p.Accept = command(g, "accept", p.accept)
	p.Kick = command(g, "kick", p.kick)
	p.Enter = command(g, "enter", p.enter)
	p.Leave = command(g, "leave", p.leave)
	p.Exit = command(g, "exit", exit)
	g.Check(checkEntrances)
	g.OnLeave(p.removeCaller)
	g.OnJoin(p.removeCaller) // in case the hook failed when the player left
	return p
}

// Group returns the name of the group of a player's party, or "" if the player is in no party.
func (p *Party) Group(tx *worldd.Tx, e worldd.Entity) string {
	member, _ := p.Member.Get(tx, e)
	return member.Group
}

// Members returns the members of a player's party, including that player. For a player who is in no party, it returns
// only that player.
func (p *Party) Members(tx *worldd.Tx, e worldd.Entity) []worldd.Entity {
	if group := p.Group(tx, e); group != "" {
		return slices.Collect(tx.Group(group))
	}
	return []worldd.Entity{e}
}

// checkLeader refuses a player whose party has another leader. So a player who is in no party may act as a leader, and
// so may any member of a party whose leader is gone.
func (p *Party) checkLeader(tx *worldd.Tx, player worldd.Entity) error {
	member, _ := p.Member.Get(tx, player)
	if member.Group != "" && member.Leader != player && p.Group(tx, member.Leader) == member.Group {
		return worldd.Refuse("not_leader", "that is for the party's leader")
	}
	return nil
}

// openInvitations returns the invitations from a player that have not expired.
func (p *Party) openInvitations(tx *worldd.Tx, inviter worldd.Entity) []invitation {
	all, _ := p.invitations.Get(tx, inviter)
	return slices.DeleteFunc(all, func(i invitation) bool { return i.Expires <= tx.Now().Unix() })
}

func (p *Party) invite(tx *worldd.Tx, who Who) error {
	name, nameErr := social.OwnName(tx)
	guest, guestErr := social.Online(tx, who.Name)
	host := tx.Player()
	if err := cmp.Or(nameErr, guestErr, p.checkLeader(tx, host)); err != nil {
		return err
	}
	open := p.openInvitations(tx, host)
	if slices.ContainsFunc(open, func(i invitation) bool { return i.To == guest }) {
		return nil // already invited
	}
	if len(open) >= maxInvitations {
		return worldd.Refuse("too_fast", "wait for some answers first")
	}

	open = append(open, invitation{To: guest, Expires: tx.Now().Add(InvitationLife).Unix()})
	p.invitations.Set(tx, host, open)
	account, _ := tx.Owner(guest)
	p.Invited.Send(tx, worldd.ToPlayer(account), Who{Name: name})
	return nil
}

func (p *Party) accept(tx *worldd.Tx, who Who) error {
	host, err := social.Online(tx, who.Name)
	guest := tx.Player()
	if err != nil {
		return err
	}
	open := p.openInvitations(tx, host)
	index := slices.IndexFunc(open, func(i invitation) bool { return i.To == guest })
	switch {
	case index < 0 || p.checkLeader(tx, host) != nil:
		return worldd.Refuse("not_invited", "there is no such invitation")
	case p.Member.Has(tx, guest):
		return worldd.Refuse("in_party", "leave the party first")
	case len(p.Members(tx, host)) >= maxMembers:
		return worldd.Refuse("party_full", "a party has at most %d", maxMembers)
	}
	p.invitations.Set(tx, host, slices.Delete(open, index, index+1))

	group := p.Group(tx, host)
	if group == "" {
		// The revision keeps the name apart from those of the host's earlier parties.
		group = fmt.Sprint("party.", host, ".", tx.Revision(host))
	}
	for _, player := range append(p.Members(tx, host), guest) {
		tx.JoinGroup(player, group)
		p.Member.Set(tx, player, Member{Group: group, Leader: host})
	}
	return nil
}

func (p *Party) kick(tx *worldd.Tx, who Who) error {
	player, err := social.Online(tx, who.Name)
	if err := cmp.Or(err, p.checkLeader(tx, tx.Player())); err != nil {
		return err
	}
	if !slices.Contains(p.Members(tx, tx.Player()), player) {
		return worldd.Refuse("not_member", "that player is not in the party")
	}
	p.expel(tx, player)
	return nil
}

func (p *Party) leave(tx *worldd.Tx, _ struct{}) error {
	p.expel(tx, tx.Player())
	return nil
}

// expel removes a player from its party, and from any dungeon that it shares with another member. Otherwise any number
// of players could gather in one dungeon, where nobody could kick them.
func (p *Party) expel(tx *worldd.Tx, player worldd.Entity) {
	sharesZone := slices.ContainsFunc(p.Members(tx, player), func(other worldd.Entity) bool {
		return other != player && tx.ZoneOf(other) == tx.ZoneOf(player)
	})
	if sharesZone {
		exitDungeon(tx, player)
	}
	p.remove(tx, player)
}

func (p *Party) removeCaller(tx *worldd.Tx) error {
	p.remove(tx, tx.Player())
	return nil
}

// remove takes a player out of its party, if it has one. A party that is left with one member is dissolved, and one
// that has lost its leader gets another.
func (p *Party) remove(tx *worldd.Tx, player worldd.Entity) {
	member, inParty := p.Member.Get(tx, player)
	if !inParty {
		return
	}
	tx.LeaveGroup(player, member.Group)
	p.Member.Remove(tx, player)

	rest := slices.Collect(tx.Group(member.Group))
	switch {
	case len(rest) == 1:
		p.remove(tx, rest[0])
	case member.Leader == player:
		for _, other := range rest {
			p.Member.Set(tx, other, Member{Group: member.Group, Leader: rest[0]})
		}
	}
}

// Package party lets up to eight players form a party, and enter dungeons together.
//
// A table has a seat for each member, which outlasts a short absence. The members who are in the world also share a
// group. So wherever they are, each is sent the others' components that have the audience [worldd.GroupOnly] or
// [worldd.Nearby]. The leader is the longest-serving member who is in the world.
package party

import (
	"errors"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// maxMembers bounds a party, including its leader and those who are away.
const maxMembers = 8

// settings is the table [game.party].
type settings struct {
	AwaySeconds int64 `json:"away_seconds"` // how long a member who has logged out keeps its seat
}

func (s settings) Check() error {
	if s.AwaySeconds < 1 || s.AwaySeconds > 86_400 {
		return errors.New("away_seconds is 1 to 86400")
	}
	return nil
}

// Member is the component that every member of a party has.
type Member struct {
	Group  string        `json:"group"` // the name of the party's group
	Leader worldd.Entity `json:"leader"`
}

// Who names a player by its display name.
type Who struct {
	Name string `json:"name"`
}

// News tells a party what has become of a member.
type News struct {
	Name string `json:"name"`
	// What is "joined", "left", "kicked", "away" or "back".
	What string `json:"what"`
}

// Party is the party module, which [Add] returns.
type Party struct {
	// Invite ("party.invite") invites a player, Accept ("party.accept") accepts a player's invitation, and Kick
	// ("party.kick") removes a member. Within a party, only the leader can invite and kick.
	Invite, Accept, Kick worldd.Command[Who, struct{}]
	// Decline ("party.decline") refuses a player's invitation, and Cancel ("party.cancel") withdraws the caller's.
	Decline, Cancel worldd.Command[Who, struct{}]
	// Leave ("party.leave") leaves the party. Enter ("party.enter") enters the dungeon whose entrance is within 10 m,
	// and Exit ("party.exit") returns from it.
	Leave, Enter, Exit worldd.Command[struct{}, struct{}]
	// Member ("party") is the component of a player who is in a party.
	Member worldd.Component[Member]
	// Roster ("party.roster") shows the name of each member of the viewer's party, and whether it is away.
	Roster worldd.View[struct{}, Seat]
	// Invited ("party.invited") tells a player who has invited it, and Cancelled ("party.cancelled") who has withdrawn
	// an invitation. Declined ("party.declined") tells the inviter who has refused.
	Invited, Cancelled, Declined worldd.Notice[Who]
	// News ("party.news") goes to all the members, including the one that it is about.
	News worldd.Notice[News]

	rules        *rules.Rules
	settings     worldd.Settings[settings]
	seats        worldd.Table[Seat]
	byGroup      worldd.Index[Seat]
	absence      worldd.Timer[struct{}]
	invitations  worldd.Component[[]invitation]
	lastDungeon  worldd.Component[worldd.Zone]
	credit       pace.Credit // limits the opening of dungeons
	inviteCredit pace.Credit
	entering     social.Rate
	keepers      []Keeper
	listeners    []func(tx *worldd.Tx, account string)
}

// Add declares the module on a game. Its settings are the manifest's table [game.party]. A dungeon's entrance is a map
// object of the class "dungeon", whose property "zone" names a zone with instance = true.
func Add(g *worldd.Game) *Party {
	p := &Party{rules: rules.Of(g)}
	p.settings = worldd.NewSettings(g, "party", settings{AwaySeconds: 300})
	p.seats = worldd.NewTable[Seat](g, "party.seats")
	p.byGroup = worldd.NewIndex(p.seats, "by_group", "group", "order")
	p.Roster = worldd.NewView(g, "party.roster", p.byGroup, worldd.Show{Fields: []string{"name", "away"}}, p.ownParty)
	p.absence = worldd.NewTimer(g, "party.absence", p.giveUpSeat)
	p.Member = worldd.NewComponent[Member](g, "party", worldd.GroupOnly)
	p.invitations = worldd.NewComponent[[]invitation](g, "party.invitations", worldd.ServerOnly)
	p.lastDungeon = worldd.NewComponent[worldd.Zone](g, "party.last_dungeon", worldd.ServerOnly)
	p.credit = pace.New(g, "party.credit", openBurst)
	p.inviteCredit = pace.New(g, "party.invite_credit", inviteBurst)
	p.entering = social.NewRate(g, "party.enter_credit", enterInterval, enterBurst)

	p.Invited = worldd.NewNotice[Who](g, "party.invited")
	p.Cancelled = worldd.NewNotice[Who](g, "party.cancelled")
	p.Declined = worldd.NewNotice[Who](g, "party.declined")
	p.News = worldd.NewNotice[News](g, "party.news")

	p.Invite = worldd.NewCommand(g, "party.invite", social.NoResult(p.invite))
	p.Accept = worldd.NewCommand(g, "party.accept", social.NoResult(p.accept))
	p.Decline = worldd.NewCommand(g, "party.decline", social.NoResult(p.decline))
	p.Cancel = worldd.NewCommand(g, "party.cancel", social.NoResult(p.cancel))
	p.Kick = worldd.NewCommand(g, "party.kick", social.NoResult(p.kick))
	p.Enter = worldd.NewCommand(g, "party.enter", social.NoResult(p.enter))
	p.Leave = worldd.NewCommand(g, "party.leave", social.NoResult(p.leave))
	p.Exit = worldd.NewCommand(g, "party.exit", social.NoResult(p.exit))

	g.Check(checkEntrances)
	g.OnLeave(p.goAway)
	g.OnJoin(p.comeBack)
	g.OnFreeze(p.dismiss)
	g.OnDelete(p.dismiss)
	p.rules.OnDeed(p.followRename)
	return p
}

// OnChange adds a listener. When a party gains or loses a member, the listener is called for that member and for each
// of the others. Call OnChange while declaring.
func (p *Party) OnChange(listen func(tx *worldd.Tx, account string)) {
	p.listeners = append(p.listeners, listen)
}

// Group returns the name of the group of a player's party, or "" if the player is in no party.
func (p *Party) Group(tx *worldd.Tx, e worldd.Entity) string {
	member, _ := p.Member.Get(tx, e)
	return member.Group
}

// Members returns the members of a player's party who are in the world, including that player. For a player who is in
// no party, it returns only that player.
func (p *Party) Members(tx *worldd.Tx, e worldd.Entity) []worldd.Entity {
	if group := p.Group(tx, e); group != "" {
		return slices.Collect(tx.Group(group))
	}
	return []worldd.Entity{e}
}

// Away returns the display names of the members of a player's party who have logged out, and may come back.
func (p *Party) Away(tx *worldd.Tx, e worldd.Entity) (names []string) {
	for seat := range p.byGroup.All(tx, p.Group(tx, e)) {
		if seat.Value.Away {
			names = append(names, seat.Value.Name)
		}
	}
	return names
}

// CheckLeader returns the refusal "not_leader" if a player's party has another leader. So a player who is in no party
// may act as a leader, and so may any member of a party whose leader is gone.
func (p *Party) CheckLeader(tx *worldd.Tx, player worldd.Entity) error {
	member, _ := p.Member.Get(tx, player)
	if member.Group != "" && member.Leader != player && p.Group(tx, member.Leader) == member.Group {
		return worldd.Refuse("not_leader", "only the party's leader can do that")
	}
	return nil
}

// Package guilds lets players form lasting groups, with ranks, invitations, a bank, a log and a chat channel.
//
// It keeps these invariants:
//
//   - A player is in at most one guild, and a guild has exactly one leader. A guild ends with its last member.
//   - A bank's goods are only in its container, and no row says what should be there. So an operator may change it.
//   - A row has the name of at most one player, who owns that row. Players are shown numbers, and never accounts' ids.
package guilds

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// House is the system account whose containers are the guilds' banks.
const House = "kit.guilds"

// Channel is the name of the chat channel in which a guild's members talk.
const Channel = "guild"

// The rate limit: a character can found a guild or invite a player every three seconds, or ten times at once.
const (
	burst    = 30 * time.Second
	paceCost = 3 * time.Second
)

// The rate limit of the changes that can be undone for nothing: deposits, withdrawals, ranks and handing over. Every
// member is sent each of them.
const (
	changeInterval = time.Second
	changeBurst    = 100
)

type none = struct{}

// Guild is a row of the table "guilds.guilds".
type Guild struct {
	// Number is never used again. In decimal, it is the row's key.
	Number int64
	Name   string
	// Skeleton is the same for all names that look alike.
	Skeleton string
	Founded  time.Time
}

// News tells a player of something that another player, or the passing of time, has done.
type News struct {
	// Event is one of these:
	//
	//   - To an invited player: "invited" and "cancelled".
	//   - To the player who invited: "accepted", "declined" and "lapsed".
	//   - To a member: "kicked", "ranked", "disbanded" and "new_leader".
	Event string `json:"event"`
	// Guild is the guild's name.
	Guild string `json:"guild"`
	// Name is the display name of the other player, or of the new leader.
	Name string `json:"name"`
	// Rank is the player's new rank, for "ranked".
	Rank string `json:"rank"`
}

// Guilds is the guilds module, which [Add] returns. What needs a guild refuses a player who has none as "no_guild".
// What the caller's rank does not allow is refused as "low_rank".
type Guilds struct {
	// Found ("guilds.found") founds a guild, with the caller as its leader, and returns its number.
	Found worldd.Command[Founding, goods.Number]
	// Disband ("guilds.disband") lets the leader end the guild. What is in the bank goes to the leader's bag.
	Disband worldd.Command[none, none]
	// Leave ("guilds.leave") takes the caller out of its guild. A leader must be the last member, and then disbands it.
	Leave worldd.Command[none, none]
	// Kick ("guilds.kick") removes a member of a lower rank.
	Kick worldd.Command[Target, none]
	// SetRank ("guilds.set_rank") gives a member of a lower rank another rank, which is also below the caller's.
	SetRank worldd.Command[Appointment, none]
	// HandOver ("guilds.hand_over") makes another member the leader. The caller takes the highest of the other ranks.
	HandOver worldd.Command[Target, none]

	// Invite ("guilds.invite") invites a player, who need not be online, and returns the invitation's number.
	Invite worldd.Command[Invitee, goods.Number]
	// Accept ("guilds.accept") and Decline ("guilds.decline") answer an invitation.
	Accept, Decline worldd.Command[Ref, none]
	// Cancel ("guilds.cancel") withdraws the caller's invitation, or that of a member of a lower rank.
	Cancel worldd.Command[Ref, none]

	// Deposit ("guilds.deposit") moves goods from the caller's bag to the bank.
	Deposit worldd.Command[goods.Pick, none]
	// Withdraw ("guilds.withdraw") moves goods from the bank to the caller's bag, within the daily limits.
	Withdraw worldd.Command[goods.Pick, none]

	// Terms ("guilds.terms") returns what founding costs, and the ranks.
	Terms worldd.Lookup[none, Terms]
	// Allowance ("guilds.allowance") returns what the caller can still withdraw today.
	Allowance worldd.Lookup[none, Allowance]
	// Inspect ("guilds.inspect") returns a stack in the bank, with its public attributes.
	Inspect worldd.Lookup[Inspection, goods.Stack]

	// Own ("guilds.own") shows the caller's guild, and Membership ("guilds.membership") its own row of the roster.
	// Both are empty for a player who has no guild.
	Own        worldd.View[none, Guild]
	Membership worldd.View[none, Member]
	// Roster ("guilds.roster") shows the members, from the highest rank and the longest service down.
	Roster worldd.View[none, Member]
	// Bank ("guilds.bank") shows what is in the bank.
	Bank worldd.ContainerView[none]
	// Log ("guilds.log") shows the log, newest first.
	Log worldd.View[none, Entry]
	// Invitations ("guilds.invitations") shows the invitations to the caller, each with the name of who sent it.
	Invitations worldd.View[none, Invitation]
	// Invited ("guilds.invited") shows the invitations of the caller's guild, each with the invited player's name.
	Invited worldd.View[none, Invitation]

	// News ("guilds.news") is the notice that tells a player of what concerns it.
	News worldd.Notice[News]

	settings worldd.Settings[Settings]
	rules    *rules.Rules
	privacy  *social.Privacy
	chat     *chat.Chat
	credit   pace.Credit
	changes  social.Rate

	counter     worldd.Table[counter]
	guilds      worldd.Table[Guild]
	bySkeleton  worldd.Index[Guild]
	members     worldd.Table[Member]
	byGuild     worldd.Index[Member]
	byNumber    worldd.Index[Member]
	succession  worldd.Timer[int64]
	resting     restingNames
	invitations invitationTables
	tallies     tallies
	log         logTable
}

// Add declares the module on a game. If talk is not nil, it gets the channel "guild".
func Add(g *worldd.Game, talk *chat.Chat) *Guilds {
	m := &Guilds{rules: rules.Of(g), privacy: social.PrivacyOf(g), chat: talk}
	m.declareSettings(g)
	g.Reserve(House)
	m.credit = pace.New(g, "guilds.credit", burst)
	m.changes = social.NewRate(g, "guilds.change_credit", changeInterval, changeBurst)
	m.News = worldd.NewNotice[News](g, "guilds.news")
	m.counter = worldd.NewTable[counter](g, "guilds.counter")
	m.declareFounding(g)
	m.declareMembers(g)
	m.declareInvitations(g)
	m.declareBank(g)
	m.declareAllowances(g)
	m.declareLog(g)
	m.declareSuccession(g)
	m.declareHooks(g)
	if talk != nil {
		talk.AddChannel(Channel, m.chatRoom)
	}
	return m
}

// MemberOf returns an account's row of the roster, and whether it is in a guild. It wakes no account.
func (m *Guilds) MemberOf(tx *worldd.Tx, account string) (Member, bool) {
	return m.members.Get(tx, account)
}

// Get returns the guild with the given number, and whether there is one.
func (m *Guilds) Get(tx *worldd.Tx, number int64) (Guild, bool) {
	return m.guilds.Get(tx, keyOf(number))
}

func (m *Guilds) guildName(tx *worldd.Tx, number int64) string {
	guild, _ := m.Get(tx, number)
	return guild.Name
}

// counter has the last number that a guild, a member, an invitation or an entry of a log was given.
type counter struct{ Last int64 }

func (m *Guilds) nextNumber(tx *worldd.Tx) int64 {
	const key = "numbers"
	numbers, _ := m.counter.Get(tx, key)
	numbers.Last++
	m.counter.Put(tx, key, numbers)
	return numbers.Last
}

func keyOf(number int64) string { return goods.Number(number).String() }

func roomOf(guild int64) string { return "guild." + keyOf(guild) }

func (m *Guilds) chatRoom(tx *worldd.Tx) (room string, accounts []string, _ error) {
	own, err := m.caller(tx)
	if err != nil {
		return "", nil, err
	}
	for _, member := range m.roster(tx, own.Guild) {
		accounts = append(accounts, member.Account)
	}
	return roomOf(own.Guild), accounts, nil
}

func (m *Guilds) tell(tx *worldd.Tx, account string, news News) {
	if tx.PlayerOf(account) != 0 {
		m.News.Send(tx, worldd.ToPlayer(account), news)
	}
}

// today returns the start of the current day, in UTC.
func today(tx *worldd.Tx) time.Time { return tx.Now().UTC().Truncate(social.Day) }

package guilds

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// Member is a row of the table "guilds.members". Its key and its owner are the member's account.
type Member struct {
	Account string
	Guild   int64
	// Number is how other players name the member. A player gets a new one each time that it joins a guild.
	Number int64
	Name   string
	Rank   string
	// Level is the level that the rank had when the member got it.
	Level  uint16
	Joined time.Time
	Online bool
	// Seen is when the member last entered or left the world, or joined the guild.
	Seen time.Time
	// ProbationEnds is the time before which the member cannot withdraw.
	ProbationEnds time.Time
	// Frozen is when the account was frozen. It may have been unfrozen since, which no hook announces.
	Frozen time.Time
}

func (m Member) isLeader() bool { return m.Rank == Leader }

// Target names a member of the caller's guild by its number in the roster.
type Target struct {
	Member goods.Number `json:"member"`
}

// Appointment gives a member a rank.
type Appointment struct {
	Member goods.Number `json:"member"`
	Rank   string       `json:"rank"`
}

func (m *Guilds) declareMembers(g *worldd.Game) {
	m.members = worldd.NewTable[Member](g, "guilds.members")
	m.byGuild = worldd.NewIndex(m.members, "by_guild", "guild", "-level", "number")
	m.byNumber = worldd.NewIndex(m.members, "by_number", "guild", "number")
	m.Leave = worldd.NewCommand(g, "guilds.leave", m.leave)
	m.Kick = worldd.NewCommand(g, "guilds.kick", m.kick)
	m.SetRank = worldd.NewCommand(g, "guilds.set_rank", social.Paced(m.changes, m.setRank))

	shown := worldd.Show{Fields: []string{"number", "name", "rank", "level", "joined", "online", "seen"}}
	m.Roster = worldd.NewView(g, "guilds.roster", m.byGuild, shown, m.ownGuildsRows)
	m.Membership = worldd.NewView(g, "guilds.membership", m.members.ByKey(), shown, ownRow)
}

// maxViewRows is the most rows that a view can show.
const maxViewRows = 1000

// ownGuildsRows chooses the rows of the caller's guild, in an index that begins with the guild's number.
func (m *Guilds) ownGuildsRows(tx *worldd.Tx, _ none) (worldd.Range, error) {
	own, err := m.caller(tx)
	return worldd.Range{Equal: []any{own.Guild}, Limit: maxViewRows}, err
}

func ownRow(tx *worldd.Tx, _ none) (worldd.Range, error) {
	return worldd.Range{From: tx.Account(), To: tx.Account()}, nil
}

// caller returns the row of the handler's account. It alone decides which guild a handler acts on.
func (m *Guilds) caller(tx *worldd.Tx) (Member, error) {
	if tx.Account() != "" {
		if own, found := m.members.Get(tx, tx.Account()); found {
			return own, nil
		}
	}
	return Member{}, worldd.Refuse("no_guild", "you are not in a guild")
}

// roster returns a guild's members, from the highest rank and the longest service down.
func (m *Guilds) roster(tx *worldd.Tx, guild int64) []Member {
	var all []Member
	for _, row := range m.byGuild.Page(tx, worldd.Range{Equal: []any{guild}, Limit: maxMembers}).Rows {
		all = append(all, row.Value)
	}
	return all
}

func (m *Guilds) save(tx *worldd.Tx, member Member) {
	m.members.PutOwned(tx, member.Account, member.Account, member)
}

// fellow returns another member of the guild of own.
func (m *Guilds) fellow(tx *worldd.Tx, own Member, number goods.Number) (Member, error) {
	row, found := m.byNumber.First(tx, own.Guild, int64(number))
	if !found || row.Key == own.Account {
		return Member{}, worldd.Refuse("no_member", "that is not another member of your guild")
	}
	return row.Value, nil
}

// junior returns the caller and a member below it, if the caller's rank has a right.
func (m *Guilds) junior(tx *worldd.Tx, right string, number goods.Number) (own, other Member, err error) {
	own, err = m.callerWho(tx, right)
	if err != nil {
		return own, other, err
	}
	other, err = m.fellow(tx, own, number)
	if err == nil && !m.settings.Get(tx).outranks(own, other) {
		err = worldd.Refuse("low_rank", "%s is not below you in rank", other.Name)
	}
	return own, other, err
}

// enrol puts the handler's account into a guild, and declines the invitations that it still has.
func (m *Guilds) enrol(tx *worldd.Tx, guild int64, rank string) Member {
	s := m.settings.Get(tx)
	member := s.withRank(Member{
		Account:       tx.Account(),
		Guild:         guild,
		Number:        m.nextNumber(tx),
		Name:          tx.Name(tx.Account()),
		Joined:        tx.Now(),
		Online:        tx.PlayerOf(tx.Account()) != 0,
		Seen:          tx.Now(),
		ProbationEnds: tx.Now().Add(hours(s.ProbationHours)),
	}, rank)
	m.save(tx, member)
	m.endInvitationsTo(tx, member.Account, "declined")
	m.reportJoining(tx)
	return member
}

// joinedDoc is the document with the last day on which an account's joining was reported.
const joinedDoc = "guilds.joined"

// reportJoining reports the deed at most once a day, since leaving and joining again costs nothing.
func (m *Guilds) reportJoining(tx *worldd.Tx) {
	var last time.Time
	tx.Doc(tx.Account(), joinedDoc, &last)
	if today(tx).After(last) {
		tx.Do(worldd.PutDoc{Account: tx.Account(), Name: joinedDoc, Value: today(tx)})
		m.rules.Did(tx, tx.Account(), rules.Deed{Verb: "join_guild", Count: 1})
	}
}

// remove takes a member out of its guild, and cancels the invitations that it has sent.
func (m *Guilds) remove(tx *worldd.Tx, member Member) {
	m.cancelInvitationsFrom(tx, member.Account)
	m.members.Delete(tx, member.Account)
}

func (m *Guilds) leave(tx *worldd.Tx, _ none) (none, error) {
	own, err := m.caller(tx)
	if err != nil {
		return none{}, err
	}
	if !own.isLeader() {
		m.remove(tx, own)
		m.record(tx, own, Entry{Action: "left"})
		return none{}, nil
	}
	if m.byGuild.Count(tx, own.Guild) > 1 {
		return none{}, worldd.Refuse("leader", "hand the guild over to another member first, or disband it")
	}
	return m.disband(tx, none{})
}

func (m *Guilds) kick(tx *worldd.Tx, target Target) (none, error) {
	own, other, err := m.junior(tx, mayKick, target.Member)
	if err != nil {
		return none{}, err
	}
	m.remove(tx, other)
	m.record(tx, other, Entry{Action: "kicked", By: own.Number})
	m.tell(tx, other.Account, News{Event: "kicked", Guild: m.guildName(tx, own.Guild), Name: own.Name})
	return none{}, nil
}

func (m *Guilds) setRank(tx *worldd.Tx, appointment Appointment) (none, error) {
	own, other, err := m.junior(tx, mayPromote, appointment.Member)
	if err != nil {
		return none{}, err
	}
	s := m.settings.Get(tx)
	rank, found := s.ranks()[appointment.Rank]
	if !found {
		return none{}, worldd.Refuse("no_rank", "there is no rank %.32q to give", appointment.Rank)
	}
	if !s.canGive(own, rank) {
		return none{}, worldd.Refuse("low_rank", "you can give only a rank below your own, with no more rights")
	}

	// The leader could hand out the bank's goods anyway. Anybody else could gain a fresh limit with each accomplice.
	appointed := s.withRank(other, appointment.Rank)
	if own.isLeader() {
		appointed.ProbationEnds = time.Time{}
	} else if !s.rankOf(other).covers(rank.Limits) {
		appointed.ProbationEnds = tx.Now().Add(hours(s.ProbationHours))
	}
	m.save(tx, appointed)
	if !s.may(appointed, mayInvite) {
		m.cancelInvitationsFrom(tx, other.Account)
	}
	if appointed.Rank != other.Rank {
		m.record(tx, appointed, Entry{Action: "ranked", What: appointed.Rank, By: own.Number})
		guild := m.guildName(tx, own.Guild)
		m.tell(tx, other.Account, News{Event: "ranked", Guild: guild, Name: own.Name, Rank: appointed.Rank})
	}
	return none{}, nil
}

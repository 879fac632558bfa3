package guilds

import (
	"cmp"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

const (
	// maxSent bounds the open invitations of one member. A guild has no limit of its own, which one member could fill.
	maxSent = 10
	// maxReceived bounds the open invitations to one player. One more ends the oldest, so nobody can shut others out.
	maxReceived = 20
)

// Invitee names the player to invite, by its display name.
type Invitee struct {
	Name string `json:"name"`
}

// Ref names an invitation by its number.
type Ref struct {
	Invitation goods.Number `json:"invitation"`
}

// Invitation is an open invitation. It has a row in each of two tables, so that each player owns the row with its name.
// In "guilds.invitations", Name is the sender's. In "guilds.invited", it is the invited player's.
type Invitation struct {
	// Number, in decimal, is the key of both rows.
	Number    int64
	Guild     int64
	GuildName string
	// From and To are accounts.
	From, To string
	// By is the sender's number in the roster.
	By      int64
	Name    string
	Expires time.Time
}

type invitationTables struct {
	senders, invitees worldd.Table[Invitation]
	// byFrom and byTo are indexes of senders.
	byFrom, byTo worldd.Index[Invitation]
	expiry       social.Expiry
}

func (m *Guilds) declareInvitations(g *worldd.Game) {
	t := &m.invitations
	t.senders = worldd.NewTable[Invitation](g, "guilds.invitations")
	t.invitees = worldd.NewTable[Invitation](g, "guilds.invited")
	t.byFrom = worldd.NewIndex(t.senders, "by_from", "from")
	t.byTo = worldd.NewIndex(t.senders, "by_to", "to", "number")
	byGuild := worldd.NewIndex(t.invitees, "by_guild", "guild", "-number")
	byExpiry := worldd.NewIndex(t.senders, "by_expiry", "expires")
	t.expiry = social.NewExpiry(g, "guilds.expire_invitations", byExpiry,
		func(invitation Invitation) time.Time { return invitation.Expires },
		func(tx *worldd.Tx, row worldd.Row[Invitation]) { m.endInvitation(tx, row.Value, "lapsed") })

	m.Invite = worldd.NewCommand(g, "guilds.invite", m.invite)
	m.Accept = worldd.NewCommand(g, "guilds.accept", m.accept)
	m.Decline = worldd.NewCommand(g, "guilds.decline", m.decline)
	m.Cancel = worldd.NewCommand(g, "guilds.cancel", m.cancel)
	toInvitee := worldd.Show{Fields: []string{"number", "guild_name", "name", "expires"}}
	m.Invitations = worldd.NewView(g, "guilds.invitations", t.byTo, toInvitee, ownInvitations)
	toGuild := worldd.Show{Fields: []string{"number", "name", "by", "expires"}}
	m.Invited = worldd.NewView(g, "guilds.invited", byGuild, toGuild, m.ownGuildsRows)
}

func ownInvitations(tx *worldd.Tx, _ none) (worldd.Range, error) {
	return worldd.Range{Equal: []any{tx.Account()}, Limit: maxReceived}, nil
}

func (m *Guilds) invite(tx *worldd.Tx, invitee Invitee) (goods.Number, error) {
	own, err := m.callerWho(tx, mayInvite)
	if err != nil {
		return 0, err
	}
	to, err := social.Other(tx, invitee.Name)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(m.rules.CheckContact(tx, to), m.checkCanInvite(tx, own, to)); err != nil {
		return 0, err
	}
	t := m.invitations
	if t.byTo.Count(tx, to) >= maxReceived {
		oldest, _ := t.byTo.First(tx, to)
		m.endInvitation(tx, oldest.Value, "lapsed")
	}

	invitation := Invitation{
		Number:    m.nextNumber(tx),
		Guild:     own.Guild,
		GuildName: m.guildName(tx, own.Guild),
		From:      own.Account,
		To:        to,
		By:        own.Number,
		Name:      own.Name,
		Expires:   tx.Now().Add(hours(m.settings.Get(tx).InvitationHours)),
	}
	t.senders.PutOwned(tx, keyOf(invitation.Number), own.Account, invitation)
	invitation.Name = tx.Name(to)
	t.invitees.PutOwned(tx, keyOf(invitation.Number), to, invitation)
	t.expiry.Expect(tx, invitation.Expires)
	m.tell(tx, to, News{Event: "invited", Guild: invitation.GuildName, Name: own.Name})
	return goods.Number(invitation.Number), m.credit.Spend(tx, paceCost)
}

func (m *Guilds) checkCanInvite(tx *worldd.Tx, own Member, to string) error {
	if m.members.Has(tx, to) {
		return worldd.Refuse("in_guild", "%s is in a guild already", tx.Name(to))
	}
	if tx.IsFrozen(to) {
		return worldd.Refuse("unavailable", "%s cannot join a guild now", tx.Name(to))
	}
	for row := range m.invitations.byTo.All(tx, to) {
		if row.Value.Guild == own.Guild {
			return worldd.Refuse("already_invited", "%s has not yet answered your guild's invitation", tx.Name(to))
		}
	}
	if m.invitations.byFrom.Count(tx, own.Account) >= maxSent {
		return worldd.Refuse("too_many", "you have %d open invitations, so cancel one first", maxSent)
	}
	return m.checkHasRoom(tx, own.Guild)
}

func (m *Guilds) checkHasRoom(tx *worldd.Tx, guild int64) error {
	if most := m.settings.Get(tx).MaxMembers; m.byGuild.Count(tx, guild) >= int64(most) {
		return worldd.Refuse("guild_full", "%s is full: a guild has up to %d members", m.guildName(tx, guild), most)
	}
	return nil
}

func refuseInvitation() error {
	return worldd.Refuse("no_invitation", "that invitation is no longer open")
}

// received returns an invitation to the caller.
func (m *Guilds) received(tx *worldd.Tx, ref Ref) (Invitation, error) {
	invitation, found := m.invitations.senders.Get(tx, ref.Invitation.String())
	if !found || invitation.To != tx.Account() {
		return Invitation{}, refuseInvitation()
	}
	return invitation, nil
}

func (m *Guilds) accept(tx *worldd.Tx, ref Ref) (none, error) {
	invitation, err := m.received(tx, ref)
	if err != nil {
		return none{}, err
	}
	if !tx.Now().Before(invitation.Expires) {
		return none{}, refuseInvitation() // its timer is late
	}
	err = cmp.Or(m.checkCanJoin(tx), m.rules.CheckContact(tx, invitation.From), m.checkHasRoom(tx, invitation.Guild))
	if err != nil {
		return none{}, err
	}
	m.endInvitation(tx, invitation, "accepted")
	member := m.enrol(tx, invitation.Guild, m.settings.Get(tx).FirstRank)
	m.record(tx, member, Entry{Action: "joined", By: invitation.By})
	m.watchLeader(tx, member.Guild)
	return none{}, nil
}

func (m *Guilds) decline(tx *worldd.Tx, ref Ref) (none, error) {
	invitation, err := m.received(tx, ref)
	if err == nil {
		m.endInvitation(tx, invitation, "declined")
	}
	return none{}, err
}

func (m *Guilds) cancel(tx *worldd.Tx, ref Ref) (none, error) {
	own, err := m.caller(tx)
	if err != nil {
		return none{}, err
	}
	invitation, found := m.invitations.senders.Get(tx, ref.Invitation.String())
	if !found || invitation.Guild != own.Guild {
		return none{}, refuseInvitation()
	}
	if invitation.From == own.Account {
		m.endInvitation(tx, invitation, "")
		return none{}, nil
	}
	if _, _, err := m.junior(tx, mayInvite, goods.Number(invitation.By)); err != nil {
		return none{}, err
	}
	m.endInvitation(tx, invitation, "lapsed")
	return none{}, nil
}

// endInvitation deletes a row of senders, and its twin. It tells the sender of the event, unless that is "". It also
// tells the invited player, unless that is the handler's own account.
func (m *Guilds) endInvitation(tx *worldd.Tx, invitation Invitation, event string) {
	key := keyOf(invitation.Number)
	twin, _ := m.invitations.invitees.Get(tx, key)
	m.invitations.senders.Delete(tx, key)
	m.invitations.invitees.Delete(tx, key)
	if event != "" {
		m.tell(tx, invitation.From, News{Event: event, Guild: invitation.GuildName, Name: twin.Name})
	}
	if invitation.To != tx.Account() {
		m.tell(tx, invitation.To, News{Event: "cancelled", Guild: invitation.GuildName, Name: invitation.Name})
	}
}

func (m *Guilds) endInvitationsTo(tx *worldd.Tx, account, event string) {
	for row := range m.invitations.byTo.All(tx, account) {
		m.endInvitation(tx, row.Value, event)
	}
}

func (m *Guilds) cancelInvitationsFrom(tx *worldd.Tx, account string) {
	for row := range m.invitations.byFrom.All(tx, account) {
		m.endInvitation(tx, row.Value, "")
	}
}

// rename puts an account's display name into the rows that it owns.
func (t invitationTables) rename(tx *worldd.Tx, account, name string) {
	change := func(table worldd.Table[Invitation], key string) {
		if invitation, found := table.Get(tx, key); found && invitation.Name != name {
			invitation.Name = name
			table.Put(tx, key, invitation)
		}
	}
	for row := range t.byFrom.All(tx, account) {
		change(t.senders, row.Key)
	}
	for row := range t.byTo.All(tx, account) {
		change(t.invitees, row.Key)
	}
}

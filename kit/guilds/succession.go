package guilds

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/social"
)

func (m *Guilds) declareSuccession(g *worldd.Game) {
	m.HandOver = worldd.NewCommand(g, "guilds.hand_over", social.Paced(m.changes, m.handOver))
	m.succession = worldd.NewWorldTimer(g, "guilds.succession", m.reviewLeader)
}

func (m *Guilds) handOver(tx *worldd.Tx, target Target) (none, error) {
	leader, err := m.leadingCaller(tx)
	if err != nil {
		return none{}, err
	}
	heir, err := m.fellow(tx, leader, target.Member)
	if err != nil {
		return none{}, err
	}
	if isFrozen(tx, heir) {
		return none{}, worldd.Refuse("unavailable", "%s cannot lead a guild now", heir.Name)
	}
	m.stepDown(tx, leader, m.settings.Get(tx).rankNames()[0])
	m.appointLeader(tx, heir, leader.Number)
	return none{}, nil
}

// isFrozen wakes only a member who has been frozen, and has not logged in since.
func isFrozen(tx *worldd.Tx, member Member) bool {
	return !member.Frozen.IsZero() && tx.IsFrozen(member.Account)
}

// stepDown gives the leader an ordinary rank. The caller must appoint another.
func (m *Guilds) stepDown(tx *worldd.Tx, leader Member, rank string) {
	s := m.settings.Get(tx)
	former := s.withRank(leader, rank)
	former.ProbationEnds = time.Time{}
	m.save(tx, former)
	if !s.may(former, mayInvite) {
		m.cancelInvitationsFrom(tx, former.Account)
	}
}

// appointLeader gives a guild that has no leader a new one. by is the number of the member who chose it, or 0.
func (m *Guilds) appointLeader(tx *worldd.Tx, heir Member, by int64) {
	leader := m.settings.Get(tx).withRank(heir, Leader)
	m.save(tx, leader)
	m.record(tx, leader, Entry{Action: "leads", By: by})
	m.watchLeader(tx, leader.Guild)
	news := News{Event: "new_leader", Guild: m.guildName(tx, leader.Guild), Name: leader.Name}
	for _, member := range m.roster(tx, leader.Guild) {
		m.tell(tx, member.Account, news)
	}
}

// absentFrom returns when a member will have been away for too long to lead, and whether it ever will.
func (s Settings) absentFrom(member Member) (time.Time, bool) {
	return member.Seen.Add(time.Duration(s.AbsentDays) * social.Day), !member.Online && s.AbsentDays > 0
}

// termEnds returns when a leader who stays frozen or away loses the guild, and whether it ever does.
func (s Settings) termEnds(leader Member) (time.Time, bool) {
	if !leader.Frozen.IsZero() {
		return leader.Frozen.Add(hours(s.FrozenHours)), true
	}
	return s.absentFrom(leader)
}

// watchLeader sets the timer that ends a leader's term, or cancels it. Call it when the leader's row has changed,
// and when a member who could take over has come.
func (m *Guilds) watchLeader(tx *worldd.Tx, guild int64) {
	leader, _ := m.byGuild.First(tx, guild)
	at, ends := m.settings.Get(tx).termEnds(leader.Value)
	if !ends {
		m.succession.Cancel(tx, keyOf(guild))
	} else if due, isSet := m.succession.Due(tx, keyOf(guild)); !isSet || !due.Equal(at) {
		m.succession.Set(tx, keyOf(guild), at.Sub(tx.Now()), guild)
	}
}

// reviewLeader replaces a leader whose term has ended. If no member could do better, the leader stays, and the
// next member who comes sets the timer again.
func (m *Guilds) reviewLeader(tx *worldd.Tx, guild int64) error {
	roster := m.roster(tx, guild)
	if len(roster) < 2 {
		return nil
	}
	leader := roster[0]
	if !leader.Frozen.IsZero() && !tx.IsFrozen(leader.Account) {
		leader.Frozen = time.Time{}
		m.save(tx, leader)
	}
	s := m.settings.Get(tx)
	if at, ends := s.termEnds(leader); !ends || tx.Now().Before(at) {
		m.watchLeader(tx, guild)
		return nil
	}
	heir, isActive := m.chooseHeir(tx, roster[1:])
	if !isActive {
		return nil
	}
	m.stepDown(tx, leader, s.FirstRank)
	m.appointLeader(tx, heir, 0)
	return nil
}

// chooseHeir returns the first of some members who is active, which means neither frozen nor long absent. If none is,
// it returns the first of them all.
func (m *Guilds) chooseHeir(tx *worldd.Tx, candidates []Member) (heir Member, isActive bool) {
	s := m.settings.Get(tx)
	for _, member := range candidates {
		at, canBeAbsent := s.absentFrom(member)
		isAbsent := canBeAbsent && !tx.Now().Before(at)
		if !isAbsent && !isFrozen(tx, member) {
			return member, true
		}
	}
	return candidates[0], false
}

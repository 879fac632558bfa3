package guilds

import (
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
)

// declareHooks keeps the module's rows in step with the accounts that they are about.
func (m *Guilds) declareHooks(g *worldd.Game) {
	g.OnJoin(m.onJoin)
	g.OnLeave(m.onLeave)
	g.OnFreeze(m.onFreeze)
	g.OnDelete(m.onDelete)
	g.OnDelete(func(tx *worldd.Tx) error {
		m.log.forget(tx, tx.Account())
		return nil
	})
	m.rules.OnDeed(func(tx *worldd.Tx, account string, deed rules.Deed) error {
		if deed.Verb == "rename" {
			m.copyName(tx, account)
		}
		return nil
	})
}

// changeCaller changes the row of the handler's account, if that is in a guild.
func (m *Guilds) changeCaller(tx *worldd.Tx, change func(*Member)) {
	member, found := m.members.Get(tx, tx.Account())
	if !found {
		return
	}
	change(&member)
	m.save(tx, member)
	m.watchLeader(tx, member.Guild)
}

func (m *Guilds) onJoin(tx *worldd.Tx) error {
	m.changeCaller(tx, func(member *Member) {
		member.Online = true
		member.Seen = tx.Now()
		member.Frozen = time.Time{}
	})
	// A service can change a name without reporting it.
	m.copyName(tx, tx.Account())
	return nil
}

func (m *Guilds) onLeave(tx *worldd.Tx) error {
	m.changeCaller(tx, func(member *Member) {
		member.Online = false
		member.Seen = tx.Now()
	})
	return nil
}

func (m *Guilds) onFreeze(tx *worldd.Tx) error {
	m.cancelInvitationsFrom(tx, tx.Account())
	m.endInvitationsTo(tx, tx.Account(), "lapsed")
	m.changeCaller(tx, func(member *Member) { member.Frozen = tx.Now() })
	return nil
}

// onDelete hands on a deleted leader's guild. If there is nobody to take it, the bank goes with the account.
func (m *Guilds) onDelete(tx *worldd.Tx) error {
	m.endInvitationsTo(tx, tx.Account(), "lapsed")
	own, found := m.members.Get(tx, tx.Account())
	if !found {
		return nil
	}
	if m.byGuild.Count(tx, own.Guild) == 1 {
		m.dissolve(tx, own)
		return nil
	}
	m.remove(tx, own)
	if own.isLeader() {
		heir, _ := m.chooseHeir(tx, m.roster(tx, own.Guild))
		m.appointLeader(tx, heir, 0)
	}
	return nil
}

// copyName brings the copies of an account's display name up to date.
func (m *Guilds) copyName(tx *worldd.Tx, account string) {
	name := tx.Name(account)
	if member, found := m.members.Get(tx, account); found && member.Name != name {
		member.Name = name
		m.save(tx, member)
	}
	m.invitations.rename(tx, account, name)
	m.log.rename(tx, account, name)
}

package guilds

import "github.com/worlddb/worldd"

// CountRows returns the number of rows in all the module's tables, apart from its counter.
func CountRows(m *Guilds, tx *worldd.Tx) int64 {
	return m.guilds.Count(tx) + m.members.Count(tx) + m.resting.table.Count(tx) + m.tallies.table.Count(tx) +
		m.invitations.senders.Count(tx) + m.invitations.invitees.Count(tx) + m.log.entries.Count(tx)
}

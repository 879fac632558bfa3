package guilds

import "github.com/worlddb/worldd"

// CountRows returns the number of rows in all the module's tables, apart from its counter.
func CountRows(m *Guilds, tx *worldd.Tx) int64 {
	return m.guilds.Count(tx) + m.members.Count(tx) + m.resting.table.Count(tx) + m.tallies.table.Count(tx) +
		m.invitations.senders.Count(tx) + m.invitations.invitees.Count(tx) + m.log.entries.Count(tx)
}

// LogTable returns the table of all guilds' logs.
func (m *Guilds) LogTable() worldd.Table[Entry] { return m.log.entries }

// Record adds an entry to a log.
func (m *Guilds) Record(tx *worldd.Tx, about Member, entry Entry) { m.record(tx, about, entry) }

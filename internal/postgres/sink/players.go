package sink

import (
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

var sessionColumns = []string{"seq", "account", "character", "started_at", "ended_at"}

// Indexes into sessionColumns.
const (
	sessionStartedAt = 3
	sessionEndedAt   = 4
)

// sessionChanges holds a chunk's changes to worldd.sessions.
type sessionChanges struct {
	rows    [][]any        // the sessions that begin in the chunk
	openRow map[string]int // for each account, the index in rows of its session that has not ended
	// endedAt has, for each account, the time at which any session from before the chunk ends.
	endedAt map[string]time.Time
}

func newSessionChanges() sessionChanges {
	return sessionChanges{openRow: map[string]int{}, endedAt: map[string]time.Time{}}
}

// fold notes a login or a leave, either of which ends any session that the account has.
func (s *sessionChanges) fold(change world.Change, seq int64, at time.Time) {
	if i, isOpen := s.openRow[change.Account]; isOpen {
		// After a correction of the clock, a later event can have an earlier time.
		row := s.rows[i]
		row[sessionEndedAt] = slices.MaxFunc([]time.Time{row[sessionStartedAt].(time.Time), at}, time.Time.Compare)
		delete(s.openRow, change.Account)
	} else if _, hasEnded := s.endedAt[change.Account]; !hasEnded {
		s.endedAt[change.Account] = at
	}

	if change.Op == "login" {
		s.openRow[change.Account] = len(s.rows)
		s.rows = append(s.rows, []any{seq, change.Account, change.Name, at, nil})
	}
}

// write stores the sessions of a chunk that begins after afterSeq.
func (s *sessionChanges) write(tx *sqlTx, afterSeq uint64) {
	var accounts []string
	var times []time.Time
	for account, at := range s.endedAt {
		accounts = append(accounts, account)
		times = append(times, at)
	}
	if len(accounts) > 0 {
		tx.exec(`UPDATE worldd.sessions s SET ended_at = greatest(s.started_at, c.at)
			FROM unnest($1::text[], $2::timestamptz[]) AS c (account, at)
			WHERE s.account = c.account AND s.ended_at IS NULL AND s.seq <= $3`, accounts, times, int64(afterSeq))
	}
	tx.copyRows("sessions", sessionColumns, s.rows)
}

// characterChanges holds a chunk's changes to worldd.characters.
type characterChanges struct {
	// latest has each character's last join or leave, by account and then by name. It omits the deleted accounts.
	latest          map[string]map[string]characterEvent
	deletedAccounts []string
}

// characterEvent is a join or a leave, with its time if that is known.
type characterEvent struct {
	world.Change
	at *time.Time
}

func newCharacterChanges() characterChanges {
	return characterChanges{latest: map[string]map[string]characterEvent{}}
}

func (c *characterChanges) fold(change world.Change, at *time.Time) {
	switch change.Op {
	case "delete_account":
		c.deletedAccounts = append(c.deletedAccounts, change.Account)
		delete(c.latest, change.Account)
	case "join", "leave":
		if c.latest[change.Account] == nil {
			c.latest[change.Account] = map[string]characterEvent{}
		}
		c.latest[change.Account][change.Name] = characterEvent{Change: change, at: at}
	}
}

func (c *characterChanges) write(tx *sqlTx) {
	if len(c.deletedAccounts) > 0 {
		tx.exec("DELETE FROM worldd.characters WHERE account = ANY ($1::text[])", c.deletedAccounts)
	}

	var accounts, names, zones []string
	var entities []int64
	var online []bool
	var xs, ys, zs []int32
	var times []*time.Time
	for _, account := range slices.Sorted(maps.Keys(c.latest)) {
		for name, event := range c.latest[account] {
			accounts = append(accounts, account)
			names = append(names, name)
			entities = append(entities, event.Entity)
			online = append(online, event.Op == "join")
			zones = append(zones, event.Zone)
			xs = append(xs, int32(event.Position.X))
			ys = append(ys, int32(event.Position.Y))
			zs = append(zs, int32(event.Position.Z))
			times = append(times, event.at)
		}
	}
	if len(accounts) == 0 {
		return
	}
	tx.exec(`INSERT INTO worldd.characters
		SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::boolean[], $5::text[],
			$6::integer[], $7::integer[], $8::integer[], $9::timestamptz[])
		ON CONFLICT (account, character) DO UPDATE SET online = excluded.online, zone = excluded.zone,
			x = excluded.x, y = excluded.y, z = excluded.z, seen_at = excluded.seen_at`,
		accounts, names, entities, online, zones, xs, ys, zs, times)
}

package sink

import (
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

// players is a chunk's sessions and characters.
type players struct {
	sessions [][]any
	open     map[string]int       // an account's row among those
	ended    map[string]time.Time // sessions from before the chunk
	// characters has no row of an account that the chunk deletes.
	characters map[string]map[string]character
	deleted    []string
}

type character struct {
	world.Change
	at *time.Time
}

var sessionColumns = []string{"seq", "account", "character", "started_at", "ended_at"}

func newPlayers() players {
	return players{open: map[string]int{}, ended: map[string]time.Time{}, characters: map[string]map[string]character{}}
}

// foldSession takes a login or a leaving, either of which ends any session that the account has.
func (p *players) foldSession(c world.Change, seq int64, at time.Time) {
	if row, begun := p.open[c.Account]; begun {
		// A correction of the clock can make a later time lower.
		started := p.sessions[row][len(sessionColumns)-2].(time.Time)
		p.sessions[row][len(sessionColumns)-1] = slices.MaxFunc([]time.Time{started, at}, time.Time.Compare)
	} else if _, ended := p.ended[c.Account]; !ended {
		p.ended[c.Account] = at
	}
	delete(p.open, c.Account)
	if c.Op == "login" {
		p.open[c.Account] = len(p.sessions)
		p.sessions = append(p.sessions, []any{seq, c.Account, c.Name, at, nil})
	}
}

func (p *players) foldCharacter(c world.Change, at *time.Time) {
	switch c.Op {
	case "delete_account":
		p.deleted = append(p.deleted, c.Account)
		delete(p.characters, c.Account)
	case "join", "leave":
		if p.characters[c.Account] == nil {
			p.characters[c.Account] = map[string]character{}
		}
		p.characters[c.Account][c.Name] = character{c, at}
	}
}

// writeSessions writes the sessions of a chunk that begins after a seq.
func (p *players) writeSessions(q *session, after uint64) {
	var accounts []string
	var times []time.Time
	for account, at := range p.ended {
		accounts = append(accounts, account)
		times = append(times, at)
	}
	if len(accounts) > 0 {
		q.exec(`UPDATE worldd.sessions s SET ended_at = greatest(s.started_at, c.at) FROM unnest($1::text[], $2::timestamptz[]) AS c (account, at)
			WHERE s.account = c.account AND s.ended_at IS NULL AND s.seq <= $3`, accounts, times, int64(after))
	}
	q.copy("sessions", sessionColumns, p.sessions)
}

func (p *players) writeCharacters(q *session) {
	if len(p.deleted) > 0 {
		q.exec("DELETE FROM worldd.characters WHERE account = ANY ($1::text[])", p.deleted)
	}
	var accounts, names, zones []string
	var entities []int64
	var online []bool
	var x, y, z []int32
	var times []*time.Time
	for _, account := range slices.Sorted(maps.Keys(p.characters)) {
		for name, c := range p.characters[account] {
			accounts = append(accounts, account)
			names = append(names, name)
			zones = append(zones, c.Zone)
			entities = append(entities, c.Entity)
			online = append(online, c.Op == "join")
			times = append(times, c.at)
			x = append(x, int32(c.Position.X))
			y = append(y, int32(c.Position.Y))
			z = append(z, int32(c.Position.Z))
		}
	}
	if len(accounts) > 0 {
		q.exec(`INSERT INTO worldd.characters
			SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::boolean[], $5::text[], $6::integer[], $7::integer[], $8::integer[], $9::timestamptz[])
			ON CONFLICT (account, character) DO UPDATE SET online = excluded.online, zone = excluded.zone, x = excluded.x, y = excluded.y, z = excluded.z, seen_at = excluded.seen_at`,
			accounts, names, entities, online, zones, x, y, z, times)
	}
}

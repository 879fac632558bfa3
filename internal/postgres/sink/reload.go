package sink

import (
	"context"
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

// resumption returns the cursor after a load of the state, and when the history that it skips has ended.
// The cursor is at the oldest history that the node has after from, or else at the state.
func (s *Sink) resumption(from cursor, frozen *engine.Frozen) (to cursor, gapEnded time.Time) {
	to = cursor{generation: from.generation + 1, seq: frozen.Seq, stateSeq: frozen.Seq}
	history := s.source.History()
	oldest := max(history.Oldest().Seq, from.seq)
	if oldest < frozen.Seq {
		if at, known := history.TimeAfter(oldest); known {
			to.seq = oldest
			return to, at
		}
	}
	return to, time.UnixMicro(frozen.TimeMicros)
}

// reload goes on past history that this node lacks. It loads the state tables from the
// world as it is now, and sets the cursor to the oldest history that the node has. From there
// the sink fills in the history tables alone, until it reaches the state.
func (s *Sink) reload(ctx context.Context, from cursor, cause error) error {
	frozen, err := s.committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	to, ended := s.resumption(from, frozen)
	if disk.IsDamage(cause) || to.seq == from.seq {
		to.seq = frozen.Seq
		ended = time.UnixMicro(frozen.TimeMicros)
	}
	gap := Gap{from.seq + 1, to.seq}
	switch {
	case errors.Is(cause, errFound) && len(from.gaps) > 0:
		// No history is missing. What the account holds belongs to the gap of the load that lacked it.
		to.seq = from.seq
		gap = from.gaps[len(from.gaps)-1]
	case to.seq <= from.seq:
		return cause
	}
	if gap.First <= gap.Last {
		s.log.Warn("the sink is loading the state from a checkpoint, and its history lacks some events", "first_seq", gap.First, "last_seq", gap.Last, "cause", cause)
	}
	return s.transact(ctx, from, to, func(q *session) {
		noteGap(q, gap, ended)
		// The gap explains the new balances less the old, so that they still agree with the ledger.
		const explain = `INSERT INTO worldd.gap_balances AS g SELECT account, container, currency, $1::bigint, $2::int * amount FROM worldd.balances
			ON CONFLICT (account, container, currency, gap) DO UPDATE SET amount = g.amount + excluded.amount`
		q.exec(explain, int64(gap.First), -1)
		if to.seq > from.seq {
			endSessions(q, from)
		}
		s.load(q, frozen, ended)
		q.exec(explain, int64(gap.First), 1)
		q.exec("DELETE FROM worldd.gap_balances WHERE amount = 0")
	})
}

func noteGap(q *session, gap Gap, ended time.Time) {
	q.exec(`INSERT INTO worldd.gaps AS g VALUES ($1, $2, $3) ON CONFLICT (first_seq) DO UPDATE SET last_seq = excluded.last_seq, ended_at = excluded.ended_at
		WHERE g.last_seq < excluded.last_seq`, int64(gap.First), int64(gap.Last), ended)
}

// endSessions ends the sessions that last at a cursor, since the history after it will not tell when they did.
func endSessions(q *session, c cursor) {
	q.exec("UPDATE worldd.sessions SET ended_at = greatest(started_at, $1) WHERE ended_at IS NULL", c.at)
}

var errDeposed = errors.New("this node no longer leads")

// load replaces the state tables. The accounts keep their times.
func (s *Sink) load(q *session, frozen *engine.Frozen, gapEnded time.Time) {
	q.exec("DELETE FROM worldd.lost_accounts; TRUNCATE worldd.balances, worldd.items, worldd.documents, worldd.characters, worldd.terrain_edits, worldd.structures")
	fetch := func(sleepers []*world.Sleeper) error {
		q.do(func(ctx context.Context) error { return vault.Vault{DB: q.tx}.Fetch(ctx, sleepers) })
		q.do(func(ctx context.Context) error { return s.source.FetchSpare(ctx, sleepers) })
		return q.err
	}
	work := newChunk()
	var lost [][]any
	noteLost := func(account string, err error) {
		lost = append(lost, []any{account})
		if len(lost) == 1 {
			s.log.Error("SQL will lack what some hibernated accounts hold; worldd.lost_accounts names them", "first", err)
		}
	}
	q.fail(frozen.World.Recount(frozen, fetch, noteLost, func(c *world.Change) error {
		// An account's changes stay in one chunk.
		if (c.Op == "create_account" || c.Plot != nil) && work.full() {
			work.write(q)
			work = newChunk()
			if !s.source.Leads() {
				return errDeposed
			}
		}
		var at *time.Time
		if c.Op == "delete_account" {
			at = &gapEnded
		}
		work.fold(work.keep(c), at)
		return q.err
	}))
	work.write(q)
	q.copy("lost_accounts", []string{"account"}, lost)
}

package sink

import (
	"context"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"
)

// noteEpochs keeps worldd.epochs up with the cursor.
func noteEpochs(q *session, id identity, from, to cursor) {
	if id.Origin(from.reach()) == id.Origin(to.reach()) {
		return
	}
	var firsts, origins []int64
	for _, o := range id.Origins {
		if o.Seq <= to.reach() {
			firsts, origins = append(firsts, int64(o.Seq)), append(origins, o.TimeMicros)
		}
	}
	q.exec("INSERT INTO worldd.epochs SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING", firsts, origins)
}

// shared returns the seq up to which the tables' history is this world's, or 0.
// An epoch is one process's run of events, so two histories that have it agree until either leaves it.
func (id identity) shared(ctx context.Context, tx pgx.Tx, c cursor) (seq uint64, _ error) {
	rows, _ := tx.Query(ctx, "SELECT first_seq, lead(first_seq - 1, 1, $1) OVER (ORDER BY first_seq), origin FROM worldd.epochs ORDER BY first_seq", int64(c.reach()))
	var first, last uint64
	var origin int64
	_, err := pgx.ForEachRow(rows, []any{&first, &last, &origin}, func() error {
		if last = min(last, id.Seq); c.world == id.world && first <= last && id.Origin(first) == origin {
			seq = first - 1 + uint64(sort.Search(int(last-first+1), func(i int) bool { return id.Origin(first+uint64(i)) != origin }))
		}
		return nil
	})
	return min(seq, c.seq), err
}

// inherit makes the tables this world's, if they have some of its past that the journal lacks. It only
// sets the cursor back: the sink's next load drops what follows, since that may take longer than a request.
func (s *Sink) inherit(ctx context.Context) (inherited bool, err error) {
	var c cursor
	err = pgx.BeginTxFunc(ctx, s.db, writing, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "LOCK worldd.sink IN EXCLUSIVE MODE"); err != nil {
			return err
		}
		old, err := readCursor(ctx, tx)
		if err != nil {
			return err
		}
		id := s.identity()
		keep, err := id.shared(ctx, tx, old)
		keep = min(keep, s.source.History().Oldest().Seq)
		for i, gap := range old.gaps {
			// A gap's balances cannot be divided, and those of one that is being filled in reach to the state.
			if gap.Last > keep || i == len(old.gaps)-1 && old.seq < old.stateSeq {
				keep = min(keep, gap.First-1)
			}
		}
		if inherited = keep > 0; err != nil || !inherited {
			return err
		}
		var at *time.Time
		switch keep {
		case id.Restored.Seq:
			at = new(time.UnixMicro(id.Restored.TimeMicros))
		case old.seq:
			at = old.at
		}
		_, err = tx.Exec(ctx, `WITH gaps AS (DELETE FROM worldd.gaps WHERE first_seq > $1), epochs AS (DELETE FROM worldd.epochs WHERE first_seq > $1)
			UPDATE worldd.sink SET seq = $1, state_seq = -1, timeline = $2, origin = $3, generation = $4, at = coalesce($5, greatest('epoch',
				(SELECT at FROM worldd.ledger WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT at FROM worldd.item_history WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT started_at FROM worldd.sessions WHERE seq <= $1 ORDER BY seq DESC LIMIT 1)))`,
			int64(keep), id.Timeline, id.Origin(keep), time.Now().UnixMicro(), at)
		if err == nil {
			c, err = readCursor(ctx, tx)
		}
		return err
	})
	if err == nil && inherited {
		s.note(c, StateLoading)
	}
	return inherited, err
}

// dropLater removes what inherited tables have after the cursor. What that did to balances goes to the
// gap that follows, so the books still add up, and the load then takes it out with the old balances.
func dropLater(q *session, c cursor) {
	seq := int64(c.seq)
	q.exec(`UPDATE worldd.flows f SET minted = f.minted - later.minted, burned = f.burned - later.burned
		FROM (SELECT currency, date_trunc('hour', at, 'UTC') AS hour, reason,
				coalesce(sum(amount) FILTER (WHERE from_account IS NULL), 0) AS minted, coalesce(sum(amount) FILTER (WHERE to_account IS NULL), 0) AS burned
			FROM worldd.ledger WHERE seq > $1 AND (from_account IS NULL OR to_account IS NULL) GROUP BY 1, 2, 3) AS later
		WHERE (f.currency, f.hour, f.reason) = (later.currency, later.hour, later.reason)`, seq)
	q.exec("DELETE FROM worldd.flows WHERE minted = 0 AND burned = 0")
	q.exec(`WITH moves AS (DELETE FROM worldd.ledger WHERE seq > $1 RETURNING from_account, from_container, to_account, to_container, currency, amount),
			gaps AS (DELETE FROM worldd.gap_balances WHERE gap > $1 + 1 RETURNING account, container, currency, amount)
		INSERT INTO worldd.gap_balances AS g SELECT account, container, currency, $1 + 1, sum(amount) FROM (
			TABLE gaps
			UNION ALL SELECT to_account, to_container, currency, amount FROM moves WHERE to_account IS NOT NULL
			UNION ALL SELECT from_account, from_container, currency, -amount FROM moves WHERE from_account IS NOT NULL
		) AS change GROUP BY 1, 2, 3
		ON CONFLICT (account, container, currency, gap) DO UPDATE SET amount = g.amount + excluded.amount`, seq)
	q.exec("DELETE FROM worldd.item_history WHERE seq > $1", seq)
	q.exec("DELETE FROM worldd.sessions WHERE seq > $1", seq)
	q.exec("UPDATE worldd.sessions SET ended_at = NULL WHERE ended_at > $1", c.at)
	// The load never leaves an empty name, so that marks the accounts which this world lacks.
	q.exec("UPDATE worldd.accounts SET name = '', deleted_at = CASE WHEN deleted_at < $1 THEN deleted_at END", c.at)
}

// dropStrangers follows dropLater and the load.
func dropStrangers(q *session) { q.exec("DELETE FROM worldd.accounts WHERE name = ''") }

package sink

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"
)

// noteEpochs keeps worldd.epochs up with the cursor.
func noteEpochs(q *session, id identity, to cursor) {
	var firsts, origins []int64
	for _, o := range id.Origins {
		if o.Seq <= to.reach() {
			firsts = append(firsts, int64(o.Seq))
			origins = append(origins, o.TimeMicros)
		}
	}
	q.exec("INSERT INTO worldd.epochs SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING", firsts, origins)
}

// shared returns the seq up to which the tables' history is this world's, or 0.
// An epoch is one process's run of events, so two histories that have it agree until either leaves it.
func (id identity) shared(ctx context.Context, tx pgx.Tx, c cursor) (seq uint64, _ error) {
	if id.check(c, true) == nil {
		return c.seq, nil
	}
	rows, _ := tx.Query(ctx, "SELECT first_seq, lead(first_seq - 1, 1, $1) OVER (ORDER BY first_seq), origin FROM worldd.epochs ORDER BY first_seq", int64(c.reach()))
	var first, last uint64
	var origin int64
	_, err := pgx.ForEachRow(rows, []any{&first, &last, &origin}, func() error {
		last = min(last, id.Seq)
		if c.world == id.world && first <= last && id.Origin(first) == origin {
			seq = first - 1 + uint64(sort.Search(int(last-first+1), func(i int) bool { return id.Origin(first+uint64(i)) != origin }))
		}
		return nil
	})
	return min(seq, c.seq), err
}

// RebuildOptions say what a rebuild may do.
type RebuildOptions struct {
	// TakeOver accepts a database that is refused, which from then on refuses its former owner.
	TakeOver bool
	// DiscardHistory deletes the history that only SQL has.
	DiscardHistory bool
}

// Rebuild has the leader's sink load the tables again. It touches no blob.
func (s *Sink) Rebuild(ctx context.Context, opts RebuildOptions) error {
	_, err := s.vet(ctx)
	if err != nil && !opts.TakeOver && !errors.Is(err, errUnclaimed) && !errors.Is(err, errChanged) {
		return err
	}
	if err := s.db.Migrate(ctx); err != nil {
		return err
	}
	if opts.TakeOver {
		err = s.handOver(ctx)
	} else {
		err = s.admit(ctx)
	}
	if err != nil {
		return err
	}
	if opts.DiscardHistory {
		return s.reset(ctx, writeTimeout, true)
	}
	err = s.inherit(ctx)
	if errors.Is(err, errUnclaimed) {
		err = s.reset(ctx, writeTimeout, false)
	}
	if errors.Is(err, errMoved) {
		return nil // the sink has just begun to fill the empty tables
	}
	return err
}

// inherit makes the tables this world's. It only sets the cursor back to the end of this
// world's past: the sink's next load does the rest, since that may take longer than a request.
func (s *Sink) inherit(ctx context.Context) error {
	var c cursor
	err := pgx.BeginTxFunc(ctx, s.db, writing, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "LOCK worldd.sink IN EXCLUSIVE MODE"); err != nil {
			return err
		}
		old, err := readCursor(ctx, tx)
		if err != nil && !errors.Is(err, errChanged) {
			return err
		}
		id := s.identity()
		keep, err := id.shared(ctx, tx, old)
		if err != nil {
			return err
		}
		for _, gap := range old.gaps {
			if gap.Last > keep {
				keep = min(keep, gap.First-1)
			}
		}
		var at *time.Time
		switch {
		case keep > 0 && keep == id.Restored.Seq:
			at = new(time.UnixMicro(id.Restored.TimeMicros))
		case keep == old.seq:
			at = old.at
		}
		_, err = tx.Exec(ctx, `WITH gaps AS (DELETE FROM worldd.gaps WHERE first_seq > $1), epochs AS (DELETE FROM worldd.epochs WHERE first_seq > $1)
			UPDATE worldd.sink SET former_timeline = coalesce(former_timeline, CASE WHEN seq > $1 THEN timeline END),
				seq = $1, state_seq = -1, world = $2, timeline = $3, origin = $4, generation = $5, at = coalesce($6, greatest('epoch',
				(SELECT at FROM worldd.ledger_rows WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT at FROM worldd.item_history_rows WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT started_at FROM worldd.sessions WHERE seq <= $1 ORDER BY seq DESC LIMIT 1)))`,
			int64(keep), id.world, id.Timeline, id.Origin(keep), time.Now().UnixMicro(), at)
		if err != nil {
			return err
		}
		c, err = readCursor(ctx, tx)
		return err
	})
	if err == nil {
		s.note(c, StateLoading)
	}
	return err
}

// abandon moves the history after a cursor, which is of another timeline or copy, to the tables worldd.abandoned_*.
func abandon(q *session, c cursor, timeline string) {
	for _, move := range []struct{ from, to, seq string }{
		{"ledger_rows", "abandoned_ledger", "seq"},
		{"item_history_rows", "abandoned_item_history", "seq"},
		{"sessions", "abandoned_sessions", "seq"},
		{"tx_meta", "abandoned_tx_meta", "tx_seq"},
	} {
		q.exec(fmt.Sprintf(`WITH moved AS (DELETE FROM worldd.%s WHERE %s > $1 RETURNING *) INSERT INTO worldd.%s SELECT $2::text, $3::bigint, * FROM moved`,
			move.from, move.seq, move.to), int64(c.seq), timeline, c.generation)
	}
}

// abandonLater sets aside what inherited tables have after the cursor, and undoes what that did to earlier rows.
func abandonLater(q *session, c cursor) {
	var former *string
	q.do(func(ctx context.Context) error {
		return q.tx.QueryRow(ctx, "SELECT former_timeline FROM worldd.sink").Scan(&former)
	})
	if former == nil {
		abandon(q, c, c.timeline) // only rows that the sink did not write can be there
		return
	}
	abandon(q, c, *former)
	q.exec("UPDATE worldd.sink SET former_timeline = NULL")
	q.exec("UPDATE worldd.sessions SET ended_at = NULL WHERE ended_at > $1", c.at)
	q.exec("UPDATE worldd.accounts SET deleted_at = NULL WHERE deleted_at >= $1", c.at)
	q.exec("UPDATE worldd.accounts SET created_at = NULL WHERE created_at > $1", c.at)
}

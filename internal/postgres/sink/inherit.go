package sink

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"
)

// RebuildOptions say what a rebuild may do.
type RebuildOptions struct {
	// TakeOver accepts a database that the sink would refuse. From then on, the database refuses its former owner.
	TakeOver bool
	// DiscardHistory deletes the history that only the database has.
	DiscardHistory bool
}

// Rebuild asks the leader's sink to load the tables again, and returns before that load. It touches no blob.
func (s *Sink) Rebuild(ctx context.Context, opts RebuildOptions) error {
	_, err := s.readOwnCursor(ctx)
	isUsable := err == nil || errors.Is(err, errUnclaimed) || errors.Is(err, errTampered)
	if !isUsable && !opts.TakeOver {
		return err
	}
	if err := s.db.Migrate(ctx); err != nil {
		return err
	}
	if opts.TakeOver {
		err = s.takeOver(ctx)
	} else {
		err = s.checkDirectory(ctx)
	}
	if err != nil {
		return err
	}

	cur, err := s.restartTables(ctx, opts.DiscardHistory)
	if err != nil {
		return err
	}
	s.recordRebuild(cur)
	return nil
}

// restartTables writes the cursor from which Run carries out a rebuild, and returns it.
func (s *Sink) restartTables(ctx context.Context, discardHistory bool) (cursor, error) {
	if discardHistory {
		return s.reset(ctx, baseWriteTimeout, true)
	}
	cur, err := s.inheritTables(ctx)
	if errors.Is(err, errUnclaimed) {
		cur, err = s.reset(ctx, baseWriteTimeout, false)
	}
	if errors.Is(err, errCursorMoved) {
		return s.inheritTables(ctx) // Run has just claimed the empty tables
	}
	return cur, err
}

// inheritTables makes the tables this world's. It only sets the cursor back to the end of the history that they share
// with this world, and marks a rebuild as pending. Run does the rest, because that may take longer than a request.
func (s *Sink) inheritTables(ctx context.Context) (cursor, error) {
	var cur cursor
	err := pgx.BeginTxFunc(ctx, s.db, writeTxOptions, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "LOCK worldd.sink IN EXCLUSIVE MODE"); err != nil {
			return err
		}
		old, err := readCursor(ctx, tx)
		if err != nil && !errors.Is(err, errTampered) {
			return err
		}
		if err := s.identity().rewindCursor(ctx, tx, old); err != nil {
			return err
		}
		cur, err = readCursor(ctx, tx)
		return err
	})
	return cur, err
}

// rewindCursor replaces the cursor old with a cursor of this world that has a rebuild pending.
func (id identity) rewindCursor(ctx context.Context, tx pgx.Tx, old cursor) error {
	keepSeq, err := id.lastSharedSeq(ctx, tx, old)
	if err != nil {
		return err
	}
	// If the shared history ends inside a gap, the cursor goes back to before that gap.
	for _, gap := range old.gaps {
		if gap.Last > keepSeq {
			keepSeq = min(keepSeq, gap.First-1)
		}
	}

	// If the time at keepSeq is not known here, the statement takes it from the last history row that is kept.
	var at *time.Time
	switch {
	case keepSeq > 0 && keepSeq == id.Restored.Seq:
		at = new(time.UnixMicro(id.Restored.TimeMicros))
	case keepSeq == old.seq:
		at = old.at
	}

	generation := time.Now().UnixMicro()
	_, err = tx.Exec(ctx, `WITH gaps AS (DELETE FROM worldd.gaps WHERE first_seq > $1),
			epochs AS (DELETE FROM worldd.epochs WHERE first_seq > $1)
		UPDATE worldd.sink SET former_timeline = coalesce(former_timeline, CASE WHEN seq > $1 THEN timeline END),
			seq = $1, state_seq = -1, world = $2, timeline = $3, origin = $4, generation = $5,
			at = coalesce($6, greatest('epoch',
				(SELECT at FROM worldd.ledger_rows WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT at FROM worldd.item_history_rows WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT at FROM worldd.row_history_rows WHERE seq <= $1 ORDER BY seq DESC LIMIT 1),
				(SELECT started_at FROM worldd.sessions WHERE seq <= $1 ORDER BY seq DESC LIMIT 1)))`,
		int64(keepSeq), id.world, id.Timeline, id.Origin(keepSeq), generation, at)
	return err
}

// lastSharedSeq returns the seq up to which the tables' history is also this world's, or 0 if they share none. An epoch
// is one process's run of events, so two histories that contain the same epoch agree until either of them leaves it.
func (id identity) lastSharedSeq(ctx context.Context, tx pgx.Tx, cur cursor) (uint64, error) {
	if id.checkCursor(cur, true) == nil {
		return cur.seq, nil
	}

	rows, _ := tx.Query(ctx, `SELECT first_seq, lead(first_seq - 1, 1, $1) OVER (ORDER BY first_seq), origin
		FROM worldd.epochs ORDER BY first_seq`, int64(cur.furthestSeq()))
	var shared, first, last uint64
	var origin int64
	_, err := pgx.ForEachRow(rows, []any{&first, &last, &origin}, func() error {
		last = min(last, id.Seq)
		if cur.world != id.world || first > last || id.Origin(first) != origin {
			return nil
		}
		sharedEvents := sort.Search(int(last-first+1), func(i int) bool { return id.Origin(first+uint64(i)) != origin })
		shared = first - 1 + uint64(sharedEvents)
		return nil
	})
	return min(shared, cur.seq), err
}

// abandonHistory moves the history after a cursor, which belongs to another timeline or another copy, to the tables
// worldd.abandoned_*. The rows are labelled with that timeline and with the cursor's generation.
func abandonHistory(tx *sqlTx, cur cursor, timeline string) {
	moves := []struct{ from, to, seqColumn string }{
		{"ledger_rows", "abandoned_ledger", "seq"},
		{"item_history_rows", "abandoned_item_history", "seq"},
		{"row_history_rows", "abandoned_row_history", "seq"},
		{"sessions", "abandoned_sessions", "seq"},
		{"tx_meta", "abandoned_tx_meta", "tx_seq"},
	}
	for _, move := range moves {
		sql := fmt.Sprintf(`WITH moved AS (DELETE FROM worldd.%s WHERE %s > $1 RETURNING *)
			INSERT INTO worldd.%s SELECT $2::text, $3::bigint, * FROM moved`, move.from, move.seqColumn, move.to)
		tx.exec(sql, int64(cur.seq), timeline, cur.generation)
	}
}

// abandonFormerHistory sets aside the history that inherited tables have after the cursor, and undoes the effects of
// that history on earlier rows.
func abandonFormerHistory(tx *sqlTx, cur cursor) {
	var formerTimeline *string
	tx.do(func(ctx context.Context) error {
		return tx.pg.QueryRow(ctx, "SELECT former_timeline FROM worldd.sink").Scan(&formerTimeline)
	})
	if formerTimeline == nil {
		abandonHistory(tx, cur, cur.timeline) // any rows after the cursor were not written by the sink
		return
	}

	abandonHistory(tx, cur, *formerTimeline)
	tx.exec("UPDATE worldd.sink SET former_timeline = NULL")
	tx.exec("UPDATE worldd.sessions SET ended_at = NULL WHERE ended_at > $1", cur.at)
	tx.exec("UPDATE worldd.accounts SET deleted_at = NULL WHERE deleted_at >= $1", cur.at)
	tx.exec("UPDATE worldd.accounts SET created_at = NULL WHERE created_at > $1", cur.at)
}

package sink

import (
	"context"
	"time"

	"github.com/worlddb/worldd/replay"
)

// rebuildTables carries out a pending rebuild. It is one transaction, and it deletes a row of this world's history only
// where it writes that row again. So no pruning, damage or failover can make the tables lose history.
func (s *Sink) rebuildTables(ctx context.Context, from cursor, history replay.History) error {
	if history.Oldest().Seq == 0 {
		err := s.rebuildByReplay(ctx, from, history)
		if !isUnreadable(err) {
			return err
		}
	}
	return s.rebuildFromState(ctx, from, history)
}

// rebuildByReplay empties the tables, and fills them again from the first event up to the cursor.
func (s *Sink) rebuildByReplay(ctx context.Context, from cursor, history replay.History) error {
	to := cursor{generation: from.generation + 1, seq: from.seq}
	if from.seq > 0 {
		to.at = from.at
	}
	return s.moveCursor(ctx, from, to, func(tx *sqlTx) {
		abandonFormerHistory(tx, from)
		emptyTables(tx)
		_, err := s.writeRange(tx, history, 0, from.seq, false, (*chunk).write)
		tx.fail(err)
	})
}

// writeRange reads the history after one seq and up to another in chunks, and passes each chunk to write. It returns
// the seq that it reached, and any error from reading the history. Errors from Postgres are left in tx.
func (s *Sink) writeRange(
	tx *sqlTx, history replay.History, after, until uint64, backfill bool, write func(*chunk, *sqlTx),
) (reached uint64, _ error) {
	reader, err := history.After(after)
	if err != nil {
		return after, err
	}
	defer reader.Close()

	reached = after
	for reached < until && tx.err == nil {
		ch := newChunk()
		ch.backfill = backfill
		if err := ch.read(reader, history.End.Index, reached, until); err != nil {
			return reached, err
		}
		if ch.lastSeq == reached {
			return reached, replay.ErrGone
		}
		write(ch, tx)
		reached = ch.lastSeq
		if !s.source.Leads() {
			tx.fail(errNotLeader)
		}
	}
	return reached, nil
}

// rebuildFromState rebuilds the tables when the journal does not reach back to the first event. It keeps the history
// that the journal lacks, writes the rest of the history again, and loads the state tables from the current world.
func (s *Sink) rebuildFromState(ctx context.Context, from cursor, history replay.History) error {
	frozen, err := s.committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	to, gapEndedAt := s.cursorAfterLoad(from, frozen)
	if to.seq == from.seq {
		to.at = from.at
	}

	return s.moveCursor(ctx, from, to, func(tx *sqlTx) {
		abandonFormerHistory(tx, from)
		s.rewriteHistory(tx, history, from.seq)
		if to.seq > from.seq || from.seq == frozen.Restored.Seq {
			endOpenSessions(tx, from)
		}

		// The load never leaves a name empty, so an empty name afterwards marks an account that this world lacks.
		tx.exec("UPDATE worldd.accounts SET name = ''")
		s.loadState(tx, frozen, gapEndedAt)
		tx.exec("DELETE FROM worldd.accounts WHERE name = ''")

		reconcileLedger(tx, Gap{First: from.seq + 1, Last: to.seq}, gapEndedAt)
	})
}

// rewriteHistory writes the history up to a seq again, as far as the journal can supply it. It removes or shortens the
// gaps that this fills.
func (s *Sink) rewriteHistory(tx *sqlTx, history replay.History, until uint64) {
	oldest := history.Oldest().Seq
	oldestAt, readable := history.TimeAfter(oldest)
	if oldest >= until || !readable {
		return
	}
	reached, err := s.writeRange(tx, history, oldest, until, true, (*chunk).replaceHistory)
	if !isUnreadable(err) {
		tx.fail(err)
	}
	tx.exec("DELETE FROM worldd.gaps WHERE first_seq > $1 AND last_seq <= $2", int64(oldest), int64(reached))
	tx.exec("UPDATE worldd.gaps SET last_seq = $1, ended_at = $3 WHERE last_seq > $1 AND last_seq <= $2",
		int64(oldest), int64(reached), oldestAt)
}

// replaceHistory writes a chunk's history in place of the rows that the tables have for the same events.
func (ch *chunk) replaceHistory(tx *sqlTx) {
	after, last := int64(ch.afterSeq), int64(ch.lastSeq)
	for _, table := range []string{"ledger_rows", "item_history_rows", "row_history_rows", "sessions"} {
		tx.exec("DELETE FROM worldd."+table+" WHERE seq > $1 AND seq <= $2", after, last)
	}
	tx.exec("DELETE FROM worldd.tx_meta WHERE tx_seq > $1 AND tx_seq <= $2", after, last)
	ch.writeHistory(tx)

	var accounts []string
	var createdAt, deletedAt []*time.Time
	for id, change := range ch.accounts {
		accounts = append(accounts, id)
		createdAt = append(createdAt, change.createdAt)
		deletedAt = append(deletedAt, change.deletedAt)
	}
	// The load of the state follows. It sets the other columns, and erases the history of the deleted accounts again.
	tx.exec(`INSERT INTO worldd.accounts AS a (account, created_at, deleted_at, system, frozen, hibernated)
		SELECT *, false, false, false FROM unnest($1::text[], $2::timestamptz[], $3::timestamptz[])
		ON CONFLICT (account) DO UPDATE SET created_at = coalesce(excluded.created_at, a.created_at),
			deleted_at = coalesce(excluded.deleted_at, a.deleted_at)`,
		accounts, createdAt, deletedAt)
}

// reconcileLedger sums the flows again, and assigns every difference between the balances and the ledger to the last
// gap. The history that the load skipped becomes that gap, unless it is empty and another gap exists.
func reconcileLedger(tx *sqlTx, skipped Gap, endedAt time.Time) {
	if skipped.isEmpty() {
		tx.exec(`INSERT INTO worldd.gaps SELECT $1::bigint, $2::bigint, $3::timestamptz
			WHERE NOT EXISTS (SELECT FROM worldd.gaps)`, int64(skipped.First), int64(skipped.Last), endedAt)
	} else {
		recordGap(tx, skipped, endedAt)
	}

	tx.exec("SET LOCAL enable_seqscan = on; TRUNCATE worldd.flows")
	addFlows(tx, 0)

	const lastGap = "(SELECT max(first_seq) FROM worldd.gaps)"
	tx.exec(`DELETE FROM worldd.gap_balances
		WHERE gap >= ` + lastGap + ` OR gap NOT IN (SELECT first_seq FROM worldd.gaps)`)
	tx.exec(`INSERT INTO worldd.gap_balances SELECT account, container, currency, ` + lastGap + `, difference
		FROM worldd.reconciliation WHERE difference <> 0`)
}

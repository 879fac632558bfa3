package sink

import (
	"context"
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/replay"
)

// rebuild loads inherited tables. It is one transaction, and it deletes a row of this world's
// history only where it writes that row again. So no pruning, damage or failover can cost SQL one.
func (s *Sink) rebuild(ctx context.Context, from cursor, history replay.History) error {
	if history.Oldest().Seq == 0 {
		err := s.replayWhole(ctx, from, history)
		if !isUnreadable(err) {
			return err
		}
	}
	return s.loadBesideHistory(ctx, from, history)
}

func isUnreadable(err error) bool { return errors.Is(err, replay.ErrGone) || disk.IsDamage(err) }

// replayWhole makes the tables again from the first event up to the cursor.
func (s *Sink) replayWhole(ctx context.Context, from cursor, history replay.History) error {
	to := cursor{generation: from.generation + 1, seq: from.seq}
	if from.seq > 0 {
		to.at = from.at
	}
	return s.transact(ctx, from, to, func(q *session) {
		abandonLater(q, from)
		emptyTables(q)
		_, err := s.eachChunk(q, history, 0, from.seq, false, (*chunk).write)
		q.fail(err)
	})
}

// eachChunk writes the history from after one seq up to another. It returns how far it got, and any error of the journal.
func (s *Sink) eachChunk(q *session, history replay.History, after, until uint64, behindState bool, write func(*chunk, *session)) (reached uint64, _ error) {
	reader, err := history.After(after)
	if err != nil {
		return after, err
	}
	defer reader.Close()
	for after < until && q.err == nil {
		work := newChunk()
		work.behindState = behindState
		if err := work.read(reader, history.End.Index, after, until); err != nil {
			return after, err
		}
		if work.last == after {
			return after, replay.ErrGone
		}
		write(work, q)
		after = work.last
		if !s.source.Leads() {
			q.fail(errDeposed)
		}
	}
	return after, nil
}

// loadBesideHistory keeps the history that the journal lacks, writes the rest again, and loads the state as it is now.
func (s *Sink) loadBesideHistory(ctx context.Context, from cursor, history replay.History) error {
	frozen, err := s.committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()
	to, ended := s.resumption(from, frozen)
	if to.seq == from.seq {
		to.at = from.at
	}
	return s.transact(ctx, from, to, func(q *session) {
		abandonLater(q, from)
		s.rewriteHistory(q, history, from.seq)
		if to.seq > from.seq || from.seq == frozen.Restored.Seq {
			endSessions(q, from)
		}
		// The load never leaves an empty name, so that marks the accounts which this world lacks.
		q.exec("UPDATE worldd.accounts SET name = ''")
		s.load(q, frozen, ended)
		q.exec("DELETE FROM worldd.accounts WHERE name = ''")
		balanceBooks(q, Gap{from.seq + 1, to.seq}, ended)
	})
}

// rewriteHistory writes the history up to a seq again, as far as the journal can give it, and closes the gaps in that part.
func (s *Sink) rewriteHistory(q *session, history replay.History, until uint64) {
	oldest := history.Oldest().Seq
	began, readable := history.TimeAfter(oldest)
	if oldest >= until || !readable {
		return
	}
	reached, err := s.eachChunk(q, history, oldest, until, true, (*chunk).replaceHistory)
	if !isUnreadable(err) {
		q.fail(err)
	}
	q.exec("DELETE FROM worldd.gaps WHERE first_seq > $1 AND last_seq <= $2", int64(oldest), int64(reached))
	q.exec("UPDATE worldd.gaps SET last_seq = $1, ended_at = $3 WHERE last_seq > $1 AND last_seq <= $2", int64(oldest), int64(reached), began)
}

// replaceHistory writes a chunk's history in the place of what the tables have of those events.
func (k *chunk) replaceHistory(q *session) {
	for _, table := range []string{"ledger_rows", "item_history_rows", "sessions"} {
		q.exec("DELETE FROM worldd."+table+" WHERE seq > $1 AND seq <= $2", int64(k.after), int64(k.last))
	}
	q.exec("DELETE FROM worldd.tx_meta WHERE tx_seq > $1 AND tx_seq <= $2", int64(k.after), int64(k.last))
	k.writeHistory(q)
	var accounts []string
	var createdAt, deletedAt []*time.Time
	for id, a := range k.accounts {
		accounts = append(accounts, id)
		createdAt = append(createdAt, a.createdAt)
		deletedAt = append(deletedAt, a.deletedAt)
	}
	// The load of the state follows. It sets the other columns, and erases what deleted accounts have here.
	q.exec(`INSERT INTO worldd.accounts AS a (account, created_at, deleted_at, system, frozen, hibernated)
		SELECT *, false, false, false FROM unnest($1::text[], $2::timestamptz[], $3::timestamptz[])
		ON CONFLICT (account) DO UPDATE SET created_at = coalesce(excluded.created_at, a.created_at), deleted_at = coalesce(excluded.deleted_at, a.deleted_at)`,
		accounts, createdAt, deletedAt)
}

// balanceBooks sums the ledger anew, and has the last gap explain all by which the balances differ from it.
// The history that the load has skipped becomes that gap, unless it is empty and there is another.
func balanceBooks(q *session, skipped Gap, ended time.Time) {
	if skipped.First <= skipped.Last {
		noteGap(q, skipped, ended)
	} else {
		q.exec("INSERT INTO worldd.gaps SELECT $1::bigint, $2::bigint, $3::timestamptz WHERE NOT EXISTS (SELECT FROM worldd.gaps)", int64(skipped.First), int64(skipped.Last), ended)
	}
	const lastGap = "(SELECT max(first_seq) FROM worldd.gaps)"
	q.exec("SET LOCAL enable_seqscan = on; TRUNCATE worldd.flows")
	addFlows(q, 0)
	q.exec("DELETE FROM worldd.gap_balances WHERE gap >= " + lastGap + " OR gap NOT IN (SELECT first_seq FROM worldd.gaps)")
	q.exec("INSERT INTO worldd.gap_balances SELECT account, container, currency, " + lastGap + ", difference FROM worldd.reconciliation WHERE difference <> 0")
}

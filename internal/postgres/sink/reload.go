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

var errNotLeader = errors.New("this node no longer leads")

// reload gets the sink past history that this node lacks. It loads the state tables from the current world, and sets
// the cursor to the oldest history that the node has. From there the sink backfills the history tables alone, until
// they catch up with the state tables. The cause is the error that made the reload necessary.
func (s *Sink) reload(ctx context.Context, from cursor, cause error) error {
	frozen, err := s.committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()

	to, gapEndedAt := s.cursorAfterLoad(from, frozen)
	if disk.IsDamage(cause) || to.seq == from.seq {
		// Nothing can be backfilled, so the gap extends to the seq of the state.
		to.seq = frozen.Seq
		gapEndedAt = time.UnixMicro(frozen.TimeMicros)
	}
	gap := Gap{First: from.seq + 1, Last: to.seq}
	switch {
	case errors.Is(cause, errLostAccountWoke) && len(from.gaps) > 0:
		// No history is missing. The account's holdings belong to the gap of the earlier load, which lacked them.
		to.seq = from.seq
		gap = from.gaps[len(from.gaps)-1]
	case to.seq <= from.seq:
		return cause
	}
	if !gap.isEmpty() {
		s.log.Warn("the sink is loading the state from a checkpoint, and its history lacks some events",
			"first_seq", gap.First, "last_seq", gap.Last, "cause", cause)
	}

	return s.moveCursor(ctx, from, to, func(tx *sqlTx) {
		recordGap(tx, gap, gapEndedAt)
		// The gap gets the new balances minus the old, so that the balances still agree with the ledger.
		addBalancesToGap(tx, gap, -1)
		if to.seq > from.seq {
			endOpenSessions(tx, from)
		}
		s.loadState(tx, frozen, gapEndedAt)
		addBalancesToGap(tx, gap, 1)
		tx.exec("DELETE FROM worldd.gap_balances WHERE amount = 0")
	})
}

// cursorAfterLoad returns the cursor that follows a load of the state, and the time at which the skipped history ends.
// The cursor is at the oldest history that the node has after from or, if there is none, at the state.
func (s *Sink) cursorAfterLoad(from cursor, frozen *engine.Frozen) (to cursor, gapEndedAt time.Time) {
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

// recordGap adds a gap, or extends the gap that begins at the same seq.
func recordGap(tx *sqlTx, gap Gap, endedAt time.Time) {
	tx.exec(`INSERT INTO worldd.gaps AS g VALUES ($1, $2, $3)
		ON CONFLICT (first_seq) DO UPDATE SET last_seq = excluded.last_seq, ended_at = excluded.ended_at
		WHERE g.last_seq < excluded.last_seq`, int64(gap.First), int64(gap.Last), endedAt)
}

// addBalancesToGap adds every current balance, multiplied by sign, to a gap's rows of worldd.gap_balances.
func addBalancesToGap(tx *sqlTx, gap Gap, sign int) {
	tx.exec(`INSERT INTO worldd.gap_balances AS g
		SELECT account, container, currency, $1::bigint, $2::int * amount FROM worldd.balances
		ON CONFLICT (account, container, currency, gap) DO UPDATE SET amount = g.amount + excluded.amount`,
		int64(gap.First), sign)
}

// endOpenSessions ends the sessions that are open at a cursor, because the history that follows will not say when they
// ended.
func endOpenSessions(tx *sqlTx, cur cursor) {
	tx.exec("UPDATE worldd.sessions SET ended_at = greatest(started_at, $1) WHERE ended_at IS NULL", cur.at)
}

// loadState replaces the contents of the state tables with a frozen world. Accounts keep the times that they have, and
// a deleted account that has no time of deletion gets gapEndedAt.
func (s *Sink) loadState(tx *sqlTx, frozen *engine.Frozen, gapEndedAt time.Time) {
	tx.exec(`DELETE FROM worldd.lost_accounts;
		TRUNCATE worldd.balances, worldd.items, worldd.documents, worldd.characters, worldd.terrain_edits,
			worldd.structures, worldd.rows, worldd.hold_rows, worldd.deployments`)

	fetchBlobs := func(sleepers []*world.Sleeper) error {
		tx.do(func(ctx context.Context) error { return vault.Vault{DB: tx.pg}.Fetch(ctx, sleepers) })
		tx.do(func(ctx context.Context) error { return s.source.FetchSpare(ctx, sleepers) })
		return tx.err
	}

	var lostRows [][]any
	recordLost := func(account string, err error) {
		lostRows = append(lostRows, []any{account})
		if len(lostRows) == 1 {
			s.log.Error("SQL will lack what some hibernated accounts hold; worldd.lost_accounts names them", "first", err)
		}
	}

	ch := newChunk()
	for d := range frozen.World.Deployments {
		d.AtMicros = frozen.Corrections.Time(d.Seq, d.AtMicros)
		ch.addDeployment(d)
	}
	addChange := func(change *world.Change) error {
		// An account's changes stay in one chunk.
		mayBeginChunk := change.Op == "create_account" || change.Plot != nil || isRowChange(change)
		if mayBeginChunk && ch.isFull() {
			ch.write(tx)
			ch = newChunk()
			if !s.source.Leads() {
				return errNotLeader
			}
		}
		var at *time.Time
		if change.Op == "delete_account" {
			at = &gapEndedAt
		}
		ch.fold(ch.retain(change), at)
		return tx.err
	}

	err := frozen.World.EachStateChange(frozen, fetchBlobs, recordLost, addChange)
	tx.fail(err)
	ch.write(tx)
	tx.copyRows("lost_accounts", []string{"account"}, lostRows)
}

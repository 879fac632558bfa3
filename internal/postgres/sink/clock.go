package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/worlddb/worldd/replay"
)

// timeColumns lists every column that holds a transaction's time. A hold's expiry is not one of them.
var timeColumns = []struct{ table, column string }{
	{"sink", "at"},
	{"gaps", "ended_at"},
	{"ledger_rows", "at"},
	{"item_history_rows", "at"},
	{"row_history_rows", "at"},
	{"sessions", "started_at"},
	{"sessions", "ended_at"},
	{"accounts", "created_at"},
	{"accounts", "deleted_at"},
	{"characters", "seen_at"},
	{"terrain_edits", "edited_at"},
	{"structures", "built_at"},
	{"deployments", "at"},
}

// correctTimes applies the history's clock corrections to the rows that were written before those corrections, and
// returns the cursor with its own time corrected. It must run before any row is written from that history, because the
// history's readers return times that are corrected already.
func (s *Sink) correctTimes(ctx context.Context, cur cursor, history replay.History) (cursor, error) {
	corrections := history.End.Corrections
	// The cursor moves past a correction only after the correction has been applied.
	if len(corrections) == 0 || corrections[len(corrections)-1].LastSeq < cur.seq {
		return cur, nil
	}

	err := s.inTx(ctx, s.writeTimeout, func(tx *sqlTx) {
		lockCursor(tx, cur)
		for i, correction := range corrections {
			inserted := tx.exec(`INSERT INTO worldd.clock_corrections
				VALUES ($1, $2, $3::bigint * interval '1 microsecond') ON CONFLICT DO NOTHING`,
				int64(correction.AfterSeq), time.UnixMicro(correction.TimeMicros), correction.ShiftMicros)
			if inserted > 0 && correction.LastSeq >= cur.seq {
				history.End.Corrections = corrections[:i]
				applyCorrection(tx, correction, firstWrongStamp(history, correction))
			}
		}
	})
	if err != nil {
		return cur, err
	}

	corrected, err := readCursor(ctx, s.db)
	cur.at = corrected.at
	return cur, err
}

// firstWrongStamp returns the earliest timestamp that a correction shifts. The history must not include the correction.
func firstWrongStamp(history replay.History, correction replay.Correction) time.Time {
	stamp, known := history.TimeAfter(correction.AfterSeq)
	if known && correction.AfterSeq < correction.LastSeq {
		return stamp
	}
	return time.UnixMicro(correction.TimeMicros + 1)
}

// applyCorrection shifts the wrong timestamps back, and sums the affected hours of worldd.flows again. It selects rows
// by time, because not every table has a seq. That finds the same rows, since timestamps never decrease before a
// correction.
func applyCorrection(tx *sqlTx, correction replay.Correction, firstWrong time.Time) {
	trueTime := time.UnixMicro(correction.TimeMicros)
	tx.exec("SET LOCAL enable_seqscan = on")
	for _, target := range timeColumns {
		sql := fmt.Sprintf(`UPDATE worldd.%s SET %s = least($1::timestamptz,
				CASE WHEN %[2]s >= $2::timestamptz THEN %[2]s - $3::bigint * interval '1 microsecond' ELSE %[2]s END)
			WHERE %[2]s >= least($1::timestamptz, $2::timestamptz)`, target.table, target.column)
		tx.exec(sql, trueTime, firstWrong, correction.ShiftMicros)
	}

	earliestMicros := min(firstWrong.UnixMicro()-correction.ShiftMicros, correction.TimeMicros)
	firstHour := time.UnixMicro(earliestMicros).Truncate(time.Hour)
	tx.exec("DELETE FROM worldd.flows WHERE hour >= $1", firstHour)
	tx.exec(addFlowsSQL("at >= $1"), firstHour)
}

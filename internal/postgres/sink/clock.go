package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/worlddb/worldd/replay"
)

// timeColumns are all the columns that have a transaction's time.
var timeColumns = []struct{ table, column string }{
	{"sink", "at"},
	{"gaps", "ended_at"},
	{"ledger_rows", "at"},
	{"item_history_rows", "at"},
	{"sessions", "started_at"},
	{"sessions", "ended_at"},
	{"accounts", "created_at"},
	{"accounts", "deleted_at"},
	{"characters", "seen_at"},
	{"terrain_edits", "edited_at"},
	{"structures", "built_at"},
}

// correctTimes gives the rows that a wrong clock has stamped the times that a history now has, and returns the cursor
// afterwards. It comes before any row is written from that history, whose readers give corrected times themselves.
func (s *Sink) correctTimes(ctx context.Context, c cursor, history replay.History) (cursor, error) {
	corrections := history.End.Corrections
	// A cursor passes a correction only after that has been applied.
	if len(corrections) == 0 || corrections[len(corrections)-1].LastSeq < c.seq {
		return c, nil
	}
	err := s.inSession(ctx, s.patience, func(q *session) {
		if q.exec("SELECT FROM worldd.sink WHERE generation = $1 AND seq = $2 FOR UPDATE", c.generation, int64(c.seq)) == 0 {
			q.fail(errMoved)
		}
		for i, correction := range corrections {
			isNew := q.exec("INSERT INTO worldd.clock_corrections VALUES ($1, $2, $3::bigint * interval '1 microsecond') ON CONFLICT DO NOTHING",
				int64(correction.AfterSeq), time.UnixMicro(correction.TimeMicros), correction.ShiftMicros) > 0
			if isNew && correction.LastSeq >= c.seq {
				history.End.Corrections = corrections[:i]
				applyCorrection(q, correction, firstWrongStamp(history, correction))
			}
		}
	})
	if err != nil {
		return c, err
	}
	corrected, err := readCursor(ctx, s.db)
	c.at = corrected.at
	return c, err
}

// firstWrongStamp returns the earliest stamp that a correction shifts. The history must not have that correction.
func firstWrongStamp(history replay.History, c replay.Correction) time.Time {
	stamp, known := history.TimeAfter(c.AfterSeq)
	if known && c.AfterSeq < c.LastSeq {
		return stamp
	}
	return time.UnixMicro(c.TimeMicros + 1)
}

// applyCorrection goes by time, since not every table has a seq. Stamps never fall before a correction, so that is the same.
func applyCorrection(q *session, c replay.Correction, firstWrong time.Time) {
	trueTime := time.UnixMicro(c.TimeMicros)
	q.exec("SET LOCAL enable_seqscan = on")
	for _, t := range timeColumns {
		q.exec(fmt.Sprintf(`UPDATE worldd.%s SET %s = least($1::timestamptz,
				CASE WHEN %[2]s >= $2::timestamptz THEN %[2]s - $3::bigint * interval '1 microsecond' ELSE %[2]s END)
			WHERE %[2]s >= least($1::timestamptz, $2::timestamptz)`, t.table, t.column), trueTime, firstWrong, c.ShiftMicros)
	}
	earliest := time.UnixMicro(min(firstWrong.UnixMicro()-c.ShiftMicros, c.TimeMicros)).Truncate(time.Hour)
	q.exec("DELETE FROM worldd.flows WHERE hour >= $1", earliest)
	q.exec(sumFlows("at >= $1"), earliest)
}

package sink_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/replay"
)

func TestACorrectionOfTheClockReachesSQL(t *testing.T) {
	t.Parallel()
	r := newTown(t)
	r.config.Stepper = nil
	var ahead atomic.Int64
	r.config.ClockError = func() time.Duration { return time.Duration(ahead.Load()) }
	r.start(true)
	r.play(100)
	r.AwaitSQL()

	ahead.Store(int64(365 * 24 * time.Hour))
	r.start(true)
	r.do(`{"op":"create_account","account":"late"},{"op":"mint","to":"late","currency":"gold","amount":1}`)
	if refusal := r.logIn("late", 1); refusal != nil {
		t.Fatal(refusal)
	}
	r.do(`{"op":"leave","account":"late"}`)
	r.play(100)
	r.AwaitSQL()
	const inTheFuture = `SELECT count(*) > 0 FROM (SELECT at FROM worldd.ledger
		UNION ALL SELECT at FROM worldd.item_history UNION ALL SELECT at FROM worldd.sink
		UNION ALL SELECT hour FROM worldd.flows UNION ALL SELECT created_at FROM worldd.accounts
		UNION ALL SELECT started_at FROM worldd.sessions UNION ALL SELECT ended_at FROM worldd.sessions
		UNION ALL SELECT at FROM worldd.row_history
		UNION ALL SELECT seen_at FROM worldd.characters) AS times WHERE at > now() + interval '1 hour'`
	r.Expect(inTheFuture, "t")

	ahead.Store(0)
	r.start(true)
	r.AwaitAlarmState("clock_corrected", true)
	expectTimesOfHistory := func() {
		t.Helper()
		r.check(0)
		r.Expect(inTheFuture, "f")
		history := r.History()
		stamps := map[uint64]int64{}
		must(t, history.Each(0, history.End.Seq, func(tx *replay.Committed) error {
			stamps[tx.Seq] = tx.TimeMicros
			return nil
		}))
		rows := r.SQL(`SELECT tx_seq, (extract(epoch FROM at) * 1e6)::bigint
			FROM (SELECT tx_seq, at FROM worldd.ledger UNION SELECT tx_seq, at FROM worldd.item_history
				UNION SELECT tx_seq, at FROM worldd.row_history) AS tx`)
		for row := range strings.Lines(rows) {
			var seq uint64
			var micros int64
			_, err := fmt.Sscanf(row, "%d|%d", &seq, &micros)
			if err != nil || micros != stamps[seq] {
				t.Fatalf("SQL has %s, and the history has the time %d: %v", row, stamps[seq], err)
			}
		}
	}
	r.start(true) // a second start must not shift the rows again
	r.play(50)
	expectTimesOfHistory()
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	expectTimesOfHistory()
}

package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres"
)

var (
	errUnclaimed = errors.New("the table worldd.sink is missing or empty")
	errTampered  = errors.New("something else has changed the sink's tables")
	// errCursorMoved makes the sink claim the database and read the cursor again. It is not reported as a failure.
	errCursorMoved = errors.New("another has moved the cursor")
)

// tamperedError returns an error that wraps errTampered, and says what revealed the change.
func tamperedError(evidence string) error {
	return fmt.Errorf("%s, so %w: run worldctl sink rebuild", evidence, errTampered)
}

// cursor is the row of worldd.sink, with the gaps and the count of lost accounts.
type cursor struct {
	world, timeline string
	// origin is the origin of the epoch that contains furthestSeq. It tells apart copies of a data directory.
	origin int64
	// generation changes when the tables are emptied or reloaded, because the cursor can then pass a seq again.
	generation int64
	// seq is how far the history tables have got. The state tables stand at seq too, or at stateSeq if that is higher.
	seq, stateSeq uint64
	at            *time.Time // the time of the transaction at seq, if the sink has read it
	gaps          []Gap      // in order, including empty gaps
	lostAccounts  int64
	// rebuildPending is set from the request for a rebuild until its load. Meanwhile only the history up to seq counts.
	rebuildPending bool
}

// furthestSeq returns the highest seq that any of the tables reflect.
func (c *cursor) furthestSeq() uint64 { return max(c.seq, c.stateSeq) }

// Gap is a run of events, from seq First to seq Last, that the history tables lack. A load that lost no history may
// leave an empty gap, whose Last is below its First.
type Gap struct{ First, Last uint64 }

func (g Gap) isEmpty() bool { return g.Last < g.First }

// rowReader is a connection pool or a transaction.
type rowReader interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// readCursor returns errUnclaimed if the database has no cursor.
func readCursor(ctx context.Context, db rowReader) (cur cursor, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()

	// A negative state_seq stands for a pending rebuild.
	row := db.QueryRow(ctx, `SELECT world, timeline, generation, seq, greatest(state_seq, 0), state_seq < 0, at, origin,
			(SELECT count(*) FROM worldd.lost_accounts),
			ARRAY(SELECT first_seq FROM worldd.gaps ORDER BY first_seq),
			ARRAY(SELECT last_seq FROM worldd.gaps ORDER BY first_seq)
		FROM worldd.sink`)
	var gapFirsts, gapLasts []int64
	err = row.Scan(&cur.world, &cur.timeline, &cur.generation, &cur.seq, &cur.stateSeq, &cur.rebuildPending,
		&cur.at, &cur.origin, &cur.lostAccounts, &gapFirsts, &gapLasts)
	if errors.Is(err, pgx.ErrNoRows) || postgres.HasCode(err, pgerrcode.UndefinedTable) {
		return cur, errUnclaimed
	}
	if err != nil {
		return cur, err
	}

	if cur.seq < cur.stateSeq && len(gapFirsts) == 0 {
		return cur, tamperedError("worldd.gaps is empty")
	}
	for i := range gapFirsts {
		cur.gaps = append(cur.gaps, Gap{First: uint64(gapFirsts[i]), Last: uint64(gapLasts[i])})
	}
	return cur, nil
}

// moveCursor moves the cursor and runs work in the same transaction. If the cursor is not at from, it changes nothing
// and returns errCursorMoved.
func (s *Sink) moveCursor(ctx context.Context, from, to cursor, work func(*sqlTx)) error {
	return s.inTx(ctx, s.writeTimeout, func(tx *sqlTx) {
		id := s.identity()
		origin := id.Origin(to.furthestSeq())
		moved := tx.exec(`UPDATE worldd.sink SET generation = $1, seq = $2, state_seq = $3, at = $4, origin = $5
			WHERE generation = $6 AND seq = $7`,
			to.generation, int64(to.seq), int64(to.stateSeq), to.at, origin, from.generation, int64(from.seq))
		if moved == 0 {
			tx.fail(errCursorMoved)
		}
		if id.Origin(from.furthestSeq()) != origin || from.rebuildPending {
			recordEpochs(tx, id, to)
		}
		work(tx)
	})
}

// lockCursor keeps the cursor at cur until the transaction ends, or fails it with errCursorMoved if it is elsewhere.
func lockCursor(tx *sqlTx, cur cursor) {
	locked := tx.exec("SELECT FROM worldd.sink WHERE generation = $1 AND seq = $2 FOR UPDATE",
		cur.generation, int64(cur.seq))
	if locked == 0 {
		tx.fail(errCursorMoved)
	}
}

// recordEpochs adds the epochs that a cursor has reached to worldd.epochs.
func recordEpochs(tx *sqlTx, id identity, cur cursor) {
	var firstSeqs, origins []int64
	for _, origin := range id.Origins {
		if origin.Seq <= cur.furthestSeq() {
			firstSeqs = append(firstSeqs, int64(origin.Seq))
			origins = append(origins, origin.TimeMicros)
		}
	}
	tx.exec("INSERT INTO worldd.epochs SELECT * FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING",
		firstSeqs, origins)
}

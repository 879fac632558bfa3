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
	errUnclaimed  = errors.New("the table worldd.sink is missing or empty")
	errChanged    = errors.New("something else has changed the sink's tables")
	errFound      = errors.New("an account whose blob was lost has woken")
	errUnmigrated = errors.New("the schema worldd_vault is missing or behind")
	errMoved      = errors.New("another has moved the cursor")
)

// cursor is the row of worldd.sink.
type cursor struct {
	world, timeline string
	// origin is that of the furthest seq that the tables have.
	origin int64
	// generation changes when the tables are emptied or reloaded, since a seq can then come again.
	generation    int64
	seq, stateSeq uint64
	at            *time.Time // of the transaction at seq, if the sink has read it
	gaps          []Gap
	lost          int64 // accounts
	// inherited is set from the request for a rebuild until its load. Only the history up to seq then counts.
	inherited bool
}

func (c *cursor) reach() uint64 { return max(c.seq, c.stateSeq) }

// Gap is a run of events that the history tables lack. A cursor may have an empty one, of a load that lost nothing.
type Gap struct{ First, Last uint64 }

type rowReader interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func readCursor(ctx context.Context, db rowReader) (c cursor, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var firsts, lasts []int64
	err = db.QueryRow(ctx, `SELECT world, timeline, generation, seq, greatest(state_seq, 0), state_seq < 0, at, origin, (SELECT count(*) FROM worldd.lost_accounts),
			ARRAY(SELECT first_seq FROM worldd.gaps ORDER BY first_seq), ARRAY(SELECT last_seq FROM worldd.gaps ORDER BY first_seq)
		FROM worldd.sink`).Scan(&c.world, &c.timeline, &c.generation, &c.seq, &c.stateSeq, &c.inherited, &c.at, &c.origin, &c.lost, &firsts, &lasts)
	if errors.Is(err, pgx.ErrNoRows) || postgres.HasCode(err, pgerrcode.UndefinedTable) {
		return c, errUnclaimed
	}
	if err == nil && c.seq < c.stateSeq && len(firsts) == 0 {
		return c, errTampered("worldd.gaps is empty")
	}
	for i := range firsts {
		c.gaps = append(c.gaps, Gap{uint64(firsts[i]), uint64(lasts[i])})
	}
	return c, err
}

func errTampered(sign string) error {
	return fmt.Errorf("%s, so %w: run worldctl sink rebuild", sign, errChanged)
}

// writing begins a transaction. Postgres ends one whose node has frozen, which would otherwise
// lock the next leader out. Every join here is of a few keys with a large table, whose
// statistics may date from when it was empty, so the planner is held to the indexes.
var writing = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL jit = off;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off`}

// inSession runs work in one transaction.
func (s *Sink) inSession(ctx context.Context, timeout time.Duration, work func(*session)) error {
	q := &session{ctx: ctx, timeout: timeout}
	q.do(func(ctx context.Context) (err error) {
		q.tx, err = s.db.BeginTx(ctx, writing)
		return err
	})
	if q.err != nil {
		return q.err
	}
	// A node that freezes in a COPY is not idle, so statements have a limit there too.
	q.exec(fmt.Sprintf("SET LOCAL statement_timeout = %d", (timeout + time.Second).Milliseconds()))
	work(q)
	q.do(q.tx.Commit)
	if q.err != nil {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		_ = q.tx.Rollback(ctx) // if this fails, the connection closes, which does the same
	}
	return q.err
}

// transact moves the cursor and does the work, both or neither.
func (s *Sink) transact(ctx context.Context, from, to cursor, work func(*session)) error {
	return s.inSession(ctx, s.patience, func(q *session) {
		id := s.identity()
		moved := q.exec("UPDATE worldd.sink SET generation = $1, seq = $2, state_seq = $3, at = $4, origin = $5 WHERE generation = $6 AND seq = $7",
			to.generation, int64(to.seq), int64(to.stateSeq), to.at, id.Origin(to.reach()), from.generation, int64(from.seq))
		if moved == 0 {
			q.fail(errMoved)
		}
		if id.Origin(from.reach()) != id.Origin(to.reach()) || from.inherited {
			noteEpochs(q, id, to)
		}
		work(q)
	})
}

// session is a transaction in which each statement has a timeout. After an error it does nothing.
type session struct {
	ctx     context.Context
	timeout time.Duration
	tx      pgx.Tx
	err     error
}

func (q *session) fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

func (q *session) do(fn func(context.Context) error) {
	if q.err == nil {
		ctx, cancel := context.WithTimeout(q.ctx, q.timeout)
		defer cancel()
		q.err = fn(ctx)
		if q.err != nil && ctx.Err() != nil {
			q.err = fmt.Errorf("no answer within %v: %w", q.timeout, ctx.Err())
		}
	}
}

// exec returns the number of rows that the statement changed.
func (q *session) exec(sql string, args ...any) (rows int64) {
	q.do(func(ctx context.Context) error {
		tag, err := q.tx.Exec(ctx, sql, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows
}

func (q *session) copy(table string, columns []string, rows [][]any) {
	if len(rows) > 0 {
		q.do(func(ctx context.Context) error {
			_, err := q.tx.CopyFrom(ctx, pgx.Identifier{postgres.SinkSchema, table}, columns, pgx.CopyFromRows(rows))
			return err
		})
	}
}

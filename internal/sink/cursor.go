package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/replay"
)

// ErrForeign is in the error for a database that has another world's tables, or another history's.
var ErrForeign = errors.New("the database belongs to")

var (
	errUnclaimed = errors.New("the table worldd.sink is missing or empty")
	errMoved     = errors.New("another has moved the cursor")
)

const takeOverAdvice = "give this world a database of its own, or replace what the schema worldd has with: worldctl sink rebuild --take-over"

func forked(sign string) error {
	return fmt.Errorf("%w another history of this timeline, as when a data directory is put back from a copy (%s): %s", ErrForeign, sign, takeOverAdvice)
}

type identity struct{ world, timeline string }

// cursor is the row of worldd.sink.
type cursor struct {
	identity
	// generation changes when the tables are emptied or reloaded, since a seq can then come again.
	generation    int64
	seq, stateSeq uint64
	at            *time.Time // of the transaction at seq, if the sink has read it
	gaps          []Gap
}

// Gap is a run of events that the history tables lack.
type Gap struct{ First, Last uint64 }

func (s *Sink) identity() (id identity) {
	_ = s.committed.View(func(state *replay.State) error {
		id = identity{state.World.Catalog().Name, state.Timeline}
		return nil
	})
	return id
}

func (id identity) check(c cursor) error {
	switch {
	case id.world == "": // a new node, which the leader has yet to fill
		return nil
	case c.world != id.world:
		return fmt.Errorf("%w the world %q, and this is %q: %s", ErrForeign, c.world, id.world, takeOverAdvice)
	case c.timeline != id.timeline:
		return fmt.Errorf("%w the timeline %s, and this world is on %s: %s", ErrForeign, c.timeline, id.timeline, takeOverAdvice)
	}
	return nil
}

func (s *Sink) readCursor(ctx context.Context) (c cursor, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var firsts, lasts []int64
	err = s.db.QueryRow(ctx, `SELECT world, timeline, generation, seq, state_seq, at,
			ARRAY(SELECT first_seq FROM worldd.gaps ORDER BY first_seq), ARRAY(SELECT last_seq FROM worldd.gaps ORDER BY first_seq)
		FROM worldd.sink`).Scan(&c.world, &c.timeline, &c.generation, &c.seq, &c.stateSeq, &c.at, &firsts, &lasts)
	if errors.Is(err, pgx.ErrNoRows) || postgres.HasCode(err, pgerrcode.UndefinedTable) {
		return c, errUnclaimed
	} else if err == nil && c.seq < c.stateSeq && len(firsts) == 0 {
		return c, errTampered("worldd.gaps is empty")
	}
	for i := range firsts {
		c.gaps = append(c.gaps, Gap{uint64(firsts[i]), uint64(lasts[i])})
	}
	return c, err
}

func errTampered(sign string) error {
	return fmt.Errorf("%s, so something else has changed the sink's tables: run worldctl sink rebuild", sign)
}

// claim migrates the schemas and returns the cursor. A database that has none becomes this world's.
func (s *Sink) claim(ctx context.Context) (cursor, error) {
	id := s.identity()
	// The cursor comes first: its short timeout tells soon of a server that hangs, and another world's schema is left alone.
	c, err := s.readCursor(ctx)
	if err == nil {
		err = id.check(c)
	}
	if err != nil && !errors.Is(err, errUnclaimed) {
		return c, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	if migrateErr := s.db.Migrate(ctx); migrateErr != nil || err == nil {
		return c, errors.Join(migrateErr, ctx.Err())
	}
	if err := s.reset(ctx, id, func(identity) error { return errMoved }); err != nil {
		return c, err
	}
	return s.readCursor(ctx)
}

// Rebuild empties the tables, which the leader's sink then fills again. Unless it may
// take over, it refuses a database that is not this world's. It never touches the vault.
func (s *Sink) Rebuild(ctx context.Context, takeOver bool) error {
	if err := s.db.Migrate(ctx); err != nil {
		return err
	}
	id := s.identity()
	return s.reset(ctx, id, func(owner identity) error {
		if takeOver {
			return nil
		}
		return id.check(cursor{identity: owner})
	})
}

// reset empties the tables and gives them to id. If they have an owner, allow can refuse.
func (s *Sink) reset(ctx context.Context, id identity, allow func(owner identity) error) error {
	c := cursor{identity: id, generation: time.Now().UnixMicro()}
	err := pgx.BeginTxFunc(ctx, s.db, writing, func(tx pgx.Tx) error {
		var owner identity
		_, err := tx.Exec(ctx, "LOCK worldd.sink IN EXCLUSIVE MODE")
		if err == nil {
			err = tx.QueryRow(ctx, "DELETE FROM worldd.sink RETURNING world, timeline").Scan(&owner.world, &owner.timeline)
		}
		if err == nil {
			err = allow(owner)
		}
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		// The gaps are deleted, since a TRUNCATE would hold up every node's look at the cursor.
		_, err = tx.Exec(ctx, `DELETE FROM worldd.gaps; TRUNCATE worldd.gap_balances, worldd.ledger, worldd.item_history, worldd.flows,
			worldd.balances, worldd.items, worldd.accounts, worldd.documents`)
		if err == nil {
			_, err = tx.Exec(ctx, "INSERT INTO worldd.sink (world, timeline, generation, seq, state_seq) VALUES ($1, $2, $3, 0, 0)", id.world, id.timeline, c.generation)
		}
		return err
	})
	if err == nil {
		s.note(c, StateRunning)
	}
	return err
}

// writing begins a transaction. Postgres ends one whose node has frozen, which would otherwise
// lock the next leader out. Every join here is of a few keys with a large table, whose
// statistics may date from when it was empty, so the planner is held to the indexes.
var writing = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL jit = off;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off`}

// transact moves the cursor and does the work, both or neither.
func (s *Sink) transact(ctx context.Context, from, to cursor, work func(*session)) error {
	q := &session{ctx: ctx, timeout: s.patience}
	q.do(func(ctx context.Context) (err error) { q.tx, err = s.db.BeginTx(ctx, writing); return err })
	if q.err != nil {
		return q.err
	}
	// A node that freezes in a COPY is not idle, so statements have a limit there too.
	q.exec(fmt.Sprintf("SET LOCAL statement_timeout = %d", (s.patience + time.Second).Milliseconds()))
	moved := q.exec("UPDATE worldd.sink SET generation = $1, seq = $2, state_seq = $3, at = $4 WHERE generation = $5 AND seq = $6",
		to.generation, int64(to.seq), int64(to.stateSeq), to.at, from.generation, int64(from.seq))
	if moved == 0 {
		q.fail(errMoved)
	}
	work(q)
	if q.do(q.tx.Commit); q.err != nil {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		_ = q.tx.Rollback(ctx) // if this fails, the connection closes, which does the same
	}
	return q.err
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
		if q.err = fn(ctx); q.err != nil && ctx.Err() != nil {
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

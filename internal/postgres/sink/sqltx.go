package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/worlddb/worldd/internal/postgres"
)

// writeTxOptions begins each of the sink's transactions.
//
// The idle timeout makes Postgres end the transaction of a node that has frozen, which would otherwise lock out the
// next leader. The planner is held to the indexes, because every join here is of a few keys with a large table, whose
// statistics may date from when it was empty.
var writeTxOptions = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL jit = off;
	SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off`}

// sqlTx is a Postgres transaction in which each statement has a timeout. It keeps its first error and then skips all
// further statements, so its users need not check each of them.
type sqlTx struct {
	ctx     context.Context
	timeout time.Duration
	pg      pgx.Tx
	err     error
}

// inTx runs work in one transaction, and commits the transaction unless it has failed.
func (s *Sink) inTx(ctx context.Context, timeout time.Duration, work func(*sqlTx)) error {
	tx := &sqlTx{ctx: ctx, timeout: timeout}
	tx.do(func(ctx context.Context) (err error) {
		tx.pg, err = s.db.BeginTx(ctx, writeTxOptions)
		return err
	})
	if tx.err != nil {
		return tx.err
	}

	// A node that freezes during a COPY does not count as idle, so the server needs a limit on statements too.
	tx.exec(fmt.Sprintf("SET LOCAL statement_timeout = %d", (timeout + time.Second).Milliseconds()))
	work(tx)
	tx.do(tx.pg.Commit)

	if tx.err != nil {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		_ = tx.pg.Rollback(ctx) // if this fails the connection is closed, which also rolls back
	}
	return tx.err
}

// fail keeps err as the transaction's error, unless the transaction has failed already. A nil err changes nothing.
func (tx *sqlTx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// do calls fn with the statement timeout, unless the transaction has failed.
func (tx *sqlTx) do(fn func(context.Context) error) {
	if tx.err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(tx.ctx, tx.timeout)
	defer cancel()
	tx.err = fn(ctx)
	if tx.err != nil && ctx.Err() != nil {
		tx.err = fmt.Errorf("no answer within %v: %w", tx.timeout, ctx.Err())
	}
}

// exec runs a statement, and returns the number of rows that it affected.
func (tx *sqlTx) exec(sql string, args ...any) (rows int64) {
	tx.do(func(ctx context.Context) error {
		tag, err := tx.pg.Exec(ctx, sql, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows
}

// queryTexts runs a query for one column of text, and returns its rows.
func (tx *sqlTx) queryTexts(sql string, args ...any) (texts []string) {
	tx.do(func(ctx context.Context) (err error) {
		rows, _ := tx.pg.Query(ctx, sql, args...) // CollectRows reports a failure
		texts, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return texts
}

// copyRows inserts rows into one of the sink's tables with COPY.
func (tx *sqlTx) copyRows(table string, columns []string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	tx.do(func(ctx context.Context) error {
		_, err := tx.pg.CopyFrom(ctx, pgx.Identifier{postgres.SinkSchema, table}, columns, pgx.CopyFromRows(rows))
		return err
	})
}

// orNull returns v as a column value that is NULL if v is zero.
func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

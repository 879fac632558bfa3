package postgres

import (
	"context"
	"errors"
	"io"

	"github.com/golang-migrate/migrate/v4/database"
	"github.com/jackc/pgx/v5"
)

// txDriver implements golang-migrate's database.Driver within one transaction, which the caller locks and commits.
//
// The library's own driver is not used for two reasons. It holds its lock for a session, and a pooler in transaction
// mode leaks such a lock. It also marks the schema dirty around each migration, so that a crash would need an operator.
type txDriver struct {
	ctx   context.Context
	tx    pgx.Tx
	table string // the table that holds the schema's version
}

// Run implements database.Driver.
func (d txDriver) Run(migration io.Reader) error {
	statements, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	_, err = d.tx.Exec(d.ctx, string(statements))
	return err
}

// Version implements database.Driver.
func (d txDriver) Version() (version int, dirty bool, err error) {
	err = d.tx.QueryRow(d.ctx, "SELECT version, dirty FROM "+d.table).Scan(&version, &dirty)
	if errors.Is(err, pgx.ErrNoRows) {
		return database.NilVersion, false, nil
	}
	return version, dirty, err
}

// SetVersion implements database.Driver.
func (d txDriver) SetVersion(version int, dirty bool) error {
	_, err := d.tx.Exec(d.ctx, "DELETE FROM "+d.table)
	if err != nil || version == database.NilVersion {
		return err
	}
	_, err = d.tx.Exec(d.ctx, "INSERT INTO "+d.table+" VALUES ($1, $2)", version, dirty)
	return err
}

// The rest of database.Driver has nothing to do, since the caller holds the lock and the connection.

func (txDriver) Lock() error                          { return nil }
func (txDriver) Unlock() error                        { return nil }
func (txDriver) Close() error                         { return nil }
func (txDriver) Drop() error                          { return errors.ErrUnsupported }
func (txDriver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }

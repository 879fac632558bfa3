package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/worlddb/worldd/migrations"
)

// The names of the schemas.
const (
	SinkSchema  = "worldd"
	VaultSchema = "worldd_vault"
	// TablesSchema has a typed view of each of the world's tables. It follows the catalog, and has no migrations.
	TablesSchema = "worldd_tables"
)

// Schema is the state of one schema's migrations.
type Schema struct {
	Name    string `json:"schema"`
	Version int    `json:"version"` // 0 before the first migration
	Latest  int    `json:"latest"`  // the last migration that this binary has
	Dirty   bool   `json:"dirty"`
}

// Problem returns an error that says why the schema cannot be migrated and what to do next, or nil if it can be.
func (s Schema) Problem() error {
	switch {
	case s.Dirty:
		return fmt.Errorf("the schema %s is marked dirty at version %d: see whether that migration has been applied, "+
			"and record the version that has with worldctl migrate force VERSION", s.Name, s.Version)
	case s.Version > s.Latest:
		return fmt.Errorf("the schema %s is at version %d, and this worldd knows only %d: upgrade worldd",
			s.Name, s.Version, s.Latest)
	}
	return nil
}

// HasCode reports whether err is an error from Postgres with the given SQLSTATE code.
func HasCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}

// Schemas returns the state of the two schemas that have migrations. It changes nothing.
func (db *DB) Schemas(ctx context.Context) ([]Schema, error) {
	schemas := []Schema{{Name: VaultSchema}, {Name: SinkSchema}}
	for i := range schemas {
		s := &schemas[i]
		files, _ := fs.ReadDir(migrations.FS, s.Name) // cannot fail: the files are embedded
		s.Latest = len(files)
		err := db.QueryRow(ctx, "SELECT version, dirty FROM "+s.Name+".schema_migrations").Scan(&s.Version, &s.Dirty)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) && !HasCode(err, pgerrcode.UndefinedTable) {
			return nil, err
		}
	}
	return schemas, nil
}

// Migrate brings both schemas up to date. Several processes may call it at once.
func (db *DB) Migrate(ctx context.Context) error {
	var encoding string
	if err := db.QueryRow(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database has the encoding %s, which cannot hold all text: "+
			"make one with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0", encoding)
	}

	schemas, err := db.Schemas(ctx)
	if err != nil {
		return err
	}
	for _, s := range schemas {
		if err := s.Problem(); err != nil {
			return err
		}
		if s.Version == s.Latest {
			continue
		}
		if err := db.withMigrator(ctx, s.Name, (*migrate.Migrate).Up); err != nil {
			return err
		}
	}
	return nil
}

// Force records a schema's version, and runs no migration.
func (db *DB) Force(ctx context.Context, schema string, version int) error {
	if version == 0 {
		version = database.NilVersion
	}
	return db.withMigrator(ctx, schema, func(m *migrate.Migrate) error { return m.Force(version) })
}

// migrationLock is the key of the advisory lock that a migration holds until its transaction ends. Its bytes are
// "worlddmg" in ASCII.
const migrationLock int64 = 0x776f726c64646d67

// withMigrator runs migrations of one schema in one transaction, so that a failure leaves nothing to repair.
func (db *DB) withMigrator(ctx context.Context, schema string, run func(*migrate.Migrate) error) error {
	source, err := iofs.New(migrations.FS, schema)
	if err != nil {
		return err
	}

	// The timeout makes Postgres end the transaction of a node that has frozen, which would otherwise keep the lock.
	options := pgx.TxOptions{
		BeginQuery: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s'",
	}
	err = pgx.BeginTxFunc(ctx, db, options, func(tx pgx.Tx) error {
		driver := txDriver{ctx: ctx, tx: tx, table: schema + ".schema_migrations"}
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
		if err := EnsureSchema(ctx, tx, schema); err != nil {
			return err
		}
		const columns = " (version bigint NOT NULL PRIMARY KEY, dirty boolean NOT NULL)"
		if _, err := tx.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+driver.table+columns); err != nil {
			return err
		}
		m, err := migrate.NewWithInstance("embedded", source, "postgres", driver)
		if err != nil {
			return err
		}
		return run(m)
	})
	if err == nil || errors.Is(err, migrate.ErrNoChange) {
		return nil
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == pgerrcode.DependentObjectsStillExist {
		return fmt.Errorf("migrate the schema %s: %s; drop that, and make it again after the migration", schema, pgErr.Detail)
	}
	return fmt.Errorf("migrate the schema %s: %w", schema, err)
}

// EnsureSchema creates a schema if it is missing. It checks first, because CREATE SCHEMA needs a privilege that the
// owner of an existing schema may lack.
func EnsureSchema(ctx context.Context, tx pgx.Tx, schema string) error {
	var exists bool
	err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1::text)", schema).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = tx.Exec(ctx, "CREATE SCHEMA "+schema)
	return err
}

package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/worlddb/worldd/internal/migrations"
)

// The schemas.
const (
	SinkSchema  = "worldd"
	VaultSchema = "worldd_vault"
)

// Schema is the state of one schema's migrations.
type Schema struct {
	Name    string `json:"schema"`
	Version int    `json:"version"` // 0 before the first
	Latest  int    `json:"latest"`  // that this binary has
	Dirty   bool   `json:"dirty"`
}

// Problem returns what keeps the schema from being migrated, and the next step.
func (s Schema) Problem() error {
	switch {
	case s.Dirty:
		return fmt.Errorf("the schema %s is marked dirty at version %d: see whether that migration has been applied, and record the version that has with worldctl migrate force VERSION", s.Name, s.Version)
	case s.Version > s.Latest:
		return fmt.Errorf("the schema %s is at version %d, and this worldd knows only %d: upgrade worldd", s.Name, s.Version, s.Latest)
	}
	return nil
}

// HasCode reports whether Postgres gave an error of that SQLSTATE.
func HasCode(err error, code string) bool {
	e, is := errors.AsType[*pgconn.PgError](err)
	return is && e.Code == code
}

// Schemas returns the state of both. It changes nothing.
func (db *DB) Schemas(ctx context.Context) ([]Schema, error) {
	schemas := []Schema{{Name: VaultSchema}, {Name: SinkSchema}}
	for i := range schemas {
		s := &schemas[i]
		files, _ := fs.ReadDir(migrations.FS, s.Name) // it is embedded
		s.Latest = len(files)
		err := db.QueryRow(ctx, "SELECT version, dirty FROM "+s.Name+".schema_migrations").Scan(&s.Version, &s.Dirty)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) && !HasCode(err, pgerrcode.UndefinedTable) {
			return nil, err
		}
	}
	return schemas, nil
}

// Migrate brings both schemas up to date. Many may call it at once.
func (db *DB) Migrate(ctx context.Context) error {
	var encoding string
	if err := db.QueryRow(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	} else if encoding != "UTF8" {
		return fmt.Errorf("the database has the encoding %s, which cannot hold all text: make one with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	schemas, err := db.Schemas(ctx)
	for _, s := range schemas {
		if err == nil {
			err = s.Problem()
		}
		if err == nil && s.Version < s.Latest {
			err = db.withMigrator(ctx, s.Name, (*migrate.Migrate).Up)
		}
	}
	return err
}

// Force records a schema's version, and runs no migration.
func (db *DB) Force(ctx context.Context, schema string, version int) error {
	if version == 0 {
		version = database.NilVersion
	}
	return db.withMigrator(ctx, schema, func(m *migrate.Migrate) error { return m.Force(version) })
}

func (db *DB) withMigrator(ctx context.Context, schema string, run func(*migrate.Migrate) error) (err error) {
	defer func() {
		// The library's own error quotes the whole file.
		if failed, is := errors.AsType[database.Error](err); is {
			err = failed.OrigErr
		}
		if err != nil {
			err = fmt.Errorf("migrate the schema %s: %w", schema, err)
		}
	}()
	if err := db.makeSchema(ctx, schema); err != nil {
		return err
	}
	// The library takes no context, and its lock needs a session of its own.
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	config := db.Config().ConnConfig
	config.DialFunc = dialUntil(ctx, config.DialFunc)
	session := stdlib.OpenDB(*config)
	defer session.Close()
	driver, err := migratepgx.WithInstance(session, &migratepgx.Config{SchemaName: schema})
	if err != nil {
		return err
	}
	defer driver.Close()
	source, err := iofs.New(migrations.FS, schema)
	if err != nil {
		return err
	}
	m, err := migrate.NewWithInstance("embedded", source, "postgres", &atomicDriver{Driver: driver, schema: schema})
	if err == nil {
		err = run(m)
	}
	if errors.Is(err, migrate.ErrNoChange) {
		return nil
	}
	return err
}

// makeSchema looks first, since making one takes a right that its owner may lack.
func (db *DB) makeSchema(ctx context.Context, schema string) error {
	var exists bool
	err := db.QueryRow(ctx, "SELECT to_regnamespace($1::text) IS NOT NULL", schema).Scan(&exists)
	if err == nil && !exists {
		_, err = db.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+schema)
	}
	if HasCode(err, pgerrcode.UniqueViolation) {
		return nil // another was quicker
	}
	return err
}

// atomicDriver records a version in the transaction of its migration. The library would
// mark the schema dirty around it, and a crash there would then need an operator.
type atomicDriver struct {
	database.Driver
	schema string
	next   int
}

func (d *atomicDriver) SetVersion(version int, dirty bool) error {
	if d.next = version; dirty {
		return nil
	}
	return d.Driver.SetVersion(version, false)
}

func (d *atomicDriver) Run(migration io.Reader) error {
	record := fmt.Sprintf("\n;DELETE FROM %[1]s.schema_migrations; INSERT INTO %[1]s.schema_migrations VALUES (%[2]d, false)", d.schema, d.next)
	return d.Driver.Run(io.MultiReader(migration, strings.NewReader(record)))
}

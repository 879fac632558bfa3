package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/postgres"
)

func (a *app) migrateCommand() *cobra.Command {
	var schema string
	var version int
	force := a.schemaCommand("force VERSION", "Record a schema's version, after a repair by hand; run no migration",
		func(ctx context.Context, db *postgres.DB) error { return forceVersion(ctx, db, schema, version) })
	force.Args = func(cmd *cobra.Command, args []string) (err error) {
		if err := cobra.ExactArgs(1)(cmd, args); err != nil {
			return err
		}
		version, err = strconv.Atoi(args[0])
		if err != nil || version < 0 {
			return errors.New("VERSION is the number of the last migration that has been applied, or 0")
		}
		if schema != "" && schema != postgres.SinkSchema && schema != postgres.VaultSchema {
			return errors.New("--schema is worldd or worldd_vault")
		}
		return nil
	}
	force.Flags().StringVar(&schema, "schema", "",
		"`worldd` or worldd_vault (default: the one that is dirty, or else worldd)")

	status := a.schemaCommand("status", "Show each schema's version",
		func(context.Context, *postgres.DB) error { return nil })
	up := a.schemaCommand("up", "Apply the migrations that are missing",
		func(ctx context.Context, db *postgres.DB) error { return db.Migrate(ctx) })

	group := &cobra.Command{
		Use:   "migrate",
		Short: "Show or change the versions of the Postgres schemas; the server migrates by itself",
	}
	group.AddCommand(force, status, up)
	return group
}

// schemaCommand returns a command that calls do, and then shows the versions of the schemas.
func (a *app) schemaCommand(use, short string, do func(context.Context, *postgres.DB) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if a.db == nil {
				return errors.New("give --postgres URL, or set WORLDD_POSTGRES")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			if err := do(ctx, a.db); err != nil {
				return errors.New(postgres.Describe(err))
			}
			schemas, err := a.db.Schemas(ctx)
			if err != nil {
				return errors.New(postgres.Describe(err))
			}
			err = a.print(out, map[string]any{"schemas": schemas}, func(t *table) { printSchemas(t, schemas) })
			if slices.ContainsFunc(schemas, func(s postgres.Schema) bool { return s.Problem() != nil }) {
				return cmp.Or(err, cli.ErrReported)
			}
			return err
		}),
	}
	a.postgresFlag(cmd)
	return cmd
}

// forceVersion records the version of the named schema. Without a name it picks the dirty schema, or else the sink's.
func forceVersion(ctx context.Context, db *postgres.DB, name string, version int) error {
	schemas, err := db.Schemas(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(schemas, func(s postgres.Schema) bool {
		return s.Name == name || name == "" && (s.Dirty || s.Name == postgres.SinkSchema)
	})
	if s := schemas[i]; version > s.Latest {
		return fmt.Errorf("the schema %s has no version %d: the latest is %d", s.Name, version, s.Latest)
	}
	return db.Force(ctx, schemas[i].Name, version)
}

func printSchemas(t *table, schemas []postgres.Schema) {
	for _, s := range schemas {
		state := "up to date"
		if err := s.Problem(); err != nil {
			state = err.Error()
		} else if s.Version < s.Latest {
			state = "behind: worldd migrates it at its start, or run worldctl migrate up"
		}
		t.row(s.Name, fmt.Sprintf("version %d of %d", s.Version, s.Latest), state)
	}
}

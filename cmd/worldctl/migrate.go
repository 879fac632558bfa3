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
	force := a.migration("force VERSION", "Record a schema's version, after a repair by hand; run no migration", func(ctx context.Context, db *postgres.DB) error {
		return forceVersion(ctx, db, schema, version)
	})
	force.Args = func(cmd *cobra.Command, args []string) (err error) {
		if err := cobra.ExactArgs(1)(cmd, args); err != nil {
			return err
		} else if version, err = strconv.Atoi(args[0]); err != nil || version < 0 {
			return errors.New("VERSION is the number of the last migration that has been applied, or 0")
		} else if schema != "" && schema != postgres.SinkSchema && schema != postgres.VaultSchema {
			return errors.New("--schema is worldd or worldd_vault")
		}
		return nil
	}
	force.Flags().StringVar(&schema, "schema", "", "`worldd` or worldd_vault (default: the one that is dirty, or else worldd)")
	group := &cobra.Command{Use: "migrate", Short: "Show or change the versions of the Postgres schemas; the server migrates by itself"}
	group.AddCommand(force,
		a.migration("status", "Show each schema's version", func(context.Context, *postgres.DB) error { return nil }),
		a.migration("up", "Apply the migrations that are missing", func(ctx context.Context, db *postgres.DB) error { return db.Migrate(ctx) }))
	return group
}

// migration returns a command that does something to the schemas, and then shows them.
func (a *app) migration(use, short string, do func(context.Context, *postgres.DB) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if a.db == nil {
				return errors.New("give --postgres URL, or set WORLDD_POSTGRES")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			var schemas []postgres.Schema
			err := do(ctx, a.db)
			if err == nil {
				schemas, err = a.db.Schemas(ctx)
			}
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

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/recovery"
	"github.com/worlddb/worldd/internal/vault"
	"github.com/worlddb/worldd/internal/world"
)

const fetchTimeout = time.Minute

func (a *app) postgresFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.postgres, "postgres", "", "the world's database, as a postgres:// `URL` (WORLDD_POSTGRES)")
}

// openPostgres checks the URL, for a command that takes one and was given one.
func (a *app) openPostgres(cmd *cobra.Command) (err error) {
	if url := cmp.Or(a.postgres, os.Getenv("WORLDD_POSTGRES")); url != "" && cmd.Flags().Lookup("postgres") != nil {
		a.db, err = postgres.Open(url)
	}
	return err
}

// offline returns the options for work on the data directory, with the vault if there is one.
func (a *app) offline(bar *progress) recovery.Options {
	opts := recovery.Options{Dir: a.data, Progress: bar.update}
	if a.db != nil {
		opts.Vault = func(sleepers []*world.Sleeper) error {
			ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
			defer cancel()
			if err := (vault.Vault{DB: a.db}).Fetch(ctx, sleepers); err != nil {
				return errors.New(postgres.Describe(err))
			}
			return nil
		}
	}
	return opts
}

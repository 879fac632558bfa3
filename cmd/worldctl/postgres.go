package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const vaultTimeout = time.Minute

func (a *app) postgresFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.postgres, "postgres", "", "the world's database, as a postgres:// `URL` (WORLDD_POSTGRES)")
}

func archiveFlag(cmd *cobra.Command) {
	cmd.Flags().String("archive", "",
		"the server's --archive `directory`, which has the second copy of the hibernated accounts")
}

// openPostgres sets a.db and a.archive from the flags of a command that takes --postgres. It checks the URL, if one
// was given.
func (a *app) openPostgres(cmd *cobra.Command) (err error) {
	if cmd.Flags().Lookup("postgres") == nil {
		return nil
	}
	if archive := cmd.Flags().Lookup("archive"); archive != nil {
		a.archive = archive.Value.String()
	}
	if url := cmp.Or(a.postgres, os.Getenv("WORLDD_POSTGRES")); url != "" {
		a.db, err = postgres.Open(url)
	}
	return err
}

// offlineOptions returns the options for work on the data directory. They fetch the blobs of hibernated accounts from
// the archive first and then from Postgres, if the flags name those.
func (a *app) offlineOptions(bar *progress) recovery.Options {
	opts := recovery.Options{Dir: a.data, Progress: bar.update}
	if a.db == nil && a.archive == "" {
		return opts
	}
	archived := backup.Archive{FS: disk.OS{}, Dir: a.archive}.AllBlobs()
	opts.Vault = func(sleepers []*world.Sleeper) error {
		if a.archive != "" {
			if err := archived.Fetch(sleepers); err != nil {
				return err
			}
		}
		lacking := world.LackingBlobs(sleepers)
		if a.db == nil || len(lacking) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), vaultTimeout)
		defer cancel()
		err := vault.Vault{DB: a.db}.Fetch(ctx, lacking)
		if err != nil && !postgres.HasCode(err, pgerrcode.UndefinedTable) {
			return errors.New(postgres.Describe(err))
		}
		return nil
	}
	return opts
}

// refillVault runs after a recovery in place. It rebuilds from the journal the blobs that have no copy left, and puts
// them back into Postgres.
func (a *app) refillVault(req recovery.Request) error {
	// A recovery from a checkpoint must work while the database of WORLDD_POSTGRES is down.
	wanted := req.FromJournal || a.postgres != ""
	recoveredInPlace := req.Into == "" && !req.DryRun
	if !wanted || !recoveredInPlace || a.db == nil {
		return nil
	}

	store := func(at replay.Position, sleepers []*world.Sleeper) error {
		ctx, cancel := context.WithTimeout(context.Background(), vaultTimeout)
		defer cancel()
		if err := a.db.Migrate(ctx); err != nil {
			return err
		}
		return vault.Vault{DB: a.db}.Put(ctx, at, sleepers)
	}
	bar := newProgress()
	remade, lost, err := recovery.RefillVault(a.offlineOptions(bar), store)
	bar.finish()
	if err != nil {
		return fmt.Errorf("the directory has been recovered, "+
			"but its hibernated accounts in Postgres have not been checked: %s", postgres.Describe(err))
	}
	if remade > 0 {
		fmt.Fprintf(os.Stderr, "Made the lost blobs of %d hibernated accounts again from the journal, "+
			"and put them back into Postgres.\n", remade)
	}
	if len(lost) > 0 {
		return fmt.Errorf("the directory has been recovered, but its journal is too short to make these blobs again. "+
			"Copy their rows from a backup of Postgres:\n%w", errors.Join(lost...))
	}
	return nil
}

package node

import (
	"context"
	"fmt"
	"io"

	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/world"
)

// Backup writes the committed world as it is now, with the blobs that have left the checkpoints. Commits go on meanwhile.
func (n *Node) Backup(ctx context.Context, out io.Writer, allowMissingBlobs bool) error {
	f, err := n.Committed.Freeze()
	if err != nil {
		return err
	}
	defer f.Close()
	fetch := func(sleepers []*world.Sleeper) error { return n.fetchForBackup(ctx, sleepers) }
	lost := func(err error) error {
		if allowMissingBlobs {
			return nil
		}
		return fmt.Errorf("%w; or to go on without such accounts, add --allow-missing-blobs", err)
	}
	err = backup.Write(out, backup.Head{Position: f.Position, Hash: f.World.Hash()}, func(fn world.RowFunc) ([]byte, error) { return f.World.Copy(f, fetch, lost, fn) })
	if err != nil {
		return err
	}
	n.Metrics.Backups.Inc()
	if n.archiver != nil {
		ctx, cancel := context.WithTimeout(ctx, vault.FetchTimeout)
		defer cancel()
		if _, err := n.onArchive(ctx, func() error { return n.noteBackup(f.Position) }); err != nil {
			n.log.Warn("cannot note a backup in the archive", "error", err)
		}
	}
	return nil
}

// fetchForBackup begins with the archive, so that a Postgres which hangs does not slow each page.
func (n *Node) fetchForBackup(ctx context.Context, sleepers []*world.Sleeper) error {
	fetchFrom := func(source func(context.Context, []*world.Sleeper) error) error {
		lacking := world.WithoutBlobs(sleepers)
		if len(lacking) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, putTimeout)
		defer cancel()
		return source(ctx, lacking)
	}
	_ = fetchFrom(n.FetchSpare) // Postgres may have them
	cause := errNoPostgres
	if n.config.Postgres != nil {
		cause = fetchFrom(n.vault().Fetch)
	}
	if cause != nil && len(world.WithoutBlobs(sleepers)) > 0 {
		return fmt.Errorf("some hibernated accounts are in no archive but in Postgres, which cannot be read: %s", postgres.Describe(cause))
	}
	return nil
}

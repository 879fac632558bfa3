package node

import (
	"context"
	"fmt"
	"io"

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
	fetch := func(sleepers []*world.Sleeper) error { return n.Blobs.FetchForBackup(ctx, sleepers) }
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
	if err := n.Blobs.NoteBackup(ctx, f.Position); err != nil {
		n.Log.Warn("cannot note a backup in the archive", "error", err)
	}
	return nil
}

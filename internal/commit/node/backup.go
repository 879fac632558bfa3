package node

import (
	"context"
	"fmt"
	"io"

	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/world"
)

// Backup writes a backup of the committed world as it is now, including the blobs that have left the checkpoints.
// Commits go on meanwhile. A blob that is lost fails the backup, unless allowMissingBlobs is set.
func (n *Node) Backup(ctx context.Context, out io.Writer, allowMissingBlobs bool) error {
	frozen, err := n.Committed.Freeze()
	if err != nil {
		return err
	}
	defer frozen.Close()

	fetch := func(sleepers []*world.Sleeper) error { return n.Blobs.FetchForBackup(ctx, sleepers) }
	onLost := func(err error) error {
		if allowMissingBlobs {
			return nil
		}
		return fmt.Errorf("%w; or to go on without such accounts, add --allow-missing-blobs", err)
	}
	head := backup.Head{Position: frozen.Position, Hash: frozen.World.Hash()}
	copyRows := func(fn world.RowFunc) ([]byte, error) { return frozen.World.Copy(frozen, fetch, onLost, fn) }
	if err := backup.Write(out, head, copyRows); err != nil {
		return err
	}

	n.Metrics.Backups.Inc()
	if err := n.Blobs.NoteBackup(ctx, frozen.Position); err != nil {
		n.Log.Warn("cannot note a backup in the archive", "error", err)
	}
	return nil
}

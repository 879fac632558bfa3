package archiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/recovery/backup"
)

var errArchiveAhead = fmt.Errorf("this data directory is an old copy: the archive is ahead of it, and so %w",
	backup.ErrOtherHistory)

// withRemedies adds the operator's choices to an error about an archive that another copy of the data directory has
// written.
func withRemedies(err error) error {
	if !errors.Is(err, backup.ErrOtherHistory) {
		return err
	}
	return fmt.Errorf("%w. To get the archive's transactions, "+
		"restore with worldctl recover --from backup --backup FILE --archive DIR --into NEW. "+
		"To go on without them, give an empty --archive. "+
		"With --postgres, run worldctl sink rebuild --take-over after either", err)
}

// CheckNotOldCopy refuses a single node whose archive is ahead of its data directory. It changes nothing. It must be
// called before the node opens, since each start adds entries, which would soon hide that the node was behind.
func CheckNotOldCopy(fsys disk.FS, dataDir, archiveDir string) error {
	dir, err := recovery.Open(recovery.Options{Dir: dataDir, FS: fsys})
	if err != nil {
		return nil //nolint:nilerr // node.Open makes the directory, or reports what is wrong with it
	}
	defer dir.Close()
	id := dir.Identity()
	if id.Timeline == "" || id.Node != "" && !id.Growing {
		return nil // node.Open reports a member of a cluster that is started alone
	}
	end, err := backup.Archive{FS: dir.FS, Dir: archiveDir}.End(id.Timeline)
	if err != nil {
		return err
	}
	_, last := dir.Journal.Bounds()
	if end > last {
		return withRemedies(errArchiveAhead)
	}
	return nil
}

// isRefusedCopy reports whether Postgres says that the data directory is a copy. A copy must not write to the
// original's archive, since its first file there would lock the original out.
func (a *Archiver) isRefusedCopy() bool {
	if a.Sink == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(a.Life, vault.FetchTimeout)
	defer cancel()
	a.Sink.AwaitContact(ctx)
	return a.Sink.IsCopy()
}

// awaitTakeOver pauses for up to limit, and returns early once Postgres has been handed over to this copy of the data
// directory. It reports whether the node is still running.
func (a *Archiver) awaitTakeOver(limit time.Duration) (alive bool) {
	deadline := time.Now().Add(limit)
	for a.Pause(min(takeOverPoll, limit)) {
		if !a.Sink.IsCopy() || time.Now().After(deadline) {
			return true
		}
	}
	return false
}

var errOriginalsArchive = errors.New("the database serves another copy of this data directory, and so may " +
	"the archive: give this copy an empty --archive, or hand both over with worldctl sink rebuild --take-over")

package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/backup"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/replay"
	"github.com/worlddb/worldd/internal/world"
)

// Backup writes the committed world as it is now, with the vault's blobs. Commits go on meanwhile.
func (n *Node) Backup(ctx context.Context, out io.Writer, allowMissingBlobs bool) error {
	f, err := n.Committed.Freeze()
	if err != nil {
		return err
	}
	defer f.Close()
	fetch := func(sleepers []*world.Sleeper) error {
		ctx, cancel := context.WithTimeout(ctx, putTimeout)
		defer cancel()
		cause := errNoPostgres
		if n.config.Postgres != nil {
			cause = n.vault().Fetch(ctx, sleepers)
		}
		if cause != nil {
			return fmt.Errorf("some hibernated accounts are in Postgres, which cannot be read: %s", postgres.Describe(cause))
		}
		return nil
	}
	lost := func(err error) error {
		if allowMissingBlobs {
			return nil
		}
		return fmt.Errorf("%w; or to go on without such accounts, add --allow-missing-blobs", err)
	}
	err = backup.Write(out, backup.Head{Position: f.Position, Hash: f.World.Hash()}, func(fn world.RowFunc) ([]byte, error) { return f.World.Copy(f, fetch, lost, fn) })
	if err == nil {
		n.Metrics.Backups.Inc()
	}
	return err
}

// archiver copies the committed journal to the archive.
type archiver struct {
	backup.Archive
	mu sync.Mutex
	// next is the first index that the archive lacks, or 0 until that is known.
	next atomic.Uint64
	// whole is when it last had everything, in Unix milliseconds.
	whole atomic.Int64
}

func (n *Node) startArchiving() {
	a := n.archiver
	a.whole.Store(time.Now().UnixMilli())
	n.Metrics.Gauge("worldd_archive_lag_seconds", "The time since the archive last had all that was committed.", func() float64 {
		return time.Since(time.UnixMilli(a.whole.Load())).Seconds()
	})
	n.workers.Go(func() {
		n.AwaitReady(n.life)
		// The pass after the node has stopped leaves nothing out of a clean shutdown.
		for alive := true; ; alive = n.pause(n.config.ArchiveInterval) {
			if err := n.Archive(); err != nil {
				n.log.Error("cannot write the archive; the journal waits for it", "archive", a.Dir, "error", err)
			}
			if !alive {
				return
			}
		}
	})
}

// CheckArchive reports an archive, if the node has one, that its timeline cannot be added to.
func (n *Node) CheckArchive() error {
	at, _ := n.Committed.Position()
	if n.config.Archive == "" || at.Timeline == "" {
		return nil
	} else if _, err := n.archiver.End(at); err != nil {
		return err
	}
	return n.archiver.Probe(at.Timeline)
}

// Archive writes what the archive lacks.
func (n *Node) Archive() error {
	a, began := n.archiver, time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	var head backup.Head
	err := n.Committed.View(func(s *replay.State) error {
		head = backup.Head{Position: s.Position, Hash: s.World.Hash()}
		return nil
	})
	if err != nil || head.Position.Timeline == "" {
		return err
	}
	first, _ := n.dir.Journal.Bounds()
	if a.next.Load() == 0 {
		end, err := a.End(head.Position)
		if err != nil {
			return err
		} else if end == 0 {
			end = first - 1
		} else if end > head.Position.Index {
			return errors.New("it is ahead of this node, which is either catching up, or an old copy of the data directory")
		}
		a.next.Store(end + 1)
	}
	if a.next.Load() < first {
		n.Metrics.ArchiveGaps.Inc()
		n.log.Error("the journal no longer has some entries that the archive lacks; take a backup, since older ones cannot be replayed past them", "first", a.next.Load(), "last", first-1)
		a.next.Store(first)
	}
	entries := n.dir.Journal.NewReader()
	defer entries.Close()
	for a.next.Load() <= head.Position.Index {
		last, err := a.Append(head, entries, a.next.Load())
		if err != nil {
			return err
		}
		a.next.Store(last + 1)
	}
	a.whole.Store(began.UnixMilli())
	return nil
}

// Package blobs moves the blobs of hibernated accounts out of the checkpoints, and fetches them when they are needed.
//
// A blob is either in the checkpoints of every node, or both in Postgres and in an archive. The archive's copy is
// called the spare. move.go moves blobs out, fetch.go and spare.go read them back, and check.go restores the rule when
// a copy is lost. collect.go deletes the copies that nothing needs any more.
package blobs

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/archiver"
	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/membership"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/recovery/backup"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	movePoll     = 250 * time.Millisecond
	maxMovePause = 4 * time.Second
	// storeTimeout bounds one background read or write of Postgres or of an archive.
	storeTimeout = 30 * time.Second
	// hedgeDelay is how long a request waits for Postgres before it also asks the archives.
	hedgeDelay = 100 * time.Millisecond
	// collectShare limits the collection of unneeded blobs to about one part in this many of the time.
	collectShare = 25
	collectPoll  = time.Second
)

// Stores are the places that hold a node's blobs.
type Stores struct {
	Checkpoints *storage.Keeper
	Postgres    *postgres.DB       // nil without Postgres
	Archive     *archiver.Archiver // nil without an archive
}

// Keeper moves, fetches and checks one node's blobs.
type Keeper struct {
	*host.Host
	group    *membership.Group
	router   *forward.Router
	storage  *storage.Keeper
	postgres *postgres.DB
	archiver *archiver.Archiver

	// Requests fetch through these gates: gate from Postgres, and spareGate from the archives.
	// gate is nil without Postgres.
	gate, spareGate *vault.Breaker
	// archive caches the result of archivedBlobs.
	archive atomic.Pointer[backup.Blobs]
	// archiveCalls counts the calls to the archive's disk that are under way.
	archiveCalls atomic.Int32
	// suspect asks for an early check. It is set when a request finds that Postgres lacks a blob.
	suspect atomic.Bool
}

// New returns the keeper of a node that has recovered its data directory.
func New(h *host.Host, group *membership.Group, router *forward.Router, stores Stores) *Keeper {
	k := &Keeper{
		Host:     h,
		group:    group,
		router:   router,
		storage:  stores.Checkpoints,
		postgres: stores.Postgres,
		archiver: stores.Archive,
	}
	k.spareGate = vault.NewBreaker(spareStore{k})
	if k.postgres != nil {
		k.gate = vault.NewBreaker(k.vault())
	}
	return k
}

// Start starts the background work. A node without Postgres needs some of it too, to read and check the archives.
func (k *Keeper) Start() {
	k.Go(func() { k.spareGate.Run(k.Life) })
	k.Go(k.checkLoop)
	if k.postgres == nil {
		return
	}
	if k.archiver == nil {
		k.Log.Info("without --archive, hibernated accounts stay in the checkpoints, " +
			"since Postgres must not be their only copy")
	}
	k.Go(func() { k.gate.Run(k.Life) })
	k.Go(k.moveLoop)
	k.Go(k.collectLoop)
}

// ErrNoPostgres reports that a node has no vault and no sink.
var ErrNoPostgres = errors.New("this node was started without --postgres")

func (k *Keeper) vault() vault.Vault { return vault.Vault{DB: k.postgres} }

// eachSleeperPage calls fn with pages of the sleepers whose ids list returns. It holds no lock during fn, so they may
// have woken by then.
func (k *Keeper) eachSleeperPage(
	list func(w *world.World, cold world.ColdIndex, after string, limit int) ([]string, error),
	fn func([]*world.Sleeper) error,
) error {
	after := ""
	for k.Life.Err() == nil {
		var accounts []string
		err := k.Committed.ViewCold(func(s *replay.State, cold world.ColdIndex) (err error) {
			accounts, err = list(s.World, cold, after, world.PageSleepers)
			return err
		})
		if err != nil || len(accounts) == 0 {
			return err
		}
		if err := k.pageSleepers(accounts, fn); err != nil {
			return err
		}
		after = accounts[len(accounts)-1]
	}
	return k.Life.Err()
}

// pageSleepers calls fn with the sleepers among the accounts, in pages of bounded size.
func (k *Keeper) pageSleepers(accounts []string, fn func([]*world.Sleeper) error) error {
	var page []*world.Sleeper
	bytes := 0
	for _, account := range accounts {
		s, err := world.LookupSleeper(k.Committed, account)
		if err != nil {
			return err
		}
		if s == nil {
			continue
		}
		page = append(page, s)
		bytes += s.Size
		if bytes < world.PageBytes {
			continue
		}
		if err := fn(page); err != nil {
			return err
		}
		page = nil
		bytes = 0
	}
	if len(page) == 0 {
		return nil
	}
	return fn(page)
}

// isSinkRunning reports whether the database was this world's at the sink's last try.
func (k *Keeper) isSinkRunning() bool {
	state, _ := k.Sink.State()
	return state == sink.StateRunning
}

var errSinkStopped = errors.New("the sink has stopped, so the database may no longer be this world's")

// Package blobs looks after the blobs of hibernated accounts once they can leave the checkpoints.
//
// A blob is either in the checkpoints of every node, or both in Postgres and in an archive. blobs.go fetches blobs and
// moves them out, spare.go reads the archives' copies, and check.go restores the rule when a copy is lost.
package blobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/archiver"
	"github.com/worlddb/worldd/internal/commit/engine"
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
	putTimeout   = 30 * time.Second
	hedgeDelay   = 100 * time.Millisecond
	// collectShare keeps passes over the vault to one part in this many of the time.
	collectShare = 25
	collectPoll  = time.Second
)

// Stores are the places that have a node's blobs.
type Stores struct {
	Checkpoints *storage.Keeper
	Postgres    *postgres.DB       // nil without Postgres
	Archive     *archiver.Archiver // nil without an archive
}

// Keeper looks after one node's blobs.
type Keeper struct {
	*host.Host
	group    *membership.Group
	router   *forward.Router
	storage  *storage.Keeper
	postgres *postgres.DB
	archiver *archiver.Archiver

	// gate is before Postgres, and is nil without it. spareGate is before the archives.
	gate, spareGate *vault.Gate
	archive         atomic.Pointer[backup.Blobs]
	archiveCalls    atomic.Int32
	// suspect is set when a request finds that Postgres lacks a blob.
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
	k.spareGate = vault.NewGate(spareStore{k})
	if k.postgres != nil {
		k.gate = vault.NewGate(k.vault())
	}
	return k
}

// Start begins the care of the blobs, which a node without Postgres needs too.
func (k *Keeper) Start() {
	k.Go(func() { k.spareGate.Run(k.Life) })
	k.Go(k.keepCheckingBlobs)
	if k.postgres == nil {
		return
	}
	if k.archiver == nil {
		k.Log.Info("without --archive, hibernated accounts stay in the checkpoints, since Postgres must not be their only copy")
	}
	k.Go(func() { k.gate.Run(k.Life) })
	k.Go(k.keepMoving)
	k.Go(k.keepCollecting)
}

// ErrNoPostgres is why a node has no vault and no sink.
var ErrNoPostgres = errors.New("this node was started without --postgres")

// Fetch gets blobs for a request: from Postgres, and what that cannot give from an archive.
func (k *Keeper) Fetch(sleepers []*world.Sleeper) error {
	postgresErr := k.fetchHedged(sleepers)
	lacking := world.WithoutBlobs(sleepers)
	if len(lacking) == 0 {
		return nil
	}
	if postgresErr == nil {
		k.Metrics.VaultDamage.Add(float64(len(lacking)))
		k.suspect.Store(true)
	}
	spareErr := k.spareGate.Fetch(lacking)
	lacking = world.WithoutBlobs(lacking)
	switch {
	case len(lacking) == 0:
		return nil
	case postgresErr != nil:
		return postgresErr
	case spareErr != nil:
		return fmt.Errorf("its row is missing or altered, and the archive cannot be read: %w", spareErr)
	}
	k.Log.Error("a hibernated account cannot be used", "error", lacking[0].Check())
	return nil
}

// fetchHedged asks Postgres, and if that is slow the archives too. So a Postgres that hangs costs a request only hedgeDelay.
func (k *Keeper) fetchHedged(sleepers []*world.Sleeper) (postgresErr error) {
	// The query gets copies, since it may outlast this call. It ends within vault.FetchTimeout.
	fromPostgres := world.Blobless(sleepers)
	answered := make(chan error, 1)
	go func() { answered <- k.fetchFromPostgres(fromPostgres) }()
	select {
	case postgresErr = <-answered:
	case <-time.After(hedgeDelay):
		_ = k.spareGate.Fetch(sleepers) // the caller asks again for what is lacking, and reports that
		if len(world.WithoutBlobs(sleepers)) == 0 {
			return nil
		}
		postgresErr = <-answered
	}
	for i, s := range sleepers {
		if s.Blob == nil {
			s.Blob = fromPostgres[i].Blob
		}
	}
	return postgresErr
}

func (k *Keeper) fetchFromPostgres(sleepers []*world.Sleeper) error {
	if k.gate == nil {
		return ErrNoPostgres
	}
	began := time.Now()
	if err := k.gate.Fetch(sleepers); err != nil {
		k.Metrics.VaultFailures.Inc()
		return errors.New(postgres.Describe(err))
	}
	k.Metrics.VaultFetchSeconds.Observe(time.Since(began).Seconds())
	return nil
}

func (k *Keeper) vault() vault.Vault { return vault.Vault{DB: k.postgres} }

// canMove reports whether this node has both of the stores that a blob needs before it may leave the checkpoints.
func (k *Keeper) canMove() bool {
	return k.Sink != nil && k.Sink.Owns() && k.archivedBlobs() != nil
}

// keepMoving has the leader move blobs to Postgres and the archive.
func (k *Keeper) keepMoving() {
	wait := movePoll
	for k.Pause(wait) {
		e, err := k.WritableEpoch()
		all, vaulted := k.Committed.SleeperCount()
		if err != nil || all == vaulted || !k.canMove() {
			continue
		}
		err = k.eachSleeperPage((*world.World).MaybeEmbedded, func(page []*world.Sleeper) error { return k.move(k.Life, e, page) })
		if err == nil || !k.Leads() {
			wait = movePoll
			continue
		}
		k.Log.Warn("hibernated accounts stay in the checkpoints until Postgres and the archive take them", "error", postgres.Describe(err))
		wait = min(2*wait, maxMovePause)
	}
}

// eachSleeperPage gives fn the sleepers whose ids list gives. It holds no lock meanwhile, so they may have woken.
func (k *Keeper) eachSleeperPage(list func(*world.World, world.ColdIndex, string, int) ([]string, error), fn func([]*world.Sleeper) error) error {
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

// pageSleepers gives fn those of the accounts that are hibernated, in pages of bounded size.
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

// MoveNow is for a caller who waits. What it cannot move in time, keepMoving will.
func (k *Keeper) MoveNow(ctx context.Context, e *engine.Epoch, accounts []string) {
	if k.postgres == nil || k.archiver == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, vault.FetchTimeout)
	defer cancel()
	k.Sink.AwaitContact(ctx)
	if !k.canMove() {
		return
	}
	accounts = slices.Compact(slices.Sorted(slices.Values(accounts)))
	_ = k.pageSleepers(accounts, func(page []*world.Sleeper) error { return k.move(ctx, e, page) })
}

// move copies committed blobs to Postgres and the archive, and only once both have given them back has the world drop them.
func (k *Keeper) move(ctx context.Context, e *engine.Epoch, page []*world.Sleeper) error {
	// A lookup is two reads, between which the account can wake and sleep again.
	page = slices.DeleteFunc(page, func(s *world.Sleeper) bool { return s.Check() != nil })
	if len(page) == 0 {
		return nil
	}
	// Postgres comes first, since the archive keeps a woken account's blob for as long as Postgres has it.
	if err := k.putInPostgres(ctx, page); err != nil {
		return err
	}
	if err := k.putInArchive(ctx, page); err != nil {
		return err
	}
	return e.DropBlobs(page)
}

func (k *Keeper) putInPostgres(ctx context.Context, sleepers []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(ctx, putTimeout)
	defer cancel()
	at, _ := k.Committed.Position()
	err := k.vault().Put(ctx, at, sleepers)
	if err != nil {
		k.Metrics.VaultFailures.Inc()
	}
	return err
}

// isSinkRunning reports whether the database was this world's at the sink's last try.
func (k *Keeper) isSinkRunning() bool {
	state, _ := k.Sink.State()
	return state == sink.StateRunning
}

var errSinkStopped = errors.New("the sink has stopped, so the database may no longer be this world's")

// keepCollecting has the leader delete the blobs that nothing needs from Postgres.
func (k *Keeper) keepCollecting() {
	type moment struct{ seq, oldest, claims uint64 }
	var last moment
	sleeper := func(account string) (*world.Sleeper, uint64, error) {
		if !k.isSinkRunning() {
			return nil, 0, errSinkStopped
		}
		return k.Committed.FindSleeper(account)
	}
	for wait := collectPoll; k.Pause(wait); {
		wait = collectPoll
		if !k.Leads() || !k.isSinkRunning() {
			continue
		}
		at, _ := k.Committed.Position()
		// Of two exact clones only one gets its events into SQL, so the other deletes no blob that they still share.
		inSQL, _ := k.Sink.Needs()
		now := moment{seq: at.Seq, oldest: min(k.oldestOfAll(), inSQL), claims: k.Sink.Claims()}
		if now == last {
			continue
		}
		began := time.Now()
		deleted, err := k.vault().Collect(k.Life, vault.Collection{At: at, Oldest: now.oldest, Sleeper: sleeper})
		k.Metrics.VaultCollected.Add(float64(deleted))
		if err == nil {
			last = now
			wait = max(wait, collectShare*time.Since(began))
		} else if k.Life.Err() == nil {
			k.Log.Warn("cannot collect blobs now", "error", postgres.Describe(err))
		}
	}
}

// oldestOfAll returns the earliest seq to which any node can recover. One that does not answer may need anything.
func (k *Keeper) oldestOfAll() uint64 {
	oldest := k.storage.OldestSeq()
	members, _ := k.group.Ask(k.Life) // a single node has none
	for _, m := range members {
		if m.Answer.Err != nil {
			return 0
		}
		oldest = min(oldest, m.Answer.Oldest)
	}
	return oldest
}

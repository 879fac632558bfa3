package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/internal/system/disk"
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

// blobKeeper is the node's state for the blobs of hibernated accounts.
//
// A blob is either in the checkpoints of every node, or both in Postgres and in an archive. This file moves
// blobs out, spare.go reads the archives' copies, and blobcheck.go restores the rule when a copy is lost.
type blobKeeper struct {
	directory    atomic.Pointer[disk.DirID]
	archive      atomic.Pointer[backup.Blobs]
	archiveCalls atomic.Int32
	// suspect is set when a request finds that Postgres lacks a blob.
	suspect atomic.Bool

	spareOnce sync.Once
	spareGate *vault.Gate
}

var errNoPostgres = errors.New("this node was started without --postgres")

// fetch gets blobs for a request: from Postgres, and what that cannot give from an archive.
func (n *Node) fetch(sleepers []*world.Sleeper) error {
	postgresErr := n.fetchHedged(sleepers)
	lacking := world.WithoutBlobs(sleepers)
	if len(lacking) == 0 {
		return nil
	}
	if postgresErr == nil {
		n.Metrics.VaultDamage.Add(float64(len(lacking)))
		n.blobs.suspect.Store(true)
	}
	spareErr := n.spareGate().Fetch(lacking)
	lacking = world.WithoutBlobs(lacking)
	switch {
	case len(lacking) == 0:
		return nil
	case postgresErr != nil:
		return postgresErr
	case spareErr != nil:
		return fmt.Errorf("its row is missing or altered, and the archive cannot be read: %w", spareErr)
	}
	n.log.Error("a hibernated account cannot be used", "error", lacking[0].Check())
	return nil
}

// fetchHedged asks Postgres, and if that is slow the archives too. So a Postgres that hangs costs a request only hedgeDelay.
func (n *Node) fetchHedged(sleepers []*world.Sleeper) (postgresErr error) {
	// The query gets copies, since it may outlast this call. It ends within vault.FetchTimeout.
	fromPostgres := world.Blobless(sleepers)
	answered := make(chan error, 1)
	go func() { answered <- n.fetchFromPostgres(fromPostgres) }()
	select {
	case postgresErr = <-answered:
	case <-time.After(hedgeDelay):
		_ = n.spareGate().Fetch(sleepers) // the caller asks again for what is lacking, and reports that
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

func (n *Node) fetchFromPostgres(sleepers []*world.Sleeper) error {
	if n.gate == nil {
		return errNoPostgres
	}
	began := time.Now()
	if err := n.gate.Fetch(sleepers); err != nil {
		n.Metrics.VaultFailures.Inc()
		return errors.New(postgres.Describe(err))
	}
	n.Metrics.VaultFetchSeconds.Observe(time.Since(began).Seconds())
	return nil
}

func (n *Node) vault() vault.Vault { return vault.Vault{DB: n.config.Postgres} }

// SleeperCount returns the number of hibernated accounts, and how many of them have left the checkpoints for Postgres and the archive.
func (n *Node) SleeperCount() (all, vaulted int64) {
	_ = n.Committed.View(func(s *replay.State) error {
		all, vaulted = s.World.SleeperCount()
		return nil
	})
	return all, vaulted
}

// canMove reports whether this node has both of the stores that a blob needs before it may leave the checkpoints.
func (n *Node) canMove() bool {
	return n.Sink != nil && n.Sink.Owns() && n.archivedBlobs() != nil
}

// keepMoving has the leader move blobs to Postgres and the archive.
func (n *Node) keepMoving() {
	wait := movePoll
	for n.pause(wait) {
		e, err := n.writer()
		all, vaulted := n.SleeperCount()
		if err != nil || all == vaulted || !n.canMove() {
			continue
		}
		err = n.eachSleeperPage((*world.World).MaybeEmbedded, func(page []*world.Sleeper) error { return n.move(n.life, e, page) })
		if err == nil || !n.Leads() {
			wait = movePoll
			continue
		}
		n.log.Warn("hibernated accounts stay in the checkpoints until Postgres and the archive take them", "error", postgres.Describe(err))
		wait = min(2*wait, maxMovePause)
	}
}

// eachSleeperPage gives fn the sleepers whose ids list gives. It holds no lock meanwhile, so they may have woken.
func (n *Node) eachSleeperPage(list func(*world.World, world.ColdIndex, string, int) ([]string, error), fn func([]*world.Sleeper) error) error {
	after := ""
	for n.life.Err() == nil {
		var accounts []string
		err := n.Committed.ViewCold(func(s *replay.State, cold world.ColdIndex) (err error) {
			accounts, err = list(s.World, cold, after, world.PageSleepers)
			return err
		})
		if err != nil || len(accounts) == 0 {
			return err
		}
		if err := n.pageSleepers(accounts, fn); err != nil {
			return err
		}
		after = accounts[len(accounts)-1]
	}
	return n.life.Err()
}

// pageSleepers gives fn those of the accounts that are hibernated, in pages of bounded size.
func (n *Node) pageSleepers(accounts []string, fn func([]*world.Sleeper) error) error {
	var page []*world.Sleeper
	bytes := 0
	for _, account := range accounts {
		s, err := world.LookupSleeper(n.Committed, account)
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

// moveNow is for a caller who waits. What it cannot move in time, keepMoving will.
func (n *Node) moveNow(ctx context.Context, e *engine.Epoch, accounts []string) {
	ctx, cancel := context.WithTimeout(ctx, vault.FetchTimeout)
	defer cancel()
	n.Sink.AwaitContact(ctx)
	if !n.canMove() {
		return
	}
	accounts = slices.Compact(slices.Sorted(slices.Values(accounts)))
	_ = n.pageSleepers(accounts, func(page []*world.Sleeper) error { return n.move(ctx, e, page) })
}

// move copies committed blobs to Postgres and the archive, and only once both have given them back has the world drop them.
func (n *Node) move(ctx context.Context, e *engine.Epoch, page []*world.Sleeper) error {
	// A lookup is two reads, between which the account can wake and sleep again.
	page = slices.DeleteFunc(page, func(s *world.Sleeper) bool { return s.Check() != nil })
	if len(page) == 0 {
		return nil
	}
	// Postgres comes first, since the archive keeps a woken account's blob for as long as Postgres has it.
	if err := n.putInPostgres(ctx, page); err != nil {
		return err
	}
	if err := n.putInArchive(ctx, page); err != nil {
		return err
	}
	return e.DropBlobs(page)
}

func (n *Node) putInPostgres(ctx context.Context, sleepers []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(ctx, putTimeout)
	defer cancel()
	at, _ := n.Committed.Position()
	err := n.vault().Put(ctx, at, sleepers)
	if err != nil {
		n.Metrics.VaultFailures.Inc()
	}
	return err
}

// isSinkRunning reports whether the database was this world's at the sink's last try.
func (n *Node) isSinkRunning() bool {
	state, _ := n.Sink.State()
	return state == sink.StateRunning
}

var errSinkStopped = errors.New("the sink has stopped, so the database may no longer be this world's")

// keepCollecting has the leader delete the blobs that nothing needs from Postgres.
func (n *Node) keepCollecting() {
	type moment struct{ seq, oldest, claims uint64 }
	var last moment
	sleeper := func(account string) (*world.Sleeper, uint64, error) {
		if !n.isSinkRunning() {
			return nil, 0, errSinkStopped
		}
		return n.sleeper(account)
	}
	for wait := collectPoll; n.pause(wait); {
		wait = collectPoll
		if !n.Leads() || !n.isSinkRunning() {
			continue
		}
		at, _ := n.Committed.Position()
		// Of two exact clones only one gets its events into SQL, so the other deletes no blob that they still share.
		inSQL, _ := n.Sink.Needs()
		now := moment{seq: at.Seq, oldest: min(n.oldestOfAll(), inSQL), claims: n.Sink.Claims()}
		if now == last {
			continue
		}
		began := time.Now()
		deleted, err := n.vault().Collect(n.life, vault.Collection{At: at, Oldest: now.oldest, Sleeper: sleeper})
		n.Metrics.VaultCollected.Add(float64(deleted))
		if err == nil {
			last = now
			wait = max(wait, collectShare*time.Since(began))
		} else if n.life.Err() == nil {
			n.log.Warn("cannot collect blobs now", "error", postgres.Describe(err))
		}
	}
}

// oldestOfAll returns the earliest seq to which any node can recover. One that does not answer may need anything.
func (n *Node) oldestOfAll() uint64 {
	oldest := n.oldest.Load()
	members, _ := n.Members(n.life) // a single node has none
	for _, m := range members {
		if m.Answer.Err != nil {
			return 0
		}
		oldest = min(oldest, m.Answer.Oldest)
	}
	return oldest
}

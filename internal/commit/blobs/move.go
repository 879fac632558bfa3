package blobs

import (
	"context"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/vault"
	"github.com/worlddb/worldd/world"
)

// canMove reports whether this node has both of the stores that a blob needs before it may leave the checkpoints.
func (k *Keeper) canMove() bool {
	return k.Sink != nil && k.Sink.OwnsDatabase() && k.archivedBlobs() != nil
}

// moveLoop moves blobs to Postgres and the archive whenever this node leads. It backs off after a failure.
func (k *Keeper) moveLoop() {
	wait := movePoll
	for k.Pause(wait) {
		e, err := k.WritableEpoch()
		all, vaulted := k.Committed.SleeperCount()
		if err != nil || all == vaulted || !k.canMove() {
			continue
		}
		err = k.eachSleeperPage((*world.World).MaybeEmbedded, func(page []*world.Sleeper) error {
			return k.move(k.Life, e, page)
		})
		if err == nil || !k.Leads() {
			wait = movePoll
			continue
		}
		k.Log.Warn("hibernated accounts stay in the checkpoints until Postgres and the archive take them",
			"error", postgres.Describe(err))
		wait = min(2*wait, maxMovePause)
	}
}

// MoveNow moves the accounts' blobs at once, for a caller that waits. Any that it cannot move in time are moved in the
// background.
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

// move copies committed blobs to Postgres and the archive. It drops them from the world only once it has read them back
// from both.
func (k *Keeper) move(ctx context.Context, e *engine.Epoch, page []*world.Sleeper) error {
	// A lookup is two reads, between which the account can wake and hibernate again. Its blob then fails the check.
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
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	at, _ := k.Committed.Position()
	err := k.vault().Put(ctx, at, sleepers)
	if err != nil {
		k.Metrics.VaultFailures.Inc()
	}
	return err
}

func (k *Keeper) putInArchive(ctx context.Context, sleepers []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	_, err := k.onArchive(ctx, func() error { return k.archivedBlobs().Put(sleepers) })
	if err != nil {
		return fmt.Errorf("store blobs in the archive: %w", err)
	}
	return nil
}

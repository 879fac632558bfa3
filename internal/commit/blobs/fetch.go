package blobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/world"
)

// Fetch fills in the sleepers' blobs for a request. It asks Postgres, and then the archives for any that are still
// missing. A blob that no store has stays nil, without an error.
func (k *Keeper) Fetch(sleepers []*world.Sleeper) error {
	postgresErr := k.fetchHedged(sleepers)
	lacking := world.LackingBlobs(sleepers)
	if len(lacking) == 0 {
		return nil
	}
	if postgresErr == nil {
		k.Metrics.VaultDamage.Add(float64(len(lacking)))
		k.suspect.Store(true)
	}

	spareErr := k.spareGate.Fetch(lacking)
	lacking = world.LackingBlobs(lacking)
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

// fetchHedged asks Postgres, and if that is slow, the archives too. So a Postgres that hangs costs a request only
// hedgeDelay.
func (k *Keeper) fetchHedged(sleepers []*world.Sleeper) (postgresErr error) {
	// The query gets copies of the sleepers, since it may outlast this call. It ends within vault.FetchTimeout.
	fromPostgres := world.CopiesWithoutBlobs(sleepers)
	answered := make(chan error, 1)
	go func() { answered <- k.fetchFromPostgres(fromPostgres) }()
	select {
	case postgresErr = <-answered:
	case <-time.After(hedgeDelay):
		_ = k.spareGate.Fetch(sleepers) // the caller asks again for what is lacking, and reports that
		if len(world.LackingBlobs(sleepers)) == 0 {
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

// FetchForBackup fills in the sleepers' blobs for a backup. It asks the archives first, so that a Postgres that hangs
// does not slow down every page.
func (k *Keeper) FetchForBackup(ctx context.Context, sleepers []*world.Sleeper) error {
	fetchFrom := func(source func(context.Context, []*world.Sleeper) error) error {
		lacking := world.LackingBlobs(sleepers)
		if len(lacking) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		return source(ctx, lacking)
	}
	_ = fetchFrom(k.FetchSpare) // Postgres may have them
	cause := ErrNoPostgres
	if k.postgres != nil {
		cause = fetchFrom(k.vault().Fetch)
	}
	if cause != nil && len(world.LackingBlobs(sleepers)) > 0 {
		return fmt.Errorf("some hibernated accounts are in no archive but in Postgres, which cannot be read: %s",
			postgres.Describe(cause))
	}
	return nil
}

package vault

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/world"
)

const (
	// FetchTimeout bounds how long a request waits for the vault.
	FetchTimeout = 2 * time.Second
	// probePause is the wait between two probes of a store that is timing out.
	probePause = 100 * time.Millisecond
)

var errTimeout = fmt.Errorf("it has not answered within %v", FetchTimeout)

// Store is a source of blobs.
type Store interface {
	// Fetch fills in the sleepers' blobs that the store has. It must return when ctx ends.
	Fetch(ctx context.Context, sleepers []*world.Sleeper) error
}

// Breaker is a circuit breaker in front of a store. After one fetch has timed out, the others fail at once until the
// store answers again, because a request that waits holds up the requests behind it in its batch.
type Breaker struct {
	store      Store
	tripped    atomic.Bool
	startProbe chan struct{}
}

// NewBreaker returns a breaker for a store. The caller must start its Run method.
func NewBreaker(store Store) *Breaker {
	return &Breaker{store: store, startProbe: make(chan struct{}, 1)}
}

// Fetch fills in the sleepers' blobs from the store. It waits no longer than FetchTimeout.
func (b *Breaker) Fetch(sleepers []*world.Sleeper) error {
	if b.tripped.Load() {
		return errTimeout
	}
	err := b.fetchWithTimeout(context.Background(), sleepers)
	if !errors.Is(err, errTimeout) {
		return err
	}
	if isFirst := b.tripped.CompareAndSwap(false, true); isFirst {
		b.startProbe <- struct{}{}
	}
	return err
}

func (b *Breaker) fetchWithTimeout(ctx context.Context, sleepers []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	err := b.store.Fetch(ctx, sleepers)
	if err != nil && ctx.Err() != nil {
		return errTimeout
	}
	return err
}

// Run probes the store whenever the breaker has tripped, and resets the breaker once a probe does not time out. It
// returns when ctx ends.
func (b *Breaker) Run(ctx context.Context) {
	for {
		select {
		case <-b.startProbe:
		case <-ctx.Done():
			return
		}
		for ctx.Err() == nil {
			err := b.fetchWithTimeout(ctx, []*world.Sleeper{{}})
			if !errors.Is(err, errTimeout) {
				break
			}
			time.Sleep(probePause)
		}
		b.tripped.Store(false)
	}
}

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
	// FetchTimeout bounds a request's wait for the vault.
	FetchTimeout = 2 * time.Second
	probePause   = 100 * time.Millisecond
)

var errSlow = fmt.Errorf("it has not answered within %v", FetchTimeout)

// Store is a place that has blobs. Fetch fills in those that it has, and returns when ctx ends.
type Store interface {
	Fetch(ctx context.Context, sleepers []*world.Sleeper) error
}

// Gate is a store as requests use it. Once one has waited in vain, the others fail at
// once until the store answers again, since each holds up those behind it in its batch.
type Gate struct {
	store Store
	shut  atomic.Bool
	probe chan struct{}
}

// NewGate returns a gate, whose Run the caller starts.
func NewGate(store Store) *Gate { return &Gate{store: store, probe: make(chan struct{}, 1)} }

// Fetch is the store's, within FetchTimeout.
func (g *Gate) Fetch(sleepers []*world.Sleeper) error {
	if g.shut.Load() {
		return errSlow
	}
	err := g.fetch(context.Background(), sleepers)
	if errors.Is(err, errSlow) && g.shut.CompareAndSwap(false, true) {
		g.probe <- struct{}{}
	}
	return err
}

func (g *Gate) fetch(ctx context.Context, sleepers []*world.Sleeper) error {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	err := g.store.Fetch(ctx, sleepers)
	if err != nil && ctx.Err() != nil {
		return errSlow
	}
	return err
}

// Run opens the gate again whenever the store is no longer slow, until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	for {
		select {
		case <-g.probe:
		case <-ctx.Done():
			return
		}
		for ctx.Err() == nil && errors.Is(g.fetch(ctx, []*world.Sleeper{{}}), errSlow) {
			time.Sleep(probePause)
		}
		g.shut.Store(false)
	}
}

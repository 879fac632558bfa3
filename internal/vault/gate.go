package vault

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/internal/world"
)

const (
	// FetchTimeout bounds a request's wait for the vault.
	FetchTimeout = 2 * time.Second
	probePause   = 100 * time.Millisecond
)

var errSlow = fmt.Errorf("it has not answered within %v", FetchTimeout)

// Gate is the vault as requests use it. Once one has waited in vain, the others fail at
// once until the vault answers again, since each holds up those behind it in its batch.
type Gate struct {
	vault Vault
	shut  atomic.Bool
	probe chan struct{}
}

// NewGate returns a gate, whose Run the caller starts.
func NewGate(v Vault) *Gate { return &Gate{vault: v, probe: make(chan struct{}, 1)} }

// Fetch is the vault's, within FetchTimeout.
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
	err := g.vault.Fetch(ctx, sleepers)
	if err != nil && ctx.Err() != nil {
		return errSlow
	}
	return err
}

// Run opens the gate again whenever the vault is no longer slow, until ctx ends.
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

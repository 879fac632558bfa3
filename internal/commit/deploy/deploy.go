// Package deploy makes a manifest live on a running world, and brings an earlier one back.
//
// A deployment is checked whole on a snapshot, while the world goes on. One that fails a check changes nothing. The
// leader makes one deployment at a time, and a caller says which deployment it means to replace, so that none is
// overwritten unseen.
package deploy

import (
	"context"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/commit/catalog"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// ErrConflict is wrapped by the error of a request that another deployment has overtaken.
var ErrConflict = errors.New("another deployment has been made")

// BadError says why a deployment cannot be made. Each line of its message begins with a file, and a line if one is
// known.
type BadError struct{ error }

// Request asks for a deployment.
type Request struct {
	// Files is nil for a rollback.
	Files *world.Files
	// RollbackTo is the number of the deployment to bring back, or 0 for the one before the running one.
	RollbackTo int64
	// IfCurrent, if set, is the number of the deployment that the caller means to replace.
	IfCurrent *int64
	DryRun    bool
	Source    world.ManifestSource
	Actor     string
}

// Outcome says what became of a request.
type Outcome string

// The outcomes of a request.
const (
	Deployed Outcome = "deployed"
	// Planned is the outcome of a dry run that would change something.
	Planned Outcome = "planned"
	// Unchanged means that the world runs that manifest already.
	Unchanged Outcome = "unchanged"
	// Replayed means that an earlier try of the same request has made the deployment.
	Replayed Outcome = "replayed"
)

// Result is the answer to a request.
type Result struct {
	Outcome Outcome
	// Current is the number of the deployment that was running when the request's turn came.
	Current int64
	// Deployment is the one that was made or planned. If nothing would change, it is the running one.
	Deployment world.Deployment
	Changes    []Change
	Warnings   []string
}

// Deployer makes one node's deployments. It is safe for concurrent use.
type Deployer struct {
	*host.Host
	rules   *sim.Rules
	chooser *catalog.Chooser
	// turn has an element while a deployment is being made.
	turn chan struct{}
}

// New returns a node's deployer.
func New(h *host.Host, rules *sim.Rules, chooser *catalog.Chooser) *Deployer {
	return &Deployer{Host: h, rules: rules, chooser: chooser, turn: make(chan struct{}, 1)}
}

// Deploy carries out a request, and returns when the deployment is committed. If it returns host.ErrNotLeader, it has
// done nothing.
func (d *Deployer) Deploy(ctx context.Context, req Request) (Result, error) {
	return d.inTurn(ctx, func(a *attempt) (Result, error) {
		a.Request = req
		if req.Files == nil {
			return a.rollBack()
		}
		return a.deployFiles()
	})
}

// Apply deploys a catalog that has been read and checked against the game already, as an admin's deployment.
func (d *Deployer) Apply(next world.Catalog) error {
	_, err := d.inTurn(d.Life, func(a *attempt) (Result, error) {
		a.Request = Request{Files: next.Files, Source: world.SourceAPI, Actor: "admin"}
		return a.run(next)
	})
	return err
}

// inTurn waits until no other deployment is being made, and calls fn with a new attempt.
func (d *Deployer) inTurn(ctx context.Context, fn func(*attempt) (Result, error)) (Result, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return Result{}, fmt.Errorf("%w: another deployment is being made", engine.ErrUnavailable)
	}
	e, err := d.WritableEpoch()
	if err != nil {
		return Result{}, err
	}
	// Some answers commit nothing, and must not come from a node that has lost the leadership.
	if err := e.Barrier(); err != nil {
		return Result{}, host.ErrNotLeader
	}
	return fn(&attempt{Deployer: d, epoch: e, world: e.Snapshot().World()})
}

// read reads a manifest, and runs the game's checks. A check that panics on some manifest must not end the server.
func (d *Deployer) read(files *world.Files) (next world.Catalog, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: a check of the game has panicked: %v", files.Manifest, cause)
		}
	}()
	if err := files.CheckSize(); err != nil {
		return next, fmt.Errorf("%s: %w", files.Manifest, err)
	}
	return d.rules.ReadManifest(manifest.FromFiles(files), files.Manifest)
}

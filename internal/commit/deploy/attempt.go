package deploy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// attempt is one request, while it has the deployer's turn.
type attempt struct {
	*Deployer
	Request
	epoch *engine.Epoch
	// world is a snapshot of the working world.
	world *world.World
	// restores is the number of the deployment that a rollback brings back.
	restores int64
}

// deployFiles carries out a request that has files.
func (a *attempt) deployFiles() (Result, error) {
	next, err := a.read(a.Files)
	if err != nil {
		return Result{}, &BadError{err}
	}
	// The digest is of the files that the manifest names, and the request may have others too.
	if made, found := a.earlierTry(); found && made.Restores == 0 && made.Digest == next.Files.Digest() {
		return a.replay(made), nil
	}
	return a.run(next)
}

// rollBack carries out a request that has no files.
func (a *attempt) rollBack() (Result, error) {
	if made, found := a.earlierTry(); found && made.Restores != 0 && (a.RollbackTo == 0 || a.RollbackTo == made.Restores) {
		return a.replay(made), nil
	}
	if err := a.loadRollback(); err != nil {
		return Result{}, err
	}
	next, err := a.read(a.Files)
	if err != nil {
		return Result{}, &BadError{err}
	}
	return a.run(next)
}

// earlierTry returns the deployment with which the same caller has replaced the one that the request names. That may
// be this very request, whose answer was lost.
func (a *attempt) earlierTry() (_ world.Deployment, found bool) {
	if a.IfCurrent == nil || a.DryRun {
		return world.Deployment{}, false
	}
	made, found := a.world.FindDeployment(*a.IfCurrent + 1)
	if found && isBaseline(made) {
		made, found = a.world.FindDeployment(made.Number + 1)
	}
	return made, found && made.Actor == a.Actor
}

func (a *attempt) replay(made world.Deployment) Result {
	return Result{Outcome: Replayed, Current: a.world.Deployment().Number, Deployment: made}
}

// isBaseline reports whether a deployment may only record the manifest that the world had before it had any.
func isBaseline(d world.Deployment) bool { return d.Number == 1 && !d.IsLive() }

// checkCurrent returns an error if the running deployment is not the one that the caller means to replace.
func (a *attempt) checkCurrent() error {
	running := a.world.Deployment()
	if a.IfCurrent == nil || *a.IfCurrent == running.Number || *a.IfCurrent == 0 && isBaseline(running) {
		return nil
	}
	return fmt.Errorf("%w: this one was to replace the deployment %d, and the world runs %d, by %s. "+
		"Nothing has changed; check that your files have that one's changes, and deploy again",
		ErrConflict, *a.IfCurrent, running.Number, running.Actor)
}

// loadRollback sets the files to those of the deployment that a rollback brings back.
func (a *attempt) loadRollback() (err error) {
	a.restores = a.RollbackTo
	if a.restores == 0 {
		// A second rollback goes further back, and does not return to the deployment that the first has left.
		running := a.world.Deployment()
		for running.Restores != 0 {
			running, _ = a.world.FindDeployment(running.Restores)
		}
		a.restores = running.Number - 1
	}
	_, exists := a.world.FindDeployment(a.restores)
	switch {
	case !exists && a.RollbackTo == 0:
		return host.Refused("there is no earlier deployment to go back to")
	case !exists:
		return fmt.Errorf("the deployment %d: %w", a.restores, world.ErrNotFound)
	case !a.world.HasFiles(a.restores):
		return host.Refused("the world does not have the files of the deployment %d. It keeps those of the last %d, "+
			"up to %d bytes each: deploy the files again", a.restores, world.KeptDeployments, world.MaxDeploymentBytes)
	}
	a.Files, err = a.world.DeploymentFiles(a.restores)
	return err
}

// run checks a manifest against the world, and deploys it unless the request is a dry run.
func (a *attempt) run(read world.Catalog) (Result, error) {
	stored := a.world.Catalog()
	result := Result{Outcome: Unchanged, Current: a.world.Deployment().Number, Deployment: a.world.Deployment()}
	next, changed, err := stored.Revise(read)
	if err != nil || !changed {
		return result, a.blame(err)
	}
	if err := a.checkCurrent(); err != nil {
		return result, err
	}
	next, game, err := a.stage(next)
	if err != nil {
		return result, a.blame(err)
	}
	plan, err := a.plan(next)
	if err != nil {
		return result, a.blame(err)
	}

	result.Changes = compare(a.rules, stored, next)
	result.Warnings = a.warnings(next)
	result.Outcome = Planned
	if !a.DryRun {
		result.Outcome = Deployed
		plan, err = a.commit(next, plan, game)
	}
	result.Deployment = plan.Deployment
	return result, err
}

// warnings returns what the caller should know before a catalog goes live.
func (a *attempt) warnings(next world.Catalog) (warnings []string) {
	if zones := a.rules.MissingZones(next); len(zones) > 0 {
		warnings = append(warnings,
			"the game has hooks for zones that the manifest lacks, or has as another kind: "+strings.Join(zones, ", "))
	}
	if !a.world.HasFiles(a.world.Deployment().Number) && !a.chooser.CanRecordBaseline(a.world) {
		warnings = append(warnings, "the world does not have the files of the manifest that this one replaces, "+
			"so no rollback can bring that back: keep your own copy")
	}
	return warnings
}

// stage completes a revised catalog, and makes the game ready for it.
func (a *attempt) stage(next world.Catalog) (world.Catalog, *sim.Staged, error) {
	if running := a.world.Catalog().Version; next.Version < running && a.restores == 0 {
		return next, nil, fmt.Errorf("the manifest has version %d, and the world has version %d: deploy the newer files, "+
			"roll back, or raise the version to go back to these on purpose", next.Version, running)
	}
	next.Source = world.SourceAPI
	if a.Source == world.SourceWatch {
		next.Source = world.SourceFile // it is the file that the next start will read
	}
	// Whoever edits a component means to drop its field. Whoever rolls back may not know that it had gained one.
	if a.restores != 0 {
		if err := a.rules.CheckKeepsFields(a.world.Catalog(), next); err != nil {
			return next, nil, fmt.Errorf("%w: deploy the earlier files with that field added, "+
				"or as they are to drop it on purpose", err)
		}
	}
	return a.chooser.Stage(a.world, next)
}

// plan prepares a catalog's events, and checks the rows against its new unique indexes.
func (a *attempt) plan(next world.Catalog) (*world.DeploymentPlan, error) {
	plan, err := a.world.PlanDeployment(next, world.Deployment{Source: a.Source, Actor: a.Actor, Restores: a.restores})
	if err != nil {
		return nil, err
	}
	return plan, plan.CheckRows(a.world)
}

// commit switches the world to a catalog, and returns the plan by which it did.
func (a *attempt) commit(
	next world.Catalog, plan *world.DeploymentPlan, game *sim.Staged,
) (*world.DeploymentPlan, error) {
	isRecorded, err := a.chooser.RecordBaseline(a.epoch, a.world)
	if err != nil {
		return plan, err
	}
	if isRecorded {
		a.world = a.epoch.Snapshot().World()
		later, err := a.plan(next)
		if err != nil {
			return plan, a.blame(err)
		}
		plan = later
	}

	err = a.epoch.Deploy(plan, game)
	if errors.Is(err, engine.ErrUnavailable) || errors.Is(err, engine.ErrOutcomeUnknown) {
		return plan, err
	}
	if err != nil {
		return plan, a.blame(err) // the world has changed since the snapshot
	}
	made := plan.Deployment
	a.Log.Info("deployed", "deployment", made.Number, "version", made.Version, "digest", made.Digest, "by", made.Actor)
	a.chooser.NoteDeployment()
	return plan, nil
}

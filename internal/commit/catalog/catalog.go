// Package catalog decides which manifest a world runs on when a node starts or begins to lead, and how its players log
// in. It chooses between what the world has stored and what this node was started with.
//
// A node whose flags do not fit the world refuses to start. A start never takes a world's manifest back to an earlier
// version, nor undoes a deployment, and in a cluster the manifest does not change with each election.
package catalog

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// serverActor is the actor of the deployments that a start makes.
const serverActor = "worldd"

// Config is what a node was started with.
type Config struct {
	// Manifest is the file given with --world, or nil. It replaces the world's catalog.
	Manifest *world.Catalog
	// Starter is the manifest that is built into the binary. It applies if Manifest is nil.
	Starter world.Catalog
	Login   Login
	Game    *sim.Rules
}

// Chooser decides between a world's stored catalog and one node's Config.
type Chooser struct {
	*host.Host
	config Config
	// unfit is set while this node's binary cannot run the world's rules.
	unfit atomic.Bool
}

// New returns a node's chooser.
func New(h *host.Host, config Config) *Chooser { return &Chooser{Host: h, config: config} }

// CheckStart returns an error if the node must not start on a world.
//
// A node that cannot run what somebody else has deployed starts all the same. Its vote may be needed, and a single node
// has to run in order to take the deployment that mends it.
func (c *Chooser) CheckStart(w *world.World) error {
	stored := w.Catalog()
	next, isNew, err := c.chooseManifest(w)
	if err != nil {
		return err
	}
	if _, err := c.config.Login.revise(stored.Login); err != nil {
		return err
	}
	keepsDeployment := !isNew && stored.Source == world.SourceAPI
	next, _, err = c.declareTables(next)
	if err != nil && !keepsDeployment {
		return err
	}
	if err := w.CheckMaps(next); err != nil {
		return err
	}
	// In a cluster, an older leader can accept a duplicate at any time, so refusing could keep every upgraded node out.
	if _, err := w.CheckTables(next); err != nil && !c.Clustered {
		return err
	}
	if keepsDeployment || !isNew && c.Clustered {
		return c.config.Game.CheckOwnTypes(w, next)
	}
	_, err = c.config.Game.Stage(w, next)
	return err
}

// Stage adds the game's tables to a revised catalog, and makes the game ready for it. It fails if the catalog or the
// game does not fit the world.
func (c *Chooser) Stage(w *world.World, next world.Catalog) (world.Catalog, *sim.Staged, error) {
	next, _, err := c.declareTables(next)
	if err != nil {
		return next, nil, err
	}
	if err := w.CheckMaps(next); err != nil {
		return next, nil, err
	}
	game, err := c.config.Game.Stage(w, next)
	return next, game, err
}

// Adopt commits the catalog that a new leader runs on, if it differs from the stored one. It tells the operator what it
// changes or ignores.
func (c *Chooser) Adopt(e *engine.Epoch) error {
	w := e.Snapshot().World()
	stored := w.Catalog()
	next, isNew, err := c.chooseManifestThatFits(w)
	if err != nil {
		return err
	}
	// If the tables do not fit, CheckFitness finds that too, and the game is paused.
	next, changed, _ := c.declareTables(next)
	next = c.withoutBrokenIndexes(w, next)
	c.logUndeclaredIndexes(next)

	zones := c.config.Game.MissingZones(next)
	if len(zones) > 0 {
		c.Log.Warn("the game has hooks for zones that the manifest lacks, or has as another kind", "zones", zones)
	}

	// A leader whose login flags no longer fit keeps the world running with the stored identity, and refuses only logins.
	next.Login, _ = c.config.Login.revise(stored.Login)
	c.updateLoginAlarm(next.Login)
	if next.Login != stored.Login {
		c.Log.Info("the world now remembers how its players log in", "flags", loginFlags(next.Login))
		changed = true
	}

	if isNew {
		c.logAdoption(stored, next)
		err = deploy(e, w, next, next.Source)
	} else if changed {
		err = e.SetCatalog(next)
	}
	if err != nil {
		return err
	}
	return e.FillUniqueIndexes()
}

// deploy records a manifest that this node was started with as a deployment. The running game is not told.
func deploy(e *engine.Epoch, w *world.World, next world.Catalog, source world.ManifestSource) error {
	plan, err := w.PlanDeployment(next, world.Deployment{Source: source, Actor: serverActor})
	if err != nil {
		return err
	}
	return e.Deploy(plan, nil)
}

// RecordBaseline gives a world that has had no deployment its first, with the manifest that it runs, so that the next
// can be rolled back. It reports whether it did.
func (c *Chooser) RecordBaseline(e *engine.Epoch, w *world.World) (bool, error) {
	if !c.CanRecordBaseline(w) {
		return false, nil
	}
	own, source := c.ownManifest()
	stored := w.Catalog()
	stored.Files = own.Files
	return true, deploy(e, w, stored, source)
}

// CanRecordBaseline reports whether a world has had no deployment, and runs the manifest that this node started with.
func (c *Chooser) CanRecordBaseline(w *world.World) bool {
	own, _ := c.ownManifest()
	return w.Deployment().Number == 0 && !differs(w.Catalog(), *own)
}

func (c *Chooser) ownManifest() (*world.Catalog, world.ManifestSource) {
	if c.config.Manifest != nil {
		return c.config.Manifest, world.SourceFile
	}
	return &c.config.Starter, world.SourceBinary
}

// chooseManifestThatFits is chooseManifest for an election. The world may have changed since the node's start checked
// its manifest, and a leader that failed for that would be followed by others that fail.
func (c *Chooser) chooseManifestThatFits(w *world.World) (world.Catalog, bool, error) {
	stored := w.Catalog()
	next, isNew, err := c.chooseManifest(w)
	if isNew && err == nil {
		_, _, err = c.Stage(w, next)
	}
	switch {
	case err != nil && stored.Name != "":
		c.Alarms.Raise(alarmManifestIgnored, fmt.Sprintf("ignoring this node's manifest, which no longer fits: %v", err))
		return stored, false, nil
	case !isNew:
		c.reportIgnoredManifest(w)
	}
	return next, isNew, err
}

// chooseManifest decides between the stored catalog, the manifest of --world and the binary's own manifest. It reports
// whether its choice differs from the stored catalog.
func (c *Chooser) chooseManifest(w *world.World) (world.Catalog, bool, error) {
	if c.config.Manifest != nil {
		return c.reviseByFile(w)
	}
	stored := w.Catalog()
	builtIn := c.config.Starter
	isUpgrade := stored.Source == world.SourceBinary && builtIn.Name == stored.Name && builtIn.Version > stored.Version
	if stored.Name != "" && !isUpgrade {
		return stored, false, nil
	}
	next, changed, err := stored.Revise(builtIn)
	next.Source = world.SourceBinary
	return next, changed, err
}

// reviseByFile decides between the stored catalog and the manifest of --world.
func (c *Chooser) reviseByFile(w *world.World) (world.Catalog, bool, error) {
	stored := w.Catalog()
	file := *c.config.Manifest
	if stored.Source == world.SourceAPI && file.Name == stored.Name && file.Version <= highestVersion(w) {
		// Only the version can say that the file is newer than the deployment, or than one that has been rolled back.
		return stored, false, nil
	}

	next, changed, err := stored.Revise(file)
	switch {
	case err != nil || !changed:
		return stored, false, err
	case c.Clustered && stored.Name != "" && next.Version <= stored.Version:
		// Adopting the file would flip the catalog at each election for as long as the nodes' files differ. Refusing to start
		// would keep out a node that crashed in the middle of a rolling change.
		return stored, false, nil
	case next.Version < stored.Version:
		return stored, false, fmt.Errorf("the manifest has version %d, and the world has version %d: "+
			"give the newer file or leave --world out; to go back to this one on purpose, set its version to %d",
			next.Version, stored.Version, stored.Version+1)
	}

	next.Source = world.SourceFile
	// A file that only repeats the binary's own manifest does not stop a world from following its binary. It also lets a
	// world of release 1 begin to follow it.
	if stored.Name != "" && stored.Source != world.SourceFile && !differs(next, c.config.Starter) {
		next.Source = world.SourceBinary
	}
	return next, true, nil
}

// highestVersion returns the highest version that a world's manifest has had.
func highestVersion(w *world.World) int64 {
	highest := w.Catalog().Version
	for d := range w.Deployments {
		highest = max(highest, d.Version)
	}
	return highest
}

// differs reports whether a manifest would change a catalog, or does not fit it at all.
func differs(catalog, manifest world.Catalog) bool {
	_, changed, err := catalog.Revise(manifest)
	return changed || err != nil
}

// logAdoption logs a change of manifest, with the assets that are retired. A new world's first manifest is not logged.
func (c *Chooser) logAdoption(stored, next world.Catalog) {
	if stored.Name == "" {
		return
	}
	var retired []string
	for _, asset := range slices.Concat(next.Currencies, next.Items) {
		if asset.Retired {
			retired = append(retired, asset.Name)
		}
	}
	c.Log.Info("adopting the manifest", "version", next.Version, "source", next.Source, "retired", retired)
}

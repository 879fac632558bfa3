// Package catalog decides which manifest a world runs on, and how its players log in. It chooses between what the world
// has stored and what this node was started with.
//
// A node whose flags do not fit the world refuses to start. A world's manifest never goes back to an earlier version,
// and in a cluster it does not change with each election.
package catalog

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

const alarmManifestIgnored = "manifest_ignored"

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
}

// New returns a node's chooser.
func New(h *host.Host, config Config) *Chooser { return &Chooser{Host: h, config: config} }

// Revise returns the catalog that this node would commit as leader, and whether it differs from the stored one. An
// error means that the node must not start.
func (c *Chooser) Revise(stored world.Catalog) (world.Catalog, bool, error) {
	next, changed, err := c.chooseManifest(stored)
	if err != nil {
		return stored, false, err
	}
	next, tablesChanged, err := c.declareTables(next)
	if err != nil {
		return stored, false, err
	}
	next.Login, err = c.config.Login.revise(stored.Login)
	return next, changed || tablesChanged || next.Login != stored.Login, err
}

// Adopt returns the catalog that a new leader commits, and whether it differs from the stored one. It tells the
// operator what it changes or ignores.
func (c *Chooser) Adopt(stored world.Catalog) (world.Catalog, bool, error) {
	next, changed, err := c.chooseManifest(stored)
	if err != nil {
		return stored, false, err
	}
	if changed {
		c.logAdoption(stored, next)
	} else {
		c.reportIgnoredManifest(stored)
	}
	next, tablesChanged, err := c.declareTables(next)
	if err != nil {
		return stored, false, err
	}
	changed = changed || tablesChanged
	next, err = c.withoutBrokenIndexes(next)
	if err != nil {
		return stored, false, err
	}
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
	return next, changed, nil
}

// chooseManifest decides between the stored catalog, the manifest of --world and the binary's own manifest.
func (c *Chooser) chooseManifest(stored world.Catalog) (world.Catalog, bool, error) {
	if c.config.Manifest != nil {
		return c.reviseByFile(stored)
	}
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
func (c *Chooser) reviseByFile(stored world.Catalog) (world.Catalog, bool, error) {
	next, changed, err := stored.Revise(*c.config.Manifest)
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

// reportIgnoredManifest raises an alarm if the world keeps a different manifest from the one that the operator seems to
// expect.
func (c *Chooser) reportIgnoredManifest(stored world.Catalog) {
	file := c.config.Manifest
	builtIn := c.config.Starter
	builtInCouldApply := file == nil && builtIn.Name == stored.Name && builtIn.Version >= stored.Version
	switch {
	case file != nil && differs(stored, *file):
		c.Alarms.Raise(alarmManifestIgnored, fmt.Sprintf(
			"ignoring the manifest of --world: it has version %d, and a cluster adopts only one above the world's %d. "+
				"Restart with the world's manifest, or with a higher version",
			file.Version, stored.Version))
	case !builtInCouldApply || !differs(stored, builtIn):
		c.Alarms.Clear(alarmManifestIgnored)
	case builtIn.Version > stored.Version:
		c.Alarms.Raise(alarmManifestIgnored, fmt.Sprintf(
			"the manifest in this binary has version %d, and the world keeps its version %d, "+
				"which may have come from a file. Restart with --world and the manifest that it should have",
			builtIn.Version, stored.Version))
	case stored.Source == world.SourceBinary:
		c.Alarms.Raise(alarmManifestIgnored, fmt.Sprintf(
			"the manifest in this binary differs from the world's, which stays, "+
				"since both have version %d. Raise the version, and build again", stored.Version))
	default:
		c.Log.Warn("the manifest in this binary differs from the world's, which stays: start with --world FILE to change it")
	}
}

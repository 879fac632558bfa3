package catalog

import (
	"fmt"

	"github.com/worlddb/worldd/world"
)

const alarmManifestIgnored = "manifest_ignored"

// NoteDeployment ends the alarms that this node has answered by making a deployment.
func (c *Chooser) NoteDeployment() {
	c.Alarms.Clear(alarmIndexNotUnique)
	c.Alarms.Clear(alarmManifestIgnored)
	c.Alarms.Clear(alarmCannotRunRules)
	c.unfit.Store(false)
}

// reportIgnoredManifest raises an alarm if the world keeps a different manifest from the one that the operator seems to
// expect.
func (c *Chooser) reportIgnoredManifest(w *world.World) {
	stored := w.Catalog()
	file := c.config.Manifest
	builtIn := c.config.Starter
	builtInCouldApply := file == nil && builtIn.Name == stored.Name && builtIn.Version >= stored.Version
	ignoresFile := file != nil && differs(stored, *file)
	switch {
	case ignoresFile && stored.Source == world.SourceAPI:
		c.reportOvertaken(w, "the manifest of --world", *file, fmt.Sprintf(
			"Deploy it with worldctl deploy, raise its version to %d, or leave --world out", highestVersion(w)+1))
	case ignoresFile:
		c.Alarms.Raise(alarmManifestIgnored, fmt.Sprintf(
			"ignoring the manifest of --world: it has version %d, and a cluster adopts only one above the world's %d. "+
				"Restart with the world's manifest, or with a higher version",
			file.Version, stored.Version))
	case !builtInCouldApply || !differs(stored, builtIn):
		c.Alarms.Clear(alarmManifestIgnored)
	case builtIn.Version > stored.Version && stored.Source == world.SourceAPI:
		c.reportOvertaken(w, "the manifest in this binary", builtIn, "Deploy the manifest that the world should have")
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

// reportOvertaken tells the operator that a deployment stays in place of one of the node's manifests. That is as it
// should be if the world has had that very manifest, and has moved on. Otherwise somebody's change is not live.
func (c *Chooser) reportOvertaken(w *world.World, what string, own world.Catalog, advice string) {
	message := fmt.Sprintf("ignoring %s, which has version %d: the world keeps its deployment %d",
		what, own.Version, w.Deployment().Number)
	if hasHad(w, own.Files) {
		c.Alarms.Clear(alarmManifestIgnored)
		c.Log.Warn(message + ", which came later")
		return
	}
	c.Alarms.Raise(alarmManifestIgnored, message+". "+advice)
}

// hasHad reports whether one of a world's deployments had these files.
func hasHad(w *world.World, files *world.Files) bool {
	if files == nil {
		return false
	}
	digest := files.Digest()
	for d := range w.Deployments {
		if d.Digest == digest {
			return true
		}
	}
	return false
}

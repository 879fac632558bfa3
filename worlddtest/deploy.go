package worlddtest

import (
	"context"
	"errors"
	"io/fs"

	"github.com/worlddb/worldd/internal/commit/deploy"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/world"
)

// DeployFiles makes world.toml in files live, with the maps and the scripts that it names, as worldctl deploy does.
// There is no restart: players stay, with their inputs. If the deployment is bad, the error names the file and the
// line, and the world runs on unchanged.
func (w *World) DeployFiles(files fs.FS) error {
	w.t.Helper()
	catalog, err := manifest.Gather(manifest.FromFS(files), manifest.File, manifest.Read)
	if err != nil {
		return err
	}
	w.epoch()
	// As under --watch, the files stand for those that the world starts with, so a later Deploy replaces them.
	request := deploy.Request{Files: catalog.Files, Source: world.SourceWatch, Actor: "test"}
	_, err = w.node.Deployments.Deploy(context.Background(), request)
	if _, isBad := errors.AsType[*deploy.BadError](err); isBad {
		return err
	}
	w.must(err)
	w.deployed = catalog.Files
	w.setTickRate(catalog.TickRate)
	w.runDueWork()
	return nil
}

package serve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/commit/deploy"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/world"
)

const (
	// watchPoll is how often the files are looked at. Polling also works in a container's mounts and on a network's
	// disks, and does not care whether an editor writes a file or renames another onto it.
	watchPoll = 20 * time.Millisecond
	// settleTime is how long the files must stay as they are before they are read, so that none is read half written.
	settleTime = 50 * time.Millisecond
	// emptySettleTime replaces settleTime when a file has become empty, which is how most writes begin.
	emptySettleTime = time.Second
	// coarsestTimes is the largest step in which a file system keeps the time of a change.
	coarsestTimes = 2 * time.Second
	// watchRetry is the pause after a deployment that the node could not commit.
	watchRetry = time.Second
	// maxLoggedChanges keeps a large change from filling the screen.
	maxLoggedChanges = 20
)

// fileStates has what is known of some files, by their paths. A file that is missing has nil.
type fileStates map[string]fs.FileInfo

// now returns the present states of the same files.
func (states fileStates) now() fileStates {
	present := fileStates{}
	for path := range states {
		present[path], _ = os.Stat(path) // nil stands for any error
	}
	return present
}

// changesFrom reports whether a file differs from its earlier state, and whether one of those that do is empty.
func (states fileStates) changesFrom(earlier fileStates) (changed, emptied bool) {
	for path, a := range states {
		b := earlier[path]
		isSame := a == nil && b == nil ||
			a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
		changed = changed || !isSame
		emptied = emptied || !isSame && a != nil && a.Size() == 0
	}
	return changed, emptied
}

// watcher deploys a manifest whenever one of its files has been saved.
type watcher struct {
	path     string
	deployer *deploy.Deployer
	log      *slog.Logger

	// read has each file that the last reading opened or looked for, as it was just before.
	read fileStates
	// rereadAt, unless it is zero, is when to read the files even if they look unchanged.
	rereadAt time.Time
	// last identifies the files that were last deployed or refused, so that the same ones are not tried again.
	last string
}

// watch runs until ctx ends. started is the files that the node was started with, which only a change deploys.
func (w *watcher) watch(ctx context.Context, started *world.Files) {
	w.last = started.Digest()
	w.deployIfChanged(ctx)
	for pause(ctx, watchPoll) {
		changed, _ := w.read.now().changesFrom(w.read)
		if changed || !w.rereadAt.IsZero() && time.Now().After(w.rereadAt) {
			w.awaitQuiet(ctx)
			w.deployIfChanged(ctx)
			if changed && w.rereadAt.IsZero() {
				// A second write within the same step of the file system's time may leave no trace.
				w.rereadAt = time.Now().Add(coarsestTimes)
			}
		}
	}
}

// pause sleeps for d, and reports whether ctx is still running.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// awaitQuiet returns once the files have stopped changing.
func (w *watcher) awaitQuiet(ctx context.Context) {
	states := w.read.now()
	for quietSince := time.Now(); pause(ctx, watchPoll); {
		present := states.now()
		if changed, _ := present.changesFrom(states); changed {
			states = present
			quietSince = time.Now()
		}
		needed := settleTime
		if _, emptied := states.changesFrom(w.read); emptied {
			needed = emptySettleTime
		}
		if time.Since(quietSince) >= needed {
			return
		}
	}
}

// deployIfChanged reads the files, and deploys them unless they are those of the last try.
func (w *watcher) deployIfChanged(ctx context.Context) {
	w.read = fileStates{}
	w.rereadAt = time.Time{}
	open := func(path string) ([]byte, error) {
		w.read[path], _ = os.Stat(path) // nil stands for any error
		return readManifestFile(path)
	}
	catalog, err := manifest.Gather(open, w.path, manifest.Read)
	digest := catalog.Files.Digest()
	if changed, _ := w.read.now().changesFrom(w.read); changed || digest == w.last || ctx.Err() != nil {
		return // if a file was written meanwhile, the next poll sees that
	}
	if err != nil {
		w.refuse(digest, err.Error())
		return
	}

	result, err := w.deployer.Deploy(ctx, deploy.Request{Files: catalog.Files, Source: world.SourceWatch, Actor: "worldd"})
	if bad, is := errors.AsType[*deploy.BadError](err); is {
		w.refuse(digest, manifest.Relocate(bad.Error(), w.path, catalog.Files.Data))
		return
	}
	if err != nil {
		w.log.Warn("the saved files could not be deployed yet", "error", err)
		w.rereadAt = time.Now().Add(watchRetry)
		return
	}
	w.last = digest
	w.report(result)
}

func (w *watcher) refuse(digest, message string) {
	w.last = digest
	for line := range strings.SplitSeq(message, "\n") {
		w.log.Error("not deployed, so the old version runs on", "error", line)
	}
}

func (w *watcher) report(result deploy.Result) {
	if result.Outcome == deploy.Unchanged {
		w.log.Info("the saved files are good, and the world runs them already")
	}
	for _, c := range result.Changes[:min(len(result.Changes), maxLoggedChanges)] {
		w.log.Info(c.Action+" "+c.What, "name", c.Name)
	}
	for _, warning := range result.Warnings {
		w.log.Warn(warning)
	}
}

package api

import (
	"slices"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// stepStatus is the progress of a deploy step.
type stepStatus struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Visited int64  `json:"visited,string"`
	Total   int64  `json:"total,string,omitempty"`
}

// describeSteps returns the progress of the deploy steps that run with a catalog.
func (s *Server) describeSteps(catalog world.Catalog) (steps []stepStatus, err error) {
	declared := s.node.Game().StepNames(catalog) // it runs the game's code, so no commit should wait for it
	err = s.node.Committed.View(func(state *replay.State) error {
		steps = listSteps(state.World, declared)
		return nil
	})
	return steps, err
}

// listSteps lists the declared deploy steps in their order, and then the unfinished walks that are not declared.
func listSteps(w *world.World, declared []string) []stepStatus {
	steps := []stepStatus{}
	add := func(progress world.StepProgress, state string) {
		steps = append(steps, stepStatus{Name: progress.Name, State: state, Visited: progress.Visited, Total: progress.Total})
	}

	unfinishedState := "running"
	if w.IsDisabled(world.AllTimers) {
		unfinishedState = "held"
	}
	for _, name := range declared {
		progress, _ := w.StepProgress(name)
		if progress.Finished {
			add(progress, "done")
		} else {
			add(progress, unfinishedState)
			unfinishedState = "waiting"
		}
	}
	for _, walk := range w.Walks() {
		if !slices.Contains(declared, walk.Name) {
			add(walk, "undeclared")
		}
	}
	return steps
}

package restorelist

import (
	"slices"

	"github.com/worlddb/worldd/world"
)

// A restored world runs by itself the deploy steps that it has not finished. So the line of a step's transaction begins
// with an op that records the step's progress, and that is refused if the world has come that far already.

func (o *op) isStep() bool { return o.Op == "advance_step" || o.Op == "finish_step" }

// setProgress completes an op that records the progress of a deploy step.
func (o *op) setProgress(progress *world.StepProgress) {
	o.Table = progress.Table
	o.Key = progress.Cursor
	o.Number = progress.Visited
}

func isOfStep(ops []op) bool { return slices.ContainsFunc(ops, func(o op) bool { return o.isStep() }) }

// leavesToTheGame reports whether a transaction is a deploy step's that no list may have. No line can repeat what a
// step did to entities, so the restored world must run that step from there on, and the later steps after it.
// It must be called for each transaction, in order.
func (s *lister) leavesToTheGame(ops []op, trace world.Trace) bool {
	if !isOfStep(ops) {
		return false
	}
	s.stepChangedScene = s.stepChangedScene || trace.FirstSceneEvent != ""
	return s.stepChangedScene
}

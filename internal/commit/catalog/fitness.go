package catalog

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const alarmCannotRunRules = "cannot_run_rules"

// fitnessPoll is how often a node looks for a new deployment.
const fitnessPoll = 100 * time.Millisecond

// IsUnfit reports whether this node has found that its binary cannot run the world's rules. It should then not lead.
func (c *Chooser) IsUnfit() bool { return c.unfit.Load() }

// CheckFitness returns why this node's binary cannot run a world's rules, or nil if it can. It keeps an alarm raised
// while it cannot.
func (c *Chooser) CheckFitness(w *world.World) error {
	_, _, err := c.Stage(w, w.Catalog())
	c.unfit.Store(err != nil)
	if err == nil {
		c.Alarms.Clear(alarmCannotRunRules)
		return nil
	}
	c.Alarms.Raise(alarmCannotRunRules, fmt.Sprintf("this node's binary cannot run the deployment %d: %v. "+
		"The game is paused whenever this node leads. Upgrade the binary, or roll the deployment back",
		w.Deployment().Number, err))
	return err
}

// WatchFitness checks each deployment that a member of a cluster applies, until the node stops. That also loads
// the deployment's scripts before a failover needs them.
func (c *Chooser) WatchFitness() {
	var checked int64
	for c.Pause(fitnessPoll) {
		running := checked
		_ = c.Committed.View(func(state *replay.State) error { // an error has stopped the node
			running = state.World.Deployment().Number
			return nil
		})
		if running == checked {
			continue
		}
		if snapshot, err := c.Committed.Snapshot(); err == nil {
			w := snapshot.World()
			checked = w.Deployment().Number
			_ = c.CheckFitness(w) // it has raised the alarm
		}
	}
}

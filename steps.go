package worldd

import "github.com/worlddb/worldd/internal/game/sim"

// OnDeploy declares a deploy step, which runs once in a world's life: when rules that declare it first run there, in a
// new world too. The world remembers a step by its name, so changing its code does not run it again.
//
// Steps run in order of declaration, and each waits until the one before it has finished. This one is a single
// transaction, which runs in no zone and may use every account.
//
// If a step fails or is refused, its transaction is undone and the alarm "step_failing" is raised. The game goes on.
// The step is tried again after a pause that grows from a second to 5 minutes, and at once after a deployment.
func (g *Game) OnDeploy(name string, run func(*Tx) error) {
	g.rules().AddStep(sim.DeployStep{Name: name, Over: sim.OverWorld, Run: stepHandler(run)})
}

// OnDeployZone is like [Game.OnDeploy], for a step that runs in a zone of the open world, after the zone's open hooks.
// It adds content to a zone that has opened already.
func (g *Game) OnDeployZone(name, zone string, run func(*Tx) error) {
	g.rules().AddStep(sim.DeployStep{Name: name, Over: sim.OverZone, Target: zone, Run: stepHandler(run)})
}

// OnDeployAccounts is like [Game.OnDeploy], for a step that runs once for each account that exists when the step
// begins, whether it is hibernated, frozen or a system account. Each run is a transaction that acts for [Tx.Account],
// and the game goes on between them.
func (g *Game) OnDeployAccounts(name string, run func(*Tx) error) {
	g.rules().AddStep(sim.DeployStep{Name: name, Over: sim.OverAccounts, Run: stepHandler(run)})
}

// OnDeployRows is like [Game.OnDeploy], for a step that runs once for each row that the table has when the step begins.
// Each run is a transaction that is given the row as it is then, and the game goes on between them.
func (t Table[T]) OnDeployRows(name string, run func(*Tx, Row[T]) error) {
	visit := func(inv *sim.Invocation, key string) error {
		tx := (*Tx)(inv)
		row, _ := t.Row(tx, key)
		return run(tx, row)
	}
	t.rules.AddStep(sim.DeployStep{Name: name, Over: sim.OverRows, Target: t.name, Run: visit})
}

func stepHandler(run func(*Tx) error) func(*sim.Invocation, string) error {
	return func(inv *sim.Invocation, _ string) error { return run((*Tx)(inv)) }
}

// IsSystem reports whether an account is a system account, such as a shop's. A step that is meant for players can skip
// those. It needs no [Tx.Allow].
func (tx *Tx) IsSystem(account string) bool {
	profile, err := tx.core().Txn().Profile(tx.cleanID("the account", account))
	return must(tx, profile, err).System
}

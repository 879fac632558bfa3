package scripttest

import (
	"github.com/dop251/goja"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

// player is a player of a test's world.
type player struct {
	*worlddtest.Player
	world *world
}

// object returns the player as a test sees it.
func (p player) object() *goja.Object {
	w := p.world
	return w.withMethods(map[string]any{"account": p.Account, "entity": w.ToScript(p.Entity)}, map[string]native{
		"call":     p.call,
		"ask":      p.ask,
		"rows":     p.rows,
		"look":     p.look,
		"heard":    p.heard,
		"steer":    p.steer,
		"steerAt":  p.steerAt,
		"position": func(goja.FunctionCall) goja.Value { return w.ToScript(p.Position()) },
		"logOut":   action(p.LogOut),
		"leave":    action(p.Leave),
	})
}

// call is player.call(command, args).
func (p player) call(call goja.FunctionCall) goja.Value {
	name, args := p.world.nameAndArgs(call)
	result, err := p.Call(name, args)
	p.world.check(err)
	return p.world.decodeResult(p.world.rules().Command(name), result)
}

// ask is player.ask(query, args).
func (p player) ask(call goja.FunctionCall) goja.Value {
	name, args := p.world.nameAndArgs(call)
	result, err := p.Ask(name, args)
	p.world.check(err)
	return p.world.decodeResult(p.world.query(name), result)
}

// viewRow is a row of a view, with the names that scripts give a table's rows.
type viewRow struct {
	Key   string         `json:"key"`
	Owner string         `json:"owner"`
	Rank  int            `json:"rank"`
	Value map[string]any `json:"value"`
}

// rows is player.rows(view, args).
func (p player) rows(call goja.FunctionCall) goja.Value {
	rows, err := p.Rows(p.world.nameAndArgs(call))
	p.world.check(err)
	shown := make([]viewRow, len(rows))
	for i, row := range rows {
		shown[i] = viewRow{Key: row.Key, Owner: row.Owner, Rank: int(row.Rank), Value: row.Value}
	}
	return p.world.ToScript(shown)
}

// look is player.look(view, args).
func (p player) look(call goja.FunctionCall) goja.Value {
	contents, err := p.Look(p.world.nameAndArgs(call))
	p.world.check(err)
	return p.world.ToScript(map[string]any{"balances": contents.Balances, "items": contents.Items})
}

// heard is player.heard(notice).
func (p player) heard(call goja.FunctionCall) goja.Value {
	return p.world.ToScript(p.Heard(argument[string](p.world.suite, "the notice's name", call.Argument(0))))
}

// steer is player.steer(direction).
func (p player) steer(call goja.FunctionCall) goja.Value {
	p.Steer(argument[space.Vec](p.world.suite, "the direction", call.Argument(0)))
	return nil
}

// steerAt is player.steerAt(tick, direction).
func (p player) steerAt(call goja.FunctionCall) goja.Value {
	tick := argument[int64](p.world.suite, "the tick", call.Argument(0))
	direction := argument[space.Vec](p.world.suite, "the direction", call.Argument(1))
	return p.world.ToScript(p.SteerAt(tick, direction))
}

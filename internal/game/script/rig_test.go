package script_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/worlddtest"
)

const testManifest = `
name = "test"
rules = "rules/main.ts"
currencies.gold = {}
items.sword = {}
zones.town = {min = [0, 0], max = [100, 100], spawn = [10, 10]}
zones.crypt = {min = [0, 0], max = [20, 20], spawn = [5, 5], instance = true}
`

// prelude is on the first line of each main.ts, so that the lines of a test's script count from 1.
const prelude = `import { command, query, before, on, refuse, component, useComponent, entityQuery, isPlayer, table, ` +
	`useTable, view, containerView, document, settings, check, timer, worldTimer, notice, system, onJoin, onLeave, ` +
	`onOpen, onDelete, keepInWorld, onDeploy, onDeployZone, onDeployAccounts, reserve, METRE } from "worldd/rules"; `

// project has a manifest and a main.ts. The other arguments are pairs of a file's name and its text.
func project(main string, more ...string) fstest.MapFS {
	files := fstest.MapFS{
		manifest.File:   {Data: []byte(testManifest)},
		"rules/main.ts": {Data: []byte(prelude + strings.TrimPrefix(main, "\n"))},
	}
	for pair := range slices.Chunk(more, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return files
}

// loadError returns the text of the error with which a project's manifest is refused.
func loadError(files fstest.MapFS) string {
	_, err := (*sim.Rules)(worldd.NewGameFS(files)).StarterCatalog()
	return fmt.Sprint(err)
}

// rig is a world with the player "alice".
type rig struct {
	*worlddtest.World
	t     *testing.T
	alice *worlddtest.Player
}

func newRig(t *testing.T, main string, more ...string) *rig {
	return start(t, worldd.NewGameFS(project(main, more...)))
}

func start(t *testing.T, game *worldd.Game) *rig {
	return startWith(t, worlddtest.Options{ReusesScripts: true}, game)
}

func startWith(t *testing.T, options worlddtest.Options, game *worldd.Game) *rig {
	w := options.New(t, game)
	return &rig{World: w, t: t, alice: w.Join("alice")}
}

// named returns a handle by which worlddtest calls a script's command.
func named(name string) worldd.Command[json.RawMessage, json.RawMessage] {
	return worldd.NewCommand[json.RawMessage, json.RawMessage](worldd.NewGame(""), name, nil)
}

// outcome returns a result's JSON, a refusal's code and message, or the cause of a failure.
func (r *rig) outcome(result json.RawMessage, err error) string {
	if failures := r.Failures(); len(failures) > 0 {
		return failures[0].Error()
	}
	if refusal, isRefusal := errors.AsType[*worldd.Refusal](err); isRefusal {
		return worlddtest.Code(err) + ": " + refusal.Message
	}
	if err != nil {
		return err.Error()
	}
	return string(result)
}

// expect calls a command as alice. Its outcome has to contain want.
func (r *rig) expect(command, args, want string) {
	r.t.Helper()
	r.check(r.outcome(worlddtest.Call(r.alice, named(command), json.RawMessage(args))), want)
}

func (r *rig) expectQuery(name, args, want string) {
	r.t.Helper()
	query := worldd.NewLookup[json.RawMessage, json.RawMessage](worldd.NewGame(""), name, nil)
	r.check(r.outcome(worlddtest.Ask(r.alice, query, json.RawMessage(args))), want)
}

func (r *rig) check(got any, want string) {
	r.t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		r.t.Errorf("got %v\nwant %s", got, want)
	}
}

func (r *rig) expectGold(want int64) {
	r.t.Helper()
	r.Do(func(tx *worldd.Tx) {
		if got := tx.Balance("alice", "gold"); got != want {
			r.t.Errorf("alice has %d gold, and should have %d", got, want)
		}
	})
}

// cases returns a script with a command for each body, which is named by its position and is on the line after that.
func cases(bodies [][2]string) string {
	var script strings.Builder
	for i, body := range bodies {
		fmt.Fprintf(&script, "command(\"%d\", {}, (tx) => { %s });\n", i, body[0])
	}
	return script.String()
}

// expectCases runs pairs of a command's body and its outcome. The declarations follow the commands in the script.
func expectCases(t *testing.T, declarations string, bodies [][2]string) *rig {
	t.Helper()
	r := newRig(t, cases(bodies)+declarations)
	for i, body := range bodies {
		want := strings.ReplaceAll(body[1], "HERE", fmt.Sprintf("rules/main.ts:%d", i+1))
		got := r.outcome(worlddtest.Call(r.alice, named(fmt.Sprint(i)), nil))
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngot  %.500s\nwant %s", body[0], got, want)
		}
	}
	return r
}

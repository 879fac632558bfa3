package worldd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

const manifest = `
name = "test"
start = "west"
[currencies.gold]
max = 1000
[items.gem]
[zones.west]
min = [0, 0]
max = [500, 100]
spawn = [50, 50]
[zones.east]
min = [500, 0]
max = [1000, 100]
[zones.north]
min = [0, 100]
max = [500, 200]
assets = 2
[zones.crypt]
instance = true
min = [0, 0]
max = [60, 60]
`

type (
	Tx     = worldd.Tx
	none   = struct{}
	Health struct{ Now, Max int32 }
)

var (
	east  = space.Vec{X: space.Metre}
	north = space.Vec{Z: space.Metre}
	at    = func(x, z int) space.Vec { return space.Metres(x, 0, z) }
)

// rig has a command that runs whatever a test hands it, as a player's own.
type rig struct {
	*worlddtest.World
	t      *testing.T
	game   *worldd.Game
	health worldd.Component[Health]
	any    worldd.Command[none, none]
	next   func(*Tx) error
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, game: worldd.NewGame(manifest)}
	r.health = worldd.NewComponent[Health](r.game, "health", worldd.Nearby)
	r.any = worldd.NewCommand(r.game, "any", func(tx *Tx, _ none) (none, error) { return none{}, r.next(tx) })
	return r
}

func (r *rig) start() *rig {
	r.World = worlddtest.New(r.t, r.game)
	return r
}

// as runs fn as a player's command. It checks the code of the refusal, and that a refused command changes nothing.
func (r *rig) as(p *worlddtest.Player, code string, fn func(*Tx)) {
	r.t.Helper()
	r.next = func(tx *Tx) error {
		fn(tx)
		return nil
	}
	before := r.Hash()
	if _, err := worlddtest.Call(p, r.any, none{}); worlddtest.Code(err) != code || err != nil && r.Hash() != before {
		r.t.Fatalf("got %v (%s), want %q", err, worlddtest.Code(err), code)
	}
}

func (r *rig) place(p *worlddtest.Player, to space.Vec) {
	r.Do(func(tx *Tx) { tx.Teleport(p.Entity, to) })
}

func (r *rig) spawn(where space.Vec) (e worldd.Entity) {
	r.Do(func(tx *Tx) { e = tx.Spawn(where) })
	return e
}

// expect compares what fn reads with how want prints.
func (r *rig) expect(want any, fn func(*Tx) any) {
	r.t.Helper()
	var got any
	r.Do(func(tx *Tx) { got = fn(tx) })
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("got %v, want %v", got, want)
	}
}

func (r *rig) expectAt(e worldd.Entity, zone worldd.Zone, where space.Vec) {
	r.t.Helper()
	r.expect([]any{zone, where}, func(tx *Tx) any { return []any{tx.ZoneOf(e), tx.Position(e)} })
}

func (r *rig) expectGold(account string, want int64) {
	r.t.Helper()
	r.expect(want, func(tx *Tx) any { return tx.Balance(account, "gold") })
}

func (r *rig) expectFailures(parts ...string) {
	r.t.Helper()
	failures := r.Failures()
	isMissing := func(part string) bool { return !strings.Contains(fmt.Sprint(failures), part) }
	if len(failures) == 0 || slices.ContainsFunc(parts, isMissing) {
		r.t.Fatalf("want failures with %q, got %v", parts, failures)
	}
}

func gold(to string, amount int64) worldd.Op {
	return worldd.Mint{To: to, Currency: "gold", Amount: amount}
}

// fatal is a TB that ends a call with its first complaint.
type fatal struct{ *testing.T }

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func expectPanic(t *testing.T, part string, fn func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if r := recover(); !strings.Contains(fmt.Sprint(r), part) {
			t.Errorf("want a panic with %q, got %v", part, r)
		}
	}()
	fn()
}

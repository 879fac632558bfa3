package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

const (
	scriptedEntities = 10_000
	scriptRounds     = 101
	scriptManifest   = `
name = "scripts"
currencies.gold = {}
zones.field = {min = [0, 0], max = [100, 100], spawn = [10, 10]}
`
	// benchedScript is the same game as declareInGo makes.
	benchedScript = `
import { command, component, onOpen, refuse, system } from "worldd/rules";

command("claim", { amount: "int" }, (tx, args) => {
  if (args.amount > 100n) refuse("too_much", "a claim is at most 100");
  tx.do({ op: "mint", to: tx.account, currency: "gold", amount: args.amount });
  return { paid: args.amount };
});

const Health = component("health", { points: "int32", most: "int32" }, "server");
onOpen("field", (tx) => {
  for (let i = 0; i < 10_000; i++) {
    Health.set(tx, tx.spawn({ x: (i % 100) * 1000, y: 0, z: i * 10 }), { points: 1, most: 1000 });
  }
});
system("act", "heal", (tx) => {
  Health.each(tx, (entity, health) => {
    if (health.points < health.most) {
      health.points++;
      Health.set(tx, entity, health);
    }
  });
});`
)

type benchedHealth struct {
	Points int32 `json:"points"`
	Most   int32 `json:"most"`
}

func declareInGo() *worldd.Game {
	type claim struct {
		Amount int64 `json:"amount"`
	}
	type payment struct {
		Paid int64 `json:"paid,string"`
	}
	game := worldd.NewGame(scriptManifest)
	worldd.NewCommand(game, "claim", func(tx *worldd.Tx, args claim) (payment, error) {
		if args.Amount > 100 {
			return payment{}, worldd.Refuse("too_much", "a claim is at most 100")
		}
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: args.Amount})
		return payment{Paid: args.Amount}, nil
	})
	healths := worldd.NewComponent[benchedHealth](game, "health", worldd.ServerOnly)
	game.OnOpen("field", func(tx *worldd.Tx) error {
		for i := range space.Length(scriptedEntities) {
			healths.Set(tx, tx.Spawn(space.Vec{X: i % 100 * 1000, Z: i * 10}), benchedHealth{Points: 1, Most: 1000})
		}
		return nil
	})
	game.System(worldd.Act, "heal", func(tx *worldd.Tx) error {
		for entity, health := range healths.All(tx) {
			if health.Points < health.Most {
				health.Points++
				healths.Set(tx, entity, health)
			}
		}
		return nil
	})
	return game
}

// scripts times a command and a system in Go and in TypeScript. The two worlds take turns.
func (b *bench) scripts() error {
	test := &fakeTest{}
	scripted := worldd.NewGameFS(fstest.MapFS{
		"world.toml": {Data: []byte(`rules = "main.ts"` + scriptManifest)},
		"main.ts":    {Data: []byte(benchedScript)},
	})
	var worlds []*worlddtest.World
	for _, game := range []*worldd.Game{declareInGo(), scripted} {
		w := worlddtest.Options{Dir: b.newDir(), ReusesScripts: true}.New(test, game)
		w.Join("alice")
		worlds = append(worlds, w)
	}

	header("On the leader, without the commit", "Go", "TypeScript", "Ratio")
	compare := func(name string, measure func(*worlddtest.World) time.Duration) {
		var inGo, inScript []time.Duration
		for range scriptRounds {
			inGo = append(inGo, measure(worlds[0]))
			inScript = append(inScript, measure(worlds[1]))
		}
		goTime := percentile(inGo, 50).Seconds() * 1e6
		scriptTime := percentile(inScript, 50).Seconds() * 1e6
		row(name, fmt.Sprintf("%.1f µs", goTime), fmt.Sprintf("%.1f µs", scriptTime), fmt.Sprintf("%.2f", scriptTime/goTime))
	}
	compare("A small command", timeClaims)
	compare("A system that changes 10,000 entities", timeHealing)
	for _, cleanup := range slices.Backward(test.cleanups) {
		cleanup()
	}
	return test.err
}

// timeClaims returns the mean time of the command, with its arguments and its result as JSON.
func timeClaims(w *worlddtest.World) (each time.Duration) {
	w.Do(func(tx *worldd.Tx) {
		inv := (*sim.Invocation)(tx)
		began := time.Now()
		for range callsInRound {
			_, err := json.Marshal(inv.CallCommand("claim", "alice", `{"amount":5}`))
			inv.Must(err)
		}
		each = time.Since(began) / callsInRound
	})
	return each
}

// timeHealing returns the time of one run of the system.
func timeHealing(w *worlddtest.World) (took time.Duration) {
	w.Do(func(tx *worldd.Tx) {
		inv := (*sim.Invocation)(tx)
		tx.In("field", func() {
			began := time.Now()
			inv.Must(inv.Rules().System("heal").Run(inv))
			took = time.Since(began)
		})
	})
	return took
}

package realm

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/match"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func TestSlayingTheKingWinsTheCrypt(t *testing.T) {
	// Commands are called by name, so those of another game's modules will do.
	other := worldd.NewGame("")
	matches := match.Add(other, nil)
	fights := combat.Add(other, gear.Add(other))

	w := worlddtest.New(t, edited(t, "mobs.toml", "health = 520", "health = 1"))
	players := []*worlddtest.Player{w.Join("ann"), w.Join("bob")}
	crypt := match.Ref{Queue: "crypt"}
	for _, p := range players {
		if _, err := worlddtest.Call(p, matches.Join, crypt); err != nil {
			t.Fatal(err)
		}
	}
	w.Advance(time.Second)
	for _, p := range players {
		if _, err := worlddtest.Call(p, matches.Accept, struct{}{}); err != nil {
			t.Fatal(err)
		}
	}
	w.Advance(3 * time.Second)

	var king worldd.Entity
	w.Do(func(tx *worldd.Tx) {
		ann := players[0].Entity
		tx.In(tx.ZoneOf(ann), func() {
			for spawn := range tx.Objects("spawn") {
				if strings.Contains(string(spawn.Properties), "barrow_king") {
					king = slices.Collect(tx.Near(spawn.Position, space.Metre))[0]
					tx.Teleport(ann, spawn.Position)
				}
			}
		})
	})
	if _, err := worlddtest.Call(players[0], fights.Use, combat.Order{Ability: "strike", Target: king}); err != nil {
		t.Fatal(err)
	}
	w.Step(2)
	for _, p := range players {
		if standing, err := worlddtest.Ask(p, matches.Rating, crypt); standing.Rating != 1016 {
			t.Error(p.Account, standing, err)
		}
	}
}

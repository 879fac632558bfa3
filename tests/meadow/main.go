// Command meadow is a game with a map, for the tests of the SDKs.
package main

import (
	"embed"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

//go:embed world.toml meadow.tmj
var files embed.FS

type (
	none struct{}
	// mood is the value of the component "mood".
	mood struct {
		Words []string `json:"words"`
	}
	// speech is the payload of the notice "said".
	speech struct {
		From worldd.Entity `json:"from"`
		Text string        `json:"text"`
	}
)

func main() {
	game := worldd.NewGameFS(files)
	names := worldd.NewComponent[string](game, "name", worldd.Nearby)
	moods := worldd.NewComponent[mood](game, "mood", worldd.Nearby)
	said := worldd.NewNotice[speech](game, "said")
	game.OnJoin(func(tx *worldd.Tx) error {
		names.Set(tx, tx.Player(), tx.Account())
		said.Send(tx, worldd.ToPlayer(tx.Account()), speech{tx.Player(), "welcome"})
		return nil
	})

	worldd.NewCommand(game, "earn", func(tx *worldd.Tx, amount int64) (int64, error) {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: amount})
		return tx.Balance(tx.Account(), "gold"), nil
	})
	worldd.NewCommand(game, "say", func(tx *worldd.Tx, text string) (none, error) {
		if text == "" {
			return none{}, worldd.Refuse("silent", "say something")
		}
		said.Send(tx, worldd.ToPlayer(tx.Account()), speech{tx.Player(), text})
		return none{}, nil
	})
	worldd.NewCommand(game, "feel", func(tx *worldd.Tx, words []string) (none, error) {
		if len(words) == 0 {
			moods.Remove(tx, tx.Player())
		} else {
			moods.Set(tx, tx.Player(), mood{words})
		}
		return none{}, nil
	})
	worldd.NewCommand(game, "build", func(tx *worldd.Tx, at space.Vec) (worldd.Entity, error) {
		return tx.Build(at, worldd.Blueprint{Kind: "hut", Width: 2, Depth: 2}), nil
	})
	addBoards(game)
	addClubs(game)
	worldd.Main(game)
}

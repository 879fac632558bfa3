// Command arena is a game for the end-to-end tests.
package main

import (
	"os"
	"strconv"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

type none struct{}

// gem lies in the world until somebody stores it.
type gem struct{ Serial int32 }

func main() {
	game := worldd.NewGame(`
		name = "arena"
		start = "west"
		[currencies.gold]
		[items.gem]
		[zones.west]
		min = [0, 0]
		max = [50, 50]
		[zones.east]
		min = [50, 0]
		max = [100, 50]
	`)
	// Setting ARENA_PRIZE simulates another release of the game, whose timers pay a different amount.
	prize, err := strconv.ParseInt(os.Getenv("ARENA_PRIZE"), 10, 64)
	if err != nil {
		prize = 1
	}
	gems := worldd.NewComponent[gem](game, "gem", worldd.Nearby)
	game.OnOpen("west", func(tx *worldd.Tx) error {
		for i := range int32(300) {
			e := tx.Spawn(space.Metres(int(i%50), 0, 25))
			gems.Set(tx, e, gem{i})
			tx.SetSpeed(e, 100*space.Metre, 0)
		}
		return nil
	})

	// Gems and players race from end to end, so some are always crossing the seam between the zones.
	all := worldd.NewQuery(game)
	game.System(worldd.Think, "race", func(tx *worldd.Tx) error {
		for e := range all.All(tx) {
			if tx.Velocity(e) == (space.Vec{}) {
				half := int(tx.Position(e).X / (50 * space.Metre)) // 0 in the west and 1 in the east
				tx.WalkTo(e, space.Metres(99*(1-half), 0, 25))
			}
		}
		return nil
	})
	worldd.NewCommand(game, "store", func(tx *worldd.Tx, e worldd.Entity) (none, error) {
		g, _ := gems.Get(tx, e)
		tx.Despawn(e)
		tx.Do(worldd.CreateItem{To: tx.Account(), Kind: "gem", Attrs: g})
		tx.SetSpeed(tx.Player(), 100*space.Metre, 0)
		return none{}, nil
	})

	pay := worldd.NewTimer(game, "pay", func(tx *worldd.Tx, _ none) error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: prize})
		return nil
	})
	worldd.NewCommand(game, "promise", func(tx *worldd.Tx, millis []int64) (none, error) {
		for i, after := range millis {
			pay.Set(tx, strconv.Itoa(i), time.Duration(after)*time.Millisecond, none{})
		}
		return none{}, nil
	})
	worldd.NewCommand(game, "earn", func(tx *worldd.Tx, _ none) (int64, error) {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: 1})
		return tx.Balance(tx.Account(), "gold"), nil
	})

	// These two commands are faulty on purpose.
	worldd.NewCommand(game, "panic", func(tx *worldd.Tx, _ none) (none, error) {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: 1000})
		panic("the handler's secret")
	})
	worldd.NewCommand(game, "hang", func(*worldd.Tx, none) (none, error) { select {} })
	worldd.Main(game)
}

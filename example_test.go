package worldd_test

import (
	"time"

	"github.com/worlddb/worldd"
)

// A studio's own binary has the stock one's command line, and its own rules.
func Example() {
	game := worldd.NewGame(`
		name = "skyport"
		[currencies.credits]
	`)
	interest := worldd.NewTimer(game, "interest", func(tx *worldd.Tx, percent int64) error {
		if earned := tx.Balance(tx.Account(), "credits") / 100 * percent; earned > 0 {
			tx.Do(worldd.Mint{To: tx.Account(), Currency: "credits", Amount: earned})
		}
		tx.Again(24 * time.Hour)
		return nil
	})
	worldd.NewCommand(game, "open_savings", func(tx *worldd.Tx, _ struct{}) (struct{}, error) {
		tx.Once("savings:" + tx.Account())
		tx.Do(worldd.Burn{From: tx.Account(), Currency: "credits", Amount: 10})
		interest.Set(tx, "", 24*time.Hour, 2)
		return struct{}{}, nil
	})
	worldd.Main(game)
}

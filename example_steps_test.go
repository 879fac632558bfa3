package worldd_test

import (
	"fmt"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

// exampleT lets an example use a test's world.
type exampleT struct{ cleanUp func() }

func (*exampleT) Helper()                           {}
func (*exampleT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (*exampleT) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (t *exampleT) Cleanup(fn func())               { t.cleanUp = fn }

// A later release of a game gives each account a present, once.
func ExampleGame_OnDeployAccounts() {
	const manifest = `
		name = "skyport"
		[currencies.credits]
	`
	t := &exampleT{}
	w := worlddtest.New(t, worldd.NewGame(manifest))
	defer t.cleanUp()
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.CreateAccount{Account: "ada"}) })
	w.Hibernate("ada")

	next := worldd.NewGame(manifest)
	next.OnDeployAccounts("anniversary", func(tx *worldd.Tx) error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "credits", Amount: 100})
		return nil
	})
	for range 2 {
		w.Deploy(next)
		w.Step(1)
	}
	w.Do(func(tx *worldd.Tx) { fmt.Println(tx.Balance("ada", "credits")) })
	// Output: 100
}

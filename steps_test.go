package worldd_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

type Points struct{ N int64 }

func give(tx *Tx, account string, gold int64) {
	tx.Do(worldd.Mint{To: account, Currency: "gold", Amount: gold})
}

func createAccounts(w *worlddtest.World, accounts ...string) {
	w.Do(func(tx *Tx) {
		for _, account := range accounts {
			tx.Do(worldd.CreateAccount{Account: account})
		}
	})
}

func expectGold(t *testing.T, w *worlddtest.World, want map[string]int64) {
	t.Helper()
	for account, amount := range want {
		var got int64
		w.Do(func(tx *Tx) { got = tx.Balance(account, "gold") })
		if got != amount {
			t.Errorf("%s has %d gold, want %d", account, got, amount)
		}
	}
}

func expectFailures(t *testing.T, w *worlddtest.World, count int, text string) {
	t.Helper()
	failures := w.Failures()
	if len(failures) != count || count > 0 && !strings.Contains(failures[0].Error(), text) {
		t.Fatalf("got %v, want %d failures with %q", failures, count, text)
	}
}

func TestStepsRunOnceAndInOrderBeforeAnyCaller(t *testing.T) {
	var ran []string
	note := func(name string) func(*Tx) error {
		return func(tx *Tx) error {
			ran = append(ran, name+":"+string(tx.Zone()))
			return nil
		}
	}
	release := func(steps ...string) *worldd.Game {
		game := worldd.NewGame(manifest)
		game.OnDeployAccounts("nobody yet", note("an account"))
		game.OnDeployZone("well", "east", note("well"))
		game.OnOpen("east", note("open"))
		for _, name := range steps {
			game.OnDeploy(name, note(name))
		}
		return game
	}
	w := worlddtest.New(t, release("b"))
	createAccounts(w, "alice")
	w.Deploy(release("z", "b", "a"))
	if got := strings.Join(ran, " "); got != "open:east well:east b: z: a:" {
		t.Fatal(got)
	}

	ran = nil
	w.Checkpoint()
	w.Deploy(release())
	w.Deploy(release("z", "b", "a"))
	w.Step(1)
	if ran != nil {
		t.Fatal(ran)
	}
}

func TestAFailedVisitBlocksLaterStepsAndIsRetried(t *testing.T) {
	release := func(broken string) *worldd.Game {
		game := worldd.NewGame(manifest)
		game.OnDeployAccounts("gift", func(tx *Tx) error {
			give(tx, tx.Account(), 1)
			if tx.Account() == broken {
				return errors.New("a bug")
			}
			return nil
		})
		game.OnDeploy("after", func(tx *Tx) error {
			give(tx, "a", 10)
			return nil
		})
		return game
	}
	w := worlddtest.New(t, worldd.NewGame(manifest))
	createAccounts(w, "a", "b", "c", "d", "e")
	w.Hibernate("a", "d", "e")
	w.Checkpoint()
	w.Deploy(release("c"))
	w.Step(1)
	expectFailures(t, w, 1, "the deploy step gift failed: a bug")
	w.Skip(time.Second)
	expectFailures(t, w, 1, "a bug")
	w.Skip(time.Second)
	expectFailures(t, w, 0, "")
	w.Skip(time.Second)
	expectFailures(t, w, 1, "a bug")
	expectGold(t, w, map[string]int64{"a": 1, "b": 1, "c": 0})

	createAccounts(w, "aa", "dd")
	w.Do(func(tx *Tx) { tx.Do(worldd.DeleteAccount{Account: "e"}) })
	w.Deploy(worldd.NewGame(manifest)) // a rollback, during which the walk keeps its place
	createAccounts(w, "f")
	w.Checkpoint()
	w.Deploy(release(""))
	w.Step(1)
	expectGold(t, w, map[string]int64{"a": 11, "aa": 0, "b": 1, "c": 1, "d": 1, "dd": 0, "f": 0})
}

func TestAPlainStepThatIsRefusedIsUndoneAndRetried(t *testing.T) {
	game := worldd.NewGame(manifest)
	game.OnDeploy("fund", func(tx *Tx) error {
		tx.Do(worldd.CreateAccount{Account: "bank"})
		give(tx, "founder", 5)
		return nil
	})
	w := worlddtest.New(t, game)
	w.Step(1)
	expectFailures(t, w, 1, "there is no account founder")
	createAccounts(w, "founder")
	w.Skip(time.Second)
	expectGold(t, w, map[string]int64{"bank": 0, "founder": 5})
}

func TestAWalkConvertsAFrozenAccount(t *testing.T) {
	w := worlddtest.New(t, worldd.NewGame(manifest))
	createAccounts(w, "a")
	w.Do(func(tx *Tx) {
		give(tx, "a", 10)
		tx.Do(worldd.Freeze{Account: "a"})
		tx.Do(worldd.CreateAccount{Account: "shop", System: true})
	})
	game := worldd.NewGame(manifest)
	game.OnDeployAccounts("tax", func(tx *Tx) error {
		if !tx.IsSystem(tx.Account()) {
			tx.Do(worldd.Burn{From: tx.Account(), Currency: "gold", Amount: 3})
		}
		return nil
	})
	w.Deploy(game)
	w.Step(1)
	expectGold(t, w, map[string]int64{"a": 7})
}

func TestAWalkOverRowsPassesTheRowsThatItMakes(t *testing.T) {
	const rows = 1100 // more than one page of a walk, and one step of an index
	game := worldd.NewGame(manifest)
	points := worldd.NewTable[Points](game, "points")
	w := worlddtest.New(t, game)
	w.Do(func(tx *Tx) {
		for i := range rows {
			points.Put(tx, fmt.Sprint(i), Points{N: int64(i)})
		}
	})

	game = worldd.NewGame(manifest)
	points = worldd.NewTable[Points](game, "points")
	top := worldd.NewIndex(points, "top", "-n")
	game.OnDeploy("needs the new index", func(tx *Tx) error {
		points.Put(tx, "count", Points{N: top.Count(tx)})
		return nil
	})
	points.OnDeployRows("new keys", func(tx *Tx, row worldd.Row[Points]) error {
		points.Delete(tx, row.Key)
		points.Put(tx, "v2:"+row.Key, Points{N: 2 * row.Value.N})
		return nil
	})
	w.Deploy(game)
	w.Step(1)
	w.Do(func(tx *Tx) {
		last, _ := points.Get(tx, fmt.Sprint("v2:", rows-1))
		count, _ := points.Get(tx, "v2:count")
		if points.Count(tx) != rows+1 || last.N != 2*(rows-1) || count.N != 2*rows {
			t.Errorf("%d rows, with %v and %v", points.Count(tx), last, count)
		}
	})
}

func TestAWalkCannotChangeWhatItWalks(t *testing.T) {
	w := worlddtest.New(t, worldd.NewGame(manifest))
	createAccounts(w, "a")
	game := worldd.NewGame(manifest)
	game.OnDeployAccounts("same", func(*Tx) error { return nil })
	w.Deploy(game)

	game = worldd.NewGame(manifest)
	game.OnDeploy("same", func(*Tx) error { return nil })
	w.Deploy(game)
	w.Step(1)
	expectFailures(t, w, 1, "give it another name")
}

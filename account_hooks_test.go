package worldd_test

import (
	"errors"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

func TestAFreezeRunsEachHookOnceAndNoHookPreventsIt(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	game.OnFreeze(func(tx *worldd.Tx) error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: 100})
		return errors.New("a bug")
	})
	game.OnFreeze(func(tx *worldd.Tx) error {
		tx.Do(worldd.Mint{To: tx.Account(), Currency: "gold", Amount: 1})
		return nil
	})
	w := worlddtest.New(t, game)
	w.Join("ann")
	w.Do(func(tx *worldd.Tx) {
		result := tx.Do(worldd.Freeze{Account: "ann"})
		tx.Do(worldd.Freeze{Account: "ann"})
		if gold := tx.Balance("ann", "gold"); gold != 1 || !tx.IsFrozen("ann") || result.Amount != 0 {
			t.Errorf("ann has %d gold, and the result is %+v", gold, result)
		}
	})
	if failures := w.Failures(); len(failures) != 1 {
		t.Fatalf("the failures are %v", failures)
	}
}

func TestCapsAreIgnoredOnlyWithinTheFunction(t *testing.T) {
	w := worlddtest.New(t, worldd.NewGame("name = 'caps'\ncurrencies.gold.max = 10"))
	w.Do(func(tx *worldd.Tx) {
		mint := func() { tx.Do(worldd.Mint{To: "ann", Currency: "gold", Amount: 11}) }
		tx.Do(worldd.CreateAccount{Account: "ann"})
		tx.IgnoreCaps(mint)
		_ = tx.Try(func() error {
			tx.IgnoreCaps(func() { tx.Balance("nobody", "gold") })
			return nil
		})
		err := tx.Try(func() error {
			mint()
			return nil
		})
		if worlddtest.Code(err) != "over_cap" || tx.Balance("ann", "gold") != 11 {
			t.Errorf("got %v", err)
		}
	})
}

func TestAReservedAccountCannotPlayOrBeDeleted(t *testing.T) {
	game := worldd.NewGame(readingManifest)
	game.Reserve("house")
	w := worlddtest.New(t, game)
	if _, err := w.TryJoin("house", "", 0); worlddtest.Code(err) != "not_allowed" {
		t.Errorf("joining gave %v", err)
	}
	w.Do(func(tx *worldd.Tx) {
		err := tx.Try(func() error {
			tx.Do(worldd.DeleteAccount{Account: "house"})
			return nil
		})
		if worlddtest.Code(err) != "not_allowed" || !tx.Exists("house") {
			t.Errorf("deleting gave %v", err)
		}
	})
}

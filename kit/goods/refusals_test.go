package goods_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
)

func TestAShortageNamesItsCause(t *testing.T) {
	g := worldd.NewGame("name = 'test'\ncurrencies = {old_gold = {}}")
	r := rules.Of(g)
	check := worldd.NewCommand(g, "check", func(tx *worldd.Tx, due [2]int64) (struct{}, error) {
		return struct{}{}, goods.CheckFunds(tx, r, "old_gold", due[0], due[1])
	})
	w := worlddtest.New(t, g)
	w.Do(func(tx *worldd.Tx) {
		tx.Do(worldd.CreateAccount{Account: "a"})
		tx.Do(worldd.Mint{To: "a", Currency: "old_gold", Amount: 41})
	})
	for due, want := range map[[2]int64]string{
		{40, 1}:             "<nil>",
		{300, 1}:            "you need 300 old gold, and have only 41",
		{41, 1}:             "you have the 41 old gold, but not the fee of 1 on top of it",
		{0, 50}:             "you need 50 old gold for the fee, and have only 41",
		{41, math.MaxInt64}: "you have the 41 old gold, but not the fee of 9223372036854775807 on top of it",
	} {
		_, err := worlddtest.CallAs(w, "a", check, due)
		if fmt.Sprint(err) != want || err != nil && worlddtest.Code(err) != "insufficient_funds" {
			t.Errorf("%v gave %v (%s)", due, err, worlddtest.Code(err))
		}
	}

	var err error
	w.Do(func(tx *worldd.Tx) {
		_, err = goods.Find(tx, "a", goods.Pick{Money: []goods.Money{{Currency: "old_gold", Amount: 300}}})
	})
	if fmt.Sprint(err) != "you need 300 old gold, and have only 41" {
		t.Errorf("Find gave %v", err)
	}
}

package recovery_test

import (
	"testing"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// settle commits an op as a handler does within IgnoreCaps.
func settle(t *testing.T, n *nodetest.Node, op string) {
	t.Helper()
	parsed, err := new(request.Parser).ParseOp(op)
	must(t, err)
	must(t, n.Run("deal", "worldd", func(_ *sim.Sim, tx *world.Txn) error {
		tx.SetIgnoresCaps(true)
		_, err := tx.RunOp(&parsed)
		return err
	}))
}

func TestALineRepeatsAPaymentThatIgnoredTheCap(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		settle(t, n, `{"op":"mint","to":"a","currency":"gold","amount":3000000}`)
		settle(t, n, `{"op":"transfer","from":"a","to":"b","currency":"gold","amount":1500000}`)
		n.Do("hold", `{"op":"hold","hold":"h","from":"a","currency":"gold","amount":5,"expires_in":3600}`)
		n.Do("release", `{"op":"release","hold":"h","from":"a"}`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectWealth(t, "a gold 1500000; b gold 1500000")
}

func TestALineThatKeptWithinTheCapStillDoes(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) { n.Do("earn", fiveGold) })
	r.Do("since", `{"op":"mint","to":"a","currency":"gold","amount":1000000}`)
	expectRefusals(t, submit(t, r.Node, r.disk, restorelist.LeftOutFile), "over_cap")
}

func TestARevertAndItsLineReturnMoneyBeyondTheCap(t *testing.T) {
	r := leaveOut(t, "", func(n *nodetest.Node) {
		settle(t, n, `{"op":"mint","to":"a","currency":"gold","amount":3000000}`)
		settle(t, n, `{"op":"transfer","from":"a","to":"b","currency":"gold","amount":1500000}`)
		mustRevert(t, n, `"seqs":[%d]`, n.Seq())
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectOriginal(t)
	r.expectWealth(t, "a gold 3000000")
}

func TestALineRepeatsAMoveThatToppedUp(t *testing.T) {
	const potions = `{"op":"create_item","to":"a","kind":"potion","quantity":30},` +
		`{"op":"create_item","to":"b","kind":"potion","quantity":17}`
	r := leaveOut(t, potions, func(n *nodetest.Node) {
		n.Do("move", `{"op":"move_item","from":"a","to":"b","kind":"potion","quantity":25,"top_up":true}`)
		n.Do("tidy", `{"op":"move_item","from":"b","to":"b","item":1,"top_up":true}`)
	})
	mustSubmit(t, r.Node, r.disk, restorelist.LeftOutFile)
	r.expectOriginal(t)
}

package api

import (
	"errors"
	"fmt"
	"testing"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

func TestRevertListsTheOncesOfHandlersAsReceipts(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	pay, err := new(request.Parser).ParseOp(mint)
	must(t, err)
	must(t, r.node.Run("buy", "player/alice", func(_ *sim.Sim, tx *world.Txn) error {
		before := tx.UseOnce("purchase:r1")
		_, err := tx.RunOp(&pay)
		return errors.Join(before, err, tx.UseOnce("bonus:alice"))
	}))
	seq := r.node.Seq()
	plan := decode[revert.Plan](t, r.expect("POST /v1/revert", fmt.Sprintf(`{"seqs":[%d]}`, seq), 200))
	if want := fmt.Sprintf(
		"[{%d purchase:r1} {%[1]d bonus:alice}]",
		seq,
	); fmt.Sprint(plan.Receipts) != want ||
		plan.Transactions != 1 {
		t.Errorf("got %+v, want the receipts %s", plan, want)
	}
}

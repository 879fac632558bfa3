package engine_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/world"
)

func TestABusyDeletionHookDoesNotStopADeletionInParts(t *testing.T) {
	const writesInHook = 5000 // more than one part may do
	runs := 0
	rules := sim.NewRules(nil)
	rules.AddHook(sim.Hook{Moment: sim.OnDelete}, func(inv *sim.Invocation) error {
		runs++
		for range writesInHook {
			inv.Do(`{"op":"put_doc","account":"a","name":"note","value":1}`)
		}
		return nil
	})
	config := nodetest.Config(simdisk.New())
	config.Game = rules
	config.SegmentBytes = 16 << 20
	config.StallTimeout = time.Minute
	n := nodetest.Start(t, config)
	n.Do("account", `{"op":"create_account","account":"a"}`)
	n.Do("swords", `{"op":"create_item","to":"a","kind":"sword","quantity":%d}`, world.MaxEvents)

	n.Do("erase", `{"op":"delete_account","account":"a"}`)
	if len(n.Accounts()) > 0 || runs == 0 {
		t.Errorf("%d accounts are left after %d runs of the hook", len(n.Accounts()), runs)
	}
}

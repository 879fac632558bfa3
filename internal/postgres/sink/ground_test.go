package sink_test

import (
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

func TestEditsAndStructuresReachSQLAlsoThroughAGap(t *testing.T) {
	r := newTown(t)
	r.forget()
	r.start(true)
	change := func(x int) {
		must(t, r.Epoch().Run("test", "test", func(s *sim.Sim, txn *world.Txn) error {
			return s.Run(txn, "test", func(core *sim.Invocation) error {
				tx := (*worldd.Tx)(core)
				tx.SetCell(space.Metres(0, 0, 0), worldd.Cell{Kind: "it's", Height: space.Length(x)})
				tx.SetCell(space.Metres(x, 0, 1), worldd.Cell{Kind: "pit", Wall: true})
				tx.RestoreCell(space.Metres(x-1, 0, 1))
				if old, _ := tx.StructureAt(space.Metres(x, 0, 4)); old != 0 {
					tx.Despawn(old)
				}
				tx.Build(space.Metres(x, 0, 4), worldd.Blueprint{Kind: "hut", Width: 2, Depth: 3})
				return nil
			})
		}))
	}
	expect := func(structure string, edits ...string) {
		t.Helper()
		r.AwaitSQL()
		r.Expect("SELECT x, z, kind, height, wall FROM worldd.terrain_edits ORDER BY 1", edits...)
		r.Expect("SELECT kind, x, z, width, depth, wall FROM worldd.structures", structure)
	}
	change(1)
	expect("hut|1|4|2|3|t", "0|0|it's|1|f", "1|1|pit|0|t")
	change(2)
	expect("hut|2|4|2|3|t", "0|0|it's|2|f", "2|1|pit|0|t")
	r.start(false)
	change(3)
	r.play(300)
	r.MustCheckpoint()
	r.start(true)
	r.AwaitSleepersInVault()
	expect("hut|3|4|2|3|t", "0|0|it's|3|f", "3|1|pit|0|t")
	r.Expect("SELECT count(*) FROM worldd.gaps", "1")
}

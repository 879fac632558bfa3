package mobs_test

import (
	"slices"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
)

func TestAMobOnItsWayHomeTakesNoHarm(t *testing.T) {
	r := newRig(t)
	r.place(38, 20)
	r.Expect(r.use("jab", r.wolf), "")
	r.Advance(3 * time.Second)
	r.place(45, 20)
	r.Advance(time.Second / 2)
	r.place(38, 20)
	r.Expect(r.use("shot", r.wolf), "it is on its way home")
	r.Expect(r.health(r.wolf), 29)
	r.Advance(5 * time.Second)
	r.Expect(r.health(r.wolf), 30)
	r.Expect(r.use("shot", r.wolf), "")
	r.Expect(r.health(r.wolf), 0)
}

func TestAMobIsHarmedOnlyFromWhereItCouldStrikeBack(t *testing.T) {
	ledge := worldd.Cell{Height: 600 * space.Millimetre}
	for name, c := range map[string]struct {
		changes []string
		ledge   [][2]int
		x, z    int
		want    string
	}{
		"in the open":      {x: 30, z: 20},
		"beyond the leash": {x: 41, z: 20, want: "you are too far from its home"},
		"on a rock":        {ledge: [][2]int{{30, 20}}, x: 30, z: 20, want: "it cannot reach you"},
		"on a near rock":   {ledge: [][2]int{{21, 20}}, x: 21, z: 20},
		"behind a ledge":   {ledge: [][2]int{{28, 19}, {28, 20}, {28, 21}}, x: 30, z: 20},
		"at the edge":      {ledge: [][2]int{{19, 29}, {20, 28}, {21, 29}}, x: 20, z: 29, want: "it cannot reach you"},
		"across a gap":     {x: 20, z: 35, want: "it cannot reach you"},
		"from a turret":    {changes: []string{"speed = 5", "speed = 0"}, x: 25, z: 20, want: "it cannot reach you"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.changes...)
			r.Do(func(tx *Tx) {
				for _, cell := range c.ledge {
					tx.SetCell(space.Metres(cell[0], 0, cell[1]), ledge)
				}
			})
			r.place(c.x, c.z)
			r.Expect(r.use("shot", r.wolf), c.want)
			r.Expect(r.health(r.wolf) == 30, c.want != "")
		})
	}
}

func TestQuickBlowsDoNotSilenceAMobThatCasts(t *testing.T) {
	r := newRig(t, "cooldown = 1}", "cast = 1}")
	r.place(21, 20)
	for range 6 {
		r.use("jab", r.wolf)
		r.Advance(time.Second / 2)
	}
	r.Expect(r.health(r.ann.Entity), 95)
}

func TestAMobThatCannotWalkLeavesTheOthersThinking(t *testing.T) {
	r := newRig(t, `"wolf"}]`, `"wolf"}, {"name": "count", "value": 6}]`)
	wolves := r.wolves()
	r.place(30, 20)
	for _, wolf := range wolves {
		r.use("jab", wolf)
		r.Do(func(tx *Tx) { tx.Teleport(wolf, space.Metres(20, 0, 20)) })
		if wolf == wolves[0] {
			r.Do(func(tx *Tx) { tx.Attach(wolf, tx.Spawn(space.Metres(20, 0, 20)), space.Vec{}) })
		}
		r.Advance(time.Second / 2)
	}
	r.Advance(3 * time.Second)
	r.Do(func(tx *Tx) {
		for _, wolf := range wolves {
			r.Expect(tx.InRange(wolf, r.ann.Entity, 2*space.Metre), wolf != wolves[0])
		}
	})
	r.Expect(r.Failures(), "[]")
}

func TestAMobThatIsBuiltOverFindsAnotherHome(t *testing.T) {
	r := newRig(t, `"x": 20, "y": 20`, `"x": 10, "y": 10, "width": 16, "height": 16`)
	r.Do(func(tx *Tx) {
		tx.Build(tx.Position(r.wolf).Sub(space.Metres(1, 0, 1)), worldd.Blueprint{Kind: "hut", Width: 3, Depth: 3})
	})
	for range 60 {
		if wolves := r.wolves(); len(wolves) == 1 && !slices.Contains(wolves, r.wolf) {
			r.Do(func(tx *Tx) { r.Expect(tx.Cell(tx.Position(wolves[0])).Wall, false) })
			return
		}
		r.Advance(time.Second)
	}
	t.Fatal("it is still under the hut")
}

func TestLootIsTakenInSightMergesAndCountsOnce(t *testing.T) {
	r := newRig(t)
	take := func() error {
		_, err := worlddtest.Call(r.ann, r.mobs.Take, mobs.Corpse{Corpse: r.wolf})
		return err
	}
	r.place(30, 20)
	r.use("shot", r.wolf)
	r.Expect(take(), "you must be within 4 m of the loot")
	r.place(23, 20)
	r.Do(func(tx *Tx) {
		tx.SetCell(space.Metres(21, 0, 20), worldd.Cell{Wall: true})
		tx.Do(worldd.CreateItem{To: "ann", Kind: "pelt"})
		tx.Do(worldd.UpdateContainer{Holder: "ann", Capacity: new(int64(1))})
	})
	r.Expect(take(), "a wall is in the way")
	r.place(19, 20)
	r.Expect(take(), nil)
	r.Expect(take(), "there is nothing to take")
	r.Expect(r.deeds, "[{kill wolf 1} {loot pelt 2} {loot gold 3}]")
	r.Do(func(tx *Tx) { r.Expect([]any{len(tx.Items("ann")), tx.Count("ann", "pelt")}, "[1 3]") })
}

func TestAMobThatHasRunOutOfManaStillAnswers(t *testing.T) {
	r := newRig(t, "cooldown = 1}", "cooldown = 1, mana = 10}", "{health = 30,", "{health = 30, mana = 10,")
	r.place(21, 20)
	r.use("jab", r.wolf)
	r.Advance(5 * time.Second)
	r.use("jab", r.wolf)
	r.Advance(5 * time.Second)
	if health := r.health(r.ann.Entity); health > 90 {
		t.Fatalf("the wolf bit only once: the player has %d health", health)
	}
}

package worldd_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// middle returns the middle of a cell.
func middle(x, z int) space.Vec {
	return at(x, z).Add(space.Vec{X: space.Metre / 2, Z: space.Metre / 2})
}

func (r *rig) build(x, z, width, depth int) {
	r.Do(func(tx *Tx) { tx.Build(at(x, z), worldd.Blueprint{Kind: "wall", Width: width, Depth: depth}) })
}

func TestACharacterComesBackOnItsOwnSideOfAWall(t *testing.T) {
	r := newRig(t).start()
	ann := r.Join("ann")
	r.build(21, 5, 1, 30)
	r.place(ann, middle(20, 20))
	ann.Leave()
	r.build(11, 10, 10, 25) // the nearest free cell is now beyond the first wall
	r.expectAt(r.Join("ann").Entity, "west", middle(10, 20))
}

func TestACharacterThatIsWalledInGoesToTheSpawnPoint(t *testing.T) {
	r := newRig(t).start()
	ann := r.Join("ann")
	r.place(ann, middle(20, 20))
	r.Do(func(tx *Tx) { tx.Enter(ann.Entity, tx.OpenInstance("crypt")) })
	for _, corner := range [][2]int{{20, 20}, {19, 20}, {21, 20}, {20, 19}, {20, 21}} {
		r.build(corner[0], corner[1], 1, 1)
	}
	r.Do(func(tx *Tx) { tx.ExitInstance(ann.Entity) })
	r.expectAt(ann.Entity, "west", at(50, 50))

	ann.Leave()
	for _, corner := range [][2]int{{50, 50}, {49, 50}, {51, 50}, {50, 49}, {50, 51}} {
		r.build(corner[0], corner[1], 1, 1)
	}
	back := r.Join("ann").Position()
	r.expect("[false true]", func(tx *Tx) any { return []any{tx.Cell(back).Wall, back.Near(at(50, 50), 3*space.Metre)} })
}

func TestNothingStepsFromWallToWall(t *testing.T) {
	r := newRig(t).start()
	r.Join("ann")
	e := r.spawn(middle(20, 20))
	r.build(20, 20, 2, 1)
	r.Do(func(tx *Tx) { tx.Steer(e, east) })
	r.Advance(time.Second)
	r.expect(20_999, func(tx *Tx) any { return int(tx.Position(e).X) })
	r.Do(func(tx *Tx) { tx.Steer(e, north) })
	r.Advance(time.Second)
	r.expect(26_500, func(tx *Tx) any { return int(tx.Position(e).Z) })
}

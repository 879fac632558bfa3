package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// hasGround reports whether a guest in row 6 of the chunks has each chunk near it as the world has it, and none
// that is far away.
func (r *rig) hasGround(g *guest) bool {
	centre := int(r.position(g.entity).X / (16 * space.Metre))
	has := map[int]int{}
	for _, c := range g.Ground().Chunks {
		has[int(c.Corner.X/(16*space.Metre))] = len(c.Cells())
	}
	for x := range 62 {
		at := space.Metres(16*x, 0, 96)
		same := false
		c, _ := g.Cell(at)
		r.do(func(tx *worldd.Tx) { same = tx.Cell(at).Kind == c.Kind })
		if d := max(x-centre, centre-x); d <= 4 && !same || d > 5 && d <= 10 && has[x] != 16 || d > 11 && has[x] != 0 {
			return false
		}
	}
	return true
}

func TestTheGroundFollowsAPlayerThroughLossEditsAndACrash(t *testing.T) {
	seeded(t, 2, 50, func(t *testing.T, r *rig) {
		paint := func(x int) {
			kind := fmt.Sprint(r.rng.Int())
			r.do(func(tx *worldd.Tx) {
				for i := range 16 {
					tx.SetCell(space.Metres(16*x+i%4, 0, 96+i/4), worldd.Cell{Kind: kind})
				}
			})
		}
		for x := range 62 {
			paint(x)
		}
		g := r.joinIn(conditions{delay: 40 * time.Millisecond, loss: 0.2}, "alice", 100, 100)
		for round := range 12 {
			x := min(max(int(r.position(g.entity).X/space.Metre)+[]int{-20, 20, 90, 400, -400}[r.rng.IntN(5)], 1), 980)
			r.do(func(tx *worldd.Tx) { tx.Teleport(g.entity, space.Metres(x, 0, 100)) })
			if round == 6 {
				r.crash(time.Second)
			}
			time.Sleep(time.Duration(r.rng.IntN(200)) * time.Millisecond)
			paint(x / 16)
			r.within(20*time.Second, "the ground", func() bool {
				time.Sleep(100 * time.Millisecond)
				return r.hasGround(g) && g.Ground().Complete
			})
		}
		r.do(func(tx *worldd.Tx) { tx.Enter(g.entity, tx.OpenInstance("crypt")) })
		r.within(10*time.Second, "the crypt's bare ground", func() bool { return len(g.Ground().Chunks) == 0 })
	})
}

func TestAPlayerIsNotDrawnInAWall(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		g := r.joinIn(conditions{delay: 150 * time.Millisecond}, "alice", 100, 100)
		r.do(func(tx *worldd.Tx) {
			tx.Build(space.Metres(103, 0, 90), worldd.Blueprint{Kind: "wall", Width: 1, Depth: 20})
		})
		r.within(time.Second, "the wall", func() bool {
			c, _ := g.Cell(space.Metres(103, 0, 100))
			return c.Wall && c.Built
		})
		g.Steer(space.Vec{X: space.Metre}, space.Vec{})
		for range 200 {
			time.Sleep(10 * time.Millisecond)
			if g.Self().Position.X > 103*space.Metre {
				t.Fatalf("it is drawn at %v", g.Self().Position)
			}
		}
		if x := g.Self().Position.X; x < 102_900 {
			t.Errorf("it has stopped at %d", x)
		}
	})
}

package replica

import (
	"slices"
	"testing"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
)

func TestAWallHoldsThePredictionWhileTheNodeIsSilent(t *testing.T) {
	w := World{rate: 20}
	wall := ground.Encode(slices.Repeat([]ground.Cell{{Wall: true}}, ground.Side*ground.Side))
	w.Ground.CellSize = space.Metre
	w.Ground.Chunks = map[ground.Point]Chunk{{X: 1}: {Data: wall}}
	w.Body.Motion = space.Motion{Position: space.Vec{X: 13_000, Z: 5000}, Velocity: space.Vec{X: 6000}}
	w.predict()
	for at := Millis(600); at <= 3000; at += 100 {
		if x := w.predicted(at).Position.X; x != 15_999 {
			t.Errorf("at %v ms the player is at %d mm", at, x)
		}
	}
}

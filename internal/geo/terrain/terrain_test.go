package terrain

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/worlddb/worldd/space"
)

func random(rng *rand.Rand, limit space.Length) space.Vec {
	part := func() space.Length { return space.Length(rng.Int64N(2*int64(limit)+1) - int64(limit)) }
	return space.Vec{X: part(), Y: part(), Z: part()}
}

func norm(v space.Vec) float64 { return math.Sqrt(float64(v.Dot(v))) }

func TestNoSweepPassesAWall(t *testing.T) {
	// A diamond of walls that touch only at their corners.
	ground := New(space.Metre)
	for i := range 9 {
		for _, sign := range []int{-1, 1} {
			ground.Set(i, sign*(8-i), space.Wall)
			ground.Set(-i, sign*(8-i), space.Wall)
		}
	}
	enclosed := func(p space.Vec) bool {
		return math.Abs(math.Floor(float64(p.X)/1000))+math.Abs(math.Floor(float64(p.Z)/1000)) < 8
	}
	rng := rand.New(rand.NewPCG(4, 0))
	for range 20_000 {
		from := random(rng, 8*space.Metre).Flat()
		to := random(rng, 1<<rng.IntN(29)).Flat()
		if rng.IntN(2) == 0 { // exactly through corners
			from = from.Scale(1, 500).Scale(500, 1)
			to = to.Scale(1, 500).Scale(500, 1)
		}
		if !enclosed(from) {
			continue
		}
		for _, sweep := range []func(from, to space.Vec) (space.Vec, Hit){ground.Walk, ground.Fly} {
			if stop, hit := sweep(
				from,
				to,
			); !enclosed(stop) || (hit == Clear) != (stop == to) ||
				norm(from.Sub(stop))+norm(stop.Sub(to)) > norm(from.Sub(to))+4 {
				t.Fatalf("from %v to %v stops at %v, %v", from, to, stop, hit)
			}
		}
	}
}

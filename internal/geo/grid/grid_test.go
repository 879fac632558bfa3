package grid

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/worlddb/worldd/space"
)

func random(rng *rand.Rand, limit space.Length) space.Vec {
	part := func() space.Length { return space.Length(rng.Int64N(2*int64(limit)+1) - int64(limit)) }
	return space.Vec{X: part(), Y: part(), Z: part()}
}

func TestGridAgreesWithASearchOfEverything(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for _, extent := range []space.Length{0, 100 * space.Metre, space.MaxCoordinate} {
		g := New[int](extent)
		places := map[int]space.Vec{}
		handles := map[int]Handle{}
		for range 1500 {
			id := rng.IntN(300)
			p := random(rng, 200*space.Metre)
			switch _, has := places[id]; {
			case !has:
				handles[id] = g.Insert(id, p)
				places[id] = p
			case rng.IntN(3) == 0:
				g.Remove(handles[id])
				delete(places, id)
			default:
				g.Move(handles[id], p)
				places[id] = p
			}
			centre := random(rng, 200*space.Metre)
			distance := space.Length(rng.Int64N(1 << (14 + rng.IntN(18))))
			var want []int
			for id, p := range places {
				if p.Near(centre, distance) {
					want = append(want, id)
				}
			}
			if got := g.AppendNear(
				nil,
				centre,
				distance,
			); !slices.Equal(
				slices.Sorted(slices.Values(got)),
				slices.Sorted(slices.Values(want)),
			) {
				t.Fatalf("within %d of %v: %v, want %v", distance, centre, got, want)
			}
		}
	}
}

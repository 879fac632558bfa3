package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/geo/grid"
	"github.com/worlddb/worldd/space"
)

// scatter returns a random point in a rectangle whose corner is the origin.
func scatter(rng *rand.Rand, width, depth space.Length) space.Vec {
	return space.Vec{X: space.Length(rng.Int32N(int32(width))), Z: space.Length(rng.Int32N(int32(depth)))}
}

// timeEach runs the functions in turn, and returns each function's median time for one call.
func (b *bench) timeEach(calls int, fns ...func(i int)) (medians []time.Duration) {
	times := make([][]time.Duration, len(fns))
	for range 10 * b.runs {
		for j, fn := range fns {
			began := time.Now()
			for i := range calls {
				fn(i)
			}
			times[j] = append(times[j], time.Since(began)/time.Duration(calls))
		}
	}
	for _, t := range times {
		medians = append(medians, percentile(t, 50))
	}
	return medians
}

// allocations returns the mean number of allocations in a call of fn.
func allocations(fn func(i int)) float64 { return testing.AllocsPerRun(100, func() { fn(1) }) }

// step compares one tick's update of the entities' positions with a bare loop of additions.
func (b *bench) step() error {
	const entities = 10_000
	rng := rand.New(rand.NewPCG(1, 1))
	motions := make([]space.Motion, entities)
	positions := make([]space.Vec, entities)
	bare := make([]space.Vec, entities)
	perTick := make([]space.Vec, entities)
	courses := make([]sim.Trajectory, entities)
	for i := range motions {
		motions[i] = space.Motion{
			Position: scatter(rng, 1000*space.Metre, 500*space.Metre),
			Velocity: scatter(rng, 6*space.Metre, 6*space.Metre),
		}
		courses[i] = sim.NewTrajectory(&motions[i])
		bare[i] = motions[i].Position
		perTick[i] = motions[i].Velocity.Scale(1, 20)
	}

	ours := func(i int) {
		now := 50 * int64(i)
		sim.Step(positions, courses, now, func(i int) space.Vec { return motions[i].At(now) })
	}
	times := b.timeEach(1000, ours, func(int) {
		for i := range bare {
			bare[i] = bare[i].Add(perTick[i])
		}
	})
	runtime.KeepAlive(bare)
	header("Positions of 10,000", "A bare loop of additions", "Ratio", "Allocations")
	row(times[0], times[1], fmt.Sprintf("%.1fx", float64(times[0])/float64(times[1])), allocations(ours))
	return nil
}

// grid times a query of the spatial index for the entities near a point.
func (b *bench) grid() error {
	const entities = 2000
	rng := rand.New(rand.NewPCG(1, 1))
	index := grid.New[int32](1000 * space.Metre)
	points := make([]space.Vec, entities)
	for i := range points {
		points[i] = scatter(rng, 1000*space.Metre, 500*space.Metre)
		index.Insert(int32(i), points[i])
	}

	found := make([]int32, 0, entities)
	total := 0
	queries := 0
	query := func(i int) {
		found = index.AppendNear(found[:0], points[i], 50*space.Metre)
		total += len(found)
		queries++
	}
	took := b.timeEach(entities, query)[0]
	header("A query of 50 m among 2,000", "Found", "Allocations")
	row(took, total/queries, allocations(query))
	return nil
}

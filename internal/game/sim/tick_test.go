package sim

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/worlddb/worldd/space"
)

func TestTheScheduleDoesNotDriftAndBoundsCatchingUp(t *testing.T) {
	start := time.Unix(0, 0)
	p := Schedule{Start: start, Rate: 30}
	now := start
	for range 30 * 3600 {
		due, skipped := p.Next(now)
		now = due.Add(20 * time.Millisecond) // each tick starts late, or takes a while
		if skipped > 0 {
			t.Fatal("a tick was skipped")
		}
	}
	if got := now.Sub(start); got != time.Hour+20*time.Millisecond {
		t.Fatalf("an hour of ticks took %v", got)
	}
	now = now.Add(10 * time.Second)
	var late, lost int64
	for due, skipped := p.Next(now); !due.After(now); due, skipped = p.Next(now) {
		late++
		lost += skipped
	}
	if late != MaxCatchUp || lost != 300-MaxCatchUp {
		t.Fatalf("after a stall, %d ticks ran in a row, and %d were skipped", late, lost)
	}
}

func TestATrajectoryGivesExactlyItsMotionsPositions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	quick := 0
	random := func(limit space.Length) space.Vec {
		part := func() space.Length { return space.Length(rng.Int64N(2*int64(limit)+1) - int64(limit)) }
		return space.Vec{X: part(), Y: part(), Z: part()}
	}
	for range 200_000 {
		m := space.Motion{
			Position: random(space.MaxCoordinate), Velocity: random(space.MaxSpeed >> rng.IntN(20)), Acceleration: random(9),
			StartMillis: rng.Int64N(1 << 40), RampMillis: rng.Int32N(10) / 9, ForMillis: rng.Int32N(2) * rng.Int32N(9000),
		}
		now := m.StartMillis + rng.Int64N(1<<rng.IntN(26))
		got := make([]space.Vec, 1)
		quick++
		Step(got, []Trajectory{NewTrajectory(&m)}, now, func(int) space.Vec {
			quick--
			return m.At(now)
		})
		if got[0] != m.At(now) {
			t.Fatalf("%+v at %d: %v, want %v", m, now, got[0], m.At(now))
		}
	}
	if quick < 100_000 {
		t.Fatalf("only %d took the quick way", quick)
	}
}

package sim

import (
	"testing"
	"time"
)

func TestThePaceDoesNotDriftAndBoundsCatchingUp(t *testing.T) {
	start := time.Unix(0, 0)
	p, now := Pace{Start: start, Rate: 30}, start
	for range 30 * 3600 {
		due, skipped := p.Next(now)
		if now = due.Add(20 * time.Millisecond); skipped > 0 { // each is late, and takes its time
			t.Fatal("a tick was skipped")
		}
	}
	if got := now.Sub(start); got != time.Hour+20*time.Millisecond {
		t.Fatalf("an hour of ticks took %v", got)
	}
	now = now.Add(10 * time.Second)
	var late, lost int64
	for due, skipped := p.Next(now); !due.After(now); due, skipped = p.Next(now) {
		late, lost = late+1, lost+skipped
	}
	if late != MaxCatchUp || lost != 300-MaxCatchUp {
		t.Fatalf("after a stall, %d ticks ran in a row, and %d were skipped", late, lost)
	}
}

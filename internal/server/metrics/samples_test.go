package metrics

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestTheRingKeepsTheLatest(t *testing.T) {
	var ring Samples
	ring.Add(Sample{Millis: 1000})
	held := ring.After(0)
	for i := range int64(3*maxSamples - 1) {
		ring.Add(Sample{Millis: 1000 * (i + 2)})
	}
	const last = 3 * maxSamples * 1000
	for after, want := range map[int64]int{0: maxSamples, last - 2001: 3, last - 2000: 2, last: 0} {
		if got := ring.After(after); len(got) != want || want > 0 && got[want-1].Millis != last {
			t.Errorf("after %d there are %d samples, want the last %d", after, len(got), want)
		}
	}
	if held[0].Millis != 1000 {
		t.Errorf("a sample changed under its reader: %+v", held[0])
	}
	ring.Add(Sample{Millis: 5, Seq: 7})
	if got := ring.After(last); len(got) != 1 || got[0].Seq != 7 {
		t.Errorf("a reader misses the sample after the clock was set back: %+v", got)
	}
}

func TestATallyBeginsAgain(t *testing.T) {
	var passedOn float64
	tally := Tally{Histogram: prometheus.ObserverFunc(func(seconds float64) { passedOn += seconds })}
	for _, seconds := range []float64{1, 4, 2} {
		tally.Observe(seconds)
	}
	if first, second := tally.Take(), tally.Take(); first != (Timing{3, 7, 4}) || second != (Timing{}) || passedOn != 7 {
		t.Errorf("took %+v and then %+v, and the histogram has %g", first, second, passedOn)
	}
}

package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// SampleInterval is the time between a node's samples.
const SampleInterval = time.Second

// maxSamples is how many samples a node keeps, which is an hour of them.
const maxSamples = 3600

// Sample is what a node saw at one moment, and in the Span before it.
type Sample struct {
	Millis int64 // Unix time
	Span   time.Duration

	Seq, Events       uint64
	Players, Entities int64
	// Supply is the total of each currency. Samples share the map, so it must not be changed.
	Supply map[string]int64
	// Only a leader fills these in.
	Transactions   uint64
	Ticks, Commits Timing

	// SinkKnown says whether SinkLagSeconds has a value.
	SinkKnown      bool
	SinkLagSeconds float64
}

// Samples holds a node's latest samples. Its zero value is empty, and it is safe for concurrent use.
type Samples struct {
	mu   sync.Mutex
	kept []Sample
}

// Add appends a sample, and drops the oldest sample if there are too many.
func (s *Samples) Add(sample Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.kept) > 0 {
		last := s.kept[len(s.kept)-1]
		// Readers use the time as a cursor, so it must rise even if the clock is set back.
		sample.Millis = max(sample.Millis, last.Millis+1)
		if maps.Equal(sample.Supply, last.Supply) {
			sample.Supply = last.Supply
		}
	}
	if len(s.kept) == maxSamples {
		s.kept = s.kept[1:]
	}
	s.kept = append(s.kept, sample)
}

// After returns the samples that are later than a time, oldest first. The caller must not change them.
func (s *Samples) After(millis int64) []Sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, found := slices.BinarySearchFunc(s.kept, millis, func(sample Sample, millis int64) int {
		return cmp.Compare(sample.Millis, millis)
	})
	if found {
		first++
	}
	return slices.Clip(s.kept[first:]) // this needs no copy, since Add writes only beyond these elements
}

// Timing sums up a number of durations.
type Timing struct {
	Count                    int64
	TotalSeconds, MaxSeconds float64
}

// Tally wraps a histogram, and also sums up the durations since the last sample. The histogram's buckets alone cannot
// tell the longest duration in one second.
type Tally struct {
	Histogram prometheus.Observer

	mu     sync.Mutex
	timing Timing
}

// Observe implements [prometheus.Observer]. It records a duration in the tally and in the histogram.
func (t *Tally) Observe(seconds float64) {
	t.Histogram.Observe(seconds)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timing.Count++
	t.timing.TotalSeconds += seconds
	t.timing.MaxSeconds = max(t.timing.MaxSeconds, seconds)
}

// Take returns the durations that were observed since the last call, and resets the tally.
func (t *Tally) Take() Timing {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := t.timing
	t.timing = Timing{}
	return taken
}

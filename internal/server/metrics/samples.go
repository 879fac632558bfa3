package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// A node keeps MaxSamples of its samples, which is an hour of them.
const (
	SampleInterval = time.Second
	MaxSamples     = 3600
)

// Sample is what a node saw at one moment, and in the Span before it.
type Sample struct {
	Millis int64 // since 1970
	Span   time.Duration

	Seq, Events       uint64
	Players, Entities int64
	// Supply is shared with other samples, so it never changes.
	Supply map[string]int64
	// Only a leader has these.
	Transactions   uint64
	Ticks, Commits Timing

	SinkKnown      bool
	SinkLagSeconds float64
}

// Samples is a ring of the latest ones. Its zero value is empty.
type Samples struct {
	mu   sync.Mutex
	kept []Sample
}

// Add drops the oldest if the ring is full.
func (r *Samples) Add(s Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.kept) > 0 {
		last := r.kept[len(r.kept)-1]
		// The time is a reader's cursor, so it rises even if the clock is set back.
		s.Millis = max(s.Millis, last.Millis+1)
		if maps.Equal(s.Supply, last.Supply) {
			s.Supply = last.Supply
		}
	}
	r.kept = append(r.kept[max(len(r.kept)+1-MaxSamples, 0):], s)
}

// After returns those later than a time, the oldest first. The caller must not change them.
func (r *Samples) After(millis int64) []Sample {
	r.mu.Lock()
	defer r.mu.Unlock()
	first, found := slices.BinarySearchFunc(r.kept, millis, func(s Sample, millis int64) int { return cmp.Compare(s.Millis, millis) })
	if found {
		first++
	}
	return slices.Clip(r.kept[first:]) // Add writes only beyond them
}

// Timing sums up some runs of one thing.
type Timing struct {
	Count                    int64
	TotalSeconds, MaxSeconds float64
}

// Tally stands in for a histogram, whose buckets cannot tell the slowest run of one second.
type Tally struct {
	Histogram prometheus.Observer

	mu     sync.Mutex
	timing Timing
}

// Observe counts a run, here and in the histogram.
func (t *Tally) Observe(seconds float64) {
	t.Histogram.Observe(seconds)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timing = Timing{t.timing.Count + 1, t.timing.TotalSeconds + seconds, max(t.timing.MaxSeconds, seconds)}
}

// Take returns the runs since the last call.
func (t *Tally) Take() (taken Timing) {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken = t.timing
	t.timing = Timing{}
	return taken
}

// Committed returns how many of its callers' transactions the node has committed as leader.
func (s *Set) Committed() uint64 {
	var m dto.Metric
	_ = s.Transactions.WithLabelValues("committed").Write(&m) // a counter cannot fail
	return uint64(m.GetCounter().GetValue())
}

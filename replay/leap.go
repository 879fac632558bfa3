package replay

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Heartbeat is the longest time that a leader lets pass without a batch. So the world was not running during a longer
	// gap between stamps.
	Heartbeat = 10 * time.Minute
	// A gap between two stamps is a leap if it is longer than leapWithinEpoch, or than leapAcrossEpoch if a new epoch
	// began in it.
	leapWithinEpoch = 2 * Heartbeat
	leapAcrossEpoch = time.Minute
	// maxLeapAge is how long the world may have run since a leap for a correction still to undo it.
	maxLeapAge = 7 * 24 * time.Hour

	// These bound how many leaps and corrections a position remembers.
	maxLeaps       = 64
	maxCorrections = 64
)

// leap is a long gap between two stamps. Either the world was down for that long, or its clock was put ahead. The
// journal cannot tell which.
type leap struct {
	// Seq is that of the last event before the gap.
	Seq uint64 `json:"seq"`
	// Micros is the length of the gap.
	Micros int64 `json:"micros"`
	// EndMicros is the first stamp after the gap.
	EndMicros int64 `json:"end_micros"`
}

// noteLeap adds to p.Leaps if there is a leap between p and the accepted batch that follows it. If the list is then too
// long, the shortest leap is forgotten.
func (p *Position) noteLeap(b *Batch) {
	least := leapWithinEpoch
	if b.Number == 1 {
		least = leapAcrossEpoch
	}
	gap := b.TimeMicros - p.TimeMicros
	if p.TimeMicros == 0 || gap <= least.Microseconds() {
		return
	}
	leaps := append(slices.Clone(p.Leaps), leap{Seq: p.Seq, Micros: gap, EndMicros: b.TimeMicros})
	if len(leaps) > maxLeaps {
		shortest := slices.MinFunc(leaps, func(a, b leap) int { return cmp.Compare(a.Micros, b.Micros) })
		leaps = slices.DeleteFunc(leaps, func(l leap) bool { return l == shortest })
	}
	p.Leaps = leaps
}

// RunningSince returns how long the world has run between a corrected stamp and now. It does not count leaps, including
// the leap that the next batch will make. So neither downtime nor a wrong clock makes history look old.
func (p *Position) RunningSince(timeMicros int64, now time.Time) time.Duration {
	end := now.UnixMicro()
	if end > p.TimeMicros+leapWithinEpoch.Microseconds() {
		end = p.TimeMicros
	}
	micros := end - timeMicros
	for _, l := range p.Leaps {
		if l.EndMicros > timeMicros {
			micros -= l.Micros
		}
	}
	return time.Duration(max(micros, 0)) * time.Microsecond
}

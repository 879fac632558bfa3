package replay

import (
	"slices"
	"sort"
)

const (
	// minMarkGapMicros is the least time between two time marks.
	minMarkGapMicros = 1_000_000
	// markGapDivisor thins out old time marks: the gap between two may grow to their age divided by this. Ten years then
	// take about 200 marks.
	markGapDivisor = 8
)

// timeMark says that every event up to a seq had been committed by a time.
type timeMark struct {
	Seq        uint64 `json:"seq"`
	TimeMicros int64  `json:"time_micros"`
}

// addTimeMark adds p's seq and time to p.Clock, and thins out the older marks. nowMicros is the stamp of the batch that
// follows p.
func (p *Position) addTimeMark(nowMicros int64) {
	var last timeMark
	if len(p.Clock) > 0 {
		last = p.Clock[len(p.Clock)-1]
	}
	if p.Seq == last.Seq || nowMicros-last.TimeMicros < minMarkGapMicros {
		return
	}
	kept := make([]timeMark, 0, len(p.Clock)+1)
	for i, m := range p.Clock {
		if i > 0 && i+1 < len(p.Clock) {
			next := p.Clock[i+1].TimeMicros
			gapWithout := next - kept[len(kept)-1].TimeMicros
			if gapWithout <= (nowMicros-next)/markGapDivisor {
				continue
			}
		}
		kept = append(kept, m)
	}
	p.Clock = append(kept, timeMark{p.Seq, p.TimeMicros})
}

// SeqAt returns a seq up to which every event had been committed by the given time, even if that history has been
// pruned. The result may be too low by a second's events, or by the events of an eighth of the time that has passed
// since.
func (p *Position) SeqAt(timeMicros int64) (seq uint64) {
	if p.TimeMicros <= timeMicros {
		return p.Seq
	}
	for _, m := range p.Clock {
		if m.TimeMicros <= timeMicros {
			seq = m.Seq
		}
	}
	if p.Restored.TimeMicros <= timeMicros {
		return max(seq, p.Restored.Seq)
	}
	return seq
}

// Branch returns the position at which a new timeline begins, with p's history as its past. The result has no place in
// a journal yet.
func (p *Position) Branch() Position {
	base := Position{
		Seq:        p.Seq,
		TimeMicros: p.TimeMicros,
		Timeline:   NewTimeline(),
		Clock:      p.Clock,
		Restored:   timeMark{Seq: p.Seq, TimeMicros: p.TimeMicros},
	}
	for _, o := range p.Origins {
		// A replay that stopped early has already noted the origin of the batch that it left out.
		if o.Seq <= p.Seq {
			base.Origins = append(base.Origins, origin{timeMark: o.timeMark}) // the new journal has its own epochs
		}
	}
	for _, c := range p.Corrections {
		c.Index = 0
		base.Corrections = append(base.Corrections, c)
	}
	for _, l := range p.Leaps {
		if l.EndMicros <= p.TimeMicros {
			base.Leaps = append(base.Leaps, l)
		}
	}
	return base
}

// maxOrigins bounds the epochs that a position remembers.
const maxOrigins = 1024

// origin is the seq and the stamp of an epoch's first event.
type origin struct {
	timeMark
	Epoch uint64 `json:"epoch"`
}

// noteOrigin adds to p.Origins if an accepted batch has the first event of its epoch.
func (p *Position) noteOrigin(b *Batch) {
	if n := len(p.Origins); b.Seqs > 0 && (n == 0 || p.Origins[n-1].Epoch != b.Epoch) {
		first := origin{timeMark: timeMark{Seq: b.FirstSeq, TimeMicros: b.TimeMicros}, Epoch: b.Epoch}
		kept := p.Origins[max(n+1-maxOrigins, 0):]
		p.Origins = append(slices.Clone(kept), first)
	}
}

// Origin returns the stamp of the first event of the epoch that contains seq, or 0 if that is not remembered. Two
// copies of a data directory diverge with a new epoch, so this tells their histories apart even after pruning.
func (p *Position) Origin(seq uint64) int64 {
	if i := sort.Search(len(p.Origins), func(i int) bool { return p.Origins[i].Seq > seq }); i > 0 {
		return p.Origins[i-1].TimeMicros
	}
	return 0
}

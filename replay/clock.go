package replay

import (
	"slices"
	"sort"
)

const (
	// markMicros is the least time between two marks.
	markMicros = 1_000_000
	// markSlack thins old marks, to gaps of this fraction of their age. Ten years take some 200.
	markSlack = 8
)

// mark says that every event up to a seq had been committed by a time.
type mark struct {
	Seq        uint64 `json:"seq"`
	TimeMicros int64  `json:"time_micros"`
}

// markBefore notes where p stands, ahead of a batch with that time. Copies of p share the list, so it makes a new one.
func (p *Position) markBefore(nowMicros int64) {
	var last mark
	if len(p.Clock) > 0 {
		last = p.Clock[len(p.Clock)-1]
	}
	if p.Seq == last.Seq || nowMicros-last.TimeMicros < markMicros {
		return
	}
	kept := make([]mark, 0, len(p.Clock)+1)
	for i, m := range p.Clock {
		if i == 0 || i+1 == len(p.Clock) || p.Clock[i+1].TimeMicros-kept[len(kept)-1].TimeMicros > (nowMicros-p.Clock[i+1].TimeMicros)/markSlack {
			kept = append(kept, m)
		}
	}
	p.Clock = append(kept, mark{p.Seq, p.TimeMicros})
}

// SeqAt returns a seq up to which every event had been committed by a time, even if that
// history has been pruned. It may leave out a second's events, or those of an eighth of the time since.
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

// Branch returns the start of a new timeline whose past is p's. It has no place in a log yet.
func (p *Position) Branch() Position {
	base := Position{Seq: p.Seq, TimeMicros: p.TimeMicros, Timeline: NewTimeline(), Clock: p.Clock, Restored: mark{p.Seq, p.TimeMicros}}
	for _, o := range p.Origins {
		if o.Seq <= p.Seq { // a replay that has stopped has noted the batch that it left out
			base.Origins = append(base.Origins, origin{mark: o.mark}) // the new log numbers its epochs anew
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

// origin is the first event of an epoch.
type origin struct {
	mark
	Epoch uint64 `json:"epoch"`
}

func (p *Position) noteOrigin(b *Batch) {
	if n := len(p.Origins); b.Seqs > 0 && (n == 0 || p.Origins[n-1].Epoch != b.Epoch) {
		p.Origins = append(slices.Clone(p.Origins[max(n+1-maxOrigins, 0):]), origin{mark{b.FirstSeq, b.TimeMicros}, b.Epoch})
	}
}

// Origin returns the time at which the epoch that has a seq began, or 0 if that is not remembered.
// Copies of a data directory part ways with an epoch, so this tells their histories apart, pruned or not.
func (p *Position) Origin(seq uint64) int64 {
	if i := sort.Search(len(p.Origins), func(i int) bool { return p.Origins[i].Seq > seq }); i > 0 {
		return p.Origins[i-1].TimeMicros
	}
	return 0
}

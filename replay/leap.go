package replay

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

const (
	// Heartbeat is the longest that a leader lets pass without a batch. So a longer gap is no time for which the world ran.
	Heartbeat = 10 * time.Minute
	// A gap between stamps is a leap if it is longer than these: within an epoch, and from one epoch to the next.
	leapWithinEpoch = 2 * Heartbeat
	leapAcrossEpoch = time.Minute
	// A correction undoes only a leap that the world has run on from for less than this.
	leapMemory = 7 * 24 * time.Hour

	maxLeaps       = 64
	maxCorrections = 64
)

// leap is a gap in the stamps. The world was down for that long, or its clock was put ahead: the log cannot tell which.
type leap struct {
	// Seq is that of the last event before the gap.
	Seq    uint64 `json:"seq"`
	Micros int64  `json:"micros"`
	// EndMicros is the stamp that ended it.
	EndMicros int64 `json:"end_micros"`
}

// noteLeap is called before a batch is accepted. Copies of p share the list, so it makes a new one.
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

// RunningSince returns for how long the world has run from a corrected stamp until now. Leaps do not count, nor does
// one that the next batch will make. So neither downtime nor a wrong clock makes history old.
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

// Correction says that the stamps up to a seq were made by a clock that was ahead.
type Correction struct {
	// The stamps after AfterSeq were ahead by ShiftMicros. None up to LastSeq was really later than TimeMicros.
	AfterSeq    uint64 `json:"after_seq"`
	LastSeq     uint64 `json:"last_seq"`
	ShiftMicros int64  `json:"shift_micros"`
	TimeMicros  int64  `json:"time_micros"`
	// Index is that of its entry, or 0 if that is in the log of an earlier timeline.
	Index uint64 `json:"index,omitempty"`
}

// Corrections are a world's corrections, oldest first.
type Corrections []Correction

// Time returns the true time of the transaction that has a seq and a stamp.
func (cs Corrections) Time(seq uint64, stampMicros int64) int64 {
	for _, c := range cs {
		if seq > c.LastSeq {
			continue
		}
		if seq > c.AfterSeq {
			stampMicros -= c.ShiftMicros
		}
		stampMicros = min(stampMicros, c.TimeMicros)
	}
	return stampMicros
}

// batchTime returns the true time of the batch at an index. One that is empty has no seq of its own to go by.
func (cs Corrections) batchTime(index uint64, b *Batch) int64 {
	later := slices.DeleteFunc(slices.Clone(cs), func(c Correction) bool { return c.Index < index })
	return later.Time(b.FirstSeq+b.Seqs-1, b.TimeMicros)
}

// Since returns the corrections that a position has not had yet.
func (cs Corrections) Since(p Position) Corrections {
	return slices.DeleteFunc(slices.Clone(cs), func(c Correction) bool { return slices.Contains(p.Corrections, c) })
}

// ExplainLead looks for a recent leap that accounts for a world's clock which reads now, and is ahead of the true time.
// It returns the correction that takes the leap back. A leap that is much longer than the lead was real downtime.
func (p *Position) ExplainLead(now, trueTime time.Time) (c Correction, found bool) {
	lead := now.Sub(trueTime).Microseconds()
	for _, l := range slices.Backward(p.Leaps) {
		if l.Micros >= lead && l.Micros/2 <= lead && p.RunningSince(l.EndMicros, now) < leapMemory {
			return Correction{AfterSeq: l.Seq, ShiftMicros: lead, TimeMicros: trueTime.UnixMicro()}, true
		}
	}
	return c, false
}

// EncodeCorrection returns the entry that corrects the stamps so far. It counts only in the epoch at that index, and ends it.
func EncodeCorrection(epoch uint64, c Correction) []byte {
	entry := []byte{disk.Format, kindClock}
	for _, v := range []uint64{epoch, c.AfterSeq, uint64(c.ShiftMicros), uint64(c.TimeMicros)} {
		entry = binary.AppendUvarint(entry, v)
	}
	return entry
}

// correct lowers every time that the position has. Origins keep theirs, since they only name epochs.
func (p *Position) correct(c Correction) {
	c.LastSeq = p.Seq
	c.Index = p.Index
	lead := p.TimeMicros - c.TimeMicros
	only := Corrections{c}
	p.Corrections = append(slices.Clone(p.Corrections[max(len(p.Corrections)+1-maxCorrections, 0):]), c)
	p.TimeMicros = c.TimeMicros
	p.EpochTerm = 0 // no batch of the epoch can follow
	if p.Restored != (mark{}) {
		p.Restored.TimeMicros = only.Time(p.Restored.Seq, p.Restored.TimeMicros)
	}
	p.Clock = slices.Clone(p.Clock)
	for i, m := range p.Clock {
		p.Clock[i].TimeMicros = only.Time(m.Seq, m.TimeMicros)
	}
	p.Leaps = correctLeaps(p.Leaps, c, lead)
}

// correctLeaps takes the shift out of the leap that made it, and moves the later ones back.
// A correction with no shift names no leap, so the stamps' lead comes out of those that end in the future.
func correctLeaps(leaps []leap, c Correction, lead int64) []leap {
	leaps = slices.Clone(leaps)
	shift := c.ShiftMicros
	for i := len(leaps) - 1; i >= 0; i-- {
		l := &leaps[i]
		if c.ShiftMicros == 0 && l.EndMicros > c.TimeMicros {
			taken := min(l.Micros, max(lead, 0))
			l.Micros -= taken
			lead -= taken
		}
		if l.Seq >= c.AfterSeq {
			l.EndMicros -= shift
		}
		if l.Seq == c.AfterSeq && l.Micros >= shift {
			l.Micros -= shift
			shift = 0
		}
		l.EndMicros = min(l.EndMicros, c.TimeMicros)
	}
	return leaps
}

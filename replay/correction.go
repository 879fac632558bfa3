package replay

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
)

// Correction says that some stamps were made by a clock that was ahead.
type Correction struct {
	// The stamps after AfterSeq, up to LastSeq, were ahead by ShiftMicros. No transaction up to LastSeq really happened
	// later than TimeMicros.
	AfterSeq    uint64 `json:"after_seq"`
	LastSeq     uint64 `json:"last_seq"`
	ShiftMicros int64  `json:"shift_micros"`
	TimeMicros  int64  `json:"time_micros"`
	// Index is the index of the correction's entry, or 0 if that entry is in the journal of an earlier timeline.
	Index uint64 `json:"index,omitempty"`
}

// Corrections are a world's corrections, oldest first.
type Corrections []Correction

// Time returns the true time of the transaction with the given seq and stamp.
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

// batchTime returns the true time of the batch at an index. It picks the corrections by index, because an empty batch
// has no seq of its own.
func (cs Corrections) batchTime(index uint64, b *Batch) int64 {
	later := slices.DeleteFunc(slices.Clone(cs), func(c Correction) bool { return c.Index < index })
	return later.Time(b.FirstSeq+b.Seqs-1, b.TimeMicros)
}

// Since returns the corrections that came after a position.
func (cs Corrections) Since(p Position) Corrections {
	return slices.DeleteFunc(slices.Clone(cs), func(c Correction) bool { return slices.Contains(p.Corrections, c) })
}

// ExplainLead is for a world whose clock reads now, and is ahead of trueTime. It looks for a recent leap that accounts
// for the lead, and returns the correction that takes the leap back. A leap of more than twice the lead is taken to be
// real downtime.
func (p *Position) ExplainLead(now, trueTime time.Time) (c Correction, found bool) {
	lead := now.Sub(trueTime).Microseconds()
	for _, l := range slices.Backward(p.Leaps) {
		if l.Micros >= lead && l.Micros/2 <= lead && p.RunningSince(l.EndMicros, now) < maxLeapAge {
			return Correction{AfterSeq: l.Seq, ShiftMicros: lead, TimeMicros: trueTime.UnixMicro()}, true
		}
	}
	return c, false
}

// EncodeCorrection returns the entry that corrects the stamps so far. The entry counts only in the given epoch, and
// ends that epoch.
func EncodeCorrection(epoch uint64, c Correction) []byte {
	entry := []byte{disk.Format, kindClock}
	for _, v := range []uint64{epoch, c.AfterSeq, uint64(c.ShiftMicros), uint64(c.TimeMicros)} {
		entry = binary.AppendUvarint(entry, v)
	}
	return entry
}

// correct applies a correction to every time that the position holds. Origins keep their times, which only identify
// epochs.
func (p *Position) correct(c Correction) {
	c.LastSeq = p.Seq
	c.Index = p.Index
	lead := p.TimeMicros - c.TimeMicros
	only := Corrections{c}
	kept := p.Corrections[max(len(p.Corrections)+1-maxCorrections, 0):]
	p.Corrections = append(slices.Clone(kept), c)
	p.TimeMicros = c.TimeMicros
	p.EpochTerm = 0 // this makes the accept rule reject any further batch of the epoch
	if p.Restored != (timeMark{}) {
		p.Restored.TimeMicros = only.Time(p.Restored.Seq, p.Restored.TimeMicros)
	}
	p.Clock = slices.Clone(p.Clock)
	for i, m := range p.Clock {
		p.Clock[i].TimeMicros = only.Time(m.Seq, m.TimeMicros)
	}
	p.Leaps = correctLeaps(p.Leaps, c, lead)
}

// correctLeaps takes a correction's shift out of the leap that caused it, and moves the later leaps back. A correction
// without a shift names no leap. Then lead, which is how far the last stamp was ahead, is taken out of the leaps that
// end after the true time.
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

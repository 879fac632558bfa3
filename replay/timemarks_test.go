package replay

import (
	"math/rand/v2"
	"sort"
	"testing"
	"time"
)

func TestTheClockIsSmallAndNeverEarly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	p := Position{}
	times := []int64{0} // by seq
	for now := start; now < start+(10*365*24*time.Hour).Microseconds(); now += rng.Int64N(1 << (10 + rng.IntN(28))) {
		p.addTimeMark(now)
		p.Seq = p.Seq + 1
		p.TimeMicros = now
		times = append(times, now)
	}
	if len(p.Clock) > 300 {
		t.Errorf("%d marks", len(p.Clock))
	}
	truth := func(at int64) uint64 {
		return uint64(sort.Search(len(times), func(i int) bool { return times[i] > at }) - 1)
	}
	for age := int64(1); age < p.TimeMicros-start; age += age/16 + 1 {
		at := p.TimeMicros - age
		if got := p.SeqAt(at); got > truth(at) || got < truth(at-age/markGapDivisor-minMarkGapMicros) {
			t.Fatalf("%v ago: seq %d, and the truth is %d", time.Duration(age)*time.Microsecond, got, truth(at))
		}
	}
}

func TestHistoryAgesAfterACorrectionThatNamesNoLeap(t *testing.T) {
	const day = 24 * time.Hour
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	p := Position{Seq: 10, TimeMicros: start.UnixMicro()}
	p.noteLeap(&Batch{Number: 1, TimeMicros: start.Add(365 * day).UnixMicro()})
	p.Seq = 20
	p.TimeMicros = start.Add(373 * day).UnixMicro()
	p.correct(Correction{AfterSeq: p.Seq, TimeMicros: start.Add(8 * day).UnixMicro()})
	now := start.Add(208 * day)
	p.TimeMicros = now.UnixMicro()
	for _, at := range []time.Time{start.Add(-day), start.Add(9 * day)} {
		if age := p.RunningSince(at.UnixMicro(), now); age != now.Sub(at) {
			t.Errorf("a stamp of %v ago has the age %v", now.Sub(at), age)
		}
	}
}

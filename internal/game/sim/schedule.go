package sim

import "time"

// MaxCatchUp is the most overdue ticks that run back to back. Any older overdue ticks are skipped.
const MaxCatchUp = 5

// Schedule says when ticks are due. Each due time is computed from Start, so that errors do not accumulate.
type Schedule struct {
	Start time.Time
	Rate  int64 // ticks per second
	ticks int64 // how many ticks have been scheduled or skipped
}

// Next returns when the next tick is due, and how many ticks it skipped to stay within MaxCatchUp.
func (p *Schedule) Next(now time.Time) (due time.Time, skipped int64) {
	elapsed := now.Sub(p.Start)
	elapsedTicks := int64(elapsed/time.Second)*p.Rate + int64(elapsed%time.Second)*p.Rate/int64(time.Second)
	skipped = max(elapsedTicks-p.ticks-MaxCatchUp, 0)
	p.ticks += skipped + 1

	atSecond := time.Duration(p.ticks/p.Rate) * time.Second
	remainder := time.Duration(p.ticks%p.Rate) * time.Second / time.Duration(p.Rate)
	return p.Start.Add(atSecond + remainder), skipped
}

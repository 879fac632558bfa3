package sim

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

const (
	reasonMotion = "tick"
	// editsInTx keeps the engine's own transactions far within the limits on one.
	editsInTx = 2000
)

// Tick runs one tick, and reports whether any zone was awake for it. It is several
// transactions, and the world is sound after each: motion is fitted to the walls
// before the clock moves, and what follows the clock is made up for at the next tick.
func (s *Sim) Tick() bool {
	began := time.Now()
	lap := func(phase string) {
		now := time.Now()
		s.env.Timed(phase, now.Sub(began))
		began = now
	}
	s.tendZones()
	if len(s.awake) == 0 {
		return false
	}
	lap("zones")
	s.takeInputs()
	lap("input")
	s.planMovers()
	s.unheard("tick", s.host(reasonMotion, ownActor, s.tickFn))
	s.advance()
	s.settleMovers()
	lap("move")
	for i, system := range s.systems {
		for _, z := range s.awake {
			s.job = job{system, z}
			if err := s.host(system.name, ownActor, s.jobFn); err == nil {
				z.lastRun[system.index] = s.world.Seq()
			} else {
				s.unheard(system.Label, err)
			}
		}
		if i+1 == len(s.systems) || s.systems[i+1].phase != system.phase {
			lap(Phases[system.phase])
		}
	}
	return true
}

// job is the system that is to run, and where.
type job struct {
	system *System
	zone   *Zone
}

func (s *Sim) runJob(t *world.Txn) error {
	j := s.job
	return s.invoke(t, role{trusted: true, zone: j.zone, since: j.zone.lastRun[j.system.index]}, &j.system.Label, j.system.Run)
}

// nextClock spreads the remainder of a rate that does not divide a second, so the clock does not drift.
func (s *Sim) nextClock() int64 {
	tick, clock := s.world.Clock()
	return clock + (tick+1)*1000/s.rate - tick*1000/s.rate
}

func (s *Sim) emitTick(t *world.Txn) error { return t.Tick(s.nextClock()) }

// edit is a new body, and with a zone a handoff.
type edit struct {
	id   int64
	zone *Zone
	body world.Body
}

func (s *Sim) commitEdits() {
	for s.chunk = range slices.Chunk(s.edits, editsInTx) {
		s.unheard("motion", s.host(reasonMotion, ownActor, s.editFn))
	}
	s.edits = s.edits[:0]
}

func (s *Sim) emitEdits(t *world.Txn) (err error) {
	for i := 0; i < len(s.chunk) && err == nil; i++ {
		if e := &s.chunk[i]; e.zone == nil {
			err = t.Move(e.id, &e.body)
		} else {
			err = t.Handoff(e.id, e.zone.Name, &e.body)
		}
	}
	return err
}

// MaxCatchUp is how many ticks that are late run one after another. Those before them are skipped.
const MaxCatchUp = 5

// Pace says when ticks are due. Each time follows from the start, so errors do not add up.
type Pace struct {
	Start time.Time
	Rate  int64
	ticks int64
}

// Next returns when the next tick is due, and how many were skipped to bound the catching up.
func (p *Pace) Next(now time.Time) (due time.Time, skipped int64) {
	since := now.Sub(p.Start)
	passed := int64(since/time.Second)*p.Rate + int64(since%time.Second)*p.Rate/int64(time.Second)
	skipped = max(passed-p.ticks-MaxCatchUp, 0)
	p.ticks += skipped + 1
	return p.Start.Add(time.Duration(p.ticks/p.Rate)*time.Second + time.Duration(p.ticks%p.Rate)*time.Second/time.Duration(p.Rate)), skipped
}

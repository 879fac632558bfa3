package sim

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/world"
)

const (
	// reasonTick is the reason recorded with the transactions that move bodies, wake zones and advance the clock.
	reasonTick = "tick"
	// maxEditsPerTxn keeps the simulation's own transactions far below the limits on a transaction.
	maxEditsPerTxn = 2000

	millisPerSecond = 1000
)

// Tick runs one tick, and reports whether any zone was awake for it.
//
// A tick is several transactions, and the world is consistent after each of them. Motions are fitted to the walls
// before the clock advances, and if the steps after that are lost, the next tick makes up for them.
func (s *Sim) Tick() bool {
	phaseBegan := time.Now()
	endPhase := func(phase string) {
		now := time.Now()
		s.env.OnPhase(phase, now.Sub(phaseBegan))
		phaseBegan = now
	}

	s.updateZones()
	if len(s.awakeZones) == 0 {
		return false
	}
	endPhase("zones")

	s.applyInputs()
	endPhase("input")

	s.planMovers()
	err := s.transact(reasonTick, serverActor, s.emitTickFn)
	s.ReportError("tick", err)
	s.advanceMovers()
	s.settleMovers()
	endPhase("move")

	for i, system := range s.systems {
		s.runInAwakeZones(system)
		lastOfPhase := i+1 == len(s.systems) || s.systems[i+1].phase != system.phase
		if lastOfPhase {
			endPhase(phaseNames[system.phase])
		}
	}
	return true
}

// systemRun names a system and the zone to run it in.
type systemRun struct {
	system *system
	zone   *Zone
}

// runInAwakeZones runs a system once in each awake zone, each time in a transaction of its own.
func (s *Sim) runInAwakeZones(system *system) {
	for _, z := range s.awakeZones {
		s.systemRun = systemRun{system: system, zone: z}
		if err := s.transact(system.name, serverActor, s.runSystemFn); err != nil {
			s.ReportError(system.Label, err)
			continue
		}
		z.lastRun[system.index] = s.world.Seq()
	}
}

// runSystem runs s.systemRun.
func (s *Sim) runSystem(t *world.Txn) error {
	system, z := s.systemRun.system, s.systemRun.zone
	sc := scope{trusted: true, zone: z, since: z.lastRun[system.index]}
	return s.invoke(t, sc, &system.Label, system.Run)
}

// nextClock returns the game's time at the coming tick. If the tick rate does not divide a second, the remainder is
// spread over the ticks, so that the clock does not drift.
func (s *Sim) nextClock() int64 {
	tick, clock := s.world.Clock()
	return clock + (tick+1)*millisPerSecond/s.tickRate - tick*millisPerSecond/s.tickRate
}

func (s *Sim) emitTick(t *world.Txn) error { return t.Tick(s.nextClock()) }

// bodyEdit is a pending change to an entity's body. Edits are collected first and committed afterwards, because a write
// changes the scene's lists that the tick is ranging over.
type bodyEdit struct {
	id      int64
	handoff *Zone // the entity's new zone, or nil if it stays in its own
	body    world.Body
}

// commitEdits writes the pending edits to the world, in as many transactions as they need.
func (s *Sim) commitEdits() {
	for batch := range slices.Chunk(s.edits, maxEditsPerTxn) {
		s.editBatch = batch
		err := s.transact(reasonTick, serverActor, s.emitEditsFn)
		s.ReportError("motion", err)
	}
	s.edits = s.edits[:0]
}

// emitEdits emits an event for each edit in s.editBatch.
func (s *Sim) emitEdits(t *world.Txn) (err error) {
	for i := range s.editBatch {
		edit := &s.editBatch[i]
		if edit.handoff == nil {
			err = t.Move(edit.id, &edit.body)
		} else {
			err = t.Handoff(edit.id, edit.handoff.Name, &edit.body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package interest

import (
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

const (
	// A track is replaced once it is driftUnits of its precision's units from the true position, or half as many for an
	// entity at rest.
	driftUnits = 4
	// A moving entity is checked for drift once in driftCheckFrames.
	driftCheckFrames = 4
	// A move to more than jumpDistance from where an entity was expected is a jump. Views react to one at once, and do
	// not wait for their next refresh.
	jumpDistance = 5 * space.Metre
	// Views also react at once to an entity that is faster than sprintSpeed, a distance per second.
	sprintSpeed = 15 * space.Metre
)

// sprint is one frame's step of an entity that is faster than sprintSpeed.
type sprint struct {
	entity entityIndex
	from   space.Vec
}

// tracks holds what clients extrapolate an entity from, in each precision, and every encoding that a client can need.
type tracks struct {
	track     [2]wire.Track // by precision
	trackTick int64         // when the tracks begin
	// samples goes by precision, and then by baseline: the previous track of either precision, or noBaseline.
	samples [2][3]encodedSample
	encoded []byte
	// stale is set from a change of the body until the tracks have been made again.
	stale bool
}

// noBaseline follows the precisions as an index of tracks.samples, for a sample that is not a delta.
const noBaseline = 2

// encodedSample locates a sample in tracks.encoded: the byte at which it starts, and its length in bits.
type encodedSample struct{ start, bits uint16 }

func (t *tracks) sampleBytes(s encodedSample) []byte { return t.encoded[s.start:][:(s.bits+7)/8] }

// setBody gives an entity a new body, and decides whether that needs new tracks.
func (s *Scene) setBody(i entityIndex, body wire.Body) {
	e := s.entities[i]
	now := s.Rate.Millis(s.Tick)
	before := e.body.Motion.From(now)
	after := body.Motion.From(now)
	if s.changes[i]&spawned == 0 && !before.Position.Near(after.Position, jumpDistance) {
		s.noteChange(i, jumped)
	}

	// A small step on the same course, as up a slope, is left to count as drift.
	isSmallStep := before.Position.Near(after.Position, driftUnits*wire.Fine.Unit())
	before.Position = after.Position
	keepsCourse := isSmallStep && before == after && wire.Fine.Round(body.Facing) == wire.Fine.Round(e.body.Facing)
	if !keepsCourse || s.changes[i]&(spawned|jumped) != 0 {
		e.stale = true
	}

	e.body = body
	e.bodyTick = s.Tick
	// A track that begins when the body's motion does has its corner in the right place, and a small delta.
	if body.Motion.StartMillis >= s.Rate.Millis(s.lastTick) {
		e.bodyTick = min(s.Rate.TickAt(body.Motion.StartMillis), s.Tick)
	}
	s.noteChange(i, bodyChanged)
	s.setMoving(i, true)
}

// exactBody returns an entity's body as its own player is sent it: unrounded, and beginning at bodyTick.
func (s *Scene) exactBody(e *entity) wire.Body {
	body := e.body
	body.Motion = body.Motion.From(s.Rate.Millis(e.bodyTick))
	return body
}

// setMoving adds an entity to the movers, or removes it.
func (s *Scene) setMoving(i entityIndex, moving bool) {
	e := s.entities[i]
	switch {
	case moving && e.mover == 0:
		s.movers = append(s.movers, i)
		e.mover = int32(len(s.movers))
	case !moving && e.mover != 0:
		// The last mover fills the gap.
		last := s.movers[len(s.movers)-1]
		s.movers[e.mover-1] = last
		s.entities[last].mover = e.mover
		s.movers = s.movers[:len(s.movers)-1]
		e.mover = 0
	}
}

// Advance moves the entities to the frame's tick, and makes new tracks where the old ones no longer hold.
func (s *Scene) Advance() {
	s.advanceMovers()
	for _, i := range s.changed {
		if s.entities[i].place == nil {
			continue
		}
		s.markActive(i)
		if s.changes[i]&(spawned|jumped) != 0 {
			s.arrivals = append(s.arrivals, i)
		}
	}
}

func (s *Scene) advanceMovers() {
	now := s.Rate.Millis(s.Tick)
	elapsedMillis := min(now-s.Rate.Millis(s.lastTick), 1000)
	sprintStep := sprintSpeed / 1000 * space.Length(elapsedMillis)

	// This goes backward, because the last mover takes the place of one that comes to rest.
	for at := len(s.movers) - 1; at >= 0; at-- {
		i := s.movers[at]
		e := s.entities[i]
		position := e.body.Motion.At(now)
		resting := e.body.Motion.Ended(now)
		if from := s.positions[i]; s.changes[i]&(spawned|jumped) == 0 && !from.Near(position, sprintStep) {
			s.sprints = append(s.sprints, sprint{entity: i, from: from})
			s.noteChange(i, sprinted)
		}

		s.markActive(i) // the region that it leaves
		s.positions[i] = position
		s.markActive(i) // the region that it enters
		e.place.grid.Move(e.gridHandle, position)

		checksDrift := resting || (s.frame+uint32(i))%driftCheckFrames == 0
		if e.stale {
			s.remakeTracks(e, e.bodyTick)
			s.noteChange(i, trackChanged)
		} else if checksDrift && e.hasDrifted(position, now, resting) {
			s.remakeTracks(e, s.Tick)
			s.noteChange(i, trackChanged|drifted)
		}
		if resting {
			s.setMoving(i, false)
		}
	}
}

// hasDrifted reports whether either track is too far from the true position, or still moves though the entity rests.
func (t *tracks) hasDrifted(position space.Vec, now int64, resting bool) bool {
	for precision := range t.track {
		tolerance := driftUnits * wire.Precision(precision).Unit()
		if resting {
			tolerance /= 2
		}
		motion := &t.track[precision].Motion
		if !motion.At(now).Near(position, tolerance) || resting && !motion.Ended(now) {
			return true
		}
	}
	return false
}

// remakeTracks gives an entity tracks that begin at a tick, and encodes each against every baseline.
func (s *Scene) remakeTracks(e *entity, tick int64) {
	start := s.Rate.Millis(tick)
	previous := e.track
	motion := e.body.Motion.From(start)
	buf := s.encoding[:0]
	for precision := range e.track {
		sample := wire.NewSample(wire.Precision(precision), &motion, e.body.Facing)
		e.track[precision] = sample.Track(start)
		for b, baseline := range [...]*wire.Track{&previous[wire.Fine], &previous[wire.Coarse], noBaseline: nil} {
			w := wire.NewBitWriter(buf)
			sample.Write(&w, baseline, start)
			e.samples[precision][b] = encodedSample{start: uint16(len(buf)), bits: uint16(w.Len() - 8*len(buf))}
			buf = w.Bytes()
		}
	}
	s.encoding = append(buf, 0, 0, 0) // BitWriter.Copy may read three bytes beyond a sample
	e.encoded = append(e.encoded[:0], s.encoding...)
	e.trackTick = tick
	e.stale = false
}

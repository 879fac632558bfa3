package interest

import (
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

const (
	// A track is replaced once it is this many of its units from the truth, or half that for an entity at rest.
	driftUnits = 4
	// A move of over jumpDistance from where an entity was expected is a jump, which views look at at once.
	jumpDistance = 5 * space.Metre
	// Nor does one that is faster than sprintSpeed wait for their next look.
	sprintSpeed = 15 * space.Metre
	// A region is about 66 m wide, so a view has to look at no more than nine.
	regionBits = 16
)

// sprint is a fast entity's step in a frame.
type sprint struct {
	index
	from space.Vec
}

// tracks are what clients reckon an entity from, in each precision, with their encodings.
type tracks struct {
	track     [2]wire.Track
	trackTick int64
	// records has, for each precision, the sample against the last track of each precision, and against none.
	records [2][3]record
	encoded []byte
	// stale is set from a change of the body until the tracks follow it.
	stale bool
}

const noBaseline = 2

type record struct{ start, bits uint16 }

func (t *tracks) bytes(r record) []byte { return t.encoded[r.start:][:(r.bits+7)/8] }

// turn gives an entity a body.
func (s *Scene) turn(i index, body wire.Body) {
	e := s.entities[i]
	now := s.Rate.Millis(s.Tick)
	was := e.body.Motion.From(now)
	is := body.Motion.From(now)
	if s.news[i]&born == 0 && !was.Position.Near(is.Position, jumpDistance) {
		s.note(i, jumped)
	}
	// A small step on the same course, as up a slope, is left to count as drift.
	step := was.Position.Near(is.Position, driftUnits*wire.Fine.Unit())
	was.Position = is.Position
	e.stale = e.stale || !step || was != is || wire.Fine.Round(body.Facing) != wire.Fine.Round(e.body.Facing) || s.news[i]&(born|jumped) != 0
	// A track that begins where the body's motion does has the corner in the right place, and a small delta.
	e.body = body
	e.bodyTick = s.Tick
	if body.Motion.StartMillis >= s.Rate.Millis(s.lastTick) {
		e.bodyTick = min(s.Rate.TickAt(body.Motion.StartMillis), s.Tick)
	}
	s.note(i, steered)
	s.setMoving(i, true)
}

// exact returns the entity's body, begun at bodyTick.
func (s *Scene) exact(e *entity) wire.Body {
	body := e.body
	body.Motion = body.Motion.From(s.Rate.Millis(e.bodyTick))
	return body
}

func (s *Scene) setMoving(i index, moving bool) {
	switch e, last := s.entities[i], len(s.movers)-1; {
	case moving && e.mover == 0:
		s.movers = append(s.movers, i)
		e.mover = int32(last + 2)
	case !moving && e.mover != 0:
		other := s.movers[last]
		s.movers[e.mover-1] = other
		s.entities[other].mover = e.mover
		s.movers = s.movers[:last]
		e.mover = 0
	}
}

// Advance moves the entities to the frame's tick, and makes new tracks where the old no longer hold.
func (s *Scene) Advance() {
	now := s.Rate.Millis(s.Tick)
	stride := sprintSpeed / 1000 * space.Length(min(now-s.Rate.Millis(s.lastTick), 1000))
	for at := len(s.movers) - 1; at >= 0; at-- {
		i := s.movers[at]
		e := s.entities[i]
		position := e.body.Motion.At(now)
		resting := e.body.Motion.Ended(now)
		if from := s.at[i]; s.news[i]&(born|jumped) == 0 && !from.Near(position, stride) {
			s.sprints = append(s.sprints, sprint{i, from})
			s.note(i, sprinted)
		}
		s.stir(i)
		s.at[i] = position
		s.stir(i)
		e.place.grid.Move(e.handle, position)
		if e.stale {
			s.retrack(e, e.bodyTick)
			s.note(i, moved)
		} else if (resting || (s.frame+uint32(i))%4 == 0) && e.hasDrifted(position, now, resting) {
			s.retrack(e, s.Tick)
			s.note(i, moved|drifted)
		}
		if resting {
			s.setMoving(i, false)
		}
	}
	for _, i := range s.changed {
		if e := s.entities[i]; e.place != nil {
			s.stir(i)
			if s.news[i]&(born|jumped) != 0 {
				s.arrivals = append(s.arrivals, i)
			}
		}
	}
}

func (t *tracks) hasDrifted(position space.Vec, now int64, resting bool) bool {
	for p := range t.track {
		tolerance := driftUnits * wire.Precision(p).Unit()
		if resting {
			tolerance /= 2
		}
		if m := &t.track[p].Motion; !m.At(now).Near(position, tolerance) || resting && !m.Ended(now) {
			return true
		}
	}
	return false
}

func (s *Scene) retrack(e *entity, tick int64) {
	start := s.Rate.Millis(tick)
	old := e.track
	motion := e.body.Motion.From(start)
	buf := s.encoding[:0]
	for p := range e.track {
		sample := wire.NewSample(wire.Precision(p), &motion, e.body.Facing)
		e.track[p] = sample.Track(start)
		for b, baseline := range [...]*wire.Track{&old[0], &old[1], noBaseline: nil} {
			w := wire.NewBitWriter(buf)
			sample.Write(&w, baseline, start)
			e.records[p][b] = record{uint16(len(buf)), uint16(w.Len() - 8*len(buf))}
			buf = w.Bytes()
		}
	}
	s.encoding = append(buf, 0, 0, 0) // which BitWriter.Copy may read
	e.encoded = append(e.encoded[:0], s.encoding...)
	e.trackTick = tick
	e.stale = false
}

func (s *Scene) region(salt uint32, x, z space.Length) *uint32 {
	return &s.stirred[(uint32(x)*0x9e3779b1+uint32(z)*0x85ebca77+salt*0xc2b2ae3d)>>18]
}

func (s *Scene) stir(i index) {
	s.lastStir = s.frame
	*s.region(s.salts[i], s.at[i].X>>regionBits, s.at[i].Z>>regionBits) = s.frame
}

// Stirred reports whether anything may have happened in a view's sight, in this frame.
func (s *Scene) Stirred(v *View) bool {
	if len(s.edited) > 0 && v.ground.concerns(s.edited) {
		return true
	}
	if s.lastStir != s.frame {
		return false
	}
	const reach = LeaveDistance + jumpDistance
	salt := s.salts[v.self]
	at := s.at[v.self]
	for z := (at.Z - reach) >> regionBits; z <= (at.Z+reach)>>regionBits; z++ {
		for x := (at.X - reach) >> regionBits; x <= (at.X+reach)>>regionBits; x++ {
			if *s.region(salt, x, z) == s.frame {
				return true
			}
		}
	}
	return false
}

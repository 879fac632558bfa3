package replica

import (
	"maps"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// Entity is one that the client has been told of.
type Entity struct {
	ID, Parent int64
	Offset     space.Vec
	Player     bool
	// Tracked is false for the player's own, and for a member of its groups that is out of sight.
	Tracked bool
	// Components is replaced and never changed, so it can be handed on.
	Components []Component
	path

	staged []Component // while it enters
	hidden bool        // until it has first come whole
	stale  bool        // known only from an earlier connection
}

// Component is a value in the shape that its kind gives.
type Component struct {
	Kind *contract.Declaration
	Data []byte
}

type holdingKey struct {
	container, currency string
	item                int64
}

// World is what a client sees.
type World struct {
	Schema     *contract.Schema
	SchemaJSON []byte
	Zone       string
	Self       *Entity
	Land       Land
	// Tick is the last that a node has reported.
	Tick int64
	// Revision counts the times that the holdings have changed.
	Revision int64

	rate   wire.Rate
	slots  []*Entity
	byID   roster
	warmed int64 // only so that the reads are not optimised away

	holdings           map[holdingKey]wire.Holding
	staged             []wire.Holding
	reset, hasHoldings bool

	clocks
	prediction
}

// SetSchema takes a schema's JSON.
func (w *World) SetSchema(text []byte) error {
	schema, err := contract.ParseSchema(text)
	if err == nil {
		w.Schema = schema
		w.SchemaJSON = slices.Clone(text)
	}
	return err
}

// Begin begins a connection. What an earlier one had shown stays until this one has replaced it, so nothing blinks.
func (w *World) Begin(rate wire.Rate) {
	w.byID = slices.DeleteFunc(w.byID, func(e listed) bool {
		e.stale = true
		return e.hidden
	})
	w.rate = rate
	w.slots = nil
	w.hasBody = false
	w.hasHoldings = false
	w.inputSent = inputSent{}
}

// Entity returns one that is shown, or nil.
func (w *World) Entity(id int64) *Entity {
	if e := w.byID.get(id); e != nil && !e.hidden {
		return e
	}
	return nil
}

// Entities gives those that are shown, by id.
func (w *World) Entities(yield func(*Entity) bool) {
	for _, e := range w.byID {
		if !e.hidden && !yield(e.Entity) {
			return
		}
	}
}

// Holdings gives the account's, as they all were at one moment.
func (w *World) Holdings(yield func(wire.Holding) bool) { maps.Values(w.holdings)(yield) }

// Message takes a message about the world, and ignores any other. It fails the reader of one that is malformed.
func (w *World) Message(kind wire.Kind, r *codec.Reader, now time.Duration) {
	switch kind {
	case wire.KindEntity:
		w.takeEntity(r, now)
	case wire.KindLeave:
		if slot := r.Int(); w.slot(slot) == nil || slot == 0 {
			r.Fail()
		} else {
			w.byID.remove(w.slots[slot].ID)
			w.slots[slot] = nil
		}
	case wire.KindViewComplete:
		w.byID = slices.DeleteFunc(w.byID, func(e listed) bool { return e.stale && e.Entity != w.Self })
	case wire.KindGround, wire.KindCentre, wire.KindChunk, wire.KindGroundComplete:
		w.Land.message(kind, r)
	case wire.KindZone:
		w.Zone = string(r.Bytes())
	case wire.KindHoldingsReset:
		w.staged = nil
		w.reset = true
	case wire.KindHolding:
		w.staged = append(w.staged, wire.ReadHolding(r))
	case wire.KindHoldingsComplete:
		w.completeHoldings()
	}
}

func (w *World) completeHoldings() {
	if w.reset {
		clear(w.holdings)
	}
	for _, h := range w.staged {
		key := holdingKey{item: h.Item}
		if h.Item == 0 {
			key.container = h.Container
			key.currency = h.Currency
		}
		w.holdings[key] = h
		if h.Gone {
			delete(w.holdings, key)
		}
	}
	w.staged = nil
	w.reset = false
	w.hasHoldings = true
	w.Revision = w.Revision + 1
}

func (w *World) slot(i int64) *Entity {
	if i >= int64(len(w.slots)) {
		return nil
	}
	return w.slots[i]
}

func (w *World) takeEntity(r *codec.Reader, now time.Duration) {
	m, count := wire.ReadEntity(r)
	if r.Err() == nil && m.Flags&wire.Enters != 0 && !w.enter(&m, now) {
		r.Fail()
	}
	e := w.slot(m.Slot)
	if e == nil || r.Err() != nil {
		r.Fail()
		return
	}
	components := e.staged
	if components == nil {
		components = slices.Clone(e.Components)
	}
	for ; count > 0 && r.Err() == nil; count-- {
		index, data, removed := wire.ReadComponent(r)
		if index >= int64(len(w.Schema.Components)) {
			r.Fail()
			return
		}
		kind := &w.Schema.Components[index]
		components = slices.DeleteFunc(components, func(c Component) bool { return c.Kind == kind })
		if !removed {
			components = append(components, Component{kind, append([]byte{}, data...)})
		}
	}
	e.staged = components
	if m.Flags&wire.Partial == 0 {
		e.Components = components
		e.staged = nil
		e.hidden = false
		e.stale = false
		if m.Slot == 0 {
			w.Self = e
		}
	}
}

func (w *World) enter(m *wire.Entity, now time.Duration) (sound bool) {
	e := w.byID.get(m.ID)
	if e == nil {
		e = &Entity{ID: m.ID, hidden: true}
		w.byID.add(e)
	}
	if held := w.slot(m.Slot); held != nil && held != e {
		return false
	}
	w.slots = append(w.slots, make([]*Entity, max(int(m.Slot)+1-len(w.slots), 0))...)
	wasTracked := e.Tracked
	w.slots[m.Slot] = e
	e.Parent = m.Parent
	e.Offset = m.Offset
	e.staged = []Component{}
	e.Player = m.Flags&wire.IsPlayer != 0
	e.Tracked = m.Flags&wire.Tracked != 0
	if !e.Tracked {
		return true
	}
	bits := wire.NewBitReader(m.Sample)
	u := wire.Update{StartMillis: w.rate.Millis(m.Tick)}
	u.Read(&bits)
	track := u.After(&wire.Track{})
	if wasTracked {
		e.add(&track, w.OthersTime(now))
	} else {
		e.path = path{last: segment{Track: track}}
	}
	return bits.Err() == nil
}

// State takes the latest-state lane of a packet. An input needs lead to reach the leader.
func (w *World) State(data []byte, now, lead time.Duration) error {
	var body wire.Body
	r, hasBody := wire.ReadState(data, w.rate, &body)
	if r.Err() != nil {
		return r.Err()
	}
	w.Tick = r.Tick
	w.observe(w.rate.Millis(r.Tick), now, lead)
	if hasBody {
		w.reconcile(&body, now)
	}
	shown := w.OthersTime(now)
	var updates [32]wire.Update
	for n := len(updates); n == len(updates); {
		for n = 0; n < len(updates) && r.Next(&updates[n]); n++ {
			if w.slot(int64(updates[n].Slot)) == nil {
				return codec.ErrMalformed
			}
		}
		// A process with many clients has none of this in its cache. Read together, the misses overlap.
		for i := range n {
			e := w.slots[updates[i].Slot]
			w.warmed += int64(e.last.Motion.Position.X) + e.last.Motion.StartMillis + int64(cap(e.earlier))
		}
		for i := range n {
			e := w.slots[updates[i].Slot]
			e.add(new(updates[i].After(&e.last.Track)), shown)
		}
	}
	return r.Err()
}

// Pose is where an entity is to be drawn.
type Pose struct{ Position, Velocity, Facing space.Vec }

// Pose returns an entity's at a time. A child is drawn on its parent, if that is known, so that the two never part.
func (w *World) Pose(e *Entity, now time.Duration) Pose {
	own := e
	offset := space.Vec{}
	for depth := 0; depth < 8 && e.Parent != 0; depth++ { // as deep as a family goes
		if parent := w.Entity(e.Parent); parent != nil && (parent.Tracked || parent == w.Self) {
			e, offset = parent, offset.Add(e.Offset)
		}
	}
	var pose Pose
	if e == w.Self {
		pose = w.predicted(w.OwnTime(now))
	} else if e.Tracked {
		pose = e.at(w.OthersTime(now))
	}
	pose.Position = pose.Position.Add(offset)
	if e != own {
		pose.Facing = own.last.Direction()
	}
	return pose
}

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

// Entity is the client's copy of an entity that it has been told of.
type Entity struct {
	ID, Parent int64
	Offset     space.Vec
	Player     bool
	// Tracked is false for the player's own entity, and for a member of its groups that is out of sight.
	Tracked bool
	// Components is replaced and never changed, so it can be handed on.
	Components []Component
	path

	staged   []Component // the next value of Components, while more of it is to come
	isHidden bool        // it has never yet come whole
	isStale  bool        // it is known only from an earlier connection
}

// Component is a value in the shape that its kind gives, which is of the schema with which the value came.
type Component struct {
	Kind *contract.Declaration
	Data []byte
}

// holdingKey identifies an item by its id alone, and any other holding by its container and currency.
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
	Ground     LoadedGround
	// Tick is the last tick that a node has reported.
	Tick int64
	// HoldingsRevision counts the times that the holdings have changed.
	HoldingsRevision int64
	// EntitiesRevision rises whenever the entities that are shown, or their components, may have changed.
	EntitiesRevision int64

	rate       wire.Rate
	slots      []*Entity
	byID       entityList
	prefetched int64 // only keeps the compiler from removing the reads that warm the cache

	holdings map[holdingKey]wire.Holding
	// The staged holdings are applied together, once the node says that they are complete.
	stagedHoldings []wire.Holding
	stagedReset    bool // they replace all the holdings
	hasHoldings    bool // this connection has brought a complete set

	clocks
	prediction
}

// setSchema takes a schema's JSON.
func (w *World) setSchema(text []byte) error {
	schema, err := contract.ParseSchema(text)
	if err != nil {
		return err
	}
	w.Schema = schema
	w.SchemaJSON = slices.Clone(text)
	return nil
}

// beginConnection empties the slots. What an earlier connection had shown stays until this one has replaced it, so
// nothing blinks.
func (w *World) beginConnection() {
	for _, e := range w.byID {
		e.isStale = true
		e.staged = nil
	}
	w.byID = slices.DeleteFunc(w.byID, func(e listEntry) bool { return e.isHidden })
	w.slots = nil
	w.hasBody = false
	w.hasHoldings = false
	w.inputSent = inputSent{}
}

// Entity returns the entity that has an id, or nil if it is not shown.
func (w *World) Entity(id int64) *Entity {
	if e := w.byID.get(id); e != nil && !e.isHidden {
		return e
	}
	return nil
}

// Entities iterates over the entities that are shown, in order of id.
func (w *World) Entities(yield func(*Entity) bool) {
	for _, e := range w.byID {
		if !e.isHidden && !yield(e.Entity) {
			return
		}
	}
}

// Holdings iterates over the account's holdings, as they all were at one moment.
func (w *World) Holdings(yield func(wire.Holding) bool) { maps.Values(w.holdings)(yield) }

// handleWorldMessage takes a message about the world, and ignores any other.
// It fails the reader if the message is malformed.
func (w *World) handleWorldMessage(kind wire.Kind, r *codec.Reader, now time.Duration) {
	switch kind {
	case wire.KindEntity:
		w.handleEntity(r, now)
	case wire.KindLeave:
		w.handleLeave(r)
	case wire.KindViewComplete:
		w.dropStale()
	case wire.KindGround, wire.KindCentre, wire.KindChunk, wire.KindGroundComplete:
		w.Ground.handleMessage(kind, r)
	case wire.KindZone:
		w.Zone = string(r.Bytes())
	case wire.KindHoldingsReset:
		w.stagedHoldings = nil
		w.stagedReset = true
	case wire.KindHolding:
		w.stagedHoldings = append(w.stagedHoldings, wire.ReadHolding(r))
	case wire.KindHoldingsComplete:
		w.completeHoldings()
	}
}

// dropStale forgets the entities that this connection has not sent again. One that it has begun to send stays.
func (w *World) dropStale() {
	w.byID = slices.DeleteFunc(w.byID, func(e listEntry) bool {
		return e.isStale && e.staged == nil && e.Entity != w.Self
	})
	w.EntitiesRevision++
}

// completeHoldings applies the staged holdings.
func (w *World) completeHoldings() {
	if w.stagedReset {
		clear(w.holdings)
	}
	for _, h := range w.stagedHoldings {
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
	w.stagedHoldings = nil
	w.stagedReset = false
	w.hasHoldings = true
	w.HoldingsRevision++
}

// slot returns the entity in a slot, or nil.
func (w *World) slot(i int64) *Entity {
	if i >= int64(len(w.slots)) {
		return nil
	}
	return w.slots[i]
}

func (w *World) handleLeave(r *codec.Reader) {
	slot := r.Int()
	if slot == 0 || w.slot(slot) == nil {
		r.Fail()
		return
	}
	w.byID.remove(w.slots[slot].ID)
	w.slots[slot] = nil
	w.EntitiesRevision++
}

// handleEntity takes an entity message. The components are shown once a message comes that is not partial.
func (w *World) handleEntity(r *codec.Reader, now time.Duration) {
	m, count := wire.ReadEntity(r)
	if r.Err() == nil && m.Flags&wire.Enters != 0 {
		if ok := w.enter(&m, now); !ok {
			r.Fail()
		}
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
		components = slices.DeleteFunc(components, func(c Component) bool { return c.Kind.Name == kind.Name })
		if !removed {
			components = append(components, Component{Kind: kind, Data: append([]byte{}, data...)})
		}
	}

	e.staged = components
	if m.Flags&wire.Partial == 0 {
		e.Components = components
		e.staged = nil
		e.isHidden = false
		e.isStale = false
		w.EntitiesRevision++
		if m.Slot == 0 {
			w.Self = e
		}
	}
}

// enter puts an entity into its slot. It reports false if another entity has the slot, or the sample is malformed.
func (w *World) enter(m *wire.Entity, now time.Duration) (ok bool) {
	e := w.byID.get(m.ID)
	if e == nil {
		e = &Entity{ID: m.ID, isHidden: true}
		w.byID.add(e)
	}
	if occupant := w.slot(m.Slot); occupant != nil && occupant != e {
		return false
	}

	missingSlots := max(int(m.Slot)+1-len(w.slots), 0)
	w.slots = append(w.slots, make([]*Entity, missingSlots)...)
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
	update := wire.TrackUpdate{StartMillis: w.rate.Millis(m.Tick)}
	update.Read(&bits)
	track := update.After(&wire.Track{})
	if wasTracked {
		e.addTrack(&track, w.OthersTime(now))
	} else {
		e.path = path{last: segment{Track: track}}
	}
	return bits.Err() == nil
}

// handleState takes the latest-state lane of a packet. lead is the time that an input needs to reach the leader.
func (w *World) handleState(data []byte, now, lead time.Duration) error {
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
	return w.readTracks(&r, w.OthersTime(now))
}

// readTracks gives each of a state's tracks to its entity. shown is the time at which entities are being drawn.
func (w *World) readTracks(r *wire.StateReader, shown Millis) error {
	var updates [32]wire.TrackUpdate
	for n := len(updates); n == len(updates); {
		for n = 0; n < len(updates) && r.Next(&updates[n]); n++ {
			if w.slot(int64(updates[n].Slot)) == nil {
				return codec.ErrMalformed
			}
		}
		// A process with many clients has none of these entities in its cache.
		// Reading a group of them in a tight loop lets the misses overlap.
		for i := range n {
			e := w.slots[updates[i].Slot]
			w.prefetched += int64(e.last.Motion.Position.X) + e.last.Motion.StartMillis + int64(cap(e.earlier))
		}
		for i := range n {
			e := w.slots[updates[i].Slot]
			e.addTrack(new(updates[i].After(&e.last.Track)), shown)
		}
	}
	return r.Err()
}

// Pose is where an entity is to be drawn.
type Pose struct{ Position, Velocity, Facing space.Vec }

// maxAncestors is as deep as parents and children go.
const maxAncestors = 8

// Pose returns an entity's pose at a time. A child is drawn on its parent, if that is known, so the two never part.
func (w *World) Pose(e *Entity, now time.Duration) Pose {
	root := e
	var offset space.Vec
	for depth := 0; depth < maxAncestors && root.Parent != 0; depth++ {
		if parent := w.Entity(root.Parent); parent != nil && (parent.Tracked || parent == w.Self) {
			offset = offset.Add(root.Offset)
			root = parent
		}
	}
	var pose Pose
	if root == w.Self {
		pose = w.predicted(w.OwnTime(now))
	} else if root.Tracked {
		pose = root.poseAt(w.OthersTime(now))
	}
	pose.Position = pose.Position.Add(offset)
	if root != e {
		pose.Facing = e.last.Direction()
	}
	return pose
}

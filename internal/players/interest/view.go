package interest

import (
	"math"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// An entity comes into sight, or into the near tier, at one distance and leaves at a greater one, so that it does not
// flicker at the border.
const (
	// ViewDistance is where an entity comes into sight.
	ViewDistance = 50 * space.Metre
	// LeaveDistance is where an entity goes out of sight.
	LeaveDistance = 55 * space.Metre
	// NearDistance is where an entity can join the near tier.
	NearDistance      = 10 * space.Metre
	nearLeaveDistance = 12 * space.Metre
	midDistance       = 25 * space.Metre
)

const (
	// MaxNear is the size of the near tier. Its entities, and the player's target, are sent at once and finely.
	MaxNear = 64
	// maxOutOfSight is how many members of a player's groups are sent from beyond its sight, with components but
	// without motion.
	maxOutOfSight = 64
	// MaxDelay is the longest that a change to an entity in sight waits.
	MaxDelay = time.Second
	// BytesPerEntity is the part of a second's budget that keeps an entity within MaxDelay, even when all of them change
	// all the time.
	BytesPerEntity = 30
)

// tier ranks an entity by its distance from the player. Nearer tiers are sent sooner.
type tier uint8

const (
	near tier = iota
	mid
	far
)

// slotFlags says what a client has of a slot's entity, and what it has yet to be sent.
type slotFlags uint16

const (
	needsEnter        slotFlags = 1 << iota // the message with which the entity enters has yet to be written
	enterIncomplete                         // that message is written, but not all the components that it entered with
	enterUnconfirmed                        // all of those are written, but the client may not have them yet
	needsComponents                         // some components have yet to be written
	needsTrack                              // the latest track has yet to be sent
	noDelta                                 // the client's track may not be the one before the latest
	knownToClient                           // the client has an entity in this slot
	notUrgent                               // nothing that is pending is urgent
	componentsSkipped                       // the track has been sent, while the components are still pending
	groupMate                               // the entity shares a group with the player
	outOfSight                              // the entity is in the view only as a group mate
	hasCoarseTrack                          // the last track was sent in coarse precision

	pendingFlags  = needsEnter | needsComponents | needsTrack
	enteringFlags = needsEnter | enterIncomplete | enterUnconfirmed
	relationFlags = groupMate | outOfSight
)

// slotState is what a client has of one entity. View.MemoryBytes counts 16 bytes for it.
type slotState struct {
	// stamp is the entity's stamp up to which the components have been written. With enterIncomplete, it is instead the
	// index in the schema of the next component to write.
	stamp uint32
	// marker has one of three meanings, which keeps a slot small:
	//   - with enterIncomplete, the entity's stamp as it entered;
	//   - with enterUnconfirmed, the stream's offset after the entity;
	//   - otherwise, the counter of the last packet that carried the entity's track.
	marker uint32
	// waitedMillis and priority count from the oldest change that has not been sent.
	waitedMillis, priority uint16
	flags                  slotFlags
	tier                   tier
}

// audience returns the audience that the player belongs to, for the components of the slot's entity.
func (s *slotState) audience() publish.Audience {
	if s.flags&groupMate != 0 {
		return publish.ForGroup
	}
	return publish.ForAll
}

func (s *slotState) precision() wire.Precision {
	if s.tier == near {
		return wire.Fine
	}
	return wire.Coarse
}

// canSendTrack reports whether a track is pending, for an entity that the client is known to have.
func (s *slotState) canSendTrack() bool { return s.flags&(needsTrack|enteringFlags) == needsTrack }

// noteTrackSent records that the latest track is on its way to the client.
func (s *slotState) noteTrackSent() {
	s.flags &^= hasCoarseTrack | needsTrack | noDelta
	if s.tier != near {
		s.flags |= hasCoarseTrack
	}
}

// pendingBit is set in View.entities for a slot that has something pending, so that one pass over a small array finds
// all the work. It is the sign bit: a pending entry is negative.
const pendingBit entityIndex = math.MinInt32

// View records what one player's client has of the scene. The player's own entity is in slot 0.
type View struct {
	// Target is the id of the entity that the player wants sent as if it were near, or 0.
	Target int64

	self          entityIndex
	appliedTarget int64 // Target as of the last refresh
	capacity      int   // the most entities that the budget allows
	maxBacklog    int   // entities wait while the stream has this many bytes to send

	// entities and slots go by slot. An entry of entities is 0 for a free slot and for slot 0, and may have pendingBit.
	entities []entityIndex
	slots    []slotState
	used     int // how many slots are taken
	nearRoom int // how many more entities fit the near tier

	needsRefresh  bool // something has happened in sight since the last refresh
	hasPending    bool
	hasOutOfSight bool
	isComplete    bool // the client has been told that all in sight have entered
	wasRefreshed  bool // the view has had its first refresh

	ground     groundView
	zone       string // the last that was written
	needsBody  bool   // the player's own body has to be sent
	bodyPacket uint32 // the counter of the last packet that carried the body
}

// NewView returns an empty view for a player who is in the scene, and who may be sent budget bytes a second.
func (s *Scene) NewView(id int64, budget int) View {
	return View{
		self:       s.byID[id],
		capacity:   min(wire.MaxSlots, budget/BytesPerEntity),
		maxBacklog: min(transport.MaxPacket, budget/16),
		entities:   []entityIndex{0},
		slots:      []slotState{{flags: needsEnter}},
		used:       1,
		needsBody:  true,
	}
}

// MemoryBytes returns the memory that the view has allocated.
func (v *View) MemoryBytes() int { return 4*cap(v.entities) + 16*cap(v.slots) + len(v.ground.levels) }

// IsIdle reports whether the view needs no update until Scene.HasActivityNear is true for it.
func (v *View) IsIdle() bool {
	hasUnsent := v.hasPending || v.needsBody || !v.isComplete || v.ground.isBehind
	return !hasUnsent && !v.needsRefresh && !v.hasOutOfSight && v.Target == v.appliedTarget
}

// PacketLost is called with the counter of a packet that did not arrive. The state that it carried is sent again.
func (v *View) PacketLost(counter uint32) {
	if v.bodyPacket == counter {
		v.needsBody = true
	}
	for i := range v.slots {
		slot := &v.slots[i]
		if slot.marker == counter && slot.flags&enteringFlags == 0 && v.entities[i] != 0 {
			v.markPending(i, needsTrack|noDelta, false)
			slot.waitedMillis = max(slot.waitedMillis, patienceMillis[0][slot.tier])
		}
	}
}

// markPending records that slot i has something to send. The slot's wait begins with its first pending change, and
// again with its first urgent one.
func (v *View) markPending(i int, needs slotFlags, canWait bool) {
	slot := &v.slots[i]
	wasIdle := slot.flags&pendingFlags == 0
	if wasIdle || slot.flags&notUrgent != 0 && !canWait {
		slot.flags &^= notUrgent
		slot.waitedMillis = 0
		slot.priority = 0
		if canWait {
			slot.flags |= notUrgent
		}
	}
	slot.flags |= needs
	v.entities[i] |= pendingBit
	v.hasPending = true
}

// freeSlot returns the first free slot at or after from, and adds one if there is none.
func (v *View) freeSlot(from int) int {
	if i := slices.Index(v.entities[from:], 0); i >= 0 {
		return from + i
	}
	if len(v.slots) == cap(v.slots) {
		v.reallocate(min(len(v.slots)+len(v.slots)/8+8, wire.MaxSlots))
	}
	v.entities = append(v.entities, 0)
	v.slots = append(v.slots, slotState{})
	return len(v.slots) - 1
}

func (v *View) reallocate(capacity int) {
	v.entities = append(make([]entityIndex, 0, capacity), v.entities...)
	v.slots = append(make([]slotState, 0, capacity), v.slots...)
}

// shrink drops the free slots at the end, and gives back the memory of a crowd that has gone.
func (v *View) shrink() {
	n := len(v.entities)
	for n > 1 && v.entities[n-1] == 0 {
		n--
	}
	v.entities = v.entities[:n]
	v.slots = v.slots[:n]
	if cap(v.slots) > 2*n+32 {
		v.reallocate(n + 8)
	}
}

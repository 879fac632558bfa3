package interest

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// MaxLoad is the highest value of Scene.Load.
	MaxLoad = 3

	// A change that has waited for overdueMillis goes before any that has not.
	overdueMillis = 500
	// maxWaitedMillis keeps a slot's wait within 16 bits.
	maxWaitedMillis = 60_000
	// refreshMillis is how often a view works out which entities are in sight.
	refreshMillis = 500
	// walkerPatienceMillis is how long the entering or leaving of an entity that has only walked across the edge of
	// sight may wait for a packet.
	walkerPatienceMillis = 250
	// trackHeaderBits estimates what a track's slot and age take in a packet.
	trackHeaderBits = 10
)

var (
	// patienceMillis is how long a change waits for a packet that is sent anyway, by load and then by tier.
	patienceMillis = [MaxLoad + 1][3]uint16{
		{near: 0, mid: 90, far: 140},
		{near: 0, mid: 90, far: 400},
		{near: 0, mid: 400, far: 400},
		{near: 140, mid: 400, far: 400},
	}
	// tierWeights is the priority that a pending change gains with each frame.
	tierWeights = [...]uint16{near: 16, mid: 3, far: 1}
)

// Scratch is the working memory of an Update, which is reused so that updates do not allocate.
// Each goroutine has its own. The zero value is ready to use.
type Scratch struct {
	busySlots       [wire.MaxSlots]uint16
	prefetched      slotFlags // only keeps the compiler from removing the reads that warm the cache
	contenders      []contender
	pending         []uint16 // the slots that have something to send, in rising order
	inReach         []entityIndex
	candidates      []candidate
	marks           []entityMark        // by entityIndex
	kept            [wire.MaxSlots]bool // by slot
	buckets         [bucketCount]int32
	choices         []trackChoice
	message, values []byte
}

// Update is one view's work in one frame. It is valid until its Scratch is used for another.
type Update struct {
	scene   *Scene
	view    *View
	scratch *Scratch
	link    *transport.Link
	now     time.Duration

	// HasEntitiesToWrite says that entities or their components are waiting for the stream.
	HasEntitiesToWrite bool
	// Due says that something should not wait for another frame.
	Due bool
	// TrackBits estimates the size of the pending tracks.
	TrackBits int
	// Overdue says that an urgent track has waited long.
	Overdue bool
}

// BeginUpdate applies the frame's changes to a view, and works out what the view has to send. elapsed is the time since
// the last frame. A view must be updated in every frame, unless it is idle and has no activity near it.
func (s *Scene) BeginUpdate(v *View, scratch *Scratch, link *transport.Link, now, elapsed time.Duration) Update {
	u := Update{scene: s, view: v, scratch: scratch, link: link, now: now}
	scratch.pending = scratch.pending[:0]

	if s.isRetimed || s.isReindexed {
		u.followDeployment()
	}
	ownChanges := s.changes[v.self]
	if ownChanges&bodyChanged != 0 {
		v.needsBody = true
	}
	if ownChanges&mustReenter != 0 {
		v.slots[0].flags |= needsEnter
	}
	hasActivity := s.HasActivityNear(v)
	if hasActivity {
		v.needsRefresh = true
	}

	refreshNow := ownChanges&(jumped|groupsChanged) != 0 || !v.wasRefreshed || v.Target != v.appliedTarget
	// The scan goes on until the next refresh, even in a frame without activity: an entity that was active may have
	// left the regions in sight since, and its changes must not be missed.
	if refreshNow || v.needsRefresh || v.hasPending || v.hasOutOfSight {
		anyJumped := u.scanSlots(uint16(min(elapsed, time.Second).Milliseconds()))
		refreshNow = refreshNow || anyJumped
	}
	if !refreshNow && v.needsRefresh {
		// The entity's index spreads the views' refreshes over the frames.
		refreshNow = (s.frame+uint32(v.self))%s.framesPerRefresh(ownChanges) == 0
	}
	if !refreshNow && hasActivity {
		refreshNow = u.admitArrivals()
	}
	if refreshNow {
		u.refresh()
	}

	u.prioritise()
	u.followGround()
	return u
}

// framesPerRefresh returns the interval between a view's refreshes. It doubles under load, and is short for a player
// who sprints.
func (s *Scene) framesPerRefresh(ownChanges changeSet) uint32 {
	const maxFrameRate = 30
	if ownChanges&sprinted != 0 {
		return 2
	}
	frames := max(refreshMillis*min(int64(s.Rate), maxFrameRate)/1000, 1)
	return uint32(frames) << min(s.Load, 1)
}

// self returns the player's own entity.
func (u *Update) self() *entity { return u.scene.entities[u.view.self] }

// entityIn returns the entity in a slot other than 0.
func (u *Update) entityIn(slot int) *entity {
	return u.scene.entities[u.view.entities[slot]&^pendingBit]
}

// scanSlots applies the frame's changes to the view's slots, and lists the slots that have something pending.
// It reports whether any of their entities has jumped.
func (u *Update) scanSlots(elapsedMillis uint16) (anyJumped bool) {
	v := u.view
	changes := u.scene.changes
	for _, busy := range u.findBusySlots() {
		i := int(busy)
		entry := v.entities[i]
		slot := &v.slots[i]
		if entry&pendingBit != 0 {
			slot.waitedMillis = min(slot.waitedMillis+elapsedMillis, maxWaitedMillis)
		}
		change := changes[entry&^pendingBit]
		if change&despawned != 0 {
			u.dropSlot(i, 0)
			continue
		}
		anyJumped = anyJumped || change&jumped != 0
		if change&(trackChanged|componentsChanged|mustReenter) != 0 {
			u.applyChange(i, change)
		}
		if v.entities[i]&pendingBit != 0 {
			u.scratch.pending = append(u.scratch.pending, busy)
		}
	}
	return anyJumped
}

// findBusySlots returns the slots that have something pending or whose entity has changed, in rising order.
func (u *Update) findBusySlots() []uint16 {
	v := u.view
	var set slotSet
	markBusy(set[:], v.entities, u.scene.changes)

	busy := &u.scratch.busySlots
	count := 0
	for first := 0; first < len(v.entities); first += 64 {
		for word := binary.LittleEndian.Uint64(set[first/8:]); word != 0; word &= word - 1 {
			busy[count] = uint16(first + bits.TrailingZeros64(word))
			count++
		}
	}

	// Reading the slots in a tight loop lets their cache misses overlap.
	var sum slotFlags
	for _, i := range busy[:count] {
		sum += v.slots[i].flags
	}
	u.scratch.prefetched = sum
	return busy[:count]
}

// applyChange marks what slot i has to send after a change to its entity.
func (u *Update) applyChange(i int, change changeSet) {
	v := u.view
	slot := &v.slots[i]
	if change&mustReenter != 0 {
		v.markPending(i, needsEnter, false)
	}
	if slot.flags&needsEnter != 0 {
		return // the entity will be sent whole
	}
	if change&componentsChanged != 0 && u.entityIn(i).nextComponent(slot.stamp, slot.audience()) >= 0 {
		v.markPending(i, needsComponents, false)
	}
	if change&trackChanged == 0 || slot.flags&outOfSight != 0 {
		return
	}

	if slot.flags&needsTrack != 0 {
		slot.flags |= noDelta // the client was never sent the previous track
	}
	v.markPending(i, needsTrack, change&drifted != 0)

	// The entity may have come near since the last refresh.
	if v.nearRoom > 0 && slot.tier != near {
		positions := u.scene.positions
		if positions[v.entities[i]&^pendingBit].Near(positions[v.self], NearDistance) {
			slot.tier = near
			v.nearRoom--
		}
	}
}

// prioritise raises the priority of each pending slot, and sets the update's exported fields. It leaves in the list of
// pending slots only those that may be sent in this frame.
func (u *Update) prioritise() {
	v := u.view
	patience := &patienceMillis[u.scene.Load]
	eligible := u.scratch.pending[:0]
	u.Due = v.needsBody
	v.hasPending = false
	for _, i := range u.scratch.pending {
		slot := &v.slots[i]
		if slot.flags&pendingFlags == 0 {
			v.entities[i] &^= pendingBit
			continue
		}
		v.hasPending = true
		if slot.flags&enterUnconfirmed != 0 && u.link.Delivered(slot.marker) {
			slot.flags &^= enterUnconfirmed
			slot.marker = 0
		}

		e := u.entityIn(int(i))
		slot.raisePriority(e, v.appliedTarget)
		isDue := slot.waitedMillis >= slot.waitLimit(patience[slot.tier])
		// A tier that load has slowed does not even share a packet that is sent anyway.
		if !isDue && patience[slot.tier] != patienceMillis[0][slot.tier] {
			continue
		}

		eligible = append(eligible, i)
		if slot.canSendTrack() {
			u.TrackBits += int(u.sampleFor(e, slot).bits) + trackHeaderBits
			u.Due = u.Due || isDue
			u.Overdue = u.Overdue || slot.waitedMillis >= overdueMillis && slot.flags&notUrgent == 0
		}
		if slot.flags&(needsEnter|needsComponents) != 0 {
			u.HasEntitiesToWrite = true
			u.Due = u.Due || isDue && u.HasRoom()
		}
	}
	u.scratch.pending = eligible
}

// raisePriority adds one frame's weight, which is greater for a moving entity and for the player's target.
func (s *slotState) raisePriority(e *entity, target int64) {
	weight := tierWeights[s.tier]
	if e.mover != 0 {
		weight *= 2
	}
	if e.id == target {
		weight *= 4
	}
	s.priority = min(s.priority+weight, math.MaxInt16)
}

// waitLimit returns for how many milliseconds the slot may wait before it needs a packet of its own.
func (s *slotState) waitLimit(tierPatience uint16) uint16 {
	switch {
	case s.flags&notUrgent == 0:
		return tierPatience
	case s.flags&needsEnter != 0:
		return max(tierPatience, walkerPatienceMillis)
	}
	return overdueMillis
}

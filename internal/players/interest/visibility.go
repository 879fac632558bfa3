package interest

import (
	"cmp"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// maxArrivals is how many of a frame's arrivals, and of its sprints, each view checks at once.
// The others wait for the view's next refresh.
const maxArrivals = 256

// entityMark is what a refresh notes about one of the scene's entities. Between refreshes every mark is zero.
type entityMark struct {
	slot                     uint16 // 0 if the view does not have the entity
	isGroupMate, isCandidate bool
}

// candidate is an entity that a view may have after a refresh.
type candidate struct {
	entity                   entityIndex
	distanceSquared          uint32
	slot                     uint16 // 0 if the view does not have the entity
	tier                     tier
	isRejected, isOutOfSight bool
}

func square(d space.Length) uint32 { return uint32(d) * uint32(d) }

// tierAt returns mid or far. The near tier has a limited size, and chooseNear fills it.
func tierAt(distanceSquared uint32) tier {
	if distanceSquared <= square(midDistance) {
		return mid
	}
	return far
}

// admitArrivals gives slots to the entities that have spawned in sight, which is far cheaper than a refresh.
// It reports whether the view needs a refresh after all, because an entity has jumped or sprinted into sight.
func (u *Update) admitArrivals() (needsRefresh bool) {
	s := u.scene
	v := u.view
	here := s.positions[v.self]
	inSight := func(e entityIndex) bool {
		return s.positions[e].Near(here, ViewDistance) && s.entities[e].place == s.entities[v.self].place
	}
	for _, step := range s.sprints[:min(len(s.sprints), maxArrivals)] {
		if inSight(step.entity) && !step.from.Near(here, ViewDistance) {
			return true
		}
	}

	free := 1
	for _, e := range s.arrivals[:min(len(s.arrivals), maxArrivals)] {
		if !inSight(e) {
			continue
		}
		if s.changes[e]&spawned == 0 {
			return true
		}
		if v.used >= v.capacity {
			continue
		}
		offset := s.positions[e].Sub(here)
		free = v.freeSlot(free)
		u.admit(&candidate{entity: e, tier: tierAt(uint32(offset.Dot(offset)))}, free, false)
		at, _ := slices.BinarySearch(u.scratch.pending, uint16(free))
		u.scratch.pending = slices.Insert(u.scratch.pending, at, uint16(free))
	}
	return false
}

// refresh works out which entities the view should have, and in which tiers, and changes its slots to match.
func (u *Update) refresh() {
	v := u.view
	scratch := u.scratch
	scratch.marks = append(scratch.marks, make([]entityMark, len(u.scene.positions)-len(scratch.marks))...)
	marks := scratch.marks

	for i, e := range v.entities {
		marks[e&^pendingBit].slot = uint16(i)
	}
	u.markGroupMates(true)
	u.gatherCandidates()
	for _, e := range v.entities {
		marks[e&^pendingBit].slot = 0
	}
	u.dropNonCandidates()
	u.admitCandidates()
	u.markGroupMates(false)

	v.shrink()
	v.wasRefreshed = true
	v.needsRefresh = false
	v.appliedTarget = v.Target

	scratch.pending = scratch.pending[:0]
	for i, e := range v.entities {
		if e&pendingBit != 0 {
			scratch.pending = append(scratch.pending, uint16(i))
		}
	}
}

func (u *Update) markGroupMates(on bool) {
	for _, group := range u.self().groups {
		for _, member := range u.scene.groups[group] {
			u.scratch.marks[member].isGroupMate = on
		}
	}
}

// gatherCandidates lists the entities that the view should have, with their tiers.
func (u *Update) gatherCandidates() {
	groups := u.self().groups
	roomForGroups := 0
	if len(groups) > 0 {
		roomForGroups = min(maxOutOfSight, u.view.capacity/4)
	}
	roomInSight := u.view.capacity - 1 - roomForGroups // slot 0 is the player's own
	target := u.scene.byID[u.view.Target]

	u.gatherInSight()
	if len(u.scratch.candidates) > roomInSight {
		u.keepNearest(roomInSight, target)
	}
	u.chooseNear(target)
	if len(groups) > 0 {
		u.gatherOutOfSight(groups, roomForGroups)
	}
}

// gatherInSight lists the entities within ViewDistance, and those within LeaveDistance that are in sight already.
func (u *Update) gatherInSight() {
	v := u.view
	scratch := u.scratch
	positions := u.scene.positions
	here := positions[v.self]
	candidates := scratch.candidates[:0]
	scratch.inReach = u.self().place.grid.AppendNear(scratch.inReach[:0], here, LeaveDistance)
	for _, e := range scratch.inReach {
		offset := positions[e].Sub(here)
		distanceSquared := uint32(offset.Dot(offset))
		slot := scratch.marks[e].slot
		if e == v.self || distanceSquared > square(ViewDistance) && !v.hasInSight(slot) {
			continue
		}
		// The candidate is filled in place: copying a struct whose small fields were just written stalls the processor.
		candidates = append(candidates, candidate{})
		c := &candidates[len(candidates)-1]
		c.entity = e
		c.distanceSquared = distanceSquared
		c.slot = slot
		c.tier = tierAt(distanceSquared)
	}
	scratch.candidates = candidates
}

// hasInSight reports whether the candidate with this slot number was in sight before the refresh.
func (v *View) hasInSight(slot uint16) bool { return slot != 0 && v.slots[slot].flags&outOfSight == 0 }

// keepNearest cuts the candidates down to room. Those already in sight count as nearer, and the target among them as
// nearest.
func (u *Update) keepNearest(room int, target entityIndex) {
	scratch := u.scratch
	candidates := scratch.candidates
	scratch.contenders = scratch.contenders[:0]
	for i := range candidates {
		c := &candidates[i]
		c.isRejected = true
		isIncumbent := u.view.hasInSight(c.slot)
		distanceSquared := c.distanceSquared
		if isIncumbent && c.entity == target {
			distanceSquared = 0
		}
		scratch.addContender(i, distanceSquared, square(LeaveDistance), isIncumbent)
	}
	for _, winner := range scratch.winners(room) {
		candidates[winner.candidate].isRejected = false
	}
	scratch.candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.isRejected })
}

// chooseNear puts the target, and up to MaxNear of the nearest candidates, into the near tier.
func (u *Update) chooseNear(target entityIndex) {
	v := u.view
	scratch := u.scratch
	scratch.contenders = scratch.contenders[:0]
	for i := range scratch.candidates {
		c := &scratch.candidates[i]
		if c.entity == target {
			c.tier = near
			continue
		}
		if c.distanceSquared > square(nearLeaveDistance) {
			continue
		}
		wasNear := c.slot != 0 && v.slots[c.slot].tier == near
		if wasNear || c.distanceSquared <= square(NearDistance) {
			scratch.addContender(i, c.distanceSquared, square(nearLeaveDistance), wasNear)
		}
	}
	v.nearRoom = MaxNear - len(scratch.contenders)
	for _, winner := range scratch.winners(MaxNear) {
		scratch.candidates[winner.candidate].tier = near
	}
}

// gatherOutOfSight adds up to room group mates that are not candidates yet, those of the smallest groups first.
func (u *Update) gatherOutOfSight(groups []string, room int) {
	scratch := u.scratch
	members := u.scene.groups
	if len(groups) > 1 {
		bySize := func(a, b string) int { return cmp.Compare(len(members[a]), len(members[b])) }
		groups = slices.SortedStableFunc(slices.Values(groups), bySize)
	}

	u.markCandidates(true)
	for _, group := range groups {
		for _, e := range members[group] {
			if mark := &scratch.marks[e]; room > 0 && !mark.isCandidate {
				c := candidate{entity: e, slot: mark.slot, tier: far, isOutOfSight: true}
				scratch.candidates = append(scratch.candidates, c)
				mark.isCandidate = true
				room--
			}
		}
	}
	u.markCandidates(false)
}

// markCandidates also marks the player, who must not be added as its own group mate.
func (u *Update) markCandidates(on bool) {
	marks := u.scratch.marks
	for _, c := range u.scratch.candidates {
		marks[c.entity].isCandidate = on
	}
	marks[u.view.self].isCandidate = on
}

// dropNonCandidates frees the slots of the entities that the view should no longer have.
func (u *Update) dropNonCandidates() {
	v := u.view
	scratch := u.scratch
	clear(scratch.kept[:len(v.entities)])
	for i := range scratch.candidates {
		scratch.kept[scratch.candidates[i].slot] = true
	}
	for i := 1; i < len(v.entities); i++ {
		if v.entities[i] != 0 && !scratch.kept[i] {
			u.dropSlot(i, u.leaveDeadline(v.entities[i]&^pendingBit))
		}
	}
}

// leaveDeadline returns by when the client has to be told that an entity has left. That is at once, unless the entity
// has only walked out of sight.
func (u *Update) leaveDeadline(e entityIndex) time.Duration {
	changes := u.scene.changes[e] | u.scene.changes[u.view.self]
	if changes&(jumped|groupsChanged) != 0 {
		return 0
	}
	return u.now + walkerPatienceMillis*time.Millisecond
}

// dropSlot frees slot i, and tells the client by a deadline if it has the entity.
func (u *Update) dropSlot(i int, deadline time.Duration) {
	v := u.view
	if v.slots[i].flags&knownToClient != 0 {
		u.scratch.message = wire.KindLeave.Append(u.scratch.message[:0], int64(i))
		u.link.Write(u.scratch.message, deadline)
	}
	v.entities[i] = 0
	v.slots[i] = slotState{}
	v.used--
}

// admitCandidates gives a slot to each new candidate, and brings the tiers and relations of the others up to date.
func (u *Update) admitCandidates() {
	v := u.view
	scratch := u.scratch
	v.hasOutOfSight = false
	free := 1
	for i := range scratch.candidates {
		c := &scratch.candidates[i]
		isGroupMate := scratch.marks[c.entity].isGroupMate
		v.hasOutOfSight = v.hasOutOfSight || c.isOutOfSight
		if c.slot == 0 {
			free = v.freeSlot(free)
			u.admit(c, free, isGroupMate)
			continue
		}

		slot := &v.slots[c.slot]
		slot.tier = c.tier
		// If the client may know more of the entity than before, or less, the entity enters afresh.
		if current := relation(isGroupMate, c.isOutOfSight); slot.flags&relationFlags != current {
			slot.flags = slot.flags&^(relationFlags|needsTrack) | current
			v.markPending(int(c.slot), needsEnter, false)
		}
	}
}

// admit puts a candidate into the free slot i.
func (u *Update) admit(c *candidate, i int, isGroupMate bool) {
	v := u.view
	v.entities[i] = c.entity
	v.slots[i] = slotState{flags: relation(isGroupMate, c.isOutOfSight), tier: c.tier}
	v.used++

	// Nobody is waiting to see an entity that has only walked into sight.
	changes := u.scene.changes[c.entity] | u.scene.changes[v.self]
	walkedIn := v.wasRefreshed && c.tier == far && changes&(spawned|jumped|sprinted|groupsChanged) == 0
	v.markPending(i, needsEnter, walkedIn)
}

// relation returns a slot's relationFlags.
func relation(isGroupMate, isOutOfSight bool) (flags slotFlags) {
	if isGroupMate {
		flags = groupMate
	}
	if isOutOfSight {
		flags |= outOfSight
	}
	return flags
}

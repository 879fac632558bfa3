package interest

import (
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// HighWater is how many bytes a stream may hold before all that can wait does so. One message can take it beyond.
	HighWater = 3 << 10
	// splitBytes is the size after which an entity's components continue in another message.
	splitBytes = 512
)

// HasRoom reports whether entities may be written to the stream. The limit keeps them from queueing up ahead of a
// command's answer, and keeps their values fresh.
func (u *Update) HasRoom() bool {
	return u.link.Buffered() < HighWater && u.link.Backlog() < u.view.maxBacklog
}

// IsSelfWritten reports whether the player's zone and all of its own components have been written to the stream.
func (u *Update) IsSelfWritten() bool {
	self := u.self()
	slot := &u.view.slots[0]
	return self.zone == u.view.zone && slot.flags&(needsEnter|enterIncomplete) == 0 && slot.stamp == self.stamp
}

// SelfComponentCount returns how many components the player's own entity has.
func (u *Update) SelfComponentCount() int { return len(u.self().components) }

// WriteSelf writes the player's zone and its own components, as far as the stream has room.
// It returns the number of entity messages that were not partial.
func (u *Update) WriteSelf() (written int) {
	self := u.self()
	for !u.IsSelfWritten() && u.link.Buffered() < HighWater {
		if self.zone != u.view.zone {
			u.view.zone = self.zone
			u.link.Write(wire.KindZone.AppendWithBytes(u.scratch.message[:0], []byte(self.zone)), 0)
		} else {
			u.writeEntity(0, self, publish.ForOwner)
			if u.view.slots[0].flags&enterIncomplete == 0 {
				written++
			}
		}
	}
	return written
}

// WriteSurroundings writes the ground underfoot, the other entities, and then the rest of the ground, as far as the
// stream has room.
func (u *Update) WriteSurroundings() {
	u.writeGround(1)
	u.writeEntities()
	u.writeGround(wire.KeptChunks)
}

// writeEntities writes the entities that enter, and the components that have changed.
func (u *Update) writeEntities() {
	v := u.view
	pending := u.scratch.pending
	// Each frame starts at another slot, so that none is always last.
	start := int(u.scene.frame % 1024 * 97)

	// The first pass takes only the slots that have waited too long. Then each tier has a pass.
	for pass := int(near) - 1; pass <= int(far) && u.HasEntitiesToWrite; pass++ {
		for n := range pending {
			i := int(pending[(start+n)%len(pending)])
			slot := &v.slots[i]
			for slot.flags&(needsEnter|needsComponents) != 0 && (pass == int(slot.tier) || slot.hasWaitedTooLong()) {
				if !u.HasRoom() {
					return
				}
				u.writeEntity(i, u.entityIn(i), slot.audience())
			}
		}
	}
	u.HasEntitiesToWrite = false

	if !v.isComplete && !v.anyNeedsEnter() {
		v.isComplete = true
		u.link.Write(wire.KindViewComplete.Append(u.scratch.message[:0]), 0)
	}
}

func (s *slotState) hasWaitedTooLong() bool {
	return s.waitedMillis >= overdueMillis || s.flags&componentsSkipped != 0
}

func (v *View) anyNeedsEnter() bool {
	for i := range v.slots {
		if v.slots[i].flags&needsEnter != 0 {
			return true
		}
	}
	return false
}

// writeEntity writes at most one message about the entity in slot i, with the next components that the client lacks.
func (u *Update) writeEntity(i int, e *entity, audience publish.Audience) {
	slot := &u.view.slots[i]
	head := wire.Entity{Slot: int64(i)}
	if slot.flags&needsEnter != 0 {
		slot.beginEnter(&head, e)
	}
	if slot.flags&enterIncomplete != 0 {
		u.writeEntering(&head, e, audience)
	} else {
		u.writeChanges(&head, e, audience)
	}

	if slot.flags&enterIncomplete != 0 || e.nextComponent(slot.stamp, audience) >= 0 {
		slot.flags |= needsComponents
	} else {
		slot.flags &^= needsComponents | componentsSkipped
		slot.stamp = e.stamp
	}
}

// writeEntering writes the next components of an entity that is entering. They go in the order of the schema, so that
// each is written once before the entity is shown, however often they change meanwhile. Those changes follow later.
func (u *Update) writeEntering(head *wire.Entity, e *entity, audience publish.Audience) {
	slot := &u.view.slots[head.Slot]
	values := u.scratch.values[:0]
	count := 0
	next := e.componentFrom(int(slot.stamp), audience)
	for next != nil && len(values) < splitBytes {
		values = wire.AppendComponent(values, next.index, next.data, false)
		count++
		next = e.componentFrom(next.index+1, audience)
	}
	if next != nil {
		head.Flags |= wire.Partial
		slot.stamp = uint32(next.index)
		u.writeMessage(head, count, values)
		return
	}
	u.writeMessage(head, count, values)
	slot.flags = slot.flags&^enterIncomplete | enterUnconfirmed
	slot.stamp = slot.marker
	slot.marker = u.link.End()
}

// writeChanges writes the components that have changed first since the slot's stamp, if there are any.
func (u *Update) writeChanges(head *wire.Entity, e *entity, audience publish.Audience) {
	slot := &u.view.slots[head.Slot]
	values := u.scratch.values[:0]
	count := 0
	next := e.nextComponent(slot.stamp, audience)
	for next >= 0 && len(values) < splitBytes {
		c := &e.components[next]
		slot.stamp = c.stamp
		values = wire.AppendComponent(values, c.index, c.data, c.removed)
		count++
		next = e.nextComponent(slot.stamp, audience)
	}
	if count > 0 {
		u.writeMessage(head, count, values)
	}
}

// writeMessage writes an entity message with count components, which are encoded in values.
func (u *Update) writeMessage(head *wire.Entity, count int, values []byte) {
	scratch := u.scratch
	scratch.values = values // its memory serves for the next message
	scratch.message = head.Append(scratch.message[:0], count)
	scratch.message = append(scratch.message, values...)
	u.link.Write(scratch.message, 0)
}

// beginEnter fills in the head of the message with which an entity enters, and rewinds the slot to before the entity's
// first component.
func (s *slotState) beginEnter(head *wire.Entity, e *entity) {
	head.Flags = wire.Enters
	head.ID = e.id
	head.Parent = e.parent
	head.Offset = e.offset
	if e.isPlayer {
		head.Flags |= wire.IsPlayer
	}
	if head.Slot != 0 && s.flags&outOfSight == 0 {
		head.Flags |= wire.Tracked
		head.Tick = e.trackTick
		head.Sample = e.sampleBytes(e.samples[s.precision()][noBaseline])
		s.noteTrackSent()
	}

	s.flags &^= needsEnter | enterUnconfirmed
	s.flags |= knownToClient | enterIncomplete
	s.marker = e.stamp
	s.stamp = 0
}

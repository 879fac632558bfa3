package interest

import (
	"math/bits"

	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/wire"
)

const (
	// HighWater is how much a stream may hold before whatever can wait does so. One message then takes it beyond.
	HighWater = 3 << 10
	// messageBytes is where an entity's components go on in another message.
	messageBytes = 512
)

// HasRoom reports whether entities may be written. It keeps them from queueing up before a command's answer, and their values fresh.
func (t *Turn) HasRoom() bool { return t.link.Buffered() < HighWater && t.link.Backlog() < t.backlog }

// StateBytes returns what the state needs before any track.
func (t *Turn) StateBytes() int {
	if t.View == nil || !t.bodyDue {
		return wire.TickBytes
	}
	return wire.StateBytes
}

// nextComponent returns the place of the first that the slot lacks and may have, or -1.
func (*Turn) nextComponent(e *entity, slot *slot, least publish.Audience) int {
	first := -1
	for i := len(e.components) - 1; i >= 0 && int32(e.components[i].stamp-slot.seen) > 0; i-- {
		if e.components[i].audience >= least {
			first = i
		}
	}
	return first
}

// HasOwn reports whether the player's zone and its own components have all been written.
func (t *Turn) HasOwn() bool {
	e := t.Scene.entities[t.self]
	slot := &t.slots[0]
	return e.zone == t.zone && slot.flags&toEnter == 0 && slot.seen == e.stamp
}

// OwnComponents returns how many the player has.
func (t *Turn) OwnComponents() int { return len(t.Scene.entities[t.self].components) }

// WriteOwn writes them as far as there is room, and returns the number of messages.
func (t *Turn) WriteOwn() (written int) {
	for e := t.Scene.entities[t.self]; !t.HasOwn() && t.link.Buffered() < HighWater; {
		if e.zone != t.zone {
			t.zone = e.zone
			t.link.Write(wire.KindZone.With(t.message[:0], []byte(e.zone)), 0)
		} else {
			t.describe(0, e, publish.ForOwner)
			written++
		}
	}
	return written
}

// Write writes the ground underfoot, the entities, and then the rest of the ground, as far as there is room.
func (t *Turn) Write() {
	t.writeGround(1)
	t.writeEntities()
	t.writeGround(wire.KeptChunks)
}

// writeEntities writes those that enter, and the components that have changed.
func (t *Turn) writeEntities() {
	// Those that are overdue come first, and then each tier.
	for pass := -1; pass <= int(far) && t.ToDescribe; pass++ {
		for n := range t.waiting {
			i := t.waiting[(n+int(t.frame%1024*97))%len(t.waiting)] // from another place each time, so that none is always last
			slot := &t.slots[i]
			for slot.flags&(toEnter|toDress) != 0 && (pass == int(slot.tier) || slot.waitedMillis >= overdueMillis || slot.flags&passedOver != 0) {
				if !t.HasRoom() {
					return
				}
				t.describe(int(i), t.entity(int(i)), t.audience(slot))
			}
		}
	}
	t.ToDescribe = false
	if !t.complete && !t.anyToEnter() {
		t.complete = true
		t.link.Write(wire.KindViewComplete.Begin(t.message[:0]), 0)
	}
}

func (v *View) anyToEnter() bool {
	for i := range v.slots {
		if v.slots[i].flags&toEnter != 0 {
			return true
		}
	}
	return false
}

func (s *slot) precision() wire.Precision {
	if s.tier == near {
		return wire.Fine
	}
	return wire.Coarse
}

func (s *slot) hold(p wire.Precision) {
	s.flags &^= heldCoarse | toMove | noDelta
	if p == wire.Coarse {
		s.flags |= heldCoarse
	}
}

// describe writes one message about an entity.
func (t *Turn) describe(i int, e *entity, least publish.Audience) {
	slot := &t.slots[i]
	m := wire.Entity{Slot: int64(i)}
	if slot.flags&toEnter != 0 {
		m = wire.Entity{Slot: m.Slot, Flags: wire.Enters, ID: e.id, Parent: e.parent, Offset: e.offset}
		if e.player {
			m.Flags |= wire.IsPlayer
		}
		if p := slot.precision(); i != 0 && slot.flags&away == 0 {
			m.Flags = m.Flags | wire.Tracked
			m.Tick = e.trackTick
			m.Sample = e.bytes(e.records[p][noBaseline])
			slot.hold(p)
		}
		slot.flags = slot.flags&^(toEnter|entering) | known | introducing
		slot.seen = e.stamp
		slot.packet = e.stamp
		if len(e.components) > 0 {
			slot.seen = e.components[0].stamp - 1
		}
	}
	values := t.values[:0]
	count := 0
	next := t.nextComponent(e, slot, least)
	for ; next >= 0 && len(values) < messageBytes; next = t.nextComponent(e, slot, least) {
		c := &e.components[next]
		slot.seen = c.stamp
		if !c.removed || m.Flags&wire.Enters == 0 {
			values = wire.AppendComponent(values, c.index, c.data, c.removed)
			count = count + 1
		}
	}
	t.values = values
	slot.flags = slot.flags | toDress
	if next < 0 {
		slot.flags = slot.flags &^ (toDress | passedOver)
		slot.seen = e.stamp
	}
	// What has changed since it entered is not waited for, or one that never rests would never be shown.
	if slot.flags&introducing != 0 && next >= 0 && int32(e.components[next].stamp-slot.packet) <= 0 {
		m.Flags |= wire.Partial
	} else if count == 0 && slot.flags&introducing == 0 {
		return
	}
	t.message = append(m.Append(t.message[:0], count), values...)
	t.link.Write(t.message, 0)
	if slot.flags&introducing != 0 && m.Flags&wire.Partial == 0 {
		slot.flags = slot.flags&^introducing | entering
		slot.packet = t.link.End()
	}
}

func (s *slot) sendable() bool { return s.flags&(toMove|toEnter|introducing|entering) == toMove }

// record returns a delta only against a track that the client is known to have.
func (t *Turn) record(e *entity, slot *slot) record {
	baseline := wire.Fine
	if slot.flags&noDelta != 0 || slot.packet > t.link.Settled() {
		baseline = noBaseline
	} else if slot.flags&heldCoarse != 0 {
		baseline = wire.Coarse
	}
	return e.records[slot.precision()][baseline]
}

// choice is a track that may go into the packet.
type choice struct {
	entity *entity
	record record
	slot   uint16
	bits   uint16
	rank   uint8 // the lower, the sooner
}

func (s *slot) rank() uint8 {
	if s.waitedMillis >= overdueMillis {
		return 127 - uint8(min((s.waitedMillis-overdueMillis)/8, 127))
	}
	return 255 - uint8(min(s.priority/2, 127))
}

// Sent describes the state in a packet.
type Sent struct {
	Matters bool
	// WaitedMillis is that of the oldest urgent change in it, or -1.
	WaitedMillis int
}

// AppendState fills a packet up to a size, which leaves it StateBytes or more, with the tracks of the highest priority.
func (t *Turn) AppendState(packet []byte, size int) ([]byte, Sent) {
	own := t.Scene.entities[t.self]
	counter := t.link.Next()
	sent := Sent{t.bodyDue, -1}
	var body *wire.Body
	if t.bodyDue {
		body = new(t.exact(own))
		t.bodyDue = false
		t.bodyPacket = counter
	}
	w := wire.BeginState(packet, t.Tick, body, t.Tick-own.bodyTick)
	chosen, order := t.choose(8*size - w.Len())
	w.Tracks(len(chosen), order)
	for _, c := range chosen {
		slot := &t.slots[c.slot]
		w.Slot(int(c.slot), t.Tick-c.entity.trackTick)
		w.Copy(c.entity.encoded[c.record.start:], int(c.record.bits))
		if slot.flags&gentle == 0 {
			sent.WaitedMillis = max(sent.WaitedMillis, int(slot.waitedMillis))
		}
		slot.hold(slot.precision())
		slot.packet = counter
		if slot.flags&waiting == 0 {
			t.View.entities[c.slot] &^= pendingBit
		} else {
			slot.flags = slot.flags | passedOver
			slot.waitedMillis = 0
			slot.priority = 0
		}
	}
	sent.Matters = sent.Matters || len(chosen) > 0
	return w.Bytes(), sent
}

// choose returns the tracks that fit so many bits, and leaves the turn due if that is not all.
func (t *Turn) choose(room int) (chosen []choice, order uint) {
	const countBits, typicalBits = 32, 48
	order = uint(max(bits.Len(uint(len(t.slots)/max(min(len(t.waiting), room/typicalBits), 1)))-1, 0))
	// The code of a gap takes order + 1 bits, and less than 2 more for each 2^order of it.
	room -= countBits + 2*len(t.slots)>>order
	chosen = t.choices[:0]
	total := 0
	for _, i := range t.waiting {
		if slot := &t.slots[i]; slot.sendable() {
			e := t.entity(int(i))
			r := t.record(e, slot)
			size := int(r.bits) + int(order) + 1 + wire.CodeLen(uint64(t.Tick-e.trackTick), wire.AgeOrder)
			chosen = append(chosen, choice{})
			total = total + size
			c := &chosen[len(chosen)-1] // filled in place, as in gather
			c.entity = e
			c.record = r
			c.slot = i
			c.bits = uint16(size)
			c.rank = slot.rank()
		}
	}
	t.choices, t.WantedBits, t.Due = chosen, 0, t.ToDescribe && t.HasRoom() || t.groundDue()
	if total <= room || len(chosen) == 0 {
		return chosen, order
	}
	clear(t.buckets[:])
	for _, c := range chosen {
		t.buckets[c.rank] += int32(c.bits)
	}
	last, left := t.cut(max(room, 0))
	kept := chosen[:0]
	for _, c := range chosen {
		if fits := int(c.rank) == last && int(c.bits) <= left; fits {
			kept = append(kept, c)
			left = left - int(c.bits)
		} else if int(c.rank) < last {
			kept = append(kept, c)
		} else {
			t.WantedBits = t.WantedBits + int(c.bits)
			t.Due = true
		}
	}
	return kept, order
}

package interest

import (
	"math/bits"

	"github.com/worlddb/worldd/internal/players/wire"
)

// SentState describes the latest-state lane of a packet.
type SentState struct {
	// NeedsAck says that the packet has a body or a track, so that its loss has to be noticed soon.
	NeedsAck bool
	// WaitedMillis is how long the oldest urgent change in the packet had waited, or -1 if it has none.
	WaitedMillis int
}

// MinStateBytes returns the room that the latest-state lane needs before any track. The zero Update may be asked too.
func (u *Update) MinStateBytes() int {
	if u.view == nil || !u.view.needsBody {
		return wire.StateBytesWithoutBody
	}
	return wire.StateBytesWithBody
}

// AppendState appends the latest-state lane: the tick, the player's body if that is pending, and the tracks of the
// highest priority. The packet grows to at most size bytes, which must leave it at least MinStateBytes.
func (u *Update) AppendState(packet []byte, size int) ([]byte, SentState) {
	v := u.view
	self := u.self()
	tick := u.scene.Tick
	counter := u.link.NextCounter()
	sent := SentState{NeedsAck: v.needsBody, WaitedMillis: -1}

	var body *wire.Body
	if v.needsBody {
		body = new(u.scene.exactBody(self))
		v.needsBody = false
		v.bodyPacket = counter
	}
	w := wire.BeginState(packet, tick, body, tick-self.bodyTick)

	chosen, gapOrder := u.chooseTracks(8*size - w.Len())
	w.BeginTracks(len(chosen), gapOrder)
	for _, c := range chosen {
		w.BeginTrack(int(c.slot), tick-c.entity.trackTick)
		w.Copy(c.entity.encoded[c.sample.start:], int(c.sample.bits))

		slot := &v.slots[c.slot]
		if slot.flags&notUrgent == 0 {
			sent.WaitedMillis = max(sent.WaitedMillis, int(slot.waitedMillis))
		}
		slot.noteTrackSent()
		slot.marker = counter
		if slot.flags&pendingFlags == 0 {
			v.entities[c.slot] &^= pendingBit
		} else {
			slot.flags |= componentsSkipped
			slot.waitedMillis = 0
			slot.priority = 0
		}
	}
	sent.NeedsAck = sent.NeedsAck || len(chosen) > 0
	return w.Bytes(), sent
}

// sampleFor returns the encoding of an entity's track that suits a slot. It is a delta only against a track that the
// client is known to have.
func (u *Update) sampleFor(e *entity, slot *slotState) encodedSample {
	baseline := wire.Fine
	if slot.flags&noDelta != 0 || slot.marker > u.link.Settled() {
		baseline = noBaseline
	} else if slot.flags&hasCoarseTrack != 0 {
		baseline = wire.Coarse
	}
	return e.samples[slot.precision()][baseline]
}

// trackChoice is a track that may go into the packet.
type trackChoice struct {
	entity *entity
	sample encodedSample
	slot   uint16
	bits   uint16 // with its slot and age
	rank   uint8
}

// rank returns a bucket for the slot's track: the lower, the sooner it is sent. Overdue tracks fill the lower half by
// how long they have waited, and the others the upper half by their priority.
func (s *slotState) rank() uint8 {
	if s.waitedMillis >= overdueMillis {
		return 127 - uint8(min((s.waitedMillis-overdueMillis)/8, 127))
	}
	return 255 - uint8(min(s.priority/2, 127))
}

// chooseTracks returns the pending tracks that fit into room bits, by rising slot, and the order of the code for the
// gaps between their slots. It leaves Due and TrackBits describing what remains to be sent.
func (u *Update) chooseTracks(room int) (chosen []trackChoice, gapOrder uint) {
	const countBits, typicalTrackBits = 32, 48
	slots := u.view.slots
	pending := u.scratch.pending
	tick := u.scene.Tick

	expectedTracks := max(min(len(pending), room/typicalTrackBits), 1)
	meanGap := len(slots) / expectedTracks
	gapOrder = uint(max(bits.Len(uint(meanGap))-1, 0))
	// The code of a gap takes gapOrder + 1 bits, and less than 2 more for each 2^gapOrder of the gap.
	room -= countBits + 2*len(slots)>>gapOrder

	chosen = u.scratch.choices[:0]
	total := 0
	for _, i := range pending {
		slot := &slots[i]
		if !slot.canSendTrack() {
			continue
		}
		e := u.entityIn(int(i))
		sample := u.sampleFor(e, slot)
		size := int(sample.bits) + int(gapOrder) + 1 + wire.CodeLen(uint64(tick-e.trackTick), wire.AgeOrder)
		total += size

		// The choice is filled in place, for the same reason as a candidate in gatherInSight.
		chosen = append(chosen, trackChoice{})
		c := &chosen[len(chosen)-1]
		c.entity = e
		c.sample = sample
		c.slot = i
		c.bits = uint16(size)
		c.rank = slot.rank()
	}
	u.scratch.choices = chosen

	u.TrackBits = 0
	u.Due = u.HasEntitiesToWrite && u.HasRoom() || u.isGroundDue()
	if total <= room || len(chosen) == 0 {
		return chosen, gapOrder
	}
	return u.keepMostUrgent(chosen, max(room, 0)), gapOrder
}

// keepMostUrgent returns the choices of the lowest ranks that fit into room bits. The others leave the update due.
func (u *Update) keepMostUrgent(choices []trackChoice, room int) []trackChoice {
	scratch := u.scratch
	clear(scratch.buckets[:])
	for _, c := range choices {
		scratch.buckets[c.rank] += int32(c.bits)
	}
	cutoff, left := scratch.cutoffBucket(room)

	kept := choices[:0]
	for _, c := range choices {
		switch {
		case int(c.rank) == cutoff && int(c.bits) <= left:
			kept = append(kept, c)
			left -= int(c.bits)
		case int(c.rank) < cutoff:
			kept = append(kept, c)
		default:
			u.TrackBits += int(c.bits)
			u.Due = true
		}
	}
	return kept
}

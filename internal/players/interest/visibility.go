package interest

import (
	"cmp"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// maxArrivals in a frame are looked at by each view at once. More than that wait for its next look.
const maxArrivals = 256

// Desk is the memory of a turn. Each goroutine has its own.
type Desk struct {
	hits            [wire.MaxSlots]uint16
	warmed          flags // only so that the reads are not optimised away
	contenders      []contender
	waiting         []uint16
	inReach         []index
	candidates      []candidate
	marks           []mark // by index
	kept            [wire.MaxSlots]bool
	buckets         [buckets]int32
	choices         []choice
	message, values []byte
}

type mark struct {
	slot         uint16
	mate, listed bool
}

// candidate is an entity that a view may have.
type candidate struct {
	index
	square    uint32 // of its distance
	slot      uint16 // 0 if the view does not have it
	tier      tier
	out, away bool
}

func square(d space.Length) uint32 { return uint32(d) * uint32(d) }

func tierAt(distanceSquared uint32) tier {
	if distanceSquared <= square(midDistance) {
		return mid
	}
	return far
}

// admitArrivals lets in what was born in sight. It reports whether the view needs a whole look.
func (t *Turn) admitArrivals() (look bool) {
	here := t.at[t.self]
	free := 1
	inSight := func(e index) bool {
		return t.at[e].Near(here, ViewDistance) && t.Scene.entities[e].place == t.Scene.entities[t.self].place
	}
	for _, s := range t.sprints[:min(len(t.sprints), maxArrivals)] {
		if inSight(s.index) && !s.from.Near(here, ViewDistance) {
			return true
		}
	}
	for _, e := range t.arrivals[:min(len(t.arrivals), maxArrivals)] {
		if !inSight(e) {
			continue
		}
		if t.news[e]&born == 0 {
			return true
		}
		if d := t.at[e].Sub(here); t.count < t.capacity {
			free = t.freeSlot(free)
			t.admit(&candidate{index: e, tier: tierAt(uint32(d.Dot(d)))}, free, false)
			at, _ := slices.BinarySearch(t.waiting, uint16(free))
			t.waiting = slices.Insert(t.waiting, at, uint16(free))
		}
	}
	return false
}

// look finds who is in sight, and in which tier.
func (t *Turn) look() {
	v := t.View
	t.marks = append(t.marks, make([]mark, len(t.at)-len(t.marks))...)
	for i, e := range v.entities {
		t.marks[e&^pendingBit].slot = uint16(i)
	}
	t.markMates(true)
	t.gather()
	for _, e := range v.entities {
		t.marks[e&^pendingBit].slot = 0
	}
	clear(t.kept[:len(v.entities)])
	for i := range t.candidates {
		t.kept[t.candidates[i].slot] = true
	}
	for i := 1; i < len(v.entities); i++ {
		if v.entities[i] != 0 && !t.kept[i] {
			t.drop(i, t.leaveBy(v.entities[i]&^pendingBit))
		}
	}
	v.hasAway = false
	for i, free := 0, 1; i < len(t.candidates); i++ {
		c := &t.candidates[i]
		v.hasAway = v.hasAway || c.away
		if c.slot == 0 {
			free = t.freeSlot(free)
			t.admit(c, free, t.marks[c.index].mate)
		} else if slot := &v.slots[c.slot]; slot.tier != c.tier || slot.flags&(mate|away) != relation(t.marks[c.index].mate, c.away) {
			t.reclassify(c)
		}
	}
	t.markMates(false)
	v.shrink()
	v.looked = true
	v.unsettled = false
	v.target = v.Target
	t.waiting = t.waiting[:0]
	for i, e := range v.entities {
		if e < 0 {
			t.waiting = append(t.waiting, uint16(i))
		}
	}
}

// leaveBy lets the leaving of one that has walked out of sight wait for a packet.
func (t *Turn) leaveBy(e index) time.Duration {
	if (t.news[e]|t.news[t.self])&(jumped|regrouped) != 0 {
		return 0
	}
	return t.now + strollMillis*time.Millisecond
}

func (t *Turn) markMates(on bool) {
	for _, group := range t.Scene.entities[t.self].groups {
		for _, member := range t.groups[group] {
			t.marks[member].mate = on
		}
	}
}

// gather lists the candidates. Where there are too many, the nearest stay, and those that the view has count as nearer.
func (t *Turn) gather() {
	own := t.Scene.entities[t.self]
	here := t.at[t.self]
	all := t.candidates[:0]
	t.inReach = own.place.grid.AppendNear(t.inReach[:0], here, LeaveDistance)
	for _, e := range t.inReach {
		d := t.at[e].Sub(here)
		slot := t.marks[e].slot
		distance := uint32(d.Dot(d))
		if e != t.self && (distance <= square(ViewDistance) || slot != 0 && t.slots[slot].flags&away == 0) {
			// Filled in place: copying a struct whose small fields have just been written stalls the processor.
			all = append(all, candidate{})
			c := &all[len(all)-1]
			c.index = e
			c.square = distance
			c.slot = slot
			c.tier = tierAt(distance)
		}
	}
	t.candidates = all
	reserve := 1
	if len(own.groups) > 0 {
		reserve += min(MaxAway, t.capacity/4)
	}
	target := t.byID[t.Target]
	if room := t.capacity - reserve; len(all) > room {
		t.contenders = t.contenders[:0]
		for i, c := range all {
			held := c.slot != 0 && t.slots[c.slot].flags&away == 0
			all[i].out = true
			if held && c.index == target {
				c.square = 0
			}
			t.contend(i, c.square, square(LeaveDistance), held)
		}
		for _, winner := range t.winners(room) {
			all[winner.candidate].out = false
		}
		t.candidates = slices.DeleteFunc(all, func(c candidate) bool { return c.out })
	}
	t.chooseNear(target)
	if len(own.groups) > 0 {
		t.gatherAway(own, reserve-1)
	}
}

// gatherAway adds members of the player's groups that are out of sight, those of the smallest groups first.
func (t *Turn) gatherAway(own *entity, room int) {
	listed := func(on bool) {
		for _, c := range t.candidates {
			t.marks[c.index].listed = on
		}
		t.marks[t.self].listed = on
	}
	listed(true)
	defer listed(false)
	groups := own.groups
	if len(groups) > 1 {
		groups = slices.SortedStableFunc(slices.Values(groups), func(a, b string) int { return cmp.Compare(len(t.groups[a]), len(t.groups[b])) })
	}
	for _, group := range groups {
		for _, e := range t.groups[group] {
			if m := &t.marks[e]; room > 0 && !m.listed {
				t.candidates = append(t.candidates, candidate{index: e, slot: m.slot, tier: far, away: true})
				m.listed = true
				room = room - 1
			}
		}
	}
}

func (t *Turn) chooseNear(target index) {
	t.contenders = t.contenders[:0]
	for i := range t.candidates {
		if c := &t.candidates[i]; c.index == target {
			c.tier = near
		} else if c.square <= square(nearUntil) {
			if held := c.slot != 0 && t.slots[c.slot].tier == near; held || c.square <= square(NearDistance) {
				t.contend(i, c.square, square(nearUntil), held)
			}
		}
	}
	t.nearRoom = FullRate - len(t.contenders)
	for _, winner := range t.winners(FullRate) {
		t.candidates[winner.candidate].tier = near
	}
}

const buckets = 256

// contender is a candidate for one of a few places, which go to the lowest buckets.
type contender struct {
	candidate int32
	bucket    uint8
}

// contend counts one that holds a place as a fifth nearer, and lets it win a tie.
func (d *Desk) contend(candidate int, square, farthest uint32, held bool) {
	share := uint64(square) * (buckets/2 - 1) / uint64(farthest)
	bucket := 2*share + 1
	if held {
		bucket = 2 * (share * 16 / 25)
	}
	d.contenders = append(d.contenders, contender{int32(candidate), uint8(bucket)})
}

func (d *Desk) winners(places int) []contender {
	if len(d.contenders) <= places {
		return d.contenders
	}
	clear(d.buckets[:])
	for _, c := range d.contenders {
		d.buckets[c.bucket]++
	}
	last, left := d.cut(places)
	won := d.contenders[:0]
	for _, c := range d.contenders {
		if int(c.bucket) == last && left > 0 {
			won = append(won, c)
			left = left - 1
		} else if int(c.bucket) < last {
			won = append(won, c)
		}
	}
	return won
}

// cut returns the first bucket that does not fit whole into an amount, and what is left for it.
func (d *Desk) cut(amount int) (last, left int) {
	for ; last < buckets && int(d.buckets[last]) <= amount; last++ {
		amount -= int(d.buckets[last])
	}
	return last, amount
}

func relation(isMate, isAway bool) (f flags) {
	if isMate {
		f = mate
	}
	if isAway {
		f |= away
	}
	return f
}

func (v *View) freeSlot(from int) int {
	if i := slices.Index(v.entities[from:], 0); i >= 0 {
		return from + i
	}
	if len(v.slots) == cap(v.slots) {
		v.resize(min(len(v.slots)+len(v.slots)/8+8, wire.MaxSlots))
	}
	v.entities = append(v.entities, 0)
	v.slots = append(v.slots, slot{})
	return len(v.slots) - 1
}

func (v *View) resize(room int) {
	v.entities = append(make([]index, 0, room), v.entities...)
	v.slots = append(make([]slot, 0, room), v.slots...)
}

// shrink gives back the memory of a crowd that has gone.
func (v *View) shrink() {
	n := len(v.entities)
	for n > 1 && v.entities[n-1] == 0 {
		n--
	}
	v.entities = v.entities[:n]
	v.slots = v.slots[:n]
	if cap(v.slots) > 2*n+32 {
		v.resize(n + 8)
	}
}

func (t *Turn) admit(c *candidate, i int, isMate bool) {
	t.View.entities[i] = c.index
	t.slots[i] = slot{flags: relation(isMate, c.away), tier: c.tier}
	t.count = t.count + 1
	// Nobody is waiting to see one that has only walked into sight.
	t.mark(i, toEnter, t.looked && c.tier == far && (t.news[c.index]|t.news[t.self])&(born|jumped|sprinted|regrouped) == 0)
}

// reclassify has an entity enter afresh if the client may know more of it now, or less.
func (t *Turn) reclassify(c *candidate) {
	slot := &t.slots[c.slot]
	is := relation(t.marks[c.index].mate, c.away)
	slot.tier = c.tier
	if slot.flags&(mate|away) != is {
		slot.flags = slot.flags&^(mate|away|toMove) | is
		t.mark(int(c.slot), toEnter, false)
	}
}

func (t *Turn) drop(i int, by time.Duration) {
	if t.slots[i].flags&known != 0 {
		t.message = wire.KindLeave.Begin(t.message[:0], int64(i))
		t.link.Write(t.message, by)
	}
	t.View.entities[i] = 0
	t.slots[i] = slot{}
	t.count = t.count - 1
}

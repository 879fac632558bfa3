package interest

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

const (
	// An entity comes into sight at ViewDistance, and stays until LeaveDistance. The near tier has the same margin.
	ViewDistance  = 50 * space.Metre
	LeaveDistance = 55 * space.Metre
	NearDistance  = 10 * space.Metre
	nearUntil     = 12 * space.Metre
	midDistance   = 25 * space.Metre
	// FullRate entities, the nearest, and the target are sent at once and finely.
	FullRate = 64
	// MaxAway members of a player's groups are sent from beyond its sight, with components and no motion.
	MaxAway = 64
	// MinRate is the longest that a change to an entity in sight waits.
	MinRate = time.Second
	// BytesPerEntity of a second's budget keep to MinRate even when all of them change all the time.
	BytesPerEntity = 30
	MaxLoad        = 3

	// A change that has waited for overdueMillis goes before any that has not.
	overdueMillis = 500
	// Who is in sight is looked up each lookMillis. One who has only walked into it then waits up to strollMillis for a packet.
	lookMillis, strollMillis = 500, 250
)

type tier uint8

const (
	near tier = iota
	mid
	far
)

var (
	// patienceMillis is how long a change waits for a packet that goes anyway, by load and tier.
	patienceMillis = [MaxLoad + 1][3]uint16{{0, 90, 140}, {0, 90, 400}, {0, 400, 400}, {140, 400, 400}}
	// weights are what a change gains in priority with each frame.
	weights = [...]uint16{near: 16, mid: 3, far: 1}
)

type flags uint16

const (
	toEnter     flags = 1 << iota
	introducing       // its components are being written; packet is the entity's stamp as it entered
	entering          // the client may not have it yet; packet is the stream's offset after it
	toDress
	toMove
	noDelta    // the client may have another track than the last
	known      // the client has an entity in this slot
	gentle     // nothing that waits is urgent
	passedOver // its track has been sent, and its components still wait
	mate
	away
	heldCoarse

	waiting = toEnter | toDress | toMove
)

// slot is what a client has of one entity.
type slot struct {
	seen   uint32 // the stamp up to which it has components
	packet uint32 // the last that had its track
	// These count from its oldest change that has not been sent.
	waitedMillis, priority uint16
	flags                  flags
	tier                   tier
}

// pendingBit marks a slot that has something waiting, so that one pass over a small array finds all the work.
const pendingBit index = math.MinInt32

// View is what one player has of the scene. Its own entity is in slot 0.
type View struct {
	// Target is the id of the entity that the player attends to.
	Target int64

	self     index
	target   int64
	capacity int
	backlog  int     // of the stream, beyond which entities wait
	entities []index // by slot; 0 for a free one
	slots    []slot
	count    int
	nearRoom int
	// unsettled is set from any stir in sight until the next look at who is there.
	unsettled, hasPending, hasAway, complete, looked bool

	ground     groundView
	zone       string
	bodyDue    bool
	bodyPacket uint32
}

// NewView returns that of a player who is in the scene, whose client takes so many bytes a second.
func (s *Scene) NewView(id int64, budget int) View {
	self := s.byID[id]
	return View{
		self: self, capacity: min(wire.MaxSlots, budget/BytesPerEntity), backlog: min(transport.MaxPacket, budget/16), bodyDue: true,
		entities: []index{0}, slots: []slot{{flags: toEnter}}, count: 1,
	}
}

// Held returns the memory of the view.
func (v *View) Held() int { return 4*cap(v.entities) + 16*cap(v.slots) + len(v.ground.levels) }

// Lost hears of a packet that did not arrive, and has what it carried sent again.
func (v *View) Lost(counter uint32) {
	v.bodyDue = v.bodyDue || v.bodyPacket == counter
	for i := range v.slots {
		if slot := &v.slots[i]; slot.packet == counter && slot.flags&(toEnter|introducing|entering) == 0 && v.entities[i] != 0 {
			v.mark(i, toMove|noDelta, false)
			slot.waitedMillis = max(slot.waitedMillis, patienceMillis[0][slot.tier])
		}
	}
}

func (v *View) mark(i int, what flags, isGentle bool) {
	slot := &v.slots[i]
	if idle := slot.flags&waiting == 0; idle || slot.flags&gentle != 0 && !isGentle {
		slot.flags = slot.flags &^ gentle
		slot.waitedMillis = 0
		slot.priority = 0
		if isGentle {
			slot.flags |= gentle
		}
	}
	slot.flags |= what
	v.entities[i] |= pendingBit
	v.hasPending = true
}

// Turn is one view's part in a frame. It holds until its desk begins another.
type Turn struct {
	*Scene
	*View
	*Desk
	link *transport.Link
	now  time.Duration
	// ToDescribe says that entities or their components wait for the stream.
	ToDescribe bool
	// Due says that something should not wait for another frame.
	Due bool
	// WantedBits is about what the tracks that wait would take, and Overdue says that some have waited long.
	WantedBits int
	Overdue    bool
}

// AtRest reports whether a view needs no turn until the scene is Stirred for it.
func (v *View) AtRest() bool {
	return !v.unsettled && !v.hasPending && !v.hasAway && !v.bodyDue && v.complete && !v.ground.behind && v.Target == v.target
}

// Begin notes what the frame means to a view, which must have a turn in each unless it is at rest. So much time has passed since the last frame.
func (s *Scene) Begin(v *View, d *Desk, link *transport.Link, now, elapsed time.Duration) Turn {
	t := Turn{Scene: s, View: v, Desk: d, link: link, now: now}
	d.waiting = d.waiting[:0]
	own := s.news[v.self]
	v.bodyDue = v.bodyDue || own&steered != 0
	if own&remade != 0 {
		v.slots[0].flags |= toEnter
	}
	stirred := s.Stirred(v)
	v.unsettled = v.unsettled || stirred
	look := own&(jumped|regrouped) != 0 || !v.looked || v.Target != v.target
	// One that has stirred may be beyond the regions in sight by now, and its news must not be missed.
	if v.unsettled || v.hasPending || v.hasAway || look {
		look = t.scan(uint16(min(elapsed, time.Second).Milliseconds())) || look
	}
	every := uint32(max(lookMillis*min(int64(s.Rate), 30)/1000, 1)) << min(s.Load, 1)
	if own&sprinted != 0 {
		every = 2
	}
	if look || v.unsettled && (s.frame+uint32(v.self))%every == 0 || stirred && t.admitArrivals() {
		t.look()
	}
	t.weigh()
	t.followGround()
	return t
}

// scan takes the news of the entities in sight, and lists the slots that wait. It reports whether one has jumped.
func (t *Turn) scan(elapsedMillis uint16) (anyJumped bool) {
	v := t.View
	all := t.news
	// The first pass takes eight slots at a time, and the third lets its cache misses overlap.
	var busy slotSet
	markBusy(busy[:], v.entities, all)
	hits := &t.hits
	n := 0
	for at := 0; at < len(v.entities); at += 64 {
		for word := binary.LittleEndian.Uint64(busy[at/8:]); word != 0; word &= word - 1 {
			hits[n] = uint16(at + bits.TrailingZeros64(word))
			n = n + 1
		}
	}
	var sum flags
	for _, i := range hits[:n] {
		sum += v.slots[i].flags
	}
	t.warmed = sum
	for _, hit := range hits[:n] {
		i := int(hit)
		e := v.entities[i]
		slot := &v.slots[i]
		if e < 0 {
			slot.waitedMillis = min(slot.waitedMillis+elapsedMillis, 60_000)
		}
		what := all[e&^pendingBit]
		if what&gone != 0 {
			t.drop(i, 0)
			continue
		}
		anyJumped = anyJumped || what&jumped != 0
		if what&(moved|dressed|remade) != 0 {
			t.take(i, what)
		}
		if v.entities[i] < 0 {
			t.waiting = append(t.waiting, uint16(i))
		}
	}
	return anyJumped
}

func (t *Turn) take(i int, what changeSet) {
	slot := &t.slots[i]
	if what&remade != 0 {
		t.mark(i, toEnter, false)
	}
	if slot.flags&toEnter != 0 {
		return
	}
	if what&dressed != 0 && t.nextComponent(t.entity(i), slot, t.audience(slot)) >= 0 {
		t.mark(i, toDress, false)
	}
	if what&moved != 0 && slot.flags&away == 0 {
		if slot.flags&toMove != 0 {
			slot.flags |= noDelta // it has missed the last track
		}
		t.mark(i, toMove, what&drifted != 0)
		// It may have come near since the last look.
		if t.nearRoom > 0 && slot.tier != near && t.at[t.View.entities[i]&^pendingBit].Near(t.at[t.self], NearDistance) {
			slot.tier = near
			t.nearRoom = t.nearRoom - 1
		}
	}
}

func (t *Turn) entity(i int) *entity { return t.Scene.entities[t.View.entities[i]&^pendingBit] }

func (*Turn) audience(slot *slot) publish.Audience {
	if slot.flags&mate != 0 {
		return publish.ForGroup
	}
	return publish.ForAll
}

// weigh raises the priority of what waits, and finds whether any of it is due.
func (t *Turn) weigh() {
	patience := &patienceMillis[t.Load]
	kept := t.waiting[:0]
	t.Due = t.bodyDue
	t.hasPending = false
	for _, i := range t.waiting {
		slot := &t.slots[i]
		if slot.flags&waiting == 0 {
			t.View.entities[i] &^= pendingBit
			continue
		}
		t.hasPending = true
		if slot.flags&entering != 0 && t.link.Delivered(slot.packet) {
			slot.flags = slot.flags &^ entering
			slot.packet = 0
		}
		e := t.entity(int(i))
		weight := weights[slot.tier]
		if e.mover != 0 {
			weight *= 2
		}
		if e.id == t.target {
			weight *= 4
		}
		slot.priority = min(slot.priority+weight, math.MaxInt16)
		limit := patience[slot.tier]
		if slot.flags&(gentle|toEnter) == gentle|toEnter {
			limit = max(limit, strollMillis)
		} else if slot.flags&gentle != 0 {
			limit = overdueMillis
		}
		// Under load, a slowed tier does not even ride along.
		due := slot.waitedMillis >= limit
		if !due && patience[slot.tier] != patienceMillis[0][slot.tier] {
			continue
		}
		kept = append(kept, i)
		if slot.sendable() {
			t.WantedBits += int(t.record(e, slot).bits) + 10
			t.Due = t.Due || due
			t.Overdue = t.Overdue || slot.waitedMillis >= overdueMillis && slot.flags&gentle == 0
		}
		if slot.flags&(toEnter|toDress) != 0 {
			t.ToDescribe = true
			t.Due = t.Due || due && t.HasRoom()
		}
	}
	t.waiting = kept
}

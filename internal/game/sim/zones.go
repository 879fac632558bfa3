package sim

import (
	"slices"
	"time"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// seamWidth is that of the band about a border in which an entity stays with the zone that has it.
	seamWidth = 16 * space.Metre
	seamReach = seamWidth / 2
	// A zone wakes when a player comes within wakeDistance, and sleeps when none is within sleepDistance.
	wakeDistance  = 64 * space.Metre
	sleepDistance = 96 * space.Metre
	// instanceGrace is how long an instance waits for its first player.
	instanceGrace = time.Minute
)

// neighbours returns the other zones that a player of this one can be near.
func (s *Sim) neighbours(z *Zone) []*Zone {
	if z.neighbours == nil {
		z.neighbours = []*Zone{}
		for _, other := range s.open {
			const reach = sleepDistance + seamReach
			a := z.Spec
			b := other.Spec
			if other != z && !a.Instance && !b.Retired && a.Min.X-reach < b.Max.X && b.Min.X < a.Max.X+reach && a.Min.Z-reach < b.Max.Z && b.Min.Z < a.Max.Z+reach {
				z.neighbours = append(z.neighbours, other)
			}
		}
	}
	return z.neighbours
}

// openZones has the game fill each zone of the open world, once in its life.
func (s *Sim) openZones() {
	for _, z := range s.open {
		if hook := (Hook{OnOpen, z.Name}); z.Flags&world.ZoneOpened == 0 && !z.Spec.Retired && len(s.hooks[hook]) > 0 {
			s.unheard("open hook of "+z.Name, s.host("open "+z.Name, ownActor, func(t *world.Txn) error {
				if err := t.SetZoneFlag(z.Name, world.ZoneOpened, true); err != nil {
					return err
				}
				return s.runHooks(t, hook, role{trusted: true, zone: z})
			}))
		}
	}
}

// tendZones reclaims instances, wakes and stills zones, and lists those that are awake.
func (s *Sim) tendZones() {
	s.awake = append(s.awake[:0], s.instances...)
	for _, z := range s.awake {
		if z.Players == 0 && (z.Flags&world.ZoneEntered != 0 || s.env.Now().Sub(time.UnixMicro(z.OpenedMicros)) > instanceGrace) {
			s.unheard("closing of "+z.Spec.Name, s.reclaim(z))
		}
	}
	clear(s.awake)
	s.awake = s.awake[:0]
	s.markWanted()
	for _, zones := range [...][]*Zone{s.open, s.instances} {
		for _, z := range zones {
			if z.wanted != z.Awake() {
				s.setAwake(z)
			}
			if z.Awake() {
				s.awake = append(s.awake, z)
				s.resume(z)
			}
		}
	}
	for _, n := range s.movers {
		if !n.Zone.Awake() {
			b := s.present(n)
			b.Paused = true
			s.edits = append(s.edits, edit{n.ID, nil, b})
		}
	}
	s.commitEdits()
}

func (s *Sim) setAwake(z *Zone) {
	s.unheard("waking of "+z.Spec.Name, s.host(reasonMotion, ownActor, func(t *world.Txn) error { return t.SetZoneFlag(z.Name, world.ZoneAwake, z.wanted) }))
}

func (s *Sim) markWanted() {
	for _, zones := range [...][]*Zone{s.open, s.instances} {
		for _, z := range zones {
			z.wanted = z.Players > 0
		}
	}
	for _, z := range s.open {
		if z.Players == 0 {
			continue
		}
		for _, other := range s.neighbours(z) {
			reach := wakeDistance
			if other.Awake() {
				reach = sleepDistance
			}
			other.wanted = other.wanted || slices.ContainsFunc(z.members, func(n *Node) bool { return n.Account != "" && other.Spec.Reaches(n.Position, reach) })
		}
	}
}

// resume lets the bodies that a zone's sleep had stopped go on from where they stood.
func (s *Sim) resume(z *Zone) {
	if !z.hasPaused {
		return
	}
	z.hasPaused = false
	for _, n := range z.members {
		if n.Body.Paused {
			b := s.present(n)
			b.Paused = false
			s.edits = append(s.edits, edit{n.ID, nil, b})
		}
	}
}

// reclaim closes an instance in steps, after any of which a new leader can go on.
func (s *Sim) reclaim(z *Zone) (err error) {
	reason := "close " + z.Spec.Name
	if hooks := s.hooks[Hook{OnClose, z.Spec.Name}]; len(hooks) > 0 && z.Flags&world.ZoneOpened != 0 {
		err = s.host(reason, ownActor, func(t *world.Txn) error {
			for _, hook := range hooks {
				if err := s.runOrUndo(t, role{trusted: true, zone: z}, hook); err != nil {
					return err
				}
			}
			return t.SetZoneFlag(z.Name, world.ZoneOpened, false)
		})
	}
	for err == nil && z.Players == 0 && s.zones[z.Name] == z {
		err = s.host(reason, ownActor, func(t *world.Txn) (err error) {
			for i := 0; i < editsInTx && len(z.members) > 0 && err == nil; i++ {
				last := z.members[len(z.members)-1]
				for len(last.children) > 0 {
					last = last.children[len(last.children)-1]
				}
				err = t.Despawn(last.ID)
			}
			if err == nil && len(z.members) == 0 {
				err = t.CloseInstance(z.Name)
			}
			return err
		})
	}
	return err
}

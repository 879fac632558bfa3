package sim

import (
	"strconv"
	"time"

	"github.com/worlddb/worldd/world"
)

// instanceGrace is how long a new instance waits for its first player.
const instanceGrace = time.Minute

// OpenInstance creates an instance of a template, runs the template's open hooks in it, and returns its name.
func (inv *Invocation) OpenInstance(template string) string {
	t := inv.Txn()
	id := t.NextEntity()
	name := template + "/" + strconv.FormatInt(id, 10)
	if spec := t.ZoneSpec(name); spec == nil || spec.Retired || spec.Name != template {
		inv.Refuse("unknown_zone", "the manifest has no zone %.140s with instance = true", template)
	}
	inv.Must(t.OpenInstance(name, id, inv.Now().UnixMicro()))

	hook := Hook{Moment: OnOpen, Zone: template}
	inv.Must(inv.sim.runHooks(t, hook, scope{trusted: true, zone: inv.sim.zones[name]}))
	return name
}

func (s *Sim) closeAbandonedInstances() {
	// Closing an instance changes s.instances, so this ranges over a copy. To save an allocation, the copy borrows
	// s.awakeZones, which updateZones fills afterwards.
	s.awakeZones = append(s.awakeZones[:0], s.instances...)
	for _, z := range s.awakeZones {
		if s.isAbandoned(z) {
			err := s.closeInstance(z)
			s.ReportError("closing of "+z.Spec.Name, err)
		}
	}
	clear(s.awakeZones)
}

// isAbandoned reports whether an instance's last player has left, or its first player has not come in time.
func (s *Sim) isAbandoned(z *Zone) bool {
	if z.Players != 0 {
		return false
	}
	wasEntered := z.Flags&world.ZoneEntered != 0
	return wasEntered || s.env.Now().Sub(time.UnixMicro(z.OpenedMicros)) > instanceGrace
}

// closeInstance runs an instance's close hooks, despawns its entities and removes it. That takes several transactions,
// and a new leader can continue after any of them.
func (s *Sim) closeInstance(z *Zone) error {
	reason := "close " + z.Spec.Name
	handlers := s.hooks[Hook{Moment: OnClose, Zone: z.Spec.Name}]
	if len(handlers) > 0 && z.Flags&world.ZoneOpened != 0 {
		err := s.transact(reason, serverActor, func(t *world.Txn) error {
			for _, handler := range handlers {
				if err := s.runOrUndo(t, scope{trusted: true, zone: z}, handler); err != nil {
					return err
				}
			}
			return t.SetZoneFlag(z.Name, world.ZoneOpened, false)
		})
		if err != nil {
			return err
		}
	}

	for z.Players == 0 && s.zones[z.Name] == z {
		if err := s.transact(reason, serverActor, z.dismantle); err != nil {
			return err
		}
	}
	return nil
}

// dismantle despawns as many of an instance's entities as fit in one transaction, children before their parents. If
// none remain, it removes the instance.
func (z *Zone) dismantle(t *world.Txn) error {
	for i := 0; i < maxEditsPerTxn && len(z.entities) > 0; i++ {
		leaf := z.entities[len(z.entities)-1]
		for len(leaf.children) > 0 {
			leaf = leaf.children[len(leaf.children)-1]
		}
		if err := t.Despawn(leaf.ID); err != nil {
			return err
		}
	}
	if len(z.entities) > 0 {
		return nil
	}
	return t.CloseInstance(z.Name)
}

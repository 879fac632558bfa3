package worldd

import (
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Zone is the name of a zone. It is either a zone of the open world, such as "west", or an instance, such as
// "crypt/17". An instance is a private copy of a template, which is a zone that has instance = true in the manifest.
type Zone string

// Template returns the name that the zone has in the manifest: "crypt" for "crypt/17", and "west" for "west".
func (z Zone) Template() string {
	name, _ := world.Template(string(z))
	return name
}

// Zone returns the zone in which the handler runs, or "" if there is none. A system and a zone's hook run in their
// zone. A handler that runs for an account runs in the zone where the account's player was when the handler began.
func (tx *Tx) Zone() Zone {
	if z := tx.core().Zone(); z != nil {
		return Zone(z.Name)
	}
	return ""
}

// ZoneOf returns the zone that an entity belongs to. Even near a border, an entity belongs to exactly one zone.
func (tx *Tx) ZoneOf(e Entity) Zone { return Zone(tx.node(e).Zone.Name) }

// IsOpen reports whether a zone exists. An instance exists until its last player has left, and any other zone until the
// manifest drops it.
func (tx *Tx) IsOpen(z Zone) bool { return tx.core().FindZone(string(z)) != nil }

// IsInWorld reports whether a point lies in the instance in which the handler runs, or else in a zone of the open
// world. Methods such as [Tx.Spawn] and [Tx.Teleport] refuse any other point as "out_of_bounds".
func (tx *Tx) IsInWorld(at space.Vec) bool { return tx.core().Covers(at) }

// In runs fn as if the handler ran in another zone, which affects queries and [Tx.Spawn], for example. It refuses a
// zone that does not exist as "unknown_zone".
func (tx *Tx) In(z Zone, fn func()) { tx.core().InZone(tx.core().NamedZone(string(z)), fn) }

// OpenInstance makes a new instance of a template, and runs the template's [Game.OnOpen] hooks. It refuses a name that
// is not a template's as "unknown_zone".
//
// The instance is removed when its last player leaves, or after a minute if no player has entered.
func (tx *Tx) OpenInstance(template string) Zone { return Zone(tx.core().OpenInstance(template)) }

// Enter puts an entity at a zone's spawn point, at rest. It refuses a zone that does not exist as "unknown_zone", and a
// player whose client's assets are too old for the zone as "assets_outdated".
func (tx *Tx) Enter(e Entity, z Zone) {
	zone := tx.core().NamedZone(string(z))
	tx.core().Teleport(tx.node(e), zone, zone.Spec.Spawn)
}

// ExitInstance takes an entity out of its instance. A player returns to where it left the open world, and any other
// entity goes to the world's start. ExitInstance does nothing to an entity that is not in an instance.
func (tx *Tx) ExitInstance(e Entity) {
	node := tx.node(e)
	if !node.Zone.Spec.Instance {
		return
	}
	zone, at := tx.core().Home(node)
	if zone == nil {
		tx.core().Refuse("unknown_zone", "the manifest has no open world")
	}
	tx.core().Teleport(node, zone, at)
}

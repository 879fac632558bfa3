package worldd

import "github.com/worlddb/worldd/world"

// Zone is the name of a zone in the manifest, such as "west", or of an instance, such as "crypt/17".
type Zone string

// Template returns the manifest's name for the zone, or for the one that the instance is a copy of.
func (z Zone) Template() string {
	name, _ := world.Template(string(z))
	return name
}

// Zone returns where the handler runs: a system's or a hook's zone, that of the account's player when the handler began, or "".
func (tx *Tx) Zone() Zone {
	if z := tx.core().Zone(); z != nil {
		return Zone(z.Name)
	}
	return ""
}

// ZoneOf returns the one zone that owns an entity.
func (tx *Tx) ZoneOf(e Entity) Zone { return Zone(tx.node(e).Zone.Name) }

// IsOpen reports whether a zone exists. An instance does until its last player has left, and any other until the manifest drops it.
func (tx *Tx) IsOpen(z Zone) bool { return tx.core().FindZone(string(z)) != nil }

// In runs fn as if the handler were in another zone, for queries and Spawn.
func (tx *Tx) In(z Zone, fn func()) { tx.core().In(tx.core().NamedZone(string(z)), fn) }

// OpenInstance makes a private copy of a zone that has instance = true, and runs its OnOpen hooks.
// It is removed when its last player leaves, or after a minute if none has come.
func (tx *Tx) OpenInstance(template string) Zone { return Zone(tx.core().OpenInstance(template)) }

// Enter sets an entity down at a zone's spawn point. It refuses a player whose assets are too old as "assets_outdated".
func (tx *Tx) Enter(e Entity, z Zone) {
	zone := tx.core().NamedZone(string(z))
	tx.core().Put(tx.node(e), zone, zone.Spec.Spawn)
}

// ExitInstance returns a player to where it left the open world, and any other entity to the start. Outside an instance it does nothing.
func (tx *Tx) ExitInstance(e Entity) {
	if n := tx.node(e); n.Zone.Spec.Instance {
		z, at := tx.core().Home(n)
		if z == nil {
			tx.core().Refuse("unknown_zone", "the manifest has no open world")
		}
		tx.core().Put(n, z, at)
	}
}

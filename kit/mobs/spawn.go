package mobs

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

const (
	// maxCount bounds the mobs of one spawn.
	maxCount = 1000
	// homeAttempts is how many random points of a spawn are tried for a mob's home.
	homeAttempts = 8
)

// spawn has the properties of a map object of the class "spawn".
type spawn struct {
	Mob   string
	Count int
}

func readSpawn(object worldd.MapObject, all breeds) (spawn, error) {
	s := spawn{Count: 1}
	err := json.Unmarshal(object.Properties, &s)
	badCount := s.Count < 0 || s.Count > maxCount
	if err != nil || s.Mob == "" || badCount {
		return s, fmt.Errorf("it needs the string property mob, and can have an int count up to %d: it has %s",
			maxCount, object.Properties)
	}
	if _, known := all[s.Mob]; !known {
		return s, fmt.Errorf("[game.mobs] has no %q", s.Mob)
	}
	return s, nil
}

// originHash hashes the values that a mob takes from the manifest only when it is spawned. A mob whose hash the
// manifest no longer gives is out of date.
func originHash(o worldd.MapObject, s spawn, b breed) uint32 {
	return crc32.ChecksumIEEE(fmt.Append(nil, o.ID, o.Position.X, o.Position.Z, o.Size.X, o.Size.Z, s, b.Stats, b.Speed))
}

// removeOutdated removes the zone's living mobs whose spawn or breed has changed, or is gone. A corpse stays for its
// loot.
func (m *Mobs) removeOutdated(tx *worldd.Tx) {
	all := m.breeds.Get(tx)
	current := map[uint32]bool{}
	for template, object := range tx.Manifest().Objects("spawn") {
		if s, err := readSpawn(object, all); err == nil && template == goods.MapOf(tx.Zone()) {
			current[originHash(object, s, all[s.Mob])] = true
		}
	}
	for mob, mind := range m.brain.All(tx) {
		if vitals, _ := m.combat.Vitals.Get(tx, mob); vitals.Health > 0 && !current[mind.Origin] {
			tx.Despawn(mob)
		}
	}
}

// populate is the system that keeps the zone's spawns filled. It acts on its first run after a start or a failover, and
// then once a second.
func (m *Mobs) populate(tx *worldd.Tx) error {
	ticksPerSecond := int64(time.Second / tx.TickLength())
	if tx.LastRun() == 0 {
		m.removeOutdated(tx)
	} else if tx.Tick()%ticksPerSecond != 0 {
		return nil
	}
	for object := range tx.Objects("spawn") {
		s, err := readSpawn(object, m.breeds.Get(tx))
		if err != nil {
			return fmt.Errorf("the map's spawn %d: %w", object.ID, err)
		}
		// A refusal, as when the world is full, must not undo the other spawns. This one is tried again in a second.
		_ = tx.Try(func() error {
			m.refill(tx, object, s)
			return nil
		})
	}
	return nil
}

// refill spawns the mobs that one spawn is missing. A corpse counts as a mob until it is gone.
func (m *Mobs) refill(tx *worldd.Tx, object worldd.MapObject, s spawn) {
	group := groupName(tx.Zone(), object)
	missing := s.Count
	for _, mob := range slices.Collect(tx.Group(group)) {
		if tx.IsOpen(tx.ZoneOf(mob)) {
			missing--
		} else {
			tx.Despawn(mob) // it is stranded in a zone that the manifest has dropped
		}
	}

	b := m.breeds.Get(tx)[s.Mob]
	for range missing {
		home := pickHome(tx, object)
		mob := tx.Spawn(home)
		tx.JoinGroup(mob, group)
		tx.SetSpeed(mob, metres(b.Speed), 0)
		m.Kind.Set(tx, mob, s.Mob)
		m.brain.Set(tx, mob, brain{Home: home, Origin: originHash(object, s, b)})
		m.combat.Enlist(tx, mob, Team, b.Stats)
	}
}

// groupName returns the name of the group of a spawn's mobs: "spawn.7", or in an instance such as "crypt/17",
// "spawn.7.17". They are counted through a group because they can cross into other zones.
func groupName(zone worldd.Zone, object worldd.MapObject) string {
	name := fmt.Sprint("spawn.", object.ID)
	if template := zone.Template(); template != string(zone) {
		name += "." + string(zone[len(template)+1:])
	}
	return name
}

// pickHome returns a random point of a spawn's box that can be walked to from the box's middle. If the middle is in a
// wall, any free point will do. If it finds none, it returns the middle.
func pickHome(tx *worldd.Tx, object worldd.MapObject) space.Vec {
	random := func(size space.Length) space.Length { return space.Length(tx.Rand().Int64N(int64(size)+1)) - size/2 }
	for range homeAttempts {
		offset := space.Vec{X: random(object.Size.X), Z: random(object.Size.Z)}
		at, arrived := tx.Terrain().Walk(object.Position, object.Position.Add(offset))
		if tx.Terrain().Height(object.Position) == space.Wall {
			at = object.Position.Add(offset)
			at.Y = tx.Terrain().Height(at)
			arrived = at.Y != space.Wall
		}
		if arrived && tx.IsInWorld(at) { // the box can reach over the world's edge
			return at
		}
	}
	return object.Position
}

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

// maxCount bounds those of one spawn.
const maxCount = 1000

type spawn struct {
	Mob   string
	Count int
}

func readSpawn(o worldd.MapObject, all breeds) (spawn, error) {
	s := spawn{Count: 1}
	if err := json.Unmarshal(o.Properties, &s); err != nil || s.Mob == "" || s.Count < 0 || s.Count > maxCount {
		return s, fmt.Errorf("it needs the string property mob, and can have an int count up to %d: it has %s", maxCount, o.Properties)
	}
	if _, known := all[s.Mob]; !known {
		return s, fmt.Errorf("[game.mobs] has no %q", s.Mob)
	}
	return s, nil
}

// origin is a hash of what a mob takes from the manifest only as it is spawned.
func origin(o worldd.MapObject, s spawn, b breed) uint32 {
	return crc32.ChecksumIEEE(fmt.Append(nil, o.ID, o.Position.X, o.Position.Z, o.Size.X, o.Size.Z, s, b.Stats, b.Speed))
}

// cull removes the zone's living mobs whose spawn or breed has changed, or is gone. A corpse stays for its loot.
func (m *Mobs) cull(tx *worldd.Tx) {
	all := m.breeds.Get(tx)
	current := map[uint32]bool{}
	for on, o := range tx.Manifest().Objects("spawn") {
		if s, err := readSpawn(o, all); err == nil && on == goods.MapOf(tx.Zone()) {
			current[origin(o, s, all[s.Mob])] = true
		}
	}
	for e, mind := range m.brain.All(tx) {
		if v, _ := m.combat.Vitals.Get(tx, e); v.Health > 0 && !current[mind.Origin] {
			tx.Despawn(e)
		}
	}
}

// populate counts a spawn's mobs by a group, since they cross seams. A corpse counts until it is gone.
func (m *Mobs) populate(tx *worldd.Tx) error {
	if tx.LastRun() != 0 && tx.Tick()%int64(time.Second/tx.TickLength()) != 0 {
		return nil
	}
	if tx.LastRun() == 0 {
		m.cull(tx)
	}
	for o := range tx.Objects("spawn") {
		s, err := readSpawn(o, m.breeds.Get(tx))
		if err != nil {
			return fmt.Errorf("the map's spawn %d: %w", o.ID, err)
		}
		b := m.breeds.Get(tx)[s.Mob]
		group := fmt.Sprint("spawn.", o.ID)
		if z := tx.Zone(); z.Template() != string(z) {
			group += "." + string(z[len(z.Template())+1:])
		}
		missing := s.Count
		for _, e := range slices.Collect(tx.Group(group)) {
			if tx.IsOpen(tx.ZoneOf(e)) {
				missing--
			} else {
				tx.Despawn(e)
			}
		}
		for range missing {
			at := home(tx, o)
			e := tx.Spawn(at)
			tx.JoinGroup(e, group)
			tx.SetSpeed(e, metres(b.Speed), 0)
			m.Kind.Set(tx, e, s.Mob)
			m.brain.Set(tx, e, brain{Home: at, Origin: origin(o, s, b)})
			m.combat.Enlist(tx, e, Team, b.Stats)
		}
	}
	return nil
}

// home returns a point of a spawn's box that can be walked to from its middle.
func home(tx *worldd.Tx, o worldd.MapObject) space.Vec {
	within := func(size space.Length) space.Length { return space.Length(tx.Rand().Int64N(int64(size)+1)) - size/2 }
	for range 8 {
		at, arrived := tx.Terrain().Walk(o.Position, o.Position.Add(space.Vec{X: within(o.Size.X), Z: within(o.Size.Z)}))
		// The box can reach over the world's edge.
		if arrived && tx.Try(func() error {
			tx.Cell(at)
			return nil
		}) == nil {
			return at
		}
	}
	return o.Position
}

package manifest

import (
	"maps"
	"slices"

	"github.com/worlddb/worldd/world"
)

// readZones fills in the catalog's zones, their maps and spawns, and the start zone.
func (r *reader) readZones(doc map[string]any, c *world.Catalog) {
	table := r.table([]string{"zones"}, doc["zones"])
	r.readMap(c, "", nil, doc)

	hasSpawn := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := []string{"zones", name}
		zone := r.readZone(name, table[name])
		for _, other := range c.Zones {
			if other.Name == zone.Name {
				r.fail(key, "it is given twice, in two Unicode spellings")
			} else if overlap(zone, other) {
				r.fail(key, "it overlaps the zone %s; zones may share an edge, and the server adds the seam", other.Name)
			}
		}
		c.Zones = append(c.Zones, zone)

		fields, _ := table[name].(map[string]any)
		hasSpawn[zone.Name] = fields["spawn"] != nil
		if zone.Instance {
			r.readMap(c, zone.Name, key, fields)
		} else if fields["map"] != nil || fields["tile_size"] != nil {
			r.fail(key, "only an instance has a map of its own: give the open world's above the first table")
		}
	}

	r.readStart(doc["start"], c)
	for i := range c.Zones {
		if len(r.errs) > 0 {
			return
		}
		r.placeSpawn(c, &c.Zones[i], hasSpawn[c.Zones[i].Name])
	}
}

// overlap reports whether two zones cover the same ground of the open world.
func overlap(a, b world.ZoneSpec) bool {
	if a.Instance || b.Instance {
		return false
	}
	alongX := a.Min.X < b.Max.X && b.Min.X < a.Max.X
	alongZ := a.Min.Z < b.Max.Z && b.Min.Z < a.Max.Z
	return alongX && alongZ
}

// readStart sets the zone in which new characters begin. The manifest may leave it out if there is only one choice.
func (r *reader) readStart(value any, c *world.Catalog) {
	var openZones []string
	for _, zone := range c.Zones {
		if !zone.Instance {
			openZones = append(openZones, zone.Name)
		}
	}

	key := []string{"start"}
	name, isText := value.(string)
	switch {
	case value == nil && len(c.Zones) == 0:
		// A plain database has no start.
	case value == nil && len(openZones) == 1:
		c.Start = openZones[0]
	case isText && slices.Contains(openZones, r.id(key, name)):
		c.Start = r.id(key, name)
	case len(openZones) == 0:
		r.fail(key, "players begin in a zone that is no instance, and there is none")
	case isText:
		r.fail(key, "%.140q is none of the zones of the open world: %q", name, openZones)
	default:
		r.fail(key, "name the zone in which new characters begin, above the first table, as in: start = %q", openZones[0])
	}
}

func (r *reader) readZone(name string, value any) world.ZoneSpec {
	key := func(field ...string) []string { return append([]string{"zones", name}, field...) }
	fields := r.table(key(), value, "min", "max", "spawn", "instance", "assets", "map", "tile_size")
	zone := world.ZoneSpec{Name: r.id(key(), name), Assets: r.number(key("assets"), fields["assets"], 0, 0)}
	instance, isBool := fields["instance"].(bool)
	if !isBool && fields["instance"] != nil {
		r.fail(key("instance"), "it must be true or false, without quotes")
	}
	zone.Instance = instance

	errsBefore := len(r.errs)
	zone.Min = r.point(key("min"), fields["min"])
	zone.Max = r.point(key("max"), fields["max"])
	zone.Spawn = zone.Min.Add(zone.Max).Scale(1, 2)
	if fields["spawn"] != nil {
		zone.Spawn = r.point(key("spawn"), fields["spawn"])
	}
	if len(r.errs) > errsBefore {
		return zone // comparing points that could not be read would only add misleading errors
	}

	if zone.Min.X >= zone.Max.X || zone.Min.Z >= zone.Max.Z {
		r.fail(key("max"), "both its numbers must be above those of min")
	} else if !zone.Reaches(zone.Spawn, 0) {
		r.fail(key("spawn"), "it must lie between min and max")
	}
	return zone
}

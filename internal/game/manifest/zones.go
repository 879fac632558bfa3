package manifest

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const maxTickRate = 120

// play reads all that makes the world more than a database.
func (r *reader) play(doc map[string]any, c *world.Catalog) {
	c.TickRate = r.number([]string{"tick_rate"}, doc["tick_rate"], 1, 0)
	if c.TickRate > maxTickRate {
		r.fail([]string{"tick_rate"}, "it is ticks a second, from 1 to %d", maxTickRate)
	}
	c.MaxPlayers = r.number([]string{"max_players"}, doc["max_players"], 1, 0)
	table := r.table([]string{"zones"}, doc["zones"])
	spawned := map[string]bool{}
	r.readMap(c, "", nil, doc)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		z := r.zone(name, table[name])
		for _, other := range c.Zones {
			if other.Name == z.Name {
				r.fail([]string{"zones", name}, "it is given twice, in two Unicode spellings")
			} else if !z.Instance && !other.Instance && z.Min.X < other.Max.X && other.Min.X < z.Max.X && z.Min.Z < other.Max.Z && other.Min.Z < z.Max.Z {
				r.fail([]string{"zones", name}, "it overlaps the zone %s; zones may share an edge, and the server adds the seam", other.Name)
			}
		}
		fields, _ := table[name].(map[string]any)
		c.Zones = append(c.Zones, z)
		spawned[z.Name] = fields["spawn"] != nil
		if z.Instance {
			r.readMap(c, z.Name, []string{"zones", name}, fields)
		} else if fields["map"] != nil || fields["tile_size"] != nil {
			r.fail([]string{"zones", name}, "only an instance has a map of its own: give the open world's above the first table")
		}
	}
	r.start(doc["start"], c)
	for i := 0; i < len(c.Zones) && len(r.errs) == 0; i++ {
		r.placeSpawn(c, &c.Zones[i], spawned[c.Zones[i].Name])
	}
	if settings := r.table([]string{"game"}, doc["game"]); len(settings) > 0 {
		var text bytes.Buffer
		if err := json.NewEncoder(&text).Encode(settings); err != nil {
			r.fail([]string{"game"}, "a setting cannot be nan or inf")
		}
		c.Game = bytes.TrimSpace(text.Bytes())
	}
}

func (r *reader) start(value any, c *world.Catalog) {
	var open []string
	for _, z := range c.Zones {
		if !z.Instance {
			open = append(open, z.Name)
		}
	}
	name, isText := value.(string)
	switch {
	case value == nil && len(c.Zones) == 0:
	case value == nil && len(open) == 1:
		c.Start = open[0]
	case isText && slices.Contains(open, r.id([]string{"start"}, name)):
		c.Start = r.id([]string{"start"}, name)
	case len(open) == 0:
		r.fail([]string{"start"}, "players begin in a zone that is no instance, and there is none")
	case isText:
		r.fail([]string{"start"}, "%.140q is none of the zones of the open world: %q", name, open)
	default:
		r.fail([]string{"start"}, "name the zone in which new characters begin, above the first table, as in: start = %q", open[0])
	}
}

func (r *reader) zone(name string, value any) world.ZoneSpec {
	key := func(field ...string) []string { return append([]string{"zones", name}, field...) }
	fields := r.table(key(), value, "min", "max", "spawn", "instance", "assets", "map", "tile_size")
	z := world.ZoneSpec{Name: r.id(key(), name), Assets: r.number(key("assets"), fields["assets"], 0, 0)}
	var isBool bool
	z.Instance, isBool = fields["instance"].(bool)
	if !isBool && fields["instance"] != nil {
		r.fail(key("instance"), "it must be true or false, without quotes")
	}
	faults := len(r.errs)
	z.Min, z.Max = r.point(key("min"), fields["min"]), r.point(key("max"), fields["max"])
	z.Spawn = z.Min.Add(z.Max).Scale(1, 2)
	if fields["spawn"] != nil {
		z.Spawn = r.point(key("spawn"), fields["spawn"])
	}
	switch {
	case len(r.errs) > faults:
	case z.Min.X >= z.Max.X || z.Min.Z >= z.Max.Z:
		r.fail(key("max"), "both its numbers must be above those of min")
	case !z.Reaches(z.Spawn, 0):
		r.fail(key("spawn"), "it must lie between min and max")
	}
	return z
}

func asFloat(value any) (_ float64, isNumber bool) {
	if whole, is := value.(int64); is {
		return float64(whole), true
	}
	number, is := value.(float64)
	return number, is
}

func (r *reader) point(key []string, value any) space.Vec {
	list, _ := value.([]any)
	var parts []space.Length
	for _, element := range list {
		metres, isNumber := asFloat(element)
		if mm := math.Round(metres * float64(space.Metre)); isNumber && math.Abs(mm) <= float64(world.MaxZoneCoordinate) {
			parts = append(parts, space.Length(mm))
		}
	}
	if len(list) != 2 || len(parts) != 2 {
		r.fail(key, "it must be [x, z] in metres, as in [0, 500], each within %d either way", world.MaxZoneCoordinate/space.Metre)
		return space.Vec{}
	}
	return space.Vec{X: parts[0], Z: parts[1]}
}

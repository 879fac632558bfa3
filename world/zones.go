package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// ZoneSpec is a zone of the catalog: a rectangle of the open world, or the template of instances.
type ZoneSpec struct {
	Name string `json:"name"`
	// The zone includes Min and excludes Max. The heights of the two are ignored.
	Min      space.Vec `json:"min"`
	Max      space.Vec `json:"max"`
	Spawn    space.Vec `json:"spawn"`
	Instance bool      `json:"instance,omitempty"`
	// Assets is the lowest version of the client's assets with which a player may enter.
	Assets int64 `json:"assets,string"`
	// Retired marks a zone that the manifest no longer has. It keeps its entities, and nobody enters it.
	Retired bool `json:"retired,omitempty"`
}

// Reaches reports whether a point is in the zone, or within a margin of it along each axis.
func (z *ZoneSpec) Reaches(p space.Vec, margin space.Length) bool {
	return p.X >= z.Min.X-margin && p.X < z.Max.X+margin && p.Z >= z.Min.Z-margin && p.Z < z.Max.Z+margin
}

// ZoneSpec returns the catalog's entry for a zone or an instance, or nil.
func (w *World) ZoneSpec(zone string) *ZoneSpec {
	name, instance := Template(zone)
	if i, known := w.catalog.zone[name]; known && w.catalog.Zones[i].Instance == instance {
		return &w.catalog.Zones[i]
	}
	return nil
}

// reviseZones merges a manifest's zones into the catalog's old ones. A zone that the manifest lacks is retired.
func reviseZones(old, manifest []ZoneSpec) ([]ZoneSpec, error) {
	merged := slices.Clone(old)
	for i := range merged {
		merged[i].Retired = true
	}
	for _, z := range manifest {
		switch i := slices.IndexFunc(old, func(o ZoneSpec) bool { return o.Name == z.Name }); {
		case i < 0:
			merged = append(merged, z)
		case old[i].Instance != z.Instance:
			return nil, fmt.Errorf("the zone %s cannot change between an instance and the open world: give it another name",
				z.Name)
		default:
			merged[i] = z
		}
	}
	if len(merged) > MaxZones {
		return nil, fmt.Errorf("a world has at most %d zones, retired ones included; this one would have %d",
			MaxZones, len(merged))
	}
	return merged, nil
}

// The bits of ZoneState.Flags.
const (
	ZoneAwake   = 1 << iota // the zone is being simulated
	ZoneOpened              // the game has filled the zone
	ZoneEntered             // a player has been in the zone
)

// ZoneState is a decoded row of a zone. A zone of the open world that has no row has the zero state.
type ZoneState struct {
	Flags             int64
	Entities, Players int64 // children are not counted
	OpenedMicros      int64 // when an instance was opened
}

// Template returns the name of the catalog's zone that an instance is a copy of. An instance is named "template/id".
// For a zone of the open world, it returns the zone's own name and false.
func Template(zone string) (name string, instance bool) {
	name, _, instance = strings.Cut(zone, "/")
	return name, instance
}

func decodeZone(row []byte) ZoneState {
	r := codec.NewReader(row)
	return ZoneState{Flags: r.Int(), Entities: r.Int(), Players: r.Int(), OpenedMicros: r.Int()}
}

// Zone returns the state of a zone, and whether the zone exists. An instance exists only while it is open.
func (w *World) Zone(name string) (ZoneState, bool) {
	w.dependOn(zoneTable, codec.Unview(name))
	row, found := w.tables[zoneTable].Get(codec.Unview(name))
	spec := w.ZoneSpec(name)
	return decodeZone(row), spec != nil && (found || !spec.Instance)
}

func (w *World) putZone(name string, z ZoneState) {
	w.keyBuf = append(w.keyBuf[:0], name...)
	w.valueBuf = appendNumbers(w.valueBuf[:0], z.Flags, z.Entities, z.Players, z.OpenedMicros)
	w.put(zoneTable, w.keyBuf, w.valueBuf)
}

// EachZone calls fn for the zones of the open world, in the catalog's order, and then for the open instances.
func (w *World) EachZone(fn func(name string, z ZoneState)) {
	for _, spec := range w.catalog.Zones {
		if z, _ := w.Zone(spec.Name); !spec.Instance {
			fn(spec.Name, z)
		}
	}
	w.scan(zoneTable, nil, func(key, row []byte) bool {
		if _, instance := Template(codec.View(key)); instance {
			fn(string(key), decodeZone(row))
		}
		return true
	})
}

package world

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/space"
)

// ZoneSpec is a zone of the catalog: a rectangle of the open world, or the template of instances.
type ZoneSpec struct {
	Name string `json:"name"`
	// It reaches from Min up to, and without, Max. Their heights mean nothing.
	Min      space.Vec `json:"min"`
	Max      space.Vec `json:"max"`
	Spawn    space.Vec `json:"spawn"`
	Instance bool      `json:"instance,omitempty"`
	// Assets is the least version of the client's assets with which a player enters.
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

func reviseZones(old, now []ZoneSpec) ([]ZoneSpec, error) {
	merged := slices.Clone(old)
	for i := range merged {
		merged[i].Retired = true
	}
	for _, z := range now {
		switch i := slices.IndexFunc(old, func(o ZoneSpec) bool { return o.Name == z.Name }); {
		case i < 0:
			merged = append(merged, z)
		case old[i].Instance != z.Instance:
			return nil, fmt.Errorf("the zone %s cannot change between an instance and the open world: give it another name", z.Name)
		default:
			merged[i] = z
		}
	}
	if len(merged) > MaxZones {
		return nil, fmt.Errorf("a world has at most %d zones, retired ones included; this one would have %d", MaxZones, len(merged))
	}
	return merged, nil
}

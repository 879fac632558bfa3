package world

import (
	"errors"
	"fmt"
)

// auditEntities checks that each entity has one zone or one parent, and that every row about an entity has its entity.
func (w *World) auditEntities() error {
	census := entityCensus{zones: map[string]ZoneState{}}
	err := w.checkRows(entityTable, func(key, row []byte) error {
		return w.auditEntity(decodeEntity(readNumberKey(key), row), &census)
	})
	if err != nil {
		return err
	}
	if err := w.auditZones(census.zones); err != nil {
		return err
	}
	if err := w.checkRows(componentTable, w.auditComponent); err != nil {
		return err
	}

	childrenMatch := census.children == w.tables[childTable].Len()
	playersMatch := census.players == w.tables[playerTable].Len()
	timersMatch := w.tables[timerTable].Len() == w.tables[dueTable].Len()
	if !childrenMatch || !playersMatch || !timersMatch {
		return errors.New("an index names a child, a player or a timer that does not exist")
	}
	return w.auditSessions()
}

// entityCensus is what an audit has counted in the entities' own rows.
type entityCensus struct {
	zones             map[string]ZoneState
	children, players int64
}

// auditEntity checks one entity against the indexes, and counts it.
func (w *World) auditEntity(e Entity, census *entityCensus) error {
	z := census.zones[e.Zone]
	z.Entities++
	if e.Account != "" {
		if p, _ := w.Player(e.Account); p.Entity != e.ID || !w.IsAwake(e.Account) {
			return fmt.Errorf("entity %d is not the player of %s", e.ID, e.Account)
		}
		z.Players++
		census.players++
	}
	census.zones[e.Zone] = z

	_, hasZone := w.Zone(e.Zone)
	_, hasParent := w.Entity(e.Body.Parent)
	_, isListedAsChild := w.tables[childTable].Get(childKey(e.Body.Parent, e.ID))
	if hasZone == hasParent || hasParent != isListedAsChild || e.ID > w.lastEntity {
		return fmt.Errorf("entity %d has an impossible id, or not exactly one zone or parent", e.ID)
	}
	if hasParent {
		census.children++
	}
	return nil
}

// auditZones compares each zone's stored counts with those that the audit has made.
func (w *World) auditZones(counted map[string]ZoneState) (err error) {
	w.EachZone(func(name string, z ZoneState) {
		if c := counted[name]; err == nil && (c.Entities != z.Entities || c.Players != z.Players) {
			err = fmt.Errorf("the zone %s counts %d entities and has %d", name, z.Entities, c.Entities)
		}
	})
	return err
}

func (w *World) auditComponent(key, row []byte) error {
	_, hasEntity := w.tables[entityTable].Get(key[:numberBytes])
	if !hasEntity || !w.hasType(decodeComponent(row).Type) {
		return fmt.Errorf("the component %s of entity %d has no entity, or no type", key[numberBytes:], bigEndian.Uint64(key))
	}
	return nil
}

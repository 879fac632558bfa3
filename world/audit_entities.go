package world

import (
	"cmp"
	"errors"
	"fmt"
)

// auditEntities checks that each entity has one zone or one parent, and that every row about one has its entity.
func (w *World) auditEntities() error {
	counted := map[string]ZoneState{}
	var children, players int64
	err := w.checkRows(entityTable, func(key, row []byte) error {
		e := decodeEntity(int64(bigEndian.Uint64(key)), row)
		z := counted[e.Zone]
		z.Entities++
		if e.Account != "" {
			if p, _ := w.Player(e.Account); p.Entity != e.ID || !w.IsAwake(e.Account) {
				return fmt.Errorf("entity %d is not the player of %s", e.ID, e.Account)
			}
			z.Players = z.Players + 1
			players = players + 1
		}
		_, zoned := w.Zone(e.Zone)
		_, hasParent := w.Entity(e.Body.Parent)
		_, listed := w.tables[childTable].Get(numberKey(numberKey(nil, e.Body.Parent), e.ID))
		counted[e.Zone] = z
		if zoned == hasParent || hasParent != listed || e.ID > w.lastEntity {
			return fmt.Errorf("entity %d has an impossible id, or not exactly one zone or parent", e.ID)
		}
		if hasParent {
			children++
		}
		return nil
	})
	w.EachZone(func(name string, z ZoneState) {
		if c := counted[name]; err == nil && (c.Entities != z.Entities || c.Players != z.Players) {
			err = fmt.Errorf("the zone %s counts %d entities and has %d", name, z.Entities, c.Entities)
		}
	})
	if err == nil {
		err = w.checkRows(componentTable, func(key, row []byte) error {
			if _, found := w.tables[entityTable].Get(key[:8]); !found || !w.hasType(decodeComponent(row).Type) {
				return fmt.Errorf("the component %s of entity %d has no entity, or no type", key[8:], bigEndian.Uint64(key))
			}
			return nil
		})
	}
	if err == nil && (children != w.tables[childTable].Len() || players != w.tables[playerTable].Len() || w.tables[timerTable].Len() != w.tables[dueTable].Len()) {
		err = errors.New("an index names a child, a player or a timer that does not exist")
	}
	return cmp.Or(err, w.auditSessions())
}

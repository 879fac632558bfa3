package world

import (
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// The game changes entities, zones and timers through the methods in this file. They emit events and check few rules,
// because the game has checked its own before it calls them.

// NextEntity returns an id that no entity or instance has had.
func (t *Txn) NextEntity() int64 { return t.LastIDs().Entity + 1 }

func (t *Txn) entityEvent(kind EventKind, id int64) *Event {
	e := t.newEvent(kind)
	e.SetInt(field.Entity, id)
	return e
}

// emitBody adds a zone and a body to an event, and emits it.
func (t *Txn) emitBody(e *Event, zone string, b *Body) error {
	t.body = b.encode(t.body[:0])
	e.SetText(field.Zone, zone)
	e.SetText(field.Body, codec.View(t.body))
	return t.emit(e)
}

// Tick begins the next tick, and moves the game's clock forward to clockMillis.
func (t *Txn) Tick(clockMillis int64) error {
	e := t.newEvent(EventTick)
	e.SetInt(field.Tick, t.tick+1)
	e.SetInt(field.Time, clockMillis)
	return t.emit(e)
}

// Spawn makes an entity, either in a zone or under the body's parent.
func (t *Txn) Spawn(id int64, zone string, b *Body) error {
	if t.tables[entityTable].Len() >= MaxEntities {
		return t.refuse("world_full", "a world has at most %d entities", MaxEntities)
	}
	return t.emitBody(t.entityEvent(EventSpawn, id), zone, b)
}

// Move replaces an entity's body. The entity keeps its zone or its parent.
func (t *Txn) Move(id int64, b *Body) error { return t.emitBody(t.entityEvent(EventMove, id), "", b) }

// Handoff replaces an entity's body, and gives the entity another zone or parent.
func (t *Txn) Handoff(id int64, zone string, b *Body) error {
	return t.emitBody(t.entityEvent(EventHandoff, id), zone, b)
}

// Despawn removes an entity with its descendants, and demolishes their structures. The entity must not be a player.
func (t *Txn) Despawn(id int64) error {
	if err := t.despawnChildren(id); err != nil {
		return err
	}
	if err := t.demolish(id); err != nil {
		return err
	}
	return t.emit(t.entityEvent(EventDespawn, id))
}

func (t *Txn) despawnChildren(id int64) error {
	for _, child := range t.Children(nil, id) {
		if err := t.Despawn(child); err != nil {
			return err
		}
	}
	return nil
}

// Declare stores the JSON of a Type under the next type id, and returns that id.
func (t *Txn) Declare(typeJSON string) (id int64, err error) {
	e := t.newEvent(EventDeclare)
	id = t.tables[typeTable].Len() + 1
	e.SetInt(field.Type, id)
	e.SetText(field.Value, typeJSON)
	return id, t.emit(e)
}

// SetComponent sets one of an entity's components. It emits nothing if the component already has that type and data.
func (t *Txn) SetComponent(id int64, name string, typeID int64, data []byte) error {
	if c, found := t.Component(id, name); found && c.Type == typeID && string(c.Data) == string(data) {
		return nil
	}
	e := t.entityEvent(EventSetComponent, id)
	e.SetText(field.Name, name)
	e.SetInt(field.Type, typeID)
	e.SetText(field.Blob, codec.View(data))
	return t.emit(e)
}

// RemoveComponent removes one of an entity's components. It emits nothing if the entity lacks the component.
func (t *Txn) RemoveComponent(id int64, name string) error {
	if _, found := t.Component(id, name); !found {
		return nil
	}
	e := t.entityEvent(EventRemoveComponent, id)
	e.SetText(field.Name, name)
	return t.emit(e)
}

// SetMember puts an entity into a group, or takes it out.
func (t *Txn) SetMember(id int64, group string, member bool) error {
	if t.InGroup(id, group) == member {
		return nil
	}
	e := t.entityEvent(EventLeaveGroup, id)
	e.SetText(field.Name, group)
	if member {
		e.Kind = EventJoinGroup
	}
	return t.emit(e)
}

// Enter puts an account's character into the world.
func (t *Txn) Enter(account, character string, id, assets int64, zone string, b *Body) error {
	e := t.entityEvent(EventJoin, id)
	e.SetText(field.Account, account)
	e.SetText(field.Name, character)
	e.SetInt(field.Assets, assets)
	return t.emitBody(e, zone, b)
}

// Exit takes an account's player out of the world, and stores its character with that zone and body.
// The player's children are despawned.
func (t *Txn) Exit(account, zone string, b *Body) error {
	p, _ := t.Player(account)
	character := strings.Clone(p.Character)
	if err := t.despawnChildren(p.Entity); err != nil {
		return err
	}
	e := t.entityEvent(EventLeave, p.Entity)
	e.SetText(field.Account, account)
	e.SetText(field.Name, character)
	return t.emitBody(e, zone, b)
}

func (t *Txn) zoneEvent(kind EventKind, zone string) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Zone, zone)
	return e
}

// SetZoneFlag sets or clears one of a zone's flags.
func (t *Txn) SetZoneFlag(zone string, flag int64, on bool) error {
	z, _ := t.Zone(zone)
	z.Flags &^= flag
	if on {
		z.Flags |= flag
	}
	e := t.zoneEvent(EventSetZone, zone)
	e.SetInt(field.Flags, z.Flags)
	return t.emit(e)
}

// OpenInstance creates an instance. The zone's name ends in id, which comes from NextEntity.
func (t *Txn) OpenInstance(zone string, id, nowMicros int64) error {
	e := t.zoneEvent(EventOpenInstance, zone)
	e.SetInt(field.Entity, id)
	e.SetInt(field.Time, nowMicros)
	return t.emit(e)
}

// CloseInstance removes an instance that has no entities, with its timers and the edits to its ground.
func (t *Txn) CloseInstance(zone string) error { return t.emit(t.zoneEvent(EventCloseInstance, zone)) }

func (t *Txn) timerEvent(kind EventKind, id TimerID) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Account, id.Account)
	e.SetText(field.Name, id.Name)
	e.SetText(field.Key, id.Key)
	return e
}

// SetTimer sets a timer, and replaces any timer that has the same id.
func (t *Txn) SetTimer(timer Timer) error {
	if err := t.LoadTimers(timer.Account); err != nil {
		return err
	}
	e := t.timerEvent(EventSetTimer, timer.TimerID)
	e.SetInt(field.Time, timer.DueMicros)
	e.SetInt(field.Tries, timer.Tries)
	e.SetInt(field.Type, timer.Type)
	e.SetText(field.Blob, timer.Data)
	return t.emit(e)
}

// EndTimer removes a timer, which must be set and in memory.
func (t *Txn) EndTimer(id TimerID) error { return t.emit(t.timerEvent(EventEndTimer, id)) }

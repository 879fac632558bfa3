package world

import (
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// The methods here each emit an event for the game, which has judged it by its rules.

// NextEntity returns an id that no entity or instance has had.
func (t *Txn) NextEntity() int64 { return t.LastIDs().Entity + 1 }

func (t *Txn) entityEvent(kind EventKind, id int64) *Event {
	e := t.newEvent(kind)
	e.SetInt(field.Entity, id)
	return e
}

func (t *Txn) emitBody(e *Event, zone string, b *Body) error {
	t.body = b.encode(t.body[:0])
	e.SetText(field.Zone, zone)
	e.SetText(field.Body, codec.View(t.body))
	return t.emit(e)
}

// Tick moves the game's clock on.
func (t *Txn) Tick(clockMillis int64) error {
	e := t.newEvent(EventTick)
	e.SetInt(field.Tick, t.tick+1)
	e.SetInt(field.Time, clockMillis)
	return t.emit(e)
}

// Spawn makes an entity, in a zone or under the body's parent.
func (t *Txn) Spawn(id int64, zone string, b *Body) error {
	if t.tables[entityTable].Len() >= MaxEntities {
		return t.refuse("world_full", "a world has at most %d entities", MaxEntities)
	}
	return t.emitBody(t.entityEvent(EventSpawn, id), zone, b)
}

// Move changes a body, within its zone or under its parent.
func (t *Txn) Move(id int64, b *Body) error { return t.emitBody(t.entityEvent(EventMove, id), "", b) }

// Handoff changes a body, and its zone or its parent.
func (t *Txn) Handoff(id int64, zone string, b *Body) error {
	return t.emitBody(t.entityEvent(EventHandoff, id), zone, b)
}

// Despawn removes an entity that is no player, with its descendants.
func (t *Txn) Despawn(id int64) error {
	if err := t.despawnChildren(id); err != nil {
		return err
	} else if err := t.demolish(id); err != nil {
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

// Declare stores a type's JSON under the next id.
func (t *Txn) Declare(typeJSON string) (id int64, err error) {
	e := t.newEvent(EventDeclare)
	id = t.tables[typeTable].Len() + 1
	e.SetInt(field.Type, id)
	e.SetText(field.Value, typeJSON)
	return id, t.emit(e)
}

// SetComponent writes nothing if the entity has just that value.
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

// RemoveComponent writes nothing if the entity lacks it.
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

// Exit takes a player out of the world, without its children, and stores it at that place.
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

// OpenInstance makes the zone, whose name ends in id.
func (t *Txn) OpenInstance(zone string, id, nowMicros int64) error {
	e := t.zoneEvent(EventOpenInstance, zone)
	e.SetInt(field.Entity, id)
	e.SetInt(field.Time, nowMicros)
	return t.emit(e)
}

// CloseInstance removes one that is empty.
func (t *Txn) CloseInstance(zone string) error { return t.emit(t.zoneEvent(EventCloseInstance, zone)) }

func (t *Txn) timerEvent(kind EventKind, id TimerID) *Event {
	e := t.newEvent(kind)
	e.SetText(field.Account, id.Account)
	e.SetText(field.Name, id.Name)
	e.SetText(field.Key, id.Key)
	return e
}

// SetTimer replaces any timer of that id.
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

// EndTimer removes one that is set.
func (t *Txn) EndTimer(id TimerID) error { return t.emit(t.timerEvent(EventEndTimer, id)) }

package world

import (
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// The methods here each emit an event for the game, which has judged it by its rules.

// NextEntity returns an id that no entity or instance has had.
func (t *Txn) NextEntity() int64 { return t.LastIDs().Entity + 1 }

func (t *Txn) entityEvent(kind eventKind, id int64) *event {
	e := t.newEvent(kind)
	e.setNum(fEntity, id)
	return e
}

func (t *Txn) emitBody(e *event, zone string, b *Body) error {
	t.body = b.encode(t.body[:0])
	e.setText(fZone, zone)
	e.setText(fBody, codec.View(t.body))
	return t.emit(e)
}

// Tick moves the game's clock on.
func (t *Txn) Tick(clockMillis int64) error {
	e := t.newEvent(evTick)
	e.setNum(fTick, t.tick+1)
	e.setNum(fTime, clockMillis)
	return t.emit(e)
}

// Spawn makes an entity, in a zone or under the body's parent.
func (t *Txn) Spawn(id int64, zone string, b *Body) error {
	if t.tables[entityTable].Len() >= MaxEntities {
		return t.refuse("world_full", "a world has at most %d entities", MaxEntities)
	}
	return t.emitBody(t.entityEvent(evSpawn, id), zone, b)
}

// Move changes a body, within its zone or under its parent.
func (t *Txn) Move(id int64, b *Body) error { return t.emitBody(t.entityEvent(evMove, id), "", b) }

// Handoff changes a body, and its zone or its parent.
func (t *Txn) Handoff(id int64, zone string, b *Body) error {
	return t.emitBody(t.entityEvent(evHandoff, id), zone, b)
}

// Despawn removes an entity that is no player, with its descendants.
func (t *Txn) Despawn(id int64) error {
	if err := t.despawnChildren(id); err != nil {
		return err
	} else if err := t.demolish(id); err != nil {
		return err
	}
	return t.emit(t.entityEvent(evDespawn, id))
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
	e := t.newEvent(evDeclare)
	id = t.tables[typeTable].Len() + 1
	e.setNum(fType, id)
	e.setText(fValue, typeJSON)
	return id, t.emit(e)
}

// SetComponent writes nothing if the entity has just that value.
func (t *Txn) SetComponent(id int64, name string, typeID int64, data []byte) error {
	if c, found := t.Component(id, name); found && c.Type == typeID && string(c.Data) == string(data) {
		return nil
	}
	e := t.entityEvent(evSetComponent, id)
	e.setText(fName, name)
	e.setNum(fType, typeID)
	e.setText(fBlob, codec.View(data))
	return t.emit(e)
}

// RemoveComponent writes nothing if the entity lacks it.
func (t *Txn) RemoveComponent(id int64, name string) error {
	if _, found := t.Component(id, name); !found {
		return nil
	}
	e := t.entityEvent(evRemoveComponent, id)
	e.setText(fName, name)
	return t.emit(e)
}

// SetMember puts an entity into a group, or takes it out.
func (t *Txn) SetMember(id int64, group string, member bool) error {
	if t.InGroup(id, group) == member {
		return nil
	}
	e := t.entityEvent(evLeaveGroup, id)
	e.setText(fName, group)
	if member {
		e.kind = evJoinGroup
	}
	return t.emit(e)
}

// Enter puts an account's character into the world.
func (t *Txn) Enter(account, character string, id, assets int64, zone string, b *Body) error {
	e := t.entityEvent(evJoin, id)
	e.setText(fAccount, account)
	e.setText(fName, character)
	e.setNum(fAssets, assets)
	return t.emitBody(e, zone, b)
}

// Exit takes a player out of the world, without its children, and stores it at that place.
func (t *Txn) Exit(account, zone string, b *Body) error {
	p, _ := t.Player(account)
	character := strings.Clone(p.Character)
	if err := t.despawnChildren(p.Entity); err != nil {
		return err
	}
	e := t.entityEvent(evLeave, p.Entity)
	e.setText(fAccount, account)
	e.setText(fName, character)
	return t.emitBody(e, zone, b)
}

func (t *Txn) zoneEvent(kind eventKind, zone string) *event {
	e := t.newEvent(kind)
	e.setText(fZone, zone)
	return e
}

// SetZoneFlag sets or clears one of a zone's flags.
func (t *Txn) SetZoneFlag(zone string, flag int64, on bool) error {
	z, _ := t.Zone(zone)
	z.Flags &^= flag
	if on {
		z.Flags |= flag
	}
	e := t.zoneEvent(evSetZone, zone)
	e.setNum(fFlags, z.Flags)
	return t.emit(e)
}

// OpenInstance makes the zone, whose name ends in id.
func (t *Txn) OpenInstance(zone string, id, nowMicros int64) error {
	e := t.zoneEvent(evOpenInstance, zone)
	e.setNum(fEntity, id)
	e.setNum(fTime, nowMicros)
	return t.emit(e)
}

// CloseInstance removes one that is empty.
func (t *Txn) CloseInstance(zone string) error { return t.emit(t.zoneEvent(evCloseInstance, zone)) }

func (t *Txn) timerEvent(kind eventKind, id TimerID) *event {
	e := t.newEvent(kind)
	e.setText(fAccount, id.Account)
	e.setText(fName, id.Name)
	e.setText(fKey, id.Key)
	return e
}

// SetTimer replaces any timer of that id.
func (t *Txn) SetTimer(timer Timer) error {
	if err := t.LoadTimers(timer.Account); err != nil {
		return err
	}
	e := t.timerEvent(evSetTimer, timer.TimerID)
	e.setNum(fTime, timer.DueMicros)
	e.setNum(fTries, timer.Tries)
	e.setNum(fType, timer.Type)
	e.setText(fBlob, timer.Data)
	return t.emit(e)
}

// EndTimer removes one that is set.
func (t *Txn) EndTimer(id TimerID) error { return t.emit(t.timerEvent(evEndTimer, id)) }

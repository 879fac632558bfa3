package world

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

var (
	errNoEntity = errors.New("there is no such entity")
	errNoZone   = errors.New("there is no such zone")
	errNoType   = errors.New("there is no such type")
	errBadBody  = errors.New("the body is impossible")
)

func (w *World) applyTick(e *event) error {
	if e.num[fTick] != w.tick+1 || e.num[fTime] <= w.clockMillis {
		return errors.New("it does not follow the last tick")
	}
	w.tick = e.num[fTick]
	w.clockMillis = e.num[fTime]
	return nil
}

// issueEntity takes an id into use, for an entity or an instance.
func (w *World) issueEntity(id int64) error {
	if id <= w.lastEntity {
		return errTaken
	}
	w.lastEntity = id
	return nil
}

// enrol counts an entity into its zone or under its parent, or with a sign of -1 out of it.
func (w *World) enrol(e *Entity, sign int64) error {
	if parent := e.Body.Parent; parent != 0 {
		if key := numberKey(numberKey(nil, parent), e.ID); sign > 0 {
			w.put(childTable, key, nil)
		} else {
			w.remove(childTable, key)
		}
		return nil
	}
	z, found := w.Zone(e.Zone)
	if !found {
		return errNoZone
	}
	z.Entities += sign
	if e.Account != "" {
		z.Players = z.Players + sign
		z.Flags = z.Flags | ZoneEntered
	}
	w.putZone(e.Zone, z)
	return nil
}

// takeBody gives an entity an event's body. It has a zone or a parent, and is not its own ancestor.
func (w *World) takeBody(entity *Entity, e *event) error {
	var valid bool
	entity.Body, valid = decodeBody(e.text[fBody])
	if !valid || entity.Body.Motion.StartMillis > w.clockMillis || (entity.Body.Parent == 0) == (entity.Zone == "") || entity.Body.Parent != 0 && entity.Account != "" {
		return errBadBody
	}
	for id := entity.Body.Parent; id != 0; {
		parent, found := w.Entity(id)
		if !found || id == entity.ID {
			return errors.New("the parent does not exist, or is the entity itself or its descendant")
		}
		id = parent.Body.Parent
	}
	return nil
}

func (w *World) addEntity(entity Entity, e *event) error {
	err := w.takeBody(&entity, e)
	if err == nil {
		err = w.enrol(&entity, 1)
	}
	if err == nil {
		w.putEntity(&entity)
	}
	return err
}

func (w *World) applySpawn(e *event) error {
	if err := w.issueEntity(e.num[fEntity]); err != nil {
		return err
	}
	return w.addEntity(Entity{ID: e.num[fEntity], Zone: e.text[fZone]}, e)
}

// onEntity hands an apply function the event's entity.
func onEntity(apply func(*World, *event, Entity) error) func(*World, *event) error {
	return func(w *World, e *event) error {
		entity, found := w.Entity(e.num[fEntity])
		if !found {
			return errNoEntity
		}
		return apply(w, e, entity)
	}
}

func (w *World) applyMove(e *event, entity Entity) error {
	parent := entity.Body.Parent
	if err := w.takeBody(&entity, e); err != nil || entity.Body.Parent != parent {
		return errBadBody
	}
	w.putEntity(&entity)
	return nil
}

// applyHandoff gives an entity another zone or parent. It is one event, so an entity always has exactly one.
func (w *World) applyHandoff(e *event, entity Entity) error {
	entity.Account = strings.Clone(entity.Account)
	_, wasInside := Template(entity.Zone)
	if _, inside := Template(e.text[fZone]); entity.Account != "" && inside && !wasInside {
		p, _ := w.Player(entity.Account)
		p.HomeZone, p.Home = w.Locate(entity)
		w.putPlayer(entity.Account, p)
	}
	if err := w.enrol(&entity, -1); err != nil {
		return err
	}
	entity.Zone = e.text[fZone]
	return w.addEntity(entity, e)
}

func (w *World) applyDespawn(_ *event, entity Entity) error {
	if entity.Account != "" {
		return errors.New("a player can only leave")
	}
	return w.dropEntity(entity)
}

func (w *World) dropEntity(entity Entity) error {
	id := numberKey(nil, entity.ID)
	if w.hasAny(childTable, id) || w.hasAny(structureTable, id) {
		return errors.New("it still has children, or is a structure")
	}
	for _, key := range w.keys(componentTable, id) {
		w.remove(componentTable, key)
	}
	for _, key := range w.keys(groupTable, memberKey(entity.ID, "")) {
		w.dropMember(entity.ID, string(key[9:]))
	}
	err := w.enrol(&entity, -1)
	w.remove(entityTable, id)
	return err
}

// keys returns copies of the keys that begin with prefix.
func (w *World) keys(t table, prefix []byte) (keys [][]byte) {
	w.scan(t, prefix, func(key, _ []byte) bool {
		keys = append(keys, append([]byte{}, key...))
		return true
	})
	return keys
}

func (w *World) applyDeclare(e *event) error {
	if e.num[fType] != w.tables[typeTable].Len()+1 || json.Unmarshal([]byte(e.text[fValue]), new(Type)) != nil {
		return errors.New("the type is malformed, or out of turn")
	}
	w.put(typeTable, numberKey(nil, e.num[fType]), codec.Unview(e.text[fValue]))
	return nil
}

func (w *World) applySetComponent(e *event) error {
	var space keySpace
	if _, found := w.tables[entityTable].Get(numberKey(space[:0], e.num[fEntity])); !found {
		return errNoEntity
	}
	if !w.hasType(e.num[fType]) {
		return errNoType
	}
	w.putComponent(e.num[fEntity], e.text[fName], e.num[fType], e.text[fBlob])
	return nil
}

func (w *World) applyRemoveComponent(e *event, entity Entity) error {
	w.remove(componentTable, componentKey(nil, entity.ID, e.text[fName]))
	w.putEntity(&entity) // for its revision
	return nil
}

func (w *World) applyGroup(e *event, entity Entity) error {
	if group := e.text[fName]; e.kind == evJoinGroup {
		w.put(groupTable, memberKey(entity.ID, group), nil)
		w.put(groupTable, numberKey(groupKey(group), entity.ID), nil)
	} else {
		w.dropMember(entity.ID, group)
	}
	return nil
}

func (w *World) dropMember(entity int64, group string) {
	w.remove(groupTable, memberKey(entity, group))
	w.remove(groupTable, numberKey(groupKey(group), entity))
}

func (w *World) applySetZone(e *event) error {
	z, found := w.Zone(e.text[fZone])
	if !found {
		return errNoZone
	}
	z.Flags = e.num[fFlags]
	w.putZone(e.text[fZone], z)
	return nil
}

func (w *World) applyOpenInstance(e *event) error {
	spec := w.ZoneSpec(e.text[fZone])
	if _, open := w.Zone(e.text[fZone]); spec == nil || open {
		return errNoZone
	}
	w.putZone(e.text[fZone], ZoneState{Flags: ZoneOpened, OpenedMicros: e.num[fTime]})
	return w.issueEntity(e.num[fEntity])
}

func (w *World) applyCloseInstance(e *event) error {
	if z, _ := w.Zone(e.text[fZone]); z.Entities > 0 {
		return errNotEmpty
	}
	w.remove(zoneTable, []byte(e.text[fZone]))
	w.dropTimersOf(e.text[fZone])
	for _, key := range w.keys(cellTable, placeKey(e.text[fZone])) {
		w.remove(cellTable, key)
	}
	return nil
}

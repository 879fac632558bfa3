package world

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

var (
	errNoEntity = errors.New("there is no such entity")
	errNoZone   = errors.New("there is no such zone")
	errNoType   = errors.New("there is no such type")
	errBadBody  = errors.New("the body is impossible")
)

func (w *World) applyTick(e *Event) error {
	if e.Int[field.Tick] != w.tick+1 || e.Int[field.Time] <= w.clockMillis {
		return errors.New("it does not follow the last tick")
	}
	w.tick = e.Int[field.Tick]
	w.clockMillis = e.Int[field.Time]
	return nil
}

// issueEntity takes an id into use, for an entity or an instance. It must be above all earlier ids.
func (w *World) issueEntity(id int64) error {
	if id <= w.lastEntity {
		return errTaken
	}
	w.lastEntity = id
	return nil
}

// indexEntity adds an entity to its parent's children, or else to its zone's counts. A sign of -1 removes it.
func (w *World) indexEntity(e *Entity, sign int64) error {
	if parent := e.Body.Parent; parent != 0 {
		if key := childKey(parent, e.ID); sign > 0 {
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
		z.Players += sign
		z.Flags |= ZoneEntered
	}
	w.putZone(e.Zone, z)
	return nil
}

// setBody gives an entity the body in an event. It checks that the entity then has either a zone or a parent,
// and that it is not its own ancestor.
func (w *World) setBody(entity *Entity, e *Event) error {
	var valid bool
	entity.Body, valid = DecodeBody(e.Text[field.Body])
	if !valid || entity.Body.Motion.StartMillis > w.clockMillis {
		return errBadBody
	}
	hasParent := entity.Body.Parent != 0
	hasZone := entity.Zone != ""
	isPlayer := entity.Account != ""
	if hasParent == hasZone || hasParent && isPlayer {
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

// addEntity gives an entity the body in an event, and stores it in its zone or under its parent.
func (w *World) addEntity(entity Entity, e *Event) error {
	if err := w.setBody(&entity, e); err != nil {
		return err
	}
	if err := w.indexEntity(&entity, 1); err != nil {
		return err
	}
	w.putEntity(&entity)
	return nil
}

func (w *World) applySpawn(e *Event) error {
	if err := w.issueEntity(e.Int[field.Entity]); err != nil {
		return err
	}
	return w.addEntity(Entity{ID: e.Int[field.Entity], Zone: e.Text[field.Zone]}, e)
}

// onEntity wraps an apply function: it looks up the event's entity.
func onEntity(apply func(*World, *Event, Entity) error) func(*World, *Event) error {
	return func(w *World, e *Event) error {
		entity, found := w.Entity(e.Int[field.Entity])
		if !found {
			return errNoEntity
		}
		return apply(w, e, entity)
	}
}

func (w *World) applyMove(e *Event, entity Entity) error {
	parent := entity.Body.Parent
	if err := w.setBody(&entity, e); err != nil || entity.Body.Parent != parent {
		return errBadBody
	}
	w.putEntity(&entity)
	return nil
}

// applyHandoff gives an entity another zone or parent. Leaving and arriving are one event, so an entity always has
// exactly one of them. A player who enters an instance from the open world remembers where it came from.
func (w *World) applyHandoff(e *Event, entity Entity) error {
	entity.Account = strings.Clone(entity.Account)
	_, fromInstance := Template(entity.Zone)
	_, toInstance := Template(e.Text[field.Zone])
	if entity.Account != "" && toInstance && !fromInstance {
		p, _ := w.Player(entity.Account)
		p.HomeZone, p.Home = w.Locate(entity)
		w.putPlayer(entity.Account, p)
	}
	if err := w.indexEntity(&entity, -1); err != nil {
		return err
	}
	entity.Zone = e.Text[field.Zone]
	return w.addEntity(entity, e)
}

func (w *World) applyDespawn(_ *Event, entity Entity) error {
	if entity.Account != "" {
		return errors.New("a player can only leave")
	}
	return w.dropEntity(entity)
}

// dropEntity removes an entity with its components and its memberships of groups.
func (w *World) dropEntity(entity Entity) error {
	id := numberKey(nil, entity.ID)
	if w.hasAny(childTable, id) || w.hasAny(structureTable, id) {
		return errors.New("it still has children, or is a structure")
	}
	for _, key := range w.keysWithPrefix(componentTable, id) {
		w.remove(componentTable, key)
	}
	for _, key := range w.keysWithPrefix(groupTable, memberKey(entity.ID, "")) {
		w.dropMember(entity.ID, string(key[memberPrefixBytes:]))
	}
	err := w.indexEntity(&entity, -1)
	w.remove(entityTable, id)
	return err
}

func (w *World) applyDeclare(e *Event) error {
	isNext := e.Int[field.Type] == w.tables[typeTable].Len()+1
	if !isNext || json.Unmarshal([]byte(e.Text[field.Value]), new(Type)) != nil {
		return errors.New("the type is malformed, or out of turn")
	}
	w.put(typeTable, numberKey(nil, e.Int[field.Type]), codec.Unview(e.Text[field.Value]))
	return nil
}

func (w *World) applySetComponent(e *Event) error {
	var buf keyBuffer
	if _, found := w.tables[entityTable].Get(numberKey(buf[:0], e.Int[field.Entity])); !found {
		return errNoEntity
	}
	if !w.hasType(e.Int[field.Type]) {
		return errNoType
	}
	w.putComponent(e.Int[field.Entity], e.Text[field.Name], e.Int[field.Type], e.Text[field.Blob])
	return nil
}

func (w *World) applyRemoveComponent(e *Event, entity Entity) error {
	w.remove(componentTable, componentKey(nil, entity.ID, e.Text[field.Name]))
	w.putEntity(&entity) // so that the entity's revision shows the change
	return nil
}

func (w *World) applyGroup(e *Event, entity Entity) error {
	if group := e.Text[field.Name]; e.Kind == EventJoinGroup {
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

func (w *World) applySetZone(e *Event) error {
	z, found := w.Zone(e.Text[field.Zone])
	if !found {
		return errNoZone
	}
	z.Flags = e.Int[field.Flags]
	w.putZone(e.Text[field.Zone], z)
	return nil
}

func (w *World) applyOpenInstance(e *Event) error {
	spec := w.ZoneSpec(e.Text[field.Zone])
	if _, open := w.Zone(e.Text[field.Zone]); spec == nil || open {
		return errNoZone
	}
	w.putZone(e.Text[field.Zone], ZoneState{Flags: ZoneOpened, OpenedMicros: e.Int[field.Time]})
	return w.issueEntity(e.Int[field.Entity])
}

func (w *World) applyCloseInstance(e *Event) error {
	if z, _ := w.Zone(e.Text[field.Zone]); z.Entities > 0 {
		return errNotEmpty
	}
	w.remove(zoneTable, []byte(e.Text[field.Zone]))
	w.dropTimersOf(e.Text[field.Zone])
	for _, key := range w.keysWithPrefix(cellTable, placeKey(e.Text[field.Zone])) {
		w.remove(cellTable, key)
	}
	return nil
}

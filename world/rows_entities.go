package world

import (
	"encoding/binary"
	"encoding/json"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Entity is a decoded row of an entity. Its strings are stale after the next write.
type Entity struct {
	ID int64
	// Revision is the seq of the last change to the row. Each component has a revision of its own.
	Revision uint64
	Account  string // empty unless the entity is a player
	Zone     string // empty for a child, which is in its parent's zone
	Body     Body
}

func decodeEntity(id int64, row []byte) Entity {
	r := codec.NewReader(row)
	e := Entity{ID: id, Revision: r.Fixed(), Account: r.Text(), Zone: r.Text()}
	e.Body, _ = DecodeBody(codec.View(r.Rest()))
	return e
}

// putEntity stores an entity, with the current seq as its revision.
func (w *World) putEntity(e *Entity) {
	w.keyBuf = numberKey(w.keyBuf[:0], e.ID)
	row := binary.LittleEndian.AppendUint64(w.valueBuf[:0], w.seq)
	row = codec.AppendString(row, e.Account)
	row = codec.AppendString(row, e.Zone)
	w.valueBuf = e.Body.encode(row)
	w.put(entityTable, w.keyBuf, w.valueBuf)
}

// Entity returns an entity that is in the world.
func (w *World) Entity(id int64) (Entity, bool) {
	var buf keyBuffer
	key := numberKey(buf[:0], id)
	w.dependOn(entityTable, key)
	row, found := w.tables[entityTable].Get(key)
	if !found {
		return Entity{}, false
	}
	return decodeEntity(id, row), true
}

// EachEntity calls fn for the entities whose ids are above after, in order, until fn returns false.
func (w *World) EachEntity(after int64, fn func(Entity) bool) {
	w.tables[entityTable].Ascend(numberKey(nil, after+1), func(key, row []byte) bool {
		return fn(decodeEntity(readNumberKey(key), row))
	})
}

// Locate returns an entity's zone and its position now. For a child, it adds up the offsets of its ancestors.
func (w *World) Locate(e Entity) (zone string, at space.Vec) {
	at = e.Body.At(w.clockMillis)
	for e.Body.Parent != 0 {
		e, _ = w.Entity(e.Body.Parent)
		at = at.Add(e.Body.At(w.clockMillis))
	}
	return e.Zone, at
}

func childKey(parent, child int64) []byte { return numberKey(numberKey(nil, parent), child) }

// Children appends the ids of an entity's children.
func (w *World) Children(dst []int64, parent int64) []int64 {
	var buf keyBuffer
	w.scan(childTable, numberKey(buf[:0], parent), func(key, _ []byte) bool {
		dst = append(dst, readNumberKey(key[numberBytes:]))
		return true
	})
	return dst
}

// Component is a decoded row of one of an entity's components. Its data is stale after the next write.
type Component struct {
	Revision uint64 // the seq of the last change to the component
	Type     int64  // the id of the Type that describes Data
	Data     []byte
}

func componentKey(dst []byte, entity int64, name string) []byte {
	return append(numberKey(dst, entity), name...)
}

func decodeComponent(row []byte) Component {
	r := codec.NewReader(row)
	return Component{Revision: r.Fixed(), Type: r.Int(), Data: r.Rest()}
}

func (w *World) putComponent(entity int64, name string, typeID int64, data string) {
	w.keyBuf = componentKey(w.keyBuf[:0], entity, name)
	row := binary.LittleEndian.AppendUint64(w.valueBuf[:0], w.seq)
	row = appendNumbers(row, typeID)
	w.valueBuf = append(row, data...)
	w.put(componentTable, w.keyBuf, w.valueBuf)
}

// Component returns one of an entity's components.
func (w *World) Component(entity int64, name string) (Component, bool) {
	var buf keyBuffer
	key := componentKey(buf[:0], entity, name)
	w.dependOn(componentTable, key)
	row, found := w.tables[componentTable].Get(key)
	return decodeComponent(row), found
}

// EachComponent calls fn for each of an entity's components, in the order of their names.
func (w *World) EachComponent(entity int64, fn func(name string, c Component)) {
	var buf keyBuffer
	w.scan(componentTable, numberKey(buf[:0], entity), func(key, row []byte) bool {
		fn(codec.View(key[numberBytes:]), decodeComponent(row))
		return true
	})
}

// Revision returns the seq of the last change to an entity or its components.
func (w *World) Revision(e Entity) uint64 {
	w.EachComponent(e.ID, func(_ string, c Component) { e.Revision = max(e.Revision, c.Revision) })
	return e.Revision
}

// Type describes the values that one release of a game stored for a component, a timer or a notice.
type Type struct {
	Name     string          `json:"name"`
	Of       string          `json:"of"` // "component", "timer" or "notice"
	Version  int             `json:"version"`
	Audience string          `json:"audience,omitempty"`
	Shape    json.RawMessage `json:"shape"`
}

// Type returns the type that has an id. The ids count from 1.
func (w *World) Type(id int64) (t Type, found bool) {
	row, found := w.tables[typeTable].Get(numberKey(nil, id))
	return t, found && json.Unmarshal(row, &t) == nil
}

func (w *World) hasType(id int64) bool { return id > 0 && id <= w.tables[typeTable].Len() }

// Population returns the numbers of entities and of players.
func (w *World) Population() (entities, players int64) {
	return w.tables[entityTable].Len(), w.tables[playerTable].Len()
}

// Clock returns the number of the last tick, and the game's time at that tick.
func (w *World) Clock() (tick, millis int64) { return w.tick, w.clockMillis }

// memberPrefixBytes is the size of what comes before the group's name in a memberKey.
const memberPrefixBytes = 1 + numberBytes

// memberKey returns the key of a membership under its entity. Each membership has a second row under its group.
func memberKey(entity int64, group string) []byte { return componentKey([]byte{'e'}, entity, group) }

// groupKey returns the prefix of the memberships under a group.
func groupKey(group string) []byte {
	key := append([]byte{'g'}, group...)
	return append(key, 0)
}

// Members appends the ids of the entities in a group.
func (w *World) Members(dst []int64, group string) []int64 {
	w.scan(groupTable, groupKey(group), func(key, _ []byte) bool {
		dst = append(dst, readNumberKey(key[len(key)-numberBytes:]))
		return true
	})
	return dst
}

// Groups appends the names of the groups that an entity is in.
func (w *World) Groups(dst []string, entity int64) []string {
	var buf keyBuffer
	w.scan(groupTable, numberKey(append(buf[:0], 'e'), entity), func(key, _ []byte) bool {
		dst = append(dst, string(key[memberPrefixBytes:]))
		return true
	})
	return dst
}

// InGroup reports whether an entity is a member of a group.
func (w *World) InGroup(entity int64, group string) bool {
	_, found := w.tables[groupTable].Get(memberKey(entity, group))
	return found
}

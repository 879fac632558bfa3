package world

import (
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
)

// Entity is an entity's row. Its strings are stale after the next write.
type Entity struct {
	ID int64
	// Revision is the seq of the last change to the row. Each component has its own.
	Revision uint64
	Account  string // of a player
	Zone     string // empty for a child, which is in its parent's
	Body     Body
}

func decodeEntity(id int64, row []byte) Entity {
	r := codec.NewReader(row)
	e := Entity{ID: id, Revision: r.Fixed(), Account: r.Text(), Zone: r.Text()}
	e.Body, _ = DecodeBody(codec.View(r.Rest()))
	return e
}

func (w *World) putEntity(e *Entity) {
	w.keyBuf = numberKey(w.keyBuf[:0], e.ID)
	w.valueBuf = codec.AppendString(codec.AppendString(binary.LittleEndian.AppendUint64(w.valueBuf[:0], w.seq), e.Account), e.Zone)
	w.valueBuf = e.Body.encode(w.valueBuf)
	w.put(entityTable, w.keyBuf, w.valueBuf)
}

// Entity returns an entity that is in the world.
func (w *World) Entity(id int64) (Entity, bool) {
	var buf keyBuffer
	row, found := w.tables[entityTable].Get(numberKey(buf[:0], id))
	if !found {
		return Entity{}, false
	}
	return decodeEntity(id, row), true
}

// EachEntity gives the entities above an id, in order, until fn returns false.
func (w *World) EachEntity(after int64, fn func(Entity) bool) {
	w.tables[entityTable].Ascend(numberKey(nil, after+1), func(key, row []byte) bool { return fn(decodeEntity(int64(bigEndian.Uint64(key)), row)) })
}

// Locate returns an entity's zone and position, by way of its parents.
func (w *World) Locate(e Entity) (zone string, at space.Vec) {
	for at = e.Body.At(w.clockMillis); e.Body.Parent != 0; at = at.Add(e.Body.At(w.clockMillis)) {
		e, _ = w.Entity(e.Body.Parent)
	}
	return e.Zone, at
}

// Children appends the ids of an entity's children.
func (w *World) Children(dst []int64, parent int64) []int64 {
	var buf keyBuffer
	w.scan(childTable, numberKey(buf[:0], parent), func(key, _ []byte) bool {
		dst = append(dst, int64(bigEndian.Uint64(key[8:])))
		return true
	})
	return dst
}

// Component is a component's row. Its data is stale after the next write.
type Component struct {
	Revision uint64
	Type     int64
	Data     []byte
}

func componentKey(dst []byte, entity int64, name string) []byte {
	return append(numberKey(dst, entity), name...)
}

func decodeComponent(row []byte) Component {
	r := codec.NewReader(row)
	return Component{r.Fixed(), r.Int(), r.Rest()}
}

func (w *World) putComponent(entity int64, name string, typeID int64, data string) {
	w.keyBuf = componentKey(w.keyBuf[:0], entity, name)
	w.valueBuf = append(appendNumbers(binary.LittleEndian.AppendUint64(w.valueBuf[:0], w.seq), typeID), data...)
	w.put(componentTable, w.keyBuf, w.valueBuf)
}

// Component returns one of an entity's components.
func (w *World) Component(entity int64, name string) (Component, bool) {
	var buf keyBuffer
	row, found := w.tables[componentTable].Get(componentKey(buf[:0], entity, name))
	return decodeComponent(row), found
}

// EachComponent gives an entity's components, by name.
func (w *World) EachComponent(entity int64, fn func(name string, c Component)) {
	var buf keyBuffer
	w.scan(componentTable, numberKey(buf[:0], entity), func(key, row []byte) bool {
		fn(codec.View(key[8:]), decodeComponent(row))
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

// Type returns a type by its id, from 1 on.
func (w *World) Type(id int64) (t Type, found bool) {
	row, found := w.tables[typeTable].Get(numberKey(nil, id))
	return t, found && json.Unmarshal(row, &t) == nil
}

func (w *World) hasType(id int64) bool { return id > 0 && id <= w.tables[typeTable].Len() }

// Player is the row of an account that is in the world. Its strings are stale after the next write.
type Player struct {
	Entity    int64
	Assets    int64
	Character string
	// Home is where it last entered an instance from.
	HomeZone string
	Home     space.Vec
}

// Player returns an account's player, if it is in the world.
func (w *World) Player(account string) (Player, bool) {
	row, found := w.tables[playerTable].Get(codec.Unview(account))
	r := codec.NewReader(row)
	return Player{r.Int(), r.Int(), r.Text(), r.Text(), readVec(&r)}, found
}

func (w *World) putPlayer(account string, p Player) {
	row := codec.AppendString(codec.AppendString(appendNumbers(nil, p.Entity, p.Assets), p.Character), p.HomeZone)
	w.put(playerTable, []byte(account), appendVec(row, p.Home))
}

// Population returns the numbers of entities and of players.
func (w *World) Population() (entities, players int64) {
	return w.tables[entityTable].Len(), w.tables[playerTable].Len()
}

// Clock returns the number of the last tick, and the game's time at it.
func (w *World) Clock() (tick, millis int64) { return w.tick, w.clockMillis }

// The flags of a zone.
const (
	ZoneAwake   = 1 << iota
	ZoneOpened  // the game has filled it
	ZoneEntered // by a player, ever
)

// ZoneState is a zone's row. One of the open world that has none has the zero state.
type ZoneState struct {
	Flags             int64
	Entities, Players int64 // without children
	OpenedMicros      int64 // of an instance
}

// Template returns the zone of the catalog that an instance is a copy of, or a zone's own name.
func Template(zone string) (name string, instance bool) {
	name, _, instance = strings.Cut(zone, "/")
	return name, instance
}

func decodeZone(row []byte) ZoneState {
	r := codec.NewReader(row)
	return ZoneState{r.Int(), r.Int(), r.Int(), r.Int()}
}

// Zone returns the state of a zone that exists.
func (w *World) Zone(name string) (ZoneState, bool) {
	row, found := w.tables[zoneTable].Get(codec.Unview(name))
	spec := w.ZoneSpec(name)
	return decodeZone(row), spec != nil && (found || !spec.Instance)
}

func (w *World) putZone(name string, z ZoneState) {
	w.keyBuf, w.valueBuf = append(w.keyBuf[:0], name...), appendNumbers(w.valueBuf[:0], z.Flags, z.Entities, z.Players, z.OpenedMicros)
	w.put(zoneTable, w.keyBuf, w.valueBuf)
}

// EachZone gives the zones of the open world in the catalog's order, and then the instances.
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

// A membership has a row under its entity, and one under its group.
func memberKey(entity int64, group string) []byte { return componentKey([]byte{'e'}, entity, group) }
func groupKey(group string) []byte                { return append(append([]byte{'g'}, group...), 0) }

// Members appends the entities of a group.
func (w *World) Members(dst []int64, group string) []int64 {
	w.scan(groupTable, groupKey(group), func(key, _ []byte) bool {
		dst = append(dst, int64(bigEndian.Uint64(key[len(key)-8:])))
		return true
	})
	return dst
}

// Groups appends the groups of an entity.
func (w *World) Groups(dst []string, entity int64) []string {
	var buf keyBuffer
	w.scan(groupTable, numberKey(append(buf[:0], 'e'), entity), func(key, _ []byte) bool {
		dst = append(dst, string(key[9:]))
		return true
	})
	return dst
}

// InGroup reports whether an entity is a member.
func (w *World) InGroup(entity int64, group string) bool {
	_, found := w.tables[groupTable].Get(memberKey(entity, group))
	return found
}

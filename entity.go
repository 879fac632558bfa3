package worldd

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
)

// Entity is the id of a thing in the world. No id is used twice, and a character keeps its own for life.
// A method that needs an entity refuses one that is not in the world as "unknown_entity".
type Entity int64

// MarshalJSON gives a string, as the API does for every 64-bit number.
func (e Entity) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, int64(e)), nil }

// UnmarshalJSON takes a string or a number.
func (e *Entity) UnmarshalJSON(text []byte) error {
	id, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	if string(text) == "null" {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%.40s is not an entity's id", text)
	}
	*e = Entity(id)
	return nil
}

// Revision numbers changes. A later change has a higher one.
type Revision uint64

func (tx *Tx) node(e Entity) *sim.Node { return tx.core().Node(int64(e)) }

// Spawn makes an entity at a point of the open world, or of the instance in which the handler runs.
// It refuses a point that no zone has as "out_of_bounds".
func (tx *Tx) Spawn(at space.Vec) Entity { return Entity(tx.core().Spawn(at)) }

// SpawnChild makes an entity that keeps an offset from its parent, and is despawned with it.
func (tx *Tx) SpawnChild(parent Entity, offset space.Vec) Entity {
	return Entity(tx.core().Attach(nil, tx.node(parent), offset))
}

// Despawn removes an entity and its descendants. A player can only leave.
func (tx *Tx) Despawn(e Entity) {
	if tx.node(e).Account != "" {
		tx.core().Refuse("invalid_op", "entity %d is a player, and cannot be despawned", e)
	}
	tx.core().Must(tx.core().Txn().Despawn(int64(e)))
}

// Alive reports whether an entity is in the world.
func (tx *Tx) Alive(e Entity) bool { return tx.core().Find(int64(e)) != nil }

// Attach makes an entity a child of another. A player cannot be one: make the mount the child.
func (tx *Tx) Attach(e, parent Entity, offset space.Vec) {
	tx.core().Attach(tx.node(e), tx.node(parent), offset)
}

// Detach leaves a child where it is, with no parent.
func (tx *Tx) Detach(e Entity) {
	if n := tx.node(e); n.Parent != nil {
		tx.Teleport(e, n.Position)
	}
}

// Parent returns an entity's parent, or 0.
func (tx *Tx) Parent(e Entity) Entity { return Entity(tx.node(e).Body.Parent) }

// Children gives an entity's children.
func (tx *Tx) Children(e Entity) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Children(int64(e), func(n *sim.Node) bool { return yield(Entity(n.ID)) })
	}
}

// Revision returns that of an entity's last change. Keeping to its motion is no change.
func (tx *Tx) Revision(e Entity) Revision {
	t := tx.core().Txn()
	row, _ := t.Entity(tx.node(e).ID)
	return Revision(t.Revision(row))
}

// LastRun returns, in a system, the revision at the end of its last run in this zone. It is 0 at
// first, and again after a restart or a failover, so a system can see a change twice but never misses one.
func (tx *Tx) LastRun() Revision { return Revision(tx.core().Since()) }

// Player returns the entity of the handler's account. It refuses one that is not in the world as "not_in_world".
func (tx *Tx) Player() Entity {
	e := tx.PlayerOf(tx.Account())
	if e == 0 {
		tx.core().Refuse("not_in_world", "the account %q is not in the world", tx.Account())
	}
	return e
}

// PlayerOf returns an account's entity, or 0 if it is not in the world.
func (tx *Tx) PlayerOf(account string) Entity {
	if n := tx.core().Player(account); n != nil {
		return Entity(n.ID)
	}
	return 0
}

// Owner returns the account and the character of a player, and empty strings for any other entity.
func (tx *Tx) Owner(e Entity) (account, character string) {
	account = tx.node(e).Account
	p, _ := tx.core().Txn().Player(account)
	return account, strings.Clone(p.Character)
}

// JoinGroup puts an entity into a named group, such as a party. It stays there until it leaves the group or the world.
func (tx *Tx) JoinGroup(e Entity, group string) { tx.setMember(e, group, true) }

// LeaveGroup takes it out.
func (tx *Tx) LeaveGroup(e Entity, group string) { tx.setMember(e, group, false) }

func (tx *Tx) setMember(e Entity, group string, member bool) {
	tx.core().Must(tx.core().Txn().SetMember(tx.node(e).ID, tx.id("the group", group), member))
}

// Group gives a group's entities, wherever they are.
func (tx *Tx) Group(group string) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Members(tx.id("the group", group), func(n *sim.Node) bool { return yield(Entity(n.ID)) })
	}
}

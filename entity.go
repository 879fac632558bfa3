package worldd

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
)

// Entity is the id of a thing in the world, such as a player's character, a creature or an arrow. No id is used twice,
// and a character keeps its id for life. The id 0 means no entity.
//
// A method that needs an entity refuses one that is not in the world as "unknown_entity". [Tx.Alive] tests for that.
type Entity int64

// MarshalJSON encodes the id as a JSON string, as the API does every 64-bit number.
func (e Entity) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, int64(e)), nil }

// UnmarshalJSON decodes a JSON string or number. A null leaves e unchanged.
func (e *Entity) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	id, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not an entity's id", text)
	}
	*e = Entity(id)
	return nil
}

// Revision orders the changes to entities: a later change has a higher revision.
type Revision uint64

// node returns an entity's node in the scene. It refuses an entity that is not in the world.
func (tx *Tx) node(e Entity) *sim.Entity { return tx.core().Entity(int64(e)) }

// Spawn makes an entity at a point of the open world, or of the instance in which the handler runs. It refuses a point
// that lies in no zone as "out_of_bounds".
func (tx *Tx) Spawn(at space.Vec) Entity { return Entity(tx.core().Spawn(at)) }

// SpawnChild makes an entity that keeps an offset from its parent, and is despawned with it. The limits of [Tx.Attach]
// apply.
func (tx *Tx) SpawnChild(parent Entity, offset space.Vec) Entity {
	return Entity(tx.core().Attach(nil, tx.node(parent), offset))
}

// Despawn removes an entity and its descendants. It refuses a player as "invalid_op": a player can only leave.
func (tx *Tx) Despawn(e Entity) {
	if tx.node(e).Account != "" {
		tx.core().Refuse("invalid_op", "entity %d is a player, and cannot be despawned", e)
	}
	tx.core().Must(tx.core().Txn().Despawn(int64(e)))
}

// Alive reports whether an entity is in the world.
func (tx *Tx) Alive(e Entity) bool { return tx.core().FindEntity(int64(e)) != nil }

// Attach makes e a child of parent. The child keeps the offset from its parent, and is despawned with it. A player
// cannot be a child, so to seat a player on a mount, make the mount the child.
//
// Attach refuses as "invalid_op" a player, a cycle, a chain of more than 8 ancestors, and an offset of over 1,000 m
// along an axis. It refuses a tree of more than 1,000 entities as "too_complex".
func (tx *Tx) Attach(e, parent Entity, offset space.Vec) {
	tx.core().Attach(tx.node(e), tx.node(parent), offset)
}

// Detach frees a child from its parent, and leaves it at rest where it is. It does nothing to any other entity.
func (tx *Tx) Detach(e Entity) {
	if n := tx.node(e); n.Parent != nil {
		tx.Teleport(e, n.Position)
	}
}

// Parent returns an entity's parent, or 0 if it has none.
func (tx *Tx) Parent(e Entity) Entity { return Entity(tx.node(e).Body.Parent) }

// Children iterates over an entity's children.
func (tx *Tx) Children(e Entity) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Children(int64(e), func(n *sim.Entity) bool { return yield(Entity(n.ID)) })
	}
}

// Revision returns the revision of an entity's last change. Moving along an unchanged motion does not count as a
// change.
func (tx *Tx) Revision(e Entity) Revision {
	txn := tx.core().Txn()
	row, _ := txn.Entity(tx.node(e).ID)
	return Revision(txn.Revision(row))
}

// LastRun is for systems. It returns the revision at the end of the system's last run in this zone, to pass to
// [Query.ChangedSince]. It is 0 at first, and again after a restart or a failover, so a system can see a change twice
// but never misses one.
func (tx *Tx) LastRun() Revision { return Revision(tx.core().Since()) }

// Player returns the entity of the account that the handler runs for. If that account has no character in the world,
// Player refuses as "not_in_world".
func (tx *Tx) Player() Entity {
	e := tx.PlayerOf(tx.Account())
	if e == 0 {
		tx.core().Refuse("not_in_world", "the account %q is not in the world", tx.Account())
	}
	return e
}

// PlayerOf returns an account's entity, or 0 if the account has no character in the world.
func (tx *Tx) PlayerOf(account string) Entity { return Entity(tx.core().Player(account)) }

// IsAttended reports whether an account has a character in the world that somebody is there to play. It is false while
// the character lingers after a logout, and once its client has been silent for about 3 seconds. A character that a
// service has brought in with the op join has no client, and counts as attended. Queries and views cannot ask this.
func (tx *Tx) IsAttended(account string) bool { return tx.core().IsAttended(account) }

// Owner returns the account and the character's name of a player's entity. For any other entity, both are empty.
func (tx *Tx) Owner(e Entity) (account, character string) {
	account = tx.node(e).Account
	player, _ := tx.core().Txn().Player(account)
	return account, strings.Clone(player.Character)
}

// JoinGroup puts an entity into a named group, such as a party. The entity stays a member until it leaves the group or
// the world. See also [GroupOnly] and [ToGroup].
func (tx *Tx) JoinGroup(e Entity, group string) { tx.setMember(e, group, true) }

// LeaveGroup takes an entity out of a group.
func (tx *Tx) LeaveGroup(e Entity, group string) { tx.setMember(e, group, false) }

func (tx *Tx) setMember(e Entity, group string, member bool) {
	tx.core().Must(tx.core().Txn().SetMember(tx.node(e).ID, tx.cleanID("the group", group), member))
}

// Group iterates over the members of a group, whichever zones they are in.
func (tx *Tx) Group(group string) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		tx.core().Members(tx.cleanID("the group", group), func(n *sim.Entity) bool { return yield(Entity(n.ID)) })
	}
}

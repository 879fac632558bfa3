package worldd

import (
	"reflect"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Notice is a kind of message to players, such as a line of chat or a hit.
//
// A notice is delivered only if its transaction commits, at most once, to the players who are then within its [Scope].
// It is not part of the world's state, and does not appear in the change feed or in SQL.
type Notice[T any] struct{ kind *sim.DeclaredType }

// NewNotice declares a notice. T follows the same rules as for [NewComponent].
func NewNotice[T any](g *Game, name string) Notice[T] {
	return Notice[T]{g.rules().AddType(sim.OfNotice, name, "", reflect.TypeFor[T]())}
}

// NewCosmetic declares a notice that a player can do without, such as a spark. Cosmetic notices are the first thing to
// be dropped under load.
func NewCosmetic[T any](g *Game, name string) Notice[T] {
	return Notice[T]{g.rules().AddType(sim.OfNotice, name, sim.Cosmetic, reflect.TypeFor[T]())}
}

// Name returns the name that the notice was declared with.
func (n Notice[T]) Name() string { return n.kind.Name }

// Scope says which players receive a notice. [ToPlayer], [ToGroup], [ToRadius], [ToZone] and [ToAll] each return one.
type Scope struct {
	scope  world.Scope
	around Entity // for ToRadius; Send looks up its position
}

// ToPlayer returns the scope of one account's player.
func ToPlayer(account string) Scope {
	return Scope{scope: world.Scope{Reach: world.ToAccount, Target: account}}
}

// ToGroup returns the scope of the players in a group. See [Tx.JoinGroup].
func ToGroup(group string) Scope {
	return Scope{scope: world.Scope{Reach: world.ToGroup, Target: group}}
}

// ToRadius returns the scope of the players within a distance of an entity, even across the borders of zones.
func ToRadius(around Entity, distance space.Length) Scope {
	sphere := space.Sphere{Radius: max(distance, 0)}
	return Scope{scope: world.Scope{Reach: world.ToRadius, Around: sphere}, around: around}
}

// ToZone returns the scope of the players in a zone.
func ToZone(z Zone) Scope { return Scope{scope: world.Scope{Reach: world.ToZone, Target: string(z)}} }

// ToAll returns the scope of every player.
func ToAll() Scope { return Scope{scope: world.Scope{Reach: world.ToAll}} }

// ToAllExcept returns the scope of every player but the given ones. It makes one notice, however many receive it.
func ToAllExcept(players ...Entity) Scope {
	ids := make([]int64, len(players))
	for i, player := range players {
		ids[i] = int64(player)
	}
	return Scope{scope: world.AllExcept(ids)}
}

// Send adds a notice to the transaction, to be delivered once that commits. An encoded value is at most 16 KiB, and one
// transaction's notices are at most 1 MiB in all.
func (n Notice[T]) Send(tx *Tx, to Scope, value T) {
	typeID, data := encode(tx, n.kind, value)
	tx.core().Notify(world.Notice{Scope: to.scope, Type: typeID, Data: data}, int64(to.around))
}

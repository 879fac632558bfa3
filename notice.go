package worldd

import (
	"reflect"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Notice is a kind of message to players, such as a line of chat or a hit. It is heard only if its transaction
// commits, at most once, by those who are then within its scope. It is no part of the state, the feed or SQL.
type Notice[T any] struct{ kind *sim.Kind }

// NewNotice declares one. T is as for a [Component].
func NewNotice[T any](g *Game, name string) Notice[T] {
	return Notice[T]{g.rules().AddKind(sim.OfNotice, name, "", reflect.TypeFor[T]())}
}

// NewCosmetic declares a notice that a player can do without, such as a spark. It is the first thing to be dropped under load.
func NewCosmetic[T any](g *Game, name string) Notice[T] {
	return Notice[T]{g.rules().AddKind(sim.OfNotice, name, sim.Cosmetic, reflect.TypeFor[T]())}
}

// Name returns the name that it was declared with.
func (n Notice[T]) Name() string { return n.kind.Name }

// Scope says who hears a notice.
type Scope struct {
	scope  world.Scope
	around Entity
}

// ToPlayer is an account's player.
func ToPlayer(account string) Scope {
	return Scope{scope: world.Scope{Reach: world.ToAccount, Target: account}}
}

// ToGroup is the players in a group.
func ToGroup(group string) Scope {
	return Scope{scope: world.Scope{Reach: world.ToGroup, Target: group}}
}

// ToRadius is the players within a distance of an entity, across seams too.
func ToRadius(around Entity, distance space.Length) Scope {
	return Scope{world.Scope{Reach: world.ToRadius, Around: space.Sphere{Radius: max(distance, 0)}}, around}
}

// ToZone is the players in a zone.
func ToZone(z Zone) Scope { return Scope{scope: world.Scope{Reach: world.ToZone, Target: string(z)}} }

// ToAll is every player.
func ToAll() Scope { return Scope{scope: world.Scope{Reach: world.ToAll}} }

// Send adds a notice to the transaction.
func (n Notice[T]) Send(tx *Tx, to Scope, value T) {
	switch s := &to.scope; s.Reach {
	case world.ToRadius:
		node := tx.node(to.around)
		s.Target = node.Zone.Name
		s.Around.Centre = node.Position
	case world.ToAccount, world.ToGroup:
		s.Target = tx.id("the notice's scope", s.Target)
	}
	typeID, data := encode(tx, n.kind, value)
	tx.core().Must(tx.core().Txn().Notify(world.Notice{Scope: to.scope, Type: typeID, Data: data}))
}

package player

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/replica"
	"github.com/worlddb/worldd/space"
)

// Value is the value of a component or a notice, still encoded. The server's schema describes its type.
type Value struct {
	kind *contract.Declaration
	data []byte
}

// Name returns the name that the game declared the component or the notice with.
func (v Value) Name() string { return v.kind.Name }

// Decode stores the value in the variable that into points at, such as a struct of the game's. Fields are matched by
// name. A field that only the server has is skipped, and one that only the client has is zero.
func (v Value) Decode(into any) error {
	if err := mismatch(v.kind.Misfit); err != nil {
		return err
	}
	if err := v.kind.Shape.Decode(v.data, into); err != nil {
		return fmt.Errorf("decode %s: %w", v.Name(), err)
	}
	return nil
}

// JSON returns the value as JSON, for a client that has no Go type for it. A 64-bit number becomes a string.
func (v Value) JSON() json.RawMessage {
	r := codec.NewReader(v.data)
	return v.kind.Shape.AppendJSON(nil, &r)
}

// Notice is a message from the game, such as a line of chat. See [Player.Notices].
type Notice struct{ Value }

// Entity is an entity as it should be drawn at one moment. It is a copy, which never changes.
type Entity struct {
	// ID is the entity's id. Parent is its parent's, or 0 if it has none.
	ID, Parent int64
	IsPlayer   bool
	// Away marks an entity that is out of sight, but shares a group with the player. It has components, and no position.
	Away bool
	// These are predicted for the player's own entity, and interpolated for the others. See [Config.Delay].
	Position, Velocity, Facing space.Vec
	// Motion is the last motion that the server has sent, with no prediction, delay or smoothing.
	Motion space.Motion

	components []replica.Component
}

// Component returns the entity's component of that name, if it has one and this player may see it.
func (e Entity) Component(name string) (_ Value, has bool) {
	for v := range e.Components() {
		if v.Name() == name {
			return v, true
		}
	}
	return Value{}, false
}

// Components iterates over the entity's components that this player may see.
func (e Entity) Components() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for _, c := range e.components {
			if !yield(Value{c.Kind, c.Data}) {
				return
			}
		}
	}
}

// entity returns a copy of an entity, as it should be drawn now. It needs p.mu.
func (p *Player) entity(e *replica.Entity, now time.Duration) Entity {
	pose := p.core.Pose(e, now)
	out := Entity{
		ID:         e.ID,
		Parent:     e.Parent,
		IsPlayer:   e.Player,
		Position:   pose.Position,
		Velocity:   pose.Velocity,
		Facing:     pose.Facing,
		components: e.Components,
	}
	switch {
	case e.Tracked:
		out.Motion = e.Track().Motion
	case e == p.core.Self:
		out.Motion = p.core.Body.Motion
	default:
		out.Away = true
	}
	return out
}

// Self returns the player's own entity, at the position that its inputs are predicted to have taken it to.
func (p *Player) Self() Entity {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.entity(p.core.Self, p.now())
}

// Entity returns the entity with the given id, and whether the player sees it.
func (p *Player) Entity(id int64) (_ Entity, seen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.core.Entity(id); e != nil {
		return p.entity(e, p.now()), true
	}
	return Entity{}, false
}

// AppendEntities appends every entity that the player sees to dst, in order of id, and returns the extended slice. That
// includes the player's own entity.
func (p *Player) AppendEntities(dst []Entity) []Entity {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for e := range p.core.Entities {
		dst = append(dst, p.entity(e, now))
	}
	return dst
}

// Containers returns the account's containers by name, all as of the same moment. The default container has the name
// "". The revision changes whenever they may have changed.
func (p *Player) Containers() (containers map[string]client.Container, revision int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	containers = map[string]client.Container{}
	for holding := range p.core.Holdings {
		c := containers[holding.Container]
		if c.Balances == nil {
			c.Balances = client.Amounts{}
			c.Items = []client.Item{}
		}
		// A holding is a stack, a balance, or the container itself, whose Amount is its capacity if it has one.
		switch {
		case holding.Item != 0:
			c.Items = append(c.Items, client.Item{
				ID:       client.ItemID(holding.Item),
				Kind:     holding.Kind,
				Quantity: holding.Amount,
				Attrs:    []byte(holding.Attrs),
				Slot:     holding.Slot,
				Version:  holding.Version,
			})
		case holding.Currency != "":
			c.Balances[holding.Currency] = holding.Amount
		case holding.Amount >= 0:
			c.Capacity = new(holding.Amount)
		}
		containers[holding.Container] = c
	}
	for _, c := range containers {
		slices.SortFunc(c.Items, func(a, b client.Item) int { return cmp.Compare(a.ID, b.ID) })
	}
	return containers, p.core.HoldingsRevision
}

// Schema returns the JSON that describes the game's components, notices and commands. A deployment can change it.
func (p *Player) Schema() json.RawMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.core.SchemaJSON)
}

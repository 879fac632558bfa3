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

// Value is a component or a notice, which the server's schema describes.
type Value struct {
	kind *contract.Declaration
	data []byte
}

// Name returns the name that the game has declared it with.
func (v Value) Name() string { return v.kind.Name }

// Decode sets what a pointer points at, such as a struct of the game's. Fields go by name, and those that only one side has are left out or zero.
func (v Value) Decode(into any) error {
	if err := v.kind.Shape.Decode(v.data, into); err != nil {
		return fmt.Errorf("decode %s: %w", v.Name(), err)
	}
	return nil
}

// JSON spells the value, for a client that has no type for it. A 64-bit number is a string.
func (v Value) JSON() json.RawMessage {
	r := codec.NewReader(v.data)
	return v.kind.Shape.AppendJSON(nil, &r)
}

// Notice is a message from the game.
type Notice struct{ Value }

// Entity is one as it is to be drawn. It is a copy, which never changes.
type Entity struct {
	ID, Parent int64
	IsPlayer   bool
	// Away marks a member of the player's groups that is out of sight. It has components, and no place.
	Away                       bool
	Position, Velocity, Facing space.Vec
	// Motion is the last that the server has given, with no prediction, delay or smoothing.
	Motion space.Motion

	components []replica.Component
}

// Component returns one of the entity's components, if it has that and this player may see it.
func (e Entity) Component(name string) (_ Value, has bool) {
	for v := range e.Components() {
		if v.Name() == name {
			return v, true
		}
	}
	return Value{}, false
}

// Components gives them all.
func (e Entity) Components() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for _, c := range e.components {
			if !yield(Value{c.Kind, c.Data}) {
				return
			}
		}
	}
}

func (p *Player) entity(e *replica.Entity, now time.Duration) Entity {
	pose := p.core.Pose(e, now)
	out := Entity{e.ID, e.Parent, e.Player, false, pose.Position, pose.Velocity, pose.Facing, p.core.Body.Motion, e.Components}
	if e.Tracked {
		out.Motion = e.Track().Motion
	} else if e != p.core.Self {
		out.Away = true
		out.Motion = space.Motion{}
	}
	return out
}

// Self returns the player's own entity, where its inputs will have taken it.
func (p *Player) Self() Entity {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.entity(p.core.Self, p.now())
}

// Entity returns one that the player sees.
func (p *Player) Entity(id int64) (_ Entity, seen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.core.Entity(id); e != nil {
		return p.entity(e, p.now()), true
	}
	return Entity{}, false
}

// AppendEntities appends all that the player sees, itself too, by id.
func (p *Player) AppendEntities(dst []Entity) []Entity {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for e := range p.core.Entities {
		dst = append(dst, p.entity(e, now))
	}
	return dst
}

// Containers returns the account's, as they all were at one moment. The default one has the name "".
// The revision differs whenever they may.
func (p *Player) Containers() (containers map[string]client.Container, revision int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	containers = map[string]client.Container{}
	for h := range p.core.Holdings {
		c := containers[h.Container]
		if c.Balances == nil {
			c.Balances = client.Amounts{}
			c.Items = []client.Item{}
		}
		switch {
		case h.Item != 0:
			c.Items = append(c.Items, client.Item{ID: client.ItemID(h.Item), Kind: h.Kind, Quantity: h.Amount, Attrs: []byte(h.Attrs), Slot: h.Slot, Version: h.Version})
		case h.Currency != "":
			c.Balances[h.Currency] = h.Amount
		case h.Amount >= 0:
			c.Capacity = new(h.Amount)
		}
		containers[h.Container] = c
	}
	for _, c := range containers {
		slices.SortFunc(c.Items, func(a, b client.Item) int { return cmp.Compare(a.ID, b.ID) })
	}
	return containers, p.core.Revision
}

// Schema returns the JSON that describes the game's components, notices and commands.
func (p *Player) Schema() json.RawMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.core.SchemaJSON)
}

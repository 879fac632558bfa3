package player

import "github.com/worlddb/worldd/internal/players/replica"

// EntityEventKind says what an [EntityEvent] reports. Ignore a kind that you do not know.
type EntityEventKind int

// The kinds of [EntityEvent].
const (
	// EntityEntered reports an entity that the player has begun to see. It already has its components, and they get no
	// events of their own.
	EntityEntered EntityEventKind = iota + 1
	// EntityLeft reports an entity that is gone or out of sight. When the session ends, every entity leaves.
	EntityLeft
	// ComponentSet reports a component that an entity has gained, or whose value is different.
	ComponentSet
	// ComponentRemoved reports a component that an entity has lost, or that the player may no longer see.
	ComponentRemoved
)

// EntityEvent is a change to the entities that a player sees. Motion makes no events.
type EntityEvent struct {
	Kind EntityEventKind
	// Entity is the entity as it is now. For EntityLeft, it has the components that were last reported.
	Entity Entity
	// Component is the new value for ComponentSet, and the last reported value for ComponentRemoved. The other kinds
	// have none, so do not call its methods for them.
	Component Value
}

// AppendEntityEvents appends the events since its last call to dst, and returns the extended slice. The first call
// reports that every entity has entered, including the player's own. Entities that have left come first.
//
// The events are the difference between what was last reported and what the player sees now, so nothing queues up
// between calls. A component that has changed many times is reported once, and an entity that came and went is not
// reported. A reconnection makes events only for what is different afterwards. Each EntityEntered is matched by exactly
// one EntityLeft, at the latest in the first call after [Player.Done] is closed.
//
// Each event is returned once, so only one part of a program should call this.
func (p *Player) AppendEntityEvents(dst []EntityEvent) []EntityEvent {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	add := func(change replica.Change) {
		event := EntityEvent{
			Kind:      entityEventKinds[change.Kind],
			Entity:    p.entity(change.Entity, now),
			Component: Value{change.Component.Kind, change.Component.Data},
		}
		event.Entity.components = change.Components
		dst = append(dst, event)
	}
	if p.err == nil {
		p.reported.Update(&p.core.World, add)
	} else {
		p.reported.Clear(add)
	}
	return dst
}

var entityEventKinds = [...]EntityEventKind{
	replica.Entered:          EntityEntered,
	replica.Left:             EntityLeft,
	replica.ComponentSet:     ComponentSet,
	replica.ComponentRemoved: ComponentRemoved,
}

// EntityEventsReady returns a channel that receives when [Player.AppendEntityEvents] may have events, and is closed
// when the session ends. It is for a program that has no frames, such as a bot.
func (p *Player) EntityEventsReady() <-chan struct{} { return p.eventsReady }

// signalEntityEvents wakes the reader of EntityEventsReady, unless a signal is waiting already. It needs p.mu.
func (p *Player) signalEntityEvents() {
	select {
	case p.eventsReady <- struct{}{}:
	default:
	}
}

package sim

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd/space"
)

// Input is what a player wants from a tick on. It has no speed and no position: those are the server's.
type Input struct {
	// Number rises through a session, so that one which comes twice or late is dropped. The server's own have 0.
	Number int64
	// Tick is the one that it first moves the player in. One that has passed means the next.
	Tick int64
	// Steer is a direction along the ground. A metre or more is full speed.
	Steer space.Vec
	// Facing stays as it is if this is zero.
	Facing space.Vec
}

// Input keeps an input until its tick, in place of any for the same. It drops one that is over a second ahead.
func (s *Sim) Input(account string, in Input) (taken bool) {
	tick, _ := s.world.Clock()
	n := s.player(account)
	in.Tick = max(in.Tick, tick+1)
	if n == nil || in.Tick > tick+1+s.rate {
		return false
	}
	if last := len(n.inputs) - 1; in.Number != 0 {
		if in.Number <= n.Body.Input || last >= 0 && in.Number <= n.inputs[last].Number {
			return false
		}
		if last >= 0 && n.inputs[last].Tick > in.Tick { // the client has set its clock back
			n.inputs = slices.DeleteFunc(n.inputs, func(older Input) bool { return older.Tick > in.Tick })
		}
	}
	if !n.steering {
		s.steering = append(s.steering, n)
		n.steering = true
	}
	if i, same := slices.BinarySearchFunc(n.inputs, in.Tick, func(in Input, tick int64) int { return cmp.Compare(in.Tick, tick) }); same {
		n.inputs[i] = in
	} else {
		n.inputs = slices.Insert(n.inputs, i, in)
	}
	return true
}

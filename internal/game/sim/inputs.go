package sim

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Input says how a player wants to move, from a given tick on. It has no speed or position: the server decides those.
type Input struct {
	// Number increases through a session, so that a repeated or late input is dropped. The server's own inputs have 0.
	Number int64
	// Tick is the first tick in which the input moves the player. A tick that has passed means the next tick.
	Tick int64
	// Steer is a direction along the ground. A length of a metre or more means full speed.
	Steer space.Vec
	// Facing is the direction to face. If it is zero, the player's facing does not change.
	Facing space.Vec
}

// QueueInput queues a player's input for its tick, replacing any input for the same tick, and reports whether it did.
// It drops an input that is repeated, out of order or more than a second ahead.
func (s *Sim) QueueInput(account string, in Input) (queued bool) {
	tick, _ := s.world.Clock()
	player := s.player(account)
	in.Tick = max(in.Tick, tick+1)
	if player == nil || in.Tick > tick+1+s.tickRate {
		return false
	}

	if in.Number != 0 {
		last := len(player.inputs) - 1
		if in.Number <= player.Body.Input || (last >= 0 && in.Number <= player.inputs[last].Number) {
			return false
		}
		if last >= 0 && player.inputs[last].Tick > in.Tick { // the client has set its clock back
			player.inputs = slices.DeleteFunc(player.inputs, func(older Input) bool { return older.Tick > in.Tick })
		}
	}

	if !player.inInputList {
		s.withInputs = append(s.withInputs, player)
		player.inInputList = true
	}
	byTick := func(in Input, tick int64) int { return cmp.Compare(in.Tick, tick) }
	if i, sameTick := slices.BinarySearchFunc(player.inputs, in.Tick, byTick); sameTick {
		player.inputs[i] = in
	} else {
		player.inputs = slices.Insert(player.inputs, i, in)
	}
	return true
}

// applyInputs plans the motion of each player that has an input for the coming tick. Players whose queues are then
// empty leave s.withInputs.
func (s *Sim) applyInputs() {
	tick, _ := s.world.Clock()
	s.withInputs = slices.DeleteFunc(s.withInputs, func(player *Entity) bool {
		if len(player.inputs) > 0 && player.inputs[0].Tick <= tick+1 {
			s.applyFirstInput(player)
			player.plannedTick = tick + 1
		}
		player.inInputList = len(player.inputs) > 0
		return !player.inInputList
	})
}

func (s *Sim) applyFirstInput(player *Entity) {
	in := player.inputs[0]
	player.inputs = slices.Delete(player.inputs, 0, 1)

	body := player.Body
	body.Input = max(body.Input, in.Number)
	body.Steer = steering.Direction(in.Steer)
	if body.Gait != world.Flying {
		body.Gait = world.Steered
	}
	if in.Facing != (space.Vec{}) {
		body.Facing = in.Facing.WithLength(space.Metre)
	}
	s.planMotion(player, body)
}

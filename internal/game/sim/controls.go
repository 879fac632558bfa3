package sim

import (
	"encoding/json"
	"maps"
	"slices"
	"unsafe"

	"github.com/worlddb/worldd/world"
)

// broadcastNotice is the notice that every game has, for an operator's words to all players.
const broadcastNotice = "worldd.broadcast"

type broadcast struct {
	Text string `json:"text"`
}

// Broadcast sends a text to every player.
func (s *Sim) Broadcast(t *world.Txn, text string) error {
	// The type is stored at its first use, so that a plain database has none.
	k := s.rules.broadcast
	_, ids, err := s.rules.readTypes(s.world)
	if err != nil {
		return err
	}
	id := ids[k.index]
	if id == 0 {
		declaration, _ := json.Marshal(k.Type) // its shape is JSON already
		id, err = t.Declare(string(declaration))
		if err != nil {
			return err
		}
	}
	return t.Notify(world.Notice{Scope: world.Scope{Reach: world.ToAll}, Type: id, Data: k.shape.Append(nil, unsafe.Pointer(&broadcast{text}))})
}

// CommandNames returns those of the game, in order.
func (r *Rules) CommandNames() []string { return slices.Sorted(maps.Keys(r.commands)) }

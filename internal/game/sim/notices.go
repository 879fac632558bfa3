package sim

import (
	"unsafe"

	"github.com/worlddb/worldd/world"
)

// broadcastNotice names the notice, present in every game, that carries an operator's message to all players.
const broadcastNotice = "worldd.broadcast"

type broadcast struct {
	Text string `json:"text"`
}

// Broadcast sends a text to every player.
func (s *Sim) Broadcast(t *world.Txn, text string) error {
	// The notice's type is stored only when it is first used, so that a plain database has no types.
	notice := s.rules.broadcast
	_, typeIDs, err := s.rules.readTypes(s.world)
	if err != nil {
		return err
	}
	typeID := typeIDs[notice.index]
	if typeID == 0 {
		typeID, err = notice.store(t)
		if err != nil {
			return err
		}
	}

	data := notice.shape.Append(nil, unsafe.Pointer(&broadcast{Text: text}))
	return t.Notify(world.Notice{Scope: world.Scope{Reach: world.ToAll}, Type: typeID, Data: data})
}

// Notify sends a notice. One that goes to a radius goes to the players near the entity around.
func (inv *Invocation) Notify(notice world.Notice, around int64) {
	switch notice.Reach {
	case world.ToRadius:
		centre := inv.Entity(around)
		notice.Target = centre.Zone.Name
		notice.Around.Centre = centre.Position
	case world.ToAccount, world.ToGroup:
		notice.Target = inv.CleanID("the notice's scope", notice.Target)
	}
	inv.Must(inv.Txn().Notify(notice))
}

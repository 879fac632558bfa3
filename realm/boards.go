package realm

import (
	"github.com/worlddb/worldd/kit/boards"
	"github.com/worlddb/worldd/kit/friends"
)

func addBoards(k *modules) { boards.Add(k.game, k.mail).UseFriends(friends.Add(k.game).Of) }

package realm

import "github.com/worlddb/worldd/kit/friends"

func addFriends(k *modules) { friends.Add(k.game) }

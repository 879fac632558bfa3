package realm

import "github.com/worlddb/worldd/kit/quests"

func addQuests(k *modules) { quests.Add(k.game, k.mail) }

package realm

import "github.com/worlddb/worldd/kit/guilds"

func addGuilds(k *modules) { guilds.Add(k.game, k.chat) }

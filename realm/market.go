package realm

import "github.com/worlddb/worldd/kit/market"

func addMarket(k *modules) { market.Add(k.game) }

package realm

import "github.com/worlddb/worldd/kit/match"

// addMatch adds the dungeon finder. Its queues have a goal, so the game needs no code to decide a result.
func addMatch(k *modules) { match.Add(k.game, k.party) }

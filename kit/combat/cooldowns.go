package combat

import (
	"math"
	"slices"

	"github.com/worlddb/worldd"
)

// globalCooldown is the name of the Cooldown that all abilities share.
const globalCooldown = ""

// Cooldown says when an ability can be used again.
type Cooldown struct {
	// Ability is the ability's name, or "" for the global cooldown that all abilities share, or [Potions].
	Ability string `json:"ability"`
	// Ready is the tick at which the cooldown ends.
	Ready int64 `json:"ready"`
}

// ticks converts seconds to ticks. It rounds up, but not for a mere error of floating point.
func ticks(tx *worldd.Tx, seconds float64) int64 {
	return int64(math.Ceil(seconds/tx.TickLength().Seconds() - 1e-6))
}

// tickAfter returns the first tick that is at least the given number of seconds away.
func tickAfter(tx *worldd.Tx, seconds float64) int64 { return tx.Tick() + ticks(tx, seconds) }

// secondsUntil returns the time until a tick, rounded up.
func secondsUntil(tx *worldd.Tx, tick int64) int64 {
	return int64(math.Ceil(float64(tick-tx.Tick())*tx.TickLength().Seconds() - 1e-6))
}

// isCoolingDown reports whether any of the named cooldowns is running for a fighter.
func (c *Combat) isCoolingDown(tx *worldd.Tx, fighter worldd.Entity, names ...string) bool {
	cooldowns, _ := c.Cooldowns.Get(tx, fighter)
	return slices.ContainsFunc(cooldowns, func(cooldown Cooldown) bool {
		return cooldown.Ready > tx.Tick() && slices.Contains(names, cooldown.Ability)
	})
}

// startCooldowns gives a fighter more cooldowns, and drops those that have ended.
func (c *Combat) startCooldowns(tx *worldd.Tx, fighter worldd.Entity, more ...Cooldown) {
	cooldowns, _ := c.Cooldowns.Get(tx, fighter)
	cooldowns = slices.DeleteFunc(cooldowns, func(cooldown Cooldown) bool { return cooldown.Ready <= tx.Tick() })
	c.Cooldowns.Set(tx, fighter, append(cooldowns, more...))
}

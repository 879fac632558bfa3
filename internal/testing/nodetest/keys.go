package nodetest

import (
	"fmt"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Dated returns ops for Try that give the request a date.
func Dated(ops string, date time.Time) string {
	// Try puts the ops between brackets. This closes them early, and leaves the last bracket to close meta.
	return fmt.Sprintf(`%s],"issued_at":%q,"meta":["dated"`, ops, date.UTC().Format(time.RFC3339))
}

// KeyFloor returns the date before which the committed world has forgotten keys.
func (n *Node) KeyFloor() (floor time.Time) {
	Must(n.t, n.Committed.View(func(s *replay.State) error {
		floor = time.Unix(s.World.KeyFloor(), 0)
		return nil
	}))
	return floor
}

// MustForgetKeys forgets the keys of a date's day and of all earlier days, as the leader does once they are old enough.
func (n *Node) MustForgetKeys(date time.Time) {
	n.t.Helper()
	const day = 24 * time.Hour
	end := date.Truncate(day).Add(day)
	Must(n.t, n.Run("keys", "worldd", func(_ *sim.Sim, t *world.Txn) error { return t.ForgetKeys(end) }))
}

package replica

import (
	"time"

	"github.com/worlddb/worldd/internal/players/wire"
)

// deployed identifies the deployment that a client was last told of.
type deployed struct{ id, mapsSum, schemaSum [8]byte }

// handleDeployment reports a deployment if it differs from the last, which may have been on an earlier connection.
func (c *Client) handleDeployment(m *wire.Deployment, now time.Duration) {
	c.Welcome.Rate = m.Rate
	c.setRate(m.Rate, m.Tick, now)

	last := c.deployed
	next := deployed{id: m.ID, mapsSum: m.MapsSum, schemaSum: c.hello.SchemaSum}
	c.deployed = next
	if last != (deployed{}) && last != next && c.OnDeployment != nil {
		c.OnDeployment(last.schemaSum != next.schemaSum, last.mapsSum != next.mapsSum)
	}
}

// setRate takes the tick rate that holds from a tick on. A new rate gives that tick another time, so every time that
// the client keeps is moved along with it, and nothing that is drawn jumps.
func (w *World) setRate(rate wire.Rate, tick int64, now time.Duration) {
	old := w.rate
	w.rate = rate
	if old == rate || old == 0 {
		return
	}
	millis := rate.Millis(tick) - old.Millis(tick)
	w.shift(Millis(millis))
	for _, e := range w.byID {
		e.shift(millis)
	}
	w.Body.Motion.StartMillis += millis
	for i := range w.tracks {
		w.tracks[i].Motion.StartMillis += millis
	}
	w.correction.from += Millis(millis)
	// At a lower rate, the ticks of the pending inputs could be a long way off.
	if len(w.inputs) > 0 {
		w.correct(now, func() { w.addInput(now) })
	}
}

package mobs

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

// ground is a terrain on which the world's edge stops a walk, as it stops a mob. With the plain terrain, a search would
// find paths around the end of a wall that touches the edge, and across a gap between two zones.
type ground struct {
	worldd.Terrain
	tx *worldd.Tx
}

func groundOf(tx *worldd.Tx) ground { return ground{Terrain: tx.Terrain(), tx: tx} }

// Walk is like [worldd.Terrain.Walk]. If the walk would leave the world, it does not begin.
func (g ground) Walk(from, to space.Vec) (stop space.Vec, arrived bool) {
	stop, arrived = g.Terrain.Walk(from, to)
	if !arrived {
		return stop, false
	}
	way := stop.Sub(from)
	steps := int64(way.Flat().Length()/space.Metre) + 1
	for i := steps; i > 0; i-- {
		if !g.tx.IsInWorld(from.Add(way.Scale(i, steps))) {
			return from, false
		}
	}
	return stop, true
}

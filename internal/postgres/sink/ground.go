package sink

import (
	"time"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/world"
)

// plots is a chunk's last word on each cell and each structure of the open world. That of one which is gone is nil.
type plots struct {
	edits      map[ground.Point][]any
	structures map[int64][]any
}

func newPlots() plots { return plots{map[ground.Point][]any{}, map[int64][]any{}} }

func (k *plots) foldPlot(c world.Change, at *time.Time) {
	switch p := c.Plot; {
	case c.Zone != "":
	case c.Op == "edit_cell":
		k.edits[p.First] = []any{p.First.X, p.First.Z, p.Kind, int32(p.Height), p.Wall, orNull(c.Account), at}
	case c.Op == "restore_cell":
		k.edits[p.First] = nil
	case c.Op == "build":
		k.structures[c.Entity] = []any{c.Entity, p.Kind, p.First.X, p.First.Z, p.Width, p.Depth, p.Wall, orNull(c.Account), at}
	default:
		k.structures[c.Entity] = nil
	}
}

func (k *plots) writePlots(q *session) {
	var xs, zs []int32
	var entities []int64
	var edits, structures [][]any
	for at, row := range k.edits {
		xs = append(xs, at.X)
		zs = append(zs, at.Z)
		if row != nil {
			edits = append(edits, row)
		}
	}
	for entity, row := range k.structures {
		if row == nil {
			entities = append(entities, entity)
		} else {
			structures = append(structures, row)
		}
	}
	if len(xs) > 0 {
		q.exec("DELETE FROM worldd.terrain_edits e USING unnest($1::integer[], $2::integer[]) AS c (x, z) WHERE (e.x, e.z) = (c.x, c.z)", xs, zs)
	}
	if len(entities) > 0 {
		q.exec("DELETE FROM worldd.structures WHERE entity = ANY ($1::bigint[])", entities)
	}
	q.copy("terrain_edits", []string{"x", "z", "kind", "height", "wall", "account", "edited_at"}, edits)
	q.copy("structures", []string{"entity", "kind", "x", "z", "width", "depth", "wall", "account", "built_at"}, structures)
}

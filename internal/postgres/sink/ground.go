package sink

import (
	"time"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/world"
)

var (
	terrainEditColumns = []string{"x", "z", "kind", "height", "wall", "account", "edited_at"}
	structureColumns   = []string{"entity", "kind", "x", "z", "width", "depth", "wall", "account", "built_at"}
)

// groundChanges holds the final row of each cell and each structure of the open world that a chunk changes. A nil row
// means that the edit or the structure is gone.
type groundChanges struct {
	edits      map[ground.Point][]any
	structures map[int64][]any // by entity
}

func newGroundChanges() groundChanges {
	return groundChanges{edits: map[ground.Point][]any{}, structures: map[int64][]any{}}
}

func (g *groundChanges) fold(change world.Change, at *time.Time) {
	if change.Zone != "" {
		return // the ground of instances is not projected
	}
	plot := change.Plot
	x, z := plot.First.X, plot.First.Z
	switch change.Op {
	case "edit_cell":
		g.edits[plot.First] = []any{x, z, plot.Kind, int32(plot.Height), plot.Wall, orNull(change.Account), at}
	case "restore_cell":
		g.edits[plot.First] = nil
	case "build":
		g.structures[change.Entity] = []any{
			change.Entity, plot.Kind, x, z, plot.Width, plot.Depth, plot.Wall, orNull(change.Account), at,
		}
	default:
		g.structures[change.Entity] = nil
	}
}

func (g *groundChanges) write(tx *sqlTx) {
	// The old row of every changed cell is deleted, and any new row is then inserted.
	var xs, zs []int32
	var editRows [][]any
	for at, row := range g.edits {
		xs = append(xs, at.X)
		zs = append(zs, at.Z)
		if row != nil {
			editRows = append(editRows, row)
		}
	}

	var removed []int64
	var structureRows [][]any
	for entity, row := range g.structures {
		if row == nil {
			removed = append(removed, entity)
		} else {
			structureRows = append(structureRows, row)
		}
	}

	if len(xs) > 0 {
		tx.exec(`DELETE FROM worldd.terrain_edits e USING unnest($1::integer[], $2::integer[]) AS c (x, z)
			WHERE (e.x, e.z) = (c.x, c.z)`, xs, zs)
	}
	if len(removed) > 0 {
		tx.exec("DELETE FROM worldd.structures WHERE entity = ANY ($1::bigint[])", removed)
	}
	tx.copyRows("terrain_edits", terrainEditColumns, editRows)
	tx.copyRows("structures", structureColumns, structureRows)
}

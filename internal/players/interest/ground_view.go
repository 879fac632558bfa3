package interest

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/players/wire"
)

// Distances in this file are in chunks, along either axis.
const (
	// A chunk is sent whole within fineChunks of the player, and coarse within coarseChunks.
	// Once sent, it keeps its level for one chunk more.
	fineChunks   = 4
	coarseChunks = wire.KeptChunks - 1
	// maxChunksInFlight is how many chunks may be unacknowledged.
	maxChunksInFlight = 16
	// windowSide is a power of two that covers all the chunks that a client keeps.
	windowSide = 32
)

// chunkLevel is what a client has of a chunk: nothing (0), coarse or fine, with two flags.
type chunkLevel uint8

const (
	coarse    chunkLevel = 1
	fine      chunkLevel = 2
	levelMask chunkLevel = 3
	outdated  chunkLevel = 4 // the chunk has been edited since
	hasBytes  chunkLevel = 8 // the client was sent bytes, which a flat and bare chunk does not have
)

// groundView records what a client has of the ground. The client forgets the chunks that are far from the centre
// without being told to.
type groundView struct {
	source *placeGround
	centre ground.Point
	// levels is a window around the centre, whose coordinates wrap. It is nil while the ground has no chunks.
	levels *[windowSide * windowSide]chunkLevel
	// chunkEnds is a ring of the stream's offsets after the last chunks. It begins at oldest.
	chunkEnds  [maxChunksInFlight]uint32
	oldest     uint8
	chunksSent uint8 // stops counting at maxChunksInFlight
	isBehind   bool  // the client may lack something
	isComplete bool  // the client has been told that all within reach has come
}

func (g *groundView) levelAt(at ground.Point) *chunkLevel {
	const mask = windowSide - 1
	return &g.levels[(at.Z&mask)*windowSide+(at.X&mask)]
}

// isAffectedBy reports whether any of the edited chunks matters to the client.
func (g *groundView) isAffectedBy(edited []editedChunk) bool {
	return slices.ContainsFunc(edited, func(c editedChunk) bool {
		return c.ground == g.source && (g.levels == nil || c.at.Distance(g.centre) <= wire.KeptChunks)
	})
}

// keptOffsets lists the offsets from the centre of the chunks that a client keeps, the nearest first.
var keptOffsets = func() (offsets []ground.Point) {
	for z := int32(-wire.KeptChunks); z <= wire.KeptChunks; z++ {
		for x := int32(-wire.KeptChunks); x <= wire.KeptChunks; x++ {
			offsets = append(offsets, ground.Point{X: x, Z: z})
		}
	}
	var centre ground.Point
	slices.SortStableFunc(offsets, func(a, b ground.Point) int {
		return cmp.Or(
			cmp.Compare(a.Distance(centre), b.Distance(centre)),
			cmp.Compare(a.X*a.X+a.Z*a.Z, b.X*b.X+b.Z*b.Z),
		)
	})
	return offsets
}()

// ownChunk returns the ground that the player is on, and the chunk that the player is in.
func (u *Update) ownChunk() (*placeGround, ground.Point) {
	source := u.self().place.ground
	return source, ground.At(u.scene.positions[u.view.self], source.cellSize).Chunk()
}

// followGround notes whether the player's movement or the frame's edits have left the client short of any ground.
func (u *Update) followGround() {
	g := &u.view.ground
	source, centre := u.ownChunk()
	if source != g.source || centre != g.centre && g.levels != nil {
		g.isBehind = true
	}
	for _, c := range u.scene.editedChunks {
		switch {
		case c.ground != g.source:
		case g.levels == nil:
			g.isBehind = true
		case c.at.Distance(g.centre) <= wire.KeptChunks:
			*g.levelAt(c.at) |= outdated
			g.isBehind = true
		}
	}
	u.Due = u.Due || u.isGroundDue()
}

// isGroundDue reports whether the client may lack some ground, and another chunk may be written.
func (u *Update) isGroundDue() bool {
	g := &u.view.ground
	return g.isBehind && u.HasRoom() && (g.chunksSent < maxChunksInFlight || u.link.Delivered(g.chunkEnds[g.oldest]))
}

// writeGround writes the chunks within a distance that the client lacks, the nearest first, as far as there is room.
func (u *Update) writeGround(within int32) {
	if !u.isGroundDue() {
		return
	}
	if hasChunks := u.recentre(); hasChunks {
		if finished := u.writeChunks(within); !finished {
			return
		}
	}
	g := &u.view.ground
	g.isBehind = false
	if !g.isComplete {
		g.isComplete = true
		u.link.Write(wire.KindGroundComplete.Append(u.scratch.message[:0]), 0)
	}
}

// recentre tells the client if the player is on another ground, or in another chunk.
// It reports whether the ground has any chunks.
func (u *Update) recentre() bool {
	g := &u.view.ground
	source, centre := u.ownChunk()
	if source != g.source {
		g.source = source
		g.levels = nil
		g.isComplete = false
		u.link.Write(source.message, 0)
	}
	if len(source.mapChunks)+len(source.changedChunks) == 0 {
		return false
	}
	if g.levels == nil {
		g.levels = new([windowSide * windowSide]chunkLevel)
	} else if centre == g.centre {
		return true
	}

	for _, offset := range keptOffsets {
		if at := g.centre.Add(offset); at.Distance(centre) > wire.KeptChunks {
			*g.levelAt(at) = 0
		}
	}
	g.centre = centre
	u.scratch.message = wire.AppendPoint(wire.KindCentre.Append(u.scratch.message[:0]), centre)
	u.link.Write(u.scratch.message, 0)
	return true
}

// writeChunks reports whether it has dealt with every chunk that the client keeps.
func (u *Update) writeChunks(within int32) bool {
	g := &u.view.ground
	for _, offset := range keptOffsets {
		at := g.centre.Add(offset)
		distance := at.Distance(g.centre)
		if distance > within {
			return false
		}
		level := g.levelAt(at)
		wanted := wantedLevel(*level&levelMask, distance)
		if wanted == 0 || *level&^hasBytes == wanted {
			continue
		}

		data := cmp.Or(g.source.changedChunks[at], g.source.mapChunks[at]).encoding(wanted)
		// An empty chunk is sent only to replace one that was not empty.
		if len(data) > 0 || *level&hasBytes != 0 {
			if !u.isGroundDue() {
				return false
			}
			u.writeChunk(at, data)
		}
		*level = wanted
		if len(data) > 0 {
			*level |= hasBytes
		}
	}
	return true
}

func (u *Update) writeChunk(at ground.Point, data []byte) {
	u.scratch.message = wire.AppendChunk(u.scratch.message[:0], at, data)
	u.link.Write(u.scratch.message, 0)

	g := &u.view.ground
	g.chunkEnds[g.oldest] = u.link.End()
	g.oldest = (g.oldest + 1) % maxChunksInFlight
	g.chunksSent = min(g.chunksSent+1, maxChunksInFlight)
}

// wantedLevel returns the level at which a client should have a chunk, given the level at which it has it.
func wantedLevel(current chunkLevel, distance int32) chunkLevel {
	switch {
	case distance <= fineChunks || distance == fineChunks+1 && current == fine:
		return fine
	case distance <= coarseChunks || current != 0:
		return coarse
	}
	return 0
}

package interest

import (
	"cmp"
	"slices"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/geo/grid"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// A deployment changes the scene in place, so that every view goes on. Its frame does only what must hold at once.
// What has to be read from the world again is left for Reread, a batch at a time.
const (
	entitiesPerBatch = 64
	chunksPerBatch   = 4
)

// RateOf returns the tick rate of a world with a catalog.
func RateOf(catalog *world.Catalog) wire.Rate {
	return wire.Rate(cmp.Or(catalog.TickRate, sim.DefaultTickRate))
}

// extentOf returns how far a catalog's zones reach from the origin.
func extentOf(catalog *world.Catalog) (extent space.Length) {
	for _, zone := range catalog.Zones {
		extent = max(extent, zone.Max.X, zone.Max.Z, -zone.Min.X, -zone.Min.Z)
	}
	return extent
}

// followDeployments brings the scene to the world's catalog, and to the publisher for that catalog.
func (s *Scene) followDeployments(w *world.World, deployments []news.Deployment, publisher *publish.Publisher) {
	old := s.catalog
	s.catalog = w.Catalog()
	if publisher != s.publisher {
		s.republish(w, publisher)
	}
	// Clients follow each rate in turn, even if the last is the one that they began with.
	if slices.ContainsFunc(deployments, func(d news.Deployment) bool { return RateOf(&d.Catalog) != s.Rate }) {
		s.retime(w)
	}
	s.followMaps(w, &old)
	s.followZones(w, &old)
}

// eachEntity calls fn for every entity of the scene.
func (s *Scene) eachEntity(fn func(entityIndex, *entity)) {
	for i, e := range s.entities {
		if e != nil {
			fn(entityIndex(i), e)
		}
	}
}

// republish gives the components their indexes in the new schema, and lists the entities that have to be read again.
func (s *Scene) republish(w *world.World, publisher *publish.Publisher) {
	change := publisher.ChangeFrom(w, s.publisher)
	s.publisher = publisher
	s.isReindexed = change.MovesIndexes
	if change.MovesIndexes {
		s.eachEntity(func(_ entityIndex, e *entity) { e.reindex(&change) })
	}
	if !change.ChangesValues {
		return
	}

	// The list is taken from its end, so the players go first.
	var players []entityIndex
	s.outdatedEntities = s.outdatedEntities[:0]
	s.eachEntity(func(i entityIndex, e *entity) {
		e.isOutdated = true
		if e.isPlayer {
			players = append(players, i)
		} else {
			s.outdatedEntities = append(s.outdatedEntities, i)
		}
	})
	s.outdatedEntities = append(s.outdatedEntities, players...)
}

// retime moves every body to the times of the catalog's tick rate, and has each track that moves made again.
func (s *Scene) retime(w *world.World) {
	s.Rate = RateOf(&s.catalog)
	s.isRetimed = true
	tick, clock := w.Clock()
	shift := s.clockOffset - (clock - s.Rate.Millis(tick))
	s.eachEntity(func(i entityIndex, e *entity) {
		e.body.Motion.StartMillis += shift
		e.bodyTick = tick
		if e.mover != 0 || e.hasMovingTrack() {
			e.stale = true
			s.setMoving(i, true)
		}
	})
}

// hasMovingTrack reports whether either track depends on the time. One whose motion has ended does too.
func (t *tracks) hasMovingTrack() bool {
	return slices.ContainsFunc(t.track[:], func(track wire.Track) bool {
		return track.Motion.Velocity != space.Vec{} || track.Motion.Acceleration != space.Vec{}
	})
}

// followZones moves the entities of a zone that has been retired, or brought back, to their new place. If the open
// world has grown, it also gets a larger grid.
func (s *Scene) followZones(w *world.World, old *world.Catalog) {
	oldExtent := s.extent
	s.extent = extentOf(&s.catalog)
	if open := s.places[""]; open != nil && s.extent > oldExtent {
		open.grid = grid.New[entityIndex](2 * s.extent)
		s.eachEntity(func(i entityIndex, e *entity) {
			if e.place == open {
				e.gridHandle = open.grid.Insert(i, s.positions[i])
			}
		})
	}

	// A catalog only adds to the end of its list of zones.
	isAlike := func(a, b world.ZoneSpec) bool { return a.Retired == b.Retired }
	if !slices.EqualFunc(old.Zones, s.catalog.Zones[:len(old.Zones)], isAlike) {
		s.eachEntity(func(i entityIndex, e *entity) { s.setPlace(i, s.placeOf(e.zone, w.ZoneSpec(e.zone))) })
	}
}

// Reread reads the next batch of what a deployment has outdated, and reports whether there is more. It may be called
// between Read and Advance, with the same hold of the world.
func (s *Scene) Reread(w *world.World) (hasMore bool) {
	for range min(chunksPerBatch, len(s.outdatedChunks)) {
		last := len(s.outdatedChunks) - 1
		if c := s.outdatedChunks[last]; s.grounds[c.Place] != nil { // an instance may have closed since
			s.readChunk(w, c)
		}
		s.outdatedChunks = s.outdatedChunks[:last]
	}
	for range min(entitiesPerBatch, len(s.outdatedEntities)) {
		last := len(s.outdatedEntities) - 1
		i := s.outdatedEntities[last]
		if e := s.entities[i]; e != nil && e.isOutdated && s.changes[i]&despawned == 0 {
			s.readComponents(w, i)
		}
		s.outdatedEntities = s.outdatedEntities[:last]
	}
	return len(s.outdatedChunks)+len(s.outdatedEntities) > 0
}

// followDeployment marks what a view has to send again after this frame's deployment.
func (u *Update) followDeployment() {
	v := u.view
	v.needsBody = v.needsBody || u.scene.isRetimed
	for i := range v.slots {
		slot := &v.slots[i]
		if u.scene.isRetimed {
			slot.flags |= noDelta
		}
		// An entity that is half written would go on from an index of the old schema.
		if u.scene.isReindexed && slot.flags&enterIncomplete != 0 {
			slot.flags |= needsEnter // it is pending already
		}
	}
}

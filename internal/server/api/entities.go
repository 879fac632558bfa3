package api

import (
	"fmt"
	"math"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

// maxEntitiesScan bounds how many entities one page looks at, since commits wait meanwhile.
const maxEntitiesScan = 20_000

// getEntity serves GET /v1/entities/ID.
func (s *Server) getEntity(r *http.Request, dst []byte) ([]byte, error) {
	shareOf(r).takeTurn()
	id, err := parseNumber("the entity's id", r.PathValue("id"), 0, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return s.appendView(dst, func(dst []byte, w *world.World) ([]byte, error) {
		entity, found := w.Entity(int64(id))
		if !found {
			return nil, fmt.Errorf("entity %d: %w", id, world.ErrNotFound)
		}
		dst = appendTick(dst, w)
		return newEntityPrinter(w).appendEntity(dst, entity)
	})
}

// getEntities serves GET /v1/entities.
func (s *Server) getEntities(r *http.Request, dst []byte) ([]byte, error) {
	shareOf(r).takeTurn()
	query := r.URL.Query()
	limit, err := numberParam(query, "limit", 1, maxPageSize, defaultPageSize)
	if err != nil {
		return nil, err
	}
	after, err := numberParam(query, "after", 0, math.MaxInt64-1, 0)
	if err != nil {
		return nil, err
	}
	zone := norm.NFC.String(query.Get("zone"))
	return s.appendView(dst, func(dst []byte, w *world.World) ([]byte, error) {
		if _, exists := w.Zone(zone); zone != "" && !exists {
			return nil, fmt.Errorf("the zone %.140q: %w", zone, world.ErrNotFound)
		}
		dst = appendTick(dst, w)
		return newEntityPrinter(w).appendPage(dst, zone, int64(after), int(limit))
	})
}

func appendTick(dst []byte, w *world.World) []byte {
	tick, _ := w.Clock()
	return jsonscan.IntMember(dst, "tick", tick)
}

// entityPrinter prints entities by the component types that the world has stored, so it needs none of the game's code.
type entityPrinter struct {
	world  *world.World
	shapes map[int64]*shape.Shape // by type id, parsed on first use
}

func newEntityPrinter(w *world.World) entityPrinter {
	return entityPrinter{world: w, shapes: map[int64]*shape.Shape{}}
}

// appendPage appends up to limit entities with ids above after, and "next" if there may be more. An empty zone stands
// for all zones.
func (p entityPrinter) appendPage(dst []byte, zone string, after int64, limit int) (_ []byte, err error) {
	var listed, scanned int
	hasMore := false
	dst = append(jsonscan.Name(dst, "entities"), '[')
	p.world.EachEntity(after, func(entity world.Entity) bool {
		hasMore = listed == limit || scanned == maxEntitiesScan || len(dst) > maxListPageBytes
		if hasMore {
			return false
		}
		if entityZone, _ := p.world.Locate(entity); zone == "" || entityZone == zone {
			dst = append(jsonscan.Comma(dst), '{')
			dst, err = p.appendEntity(dst, entity)
			dst = append(dst, '}')
			listed++
		}
		after = entity.ID
		scanned++
		return err == nil
	})
	dst = append(dst, ']')
	if hasMore {
		dst = jsonscan.IntMember(dst, "next", after)
	}
	return dst, err
}

// appendEntity appends an entity's members to the open object in dst.
func (p entityPrinter) appendEntity(dst []byte, entity world.Entity) ([]byte, error) {
	zone, position := p.world.Locate(entity)
	var velocity space.Vec
	if !entity.Body.Paused {
		_, nowMillis := p.world.Clock()
		velocity = entity.Body.Motion.From(nowMillis).Velocity
	}

	dst = jsonscan.IntMember(dst, "id", entity.ID)
	dst = jsonscan.IntMember(dst, "revision", p.world.Revision(entity))
	dst = jsonscan.TextMember(dst, "zone", zone)
	dst = reply.AppendVec(dst, "position", position)
	dst = reply.AppendVec(dst, "velocity", velocity)
	dst = reply.AppendVec(dst, "facing", entity.Body.Facing)
	if entity.Body.Parent != 0 {
		dst = jsonscan.IntMember(dst, "parent", entity.Body.Parent)
	}
	if player, isOnline := p.world.Player(entity.Account); isOnline {
		dst = jsonscan.TextMember(dst, "account", entity.Account)
		dst = jsonscan.TextMember(dst, "character", player.Character)
	}
	return p.appendComponents(dst, entity.ID)
}

func (p entityPrinter) appendComponents(dst []byte, entity int64) (_ []byte, err error) {
	dst = append(jsonscan.Name(dst, "components"), '{')
	p.world.EachComponent(entity, func(name string, component world.Component) {
		if err != nil {
			return
		}
		if p.shapes[component.Type] == nil {
			stored, _ := p.world.Type(component.Type)
			p.shapes[component.Type], err = shape.Parse(stored.Shape)
			if err != nil {
				return
			}
		}
		data := codec.NewReader(component.Data)
		dst = p.shapes[component.Type].AppendJSON(jsonscan.Key(dst, name), &data)
	})
	return append(dst, '}'), err
}

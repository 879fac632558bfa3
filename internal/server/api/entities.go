package api

import (
	"fmt"
	"math"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"golang.org/x/text/unicode/norm"
)

// entityPageScan bounds how many entities one page looks at, since it holds up commits meanwhile.
const entityPageScan = 20_000

// entityWriter spells entities with the types that the world has stored, so it needs none of the game's code.
type entityWriter struct {
	*world.World
	shapes map[int64]*shape.Shape
}

func (w entityWriter) append(dst []byte, e world.Entity) (_ []byte, err error) {
	zone, at := w.Locate(e)
	dst = jsonscan.TextMember(jsonscan.IntMember(jsonscan.IntMember(dst, "id", e.ID), "revision", w.Revision(e)), "zone", zone)
	var velocity space.Vec
	if _, clock := w.Clock(); !e.Body.Paused {
		velocity = e.Body.Motion.From(clock).Velocity
	}
	dst = reply.AppendVec(reply.AppendVec(reply.AppendVec(dst, "position", at), "velocity", velocity), "facing", e.Body.Facing)
	if e.Body.Parent != 0 {
		dst = jsonscan.IntMember(dst, "parent", e.Body.Parent)
	}
	if p, online := w.Player(e.Account); online {
		dst = jsonscan.TextMember(jsonscan.TextMember(dst, "account", e.Account), "character", p.Character)
	}
	dst = append(jsonscan.Name(dst, "components"), '{')
	w.EachComponent(e.ID, func(name string, c world.Component) {
		if w.shapes[c.Type] == nil && err == nil {
			t, _ := w.Type(c.Type)
			w.shapes[c.Type], err = shape.Parse(t.Shape)
		}
		if r := codec.NewReader(c.Data); err == nil {
			dst = w.shapes[c.Type].AppendJSON(jsonscan.Key(dst, name), &r)
		}
	})
	return append(dst, '}'), err
}

func (s *Server) viewEntities(dst []byte, fn func(entityWriter, []byte) ([]byte, error)) ([]byte, error) {
	return s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		tick, _ := state.World.Clock()
		return fn(entityWriter{state.World, map[int64]*shape.Shape{}}, jsonscan.IntMember(dst, "tick", tick))
	})
}

func (s *Server) getEntity(r *http.Request, dst []byte) ([]byte, error) {
	id, err := number("the entity's id", r.PathValue("id"), 0, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return s.viewEntities(dst, func(w entityWriter, dst []byte) ([]byte, error) {
		if e, found := w.Entity(int64(id)); found {
			return w.append(dst, e)
		}
		return nil, fmt.Errorf("entity %d: %w", id, world.ErrNotFound)
	})
}

func (s *Server) getEntities(r *http.Request, dst []byte) ([]byte, error) {
	query := r.URL.Query()
	limit, err := numberParam(query, "limit", 1, MaxPageSize, defaultPageSize)
	if err != nil {
		return nil, err
	}
	after, err := numberParam(query, "after", 0, math.MaxInt64-1, 0)
	if err != nil {
		return nil, err
	}
	zone := norm.NFC.String(query.Get("zone"))
	return s.viewEntities(dst, func(w entityWriter, dst []byte) (_ []byte, err error) {
		if _, exists := w.Zone(zone); zone != "" && !exists {
			return nil, fmt.Errorf("the zone %.140q: %w", zone, world.ErrNotFound)
		}
		dst = append(jsonscan.Name(dst, "entities"), '[')
		more := false
		scanned := 0
		w.EachEntity(int64(after), func(e world.Entity) bool {
			more = limit == 0 || scanned == entityPageScan || len(dst) > largeReadBytes
			if more {
				return false
			}
			if own, _ := w.Locate(e); zone == "" || own == zone {
				dst, err = w.append(append(jsonscan.Comma(dst), '{'), e)
				dst = append(dst, '}')
				limit = limit - 1
			}
			after = uint64(e.ID)
			scanned = scanned + 1
			return err == nil
		})
		dst = append(dst, ']')
		if more {
			dst = jsonscan.IntMember(dst, "next", after)
		}
		return dst, err
	})
}

// appendPlay appends the status of the living world. Instances can be many, so they are only counted.
func appendPlay(dst []byte, w *world.World) []byte {
	tick, _ := w.Clock()
	entities, players := w.Population()
	dst = jsonscan.IntMember(jsonscan.IntMember(jsonscan.IntMember(dst, "tick", tick), "entities", entities), "players", players)
	dst = append(jsonscan.Name(jsonscan.IntMember(dst, "timers", w.TimerCount()), "zones"), '[')
	var instances int64
	w.EachZone(func(name string, z world.ZoneState) {
		if spec := w.ZoneSpec(name); spec.Instance {
			instances++
		} else if !spec.Retired || z.Entities > 0 {
			dst = jsonscan.BoolMember(jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "name", name), "awake", z.Flags&world.ZoneAwake != 0)
			dst = append(jsonscan.IntMember(jsonscan.IntMember(dst, "entities", z.Entities), "players", z.Players), '}')
		}
	})
	return jsonscan.IntMember(append(dst, ']'), "instances", instances)
}

package api

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

const (
	// MaxPositionsScan bounds how many entities one page of positions looks at, since it holds up commits meanwhile.
	MaxPositionsScan = 2048
	// MaxListedInstances bounds those that the first page names.
	MaxListedInstances = 256
)

// placeParam returns the instance that a query names, or "" for the open world.
func placeParam(query url.Values, w *world.World) (string, error) {
	place := norm.NFC.String(query.Get("instance"))
	if _, open := w.Zone(place); place != "" && (!open || world.Place(place) == "") {
		return "", fmt.Errorf("the instance %.140q: %w", place, world.ErrNotFound)
	}
	return place, nil
}

// getPositions is getEntities for a map: it leaves the components' values out, which are most of the bytes.
func (s *Server) getPositions(r *http.Request, dst []byte) ([]byte, error) {
	query := r.URL.Query()
	after, err := numberParam(query, "after", 0, math.MaxInt64-1, 0)
	if err != nil {
		return nil, err
	}
	return s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		w := state.World
		place, err := placeParam(query, w)
		if err != nil {
			return nil, err
		}
		if after == 0 {
			dst = appendInstances(dst, w)
		}
		dst = append(jsonscan.Name(dst, "entities"), '[')
		sets := componentSets{indexes: map[string]int{}}
		more := false
		scanned := 0
		w.EachEntity(int64(after), func(e world.Entity) bool {
			more = scanned == MaxPositionsScan || len(dst)+len(sets.json) > largeReadBytes
			if more {
				return false
			}
			if zone, at := w.Locate(e); world.Place(zone) == place {
				dst = jsonscan.IntMember(append(jsonscan.Comma(dst), '{'), "id", e.ID)
				dst = smallMember(smallMember(smallMember(dst, "x", at.X), "z", at.Z), "set", sets.of(w, e.ID))
				if _, online := w.Player(e.Account); online {
					dst = jsonscan.TextMember(dst, "account", e.Account)
				}
				dst = append(dst, '}')
			}
			after = uint64(e.ID)
			scanned = scanned + 1
			return true
		})
		dst = append(append(append(dst, `],"sets":[`...), sets.json...), ']')
		if more {
			dst = jsonscan.IntMember(dst, "next", after)
		}
		return dst, nil
	})
}

func appendInstances(dst []byte, w *world.World) []byte {
	dst = append(jsonscan.Name(dst, "instances"), '[')
	listed := 0
	w.EachZone(func(name string, z world.ZoneState) {
		if world.Place(name) != "" && listed < MaxListedInstances {
			dst = jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "name", name)
			dst = append(jsonscan.IntMember(dst, "players", z.Players), '}')
			listed = listed + 1
		}
	})
	return append(dst, ']')
}

// componentSets numbers the lists of component names in a page. Thousands of entities have few between them.
type componentSets struct {
	indexes    map[string]int
	json, list []byte
}

func (c *componentSets) of(w *world.World, entity int64) int {
	c.list = append(c.list[:0], '[')
	w.EachComponent(entity, func(name string, _ world.Component) { c.list = jsonscan.AppendText(jsonscan.Comma(c.list), name) })
	index, known := c.indexes[string(c.list)]
	if !known {
		index = len(c.indexes)
		if index > 0 {
			c.json = append(c.json, ',')
		}
		c.indexes[string(c.list)] = index
		c.json = append(append(c.json, c.list...), ']')
	}
	return index
}

// smallMember appends a number that needs no quotes, since JavaScript holds it exactly.
func smallMember[T ~int | ~int32 | ~uint32](dst []byte, name string, value T) []byte {
	return strconv.AppendInt(jsonscan.Name(dst, name), int64(value), 10)
}

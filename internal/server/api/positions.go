package api

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxPositionsScan bounds how many entities one page of positions looks at, since commits wait meanwhile.
	maxPositionsScan = 2048
	// maxListedInstances bounds the instances that the first page lists.
	maxListedInstances = 256
)

// instanceParam returns the instance that a query names, or "" for the open world.
func instanceParam(query url.Values, w *world.World) (string, error) {
	instance := norm.NFC.String(query.Get("instance"))
	if instance == "" {
		return "", nil
	}
	if _, exists := w.Zone(instance); !exists || world.Place(instance) == "" {
		return "", fmt.Errorf("the instance %.140q: %w", instance, world.ErrNotFound)
	}
	return instance, nil
}

// getPositions serves GET /v1/positions, which lists entities for drawing a map. Unlike getEntities, it leaves out the
// values of the components, which are most of the bytes.
func (s *Server) getPositions(r *http.Request, dst []byte) ([]byte, error) {
	shareOf(r).takeTurn()
	query := r.URL.Query()
	after, err := numberParam(query, "after", 0, math.MaxInt64-1, 0)
	if err != nil {
		return nil, err
	}
	return s.appendView(dst, func(dst []byte, w *world.World) ([]byte, error) {
		instance, err := instanceParam(query, w)
		if err != nil {
			return nil, err
		}
		if after == 0 {
			dst = appendInstances(dst, w)
		}
		return appendPositions(dst, w, instance, int64(after)), nil
	})
}

func appendInstances(dst []byte, w *world.World) []byte {
	dst = append(jsonscan.Name(dst, "instances"), '[')
	listed := 0
	w.EachZone(func(name string, zone world.ZoneState) {
		isInstance := world.Place(name) != ""
		if !isInstance || listed == maxListedInstances {
			return
		}
		dst = append(jsonscan.Comma(dst), '{')
		dst = jsonscan.TextMember(dst, "name", name)
		dst = jsonscan.IntMember(dst, "players", zone.Players)
		dst = append(dst, '}')
		listed++
	})
	return append(dst, ']')
}

// appendPositions appends a page of an instance's entities with ids above after, their sets of components, and "next"
// if there may be more.
func appendPositions(dst []byte, w *world.World, instance string, after int64) []byte {
	sets := componentSets{indexes: map[string]int{}}
	scanned := 0
	hasMore := false
	dst = append(jsonscan.Name(dst, "entities"), '[')
	w.EachEntity(after, func(entity world.Entity) bool {
		hasMore = scanned == maxPositionsScan || len(dst)+len(sets.text) > maxListPageBytes
		if hasMore {
			return false
		}
		if zone, position := w.Locate(entity); world.Place(zone) == instance {
			dst = append(jsonscan.Comma(dst), '{')
			dst = jsonscan.IntMember(dst, "id", entity.ID)
			dst = appendSmallNumber(dst, "x", position.X)
			dst = appendSmallNumber(dst, "z", position.Z)
			dst = appendSmallNumber(dst, "set", sets.indexOf(w, entity.ID))
			if _, isOnline := w.Player(entity.Account); isOnline {
				dst = jsonscan.TextMember(dst, "account", entity.Account)
			}
			dst = append(dst, '}')
		}
		after = entity.ID
		scanned++
		return true
	})
	dst = append(dst, ']')

	dst = append(jsonscan.Name(dst, "sets"), '[')
	dst = append(dst, sets.text...)
	dst = append(dst, ']')
	if hasMore {
		dst = jsonscan.IntMember(dst, "next", after)
	}
	return dst
}

// componentSets numbers the distinct sets of component names in a page. Thousands of entities share a few sets, so the
// reply lists each set once.
type componentSets struct {
	indexes map[string]int // by the JSON of a set
	text    []byte         // the JSON of all the sets, with commas between them
	scratch []byte
}

// indexOf returns the index of an entity's set, and adds the set if it is new.
func (c *componentSets) indexOf(w *world.World, entity int64) int {
	set := append(c.scratch[:0], '[')
	w.EachComponent(entity, func(name string, _ world.Component) {
		set = jsonscan.AppendText(jsonscan.Comma(set), name)
	})
	c.scratch = append(set, ']')

	index, isKnown := c.indexes[string(c.scratch)]
	if isKnown {
		return index
	}
	index = len(c.indexes)
	c.indexes[string(c.scratch)] = index
	if index > 0 {
		c.text = append(c.text, ',')
	}
	c.text = append(c.text, c.scratch...)
	return index
}

// appendSmallNumber appends a member whose number needs no quotes, since JavaScript holds it exactly.
func appendSmallNumber[T ~int | ~int32](dst []byte, name string, value T) []byte {
	return strconv.AppendInt(jsonscan.Name(dst, name), int64(value), 10)
}

package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/space"
)

const (
	// GroundSide is that of the square which one request gives, in cells.
	GroundSide   = squareChunks * ground.Side
	squareChunks = 8
	// maxSquare is beyond any position, and keeps a cell's column within 32 bits.
	maxSquare = 1 << 20
	// tileFlips are the bits of a tile's id that only turn it.
	tileFlips = 0xF << 28
)

func squareParam(query url.Values, name string) (int32, error) {
	n, err := strconv.ParseInt(cmp.Or(query.Get(name), "0"), 10, 32)
	if err != nil || n < -maxSquare || n > maxSquare {
		return 0, invalid("%s counts squares of %d cells, from %d to %d, and cannot be %.30q", name, GroundSide, -maxSquare, maxSquare, query.Get(name))
	}
	return int32(n), nil
}

func (s *Server) getGround(r *http.Request, dst []byte) ([]byte, error) {
	query := r.URL.Query()
	x, xErr := squareParam(query, "x")
	z, zErr := squareParam(query, "z")
	if err := cmp.Or(xErr, zErr); err != nil {
		return nil, err
	}
	var chunks square
	dst, err := s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		place, err := placeParam(query, state.World)
		if err != nil {
			return nil, err
		}
		for i := range int32(len(chunks)) {
			chunks[i] = state.World.Chunk(place, ground.Point{X: x*squareChunks + i%squareChunks, Z: z*squareChunks + i/squareChunks})
		}
		catalog := state.World.Catalog()
		return smallMember(smallMember(dst, "cell_size", catalog.Map(place).CellSize), "side", GroundSide), nil
	})
	if err != nil {
		return nil, err
	}
	return chunks.appendJSON(dst), nil
}

// square has chunks along X, and then along Z.
type square [squareChunks * squareChunks][]ground.Cell

// look is a cell with only its top tile, so that it can be compared.
type look struct {
	kind                string
	height              space.Length
	tile                uint32
	wall, edited, built bool
}

func (s *square) look(index int) look {
	at := ground.Point{X: int32(index % GroundSide), Z: int32(index / GroundSide)}
	c := &s[at.Chunk().Z*squareChunks+at.Chunk().X][at.Index()]
	l := look{kind: c.Kind, height: c.Height, wall: c.Wall, edited: c.Edited, built: c.Built}
	if len(c.Tiles) > 0 {
		l.tile = c.Tiles[len(c.Tiles)-1].ID &^ tileFlips
	}
	return l
}

func (s *square) appendJSON(dst []byte) []byte {
	const cells = GroundSide * GroundSide
	dst = append(jsonscan.Name(dst, "palette"), '[')
	runs := []byte{'['}
	indexes := map[look]int64{}
	for i := 0; i < cells; {
		l := s.look(i)
		first := i
		for i < cells && s.look(i) == l {
			i++
		}
		if _, known := indexes[l]; !known {
			indexes[l] = int64(len(indexes))
			dst = smallMember(smallMember(jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "kind", l.kind), "height", l.height), "tile", l.tile)
			dst = append(jsonscan.BoolMember(jsonscan.BoolMember(jsonscan.BoolMember(dst, "wall", l.wall), "edited", l.edited), "built", l.built), '}')
		}
		runs = strconv.AppendInt(append(strconv.AppendInt(jsonscan.Comma(runs), int64(i-first), 10), ','), indexes[l], 10)
	}
	return append(append(jsonscan.Name(append(dst, ']'), "runs"), runs...), ']')
}

package wire

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
)

// KeptChunks is how far from the centre, along either axis, a client keeps chunks.
const KeptChunks = 11

// Ground says which map the chunks that follow are of.
type Ground struct {
	CellSize space.Length
	// Name differs for each place, and for each version of its map.
	Name   string
	Legend []byte
}

// Append encodes the message.
func (m *Ground) Append(dst []byte) []byte {
	return codec.AppendString(codec.AppendString(KindGround.Begin(dst, int64(m.CellSize)), m.Name), codec.View(m.Legend))
}

// ReadGround decodes one.
func ReadGround(r *codec.Reader) Ground {
	size := r.Int()
	if size < int64(ground.MinCellSize) || size > int64(ground.MaxCellSize) {
		r.Fail()
	}
	return Ground{space.Length(size), string(r.Bytes()), append([]byte{}, r.Bytes()...)}
}

// AppendPoint encodes a chunk's place.
func AppendPoint(dst []byte, p ground.Point) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, int64(p.X)), int64(p.Z))
}

// ReadPoint decodes one.
func ReadPoint(r *codec.Reader) ground.Point {
	return ground.Point{X: int32(r.Signed()), Z: int32(r.Signed())}
}

// AppendChunk encodes the message.
func AppendChunk(dst []byte, at ground.Point, data []byte) []byte {
	return codec.AppendString(AppendPoint(KindChunk.Begin(dst), at), codec.View(data))
}

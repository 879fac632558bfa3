package wire

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
)

// KeptChunks is how far from the centre, along either axis, a client keeps chunks.
const KeptChunks = 11

// Ground is the message that says which map the following chunks belong to.
type Ground struct {
	CellSize space.Length
	// Name differs for each place, and for each size of cell and legend that its map has had.
	Name   string
	Legend []byte
}

// Append encodes the message.
func (m *Ground) Append(dst []byte) []byte {
	dst = KindGround.Append(dst, int64(m.CellSize))
	dst = codec.AppendString(dst, m.Name)
	return appendBytes(dst, m.Legend)
}

// ReadGround decodes a ground message, into memory of its own.
func ReadGround(r *codec.Reader) Ground {
	size := r.Int()
	if size < int64(ground.MinCellSize) || size > int64(ground.MaxCellSize) {
		r.Fail()
	}
	return Ground{CellSize: space.Length(size), Name: string(r.Bytes()), Legend: append([]byte{}, r.Bytes()...)}
}

// AppendPoint encodes a chunk's coordinates.
func AppendPoint(dst []byte, p ground.Point) []byte {
	dst = binary.AppendVarint(dst, int64(p.X))
	return binary.AppendVarint(dst, int64(p.Z))
}

// ReadPoint decodes a chunk's coordinates.
func ReadPoint(r *codec.Reader) ground.Point {
	return ground.Point{X: int32(r.Signed()), Z: int32(r.Signed())}
}

// AppendChunk encodes a chunk message.
func AppendChunk(dst []byte, at ground.Point, data []byte) []byte {
	dst = KindChunk.Append(dst)
	dst = AppendPoint(dst, at)
	return appendBytes(dst, data)
}

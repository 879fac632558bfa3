package wire

import (
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// Deployment is the message that says which deployment the node serves. It follows each welcome, and each change of the
// catalog.
type Deployment struct {
	// Rate holds from Tick on.
	Rate Rate
	Tick int64
	// ID differs for each deployment, and MapsSum whenever the ground of any map does.
	ID, MapsSum [8]byte
}

// Append encodes the message.
func (m *Deployment) Append(dst []byte) []byte {
	dst = KindDeployment.Append(dst, int64(m.Rate), m.Tick)
	dst = append(dst, m.ID[:]...)
	return append(dst, m.MapsSum[:]...)
}

// ReadDeployment decodes a deployment message.
func ReadDeployment(r *codec.Reader) Deployment {
	m := Deployment{Rate: Rate(r.Int()), Tick: r.Int()}
	copy(m.ID[:], r.Take(uint64(len(m.ID))))
	copy(m.MapsSum[:], r.Take(uint64(len(m.MapsSum))))
	if m.Rate < 1 || m.Rate > MaxTickRate || m.Tick > MaxTick {
		r.Fail()
	}
	return m
}

// SchemaEdits returns the edits that make one schema's text from another's. A deployment seldom changes more than a few
// declarations, so the edits are far shorter than the text.
func SchemaEdits(from, to []byte) (edits []byte) {
	const pieceEnd = `{"name":` // each declaration begins so
	old := string(from)
	offsets := map[string]int{}
	offset := 0
	for piece := range strings.SplitAfterSeq(old, pieceEnd) {
		offsets[piece] = offset
		offset += len(piece)
	}

	pieces := strings.SplitAfter(string(to), pieceEnd)
	for len(pieces) > 0 {
		piece := pieces[0]
		pieces = pieces[1:]
		start, isOld := offsets[piece]
		if !isOld {
			edits = AppendRow(edits, piece)
			continue
		}
		end := start + len(piece)
		for len(pieces) > 0 && strings.HasPrefix(old[end:], pieces[0]) {
			end += len(pieces[0])
			pieces = pieces[1:]
		}
		edits = AppendCopy(edits, start, end-start)
	}
	return edits
}

// ReadSchemaEdits decodes a message of edits, and returns the text that they make from the last schema's.
func ReadSchemaEdits(r *codec.Reader, last []byte) (text []byte) {
	edits := codec.NewReader(r.Bytes())
	for len(edits.Rest()) > 0 && len(text) <= MaxServerMessage {
		edit := edits.Uint()
		if edit%2 == 1 {
			text = append(text, edits.Take(edit/2)...)
			continue
		}
		start := edits.Uint()
		if start > uint64(len(last)) || edit/2 > uint64(len(last))-start {
			r.Fail()
			return nil
		}
		text = append(text, last[start:start+edit/2]...)
	}
	if edits.Err() != nil || len(text) > MaxServerMessage {
		r.Fail()
	}
	return text
}

package wire

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
)

// Request is the message with which a client calls a query, or subscribes to a view.
type Request struct {
	ID   int64 // the client's own, above 0
	Name string
	Args []byte // JSON
}

// Append encodes the message, whose kind is KindQuery or KindSubscribe.
func (m *Request) Append(dst []byte, kind Kind) []byte {
	dst = kind.Append(dst, m.ID)
	dst = codec.AppendString(dst, m.Name)
	return appendBytes(dst, m.Args)
}

// ReadRequest decodes a query or a subscription, into memory of its own.
func ReadRequest(r *codec.Reader) Request {
	return Request{ID: r.Int(), Name: string(r.Bytes()), Args: append([]byte{}, r.Bytes()...)}
}

// The flags of a RowsPart.
const (
	// FirstPart begins a new list.
	FirstPart = 1 << iota
	// LastPart completes the list, which then replaces the one that is shown.
	LastPart
)

// RowsPart is one message of a view's update. The parts of an update build a new list from new rows, and from runs of
// the rows that the client shows.
type RowsPart struct {
	ID, Flags int64
	// Count is the number of rows in the view's range, and Rank is the rank of the list's first row or 0.
	Count, Rank int64
	// Edits are made by AppendCopy and AppendRow.
	Edits []byte
}

// Append encodes the message.
func (m *RowsPart) Append(dst []byte) []byte {
	return append(KindRows.Append(dst, m.ID, m.Flags, m.Count, m.Rank), m.Edits...)
}

// ReadRowsPart decodes a part of an update. Its edits alias the reader's bytes.
func ReadRowsPart(r *codec.Reader) RowsPart {
	return RowsPart{ID: r.Int(), Flags: r.Int(), Count: r.Int(), Rank: r.Int(), Edits: r.Rest()}
}

// AppendCopy appends the edit that takes count rows from the list that is shown, from the index start on.
func AppendCopy(edits []byte, start, count int) []byte {
	return appendNumbers(edits, 2*int64(count), int64(start))
}

// AppendRow appends the edit that adds a row, which is a JSON object.
func AppendRow(edits []byte, row string) []byte {
	return append(binary.AppendUvarint(edits, uint64(2*len(row)+1)), row...)
}

var errBadEdit = errors.New("an edit does not fit the view's list")

// Apply returns the pending list with this part's edits. A first part ignores what was pending.
// The rows that it adds have memory of their own, or share it with those of shown.
func (m *RowsPart) Apply(shown, pending [][]byte) ([][]byte, error) {
	if m.Flags&FirstPart != 0 {
		pending = nil
	}
	for r := codec.NewReader(m.Edits); len(r.Rest()) > 0; {
		edit := r.Uint()
		if edit%2 == 1 {
			pending = append(pending, append([]byte{}, r.Take(edit/2)...))
		} else {
			start := r.Uint()
			if start > uint64(len(shown)) || edit/2 > uint64(len(shown))-start {
				return nil, errBadEdit
			}
			pending = append(pending, shown[start:start+edit/2]...)
		}
		if r.Err() != nil || len(pending) > contract.MaxViewRows {
			return nil, errBadEdit
		}
	}
	return pending, nil
}

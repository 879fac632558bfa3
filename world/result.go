package world

import (
	"encoding/binary"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// These are the bits of Result.Parts. Each says that the result has one field.
const (
	PartAmount  = 1 << iota // Result.Amount
	PartItems               // Result.Items
	PartVersion             // Result.Version
	PartCreated             // Result.Created
	PartValue               // Result.Value
	PartEntity              // Result.Entity
)

// Lot is the quantity of one stack that an op created, moved, destroyed or updated.
type Lot struct{ ID, Quantity int64 }

// Result is what one op returns to its caller. Only the fields that Parts names have a meaning.
type Result struct {
	Parts   byte   // a set of the Part bits
	Amount  int64  // the currency that was transferred, minted or burned
	Version int64  // the new version of a document or an item
	Entity  int64  // the entity of a player who joined
	Value   string // the result of a command, as JSON
	Created bool   // whether the account or the container is new
	Items   []Lot
}

func (r *Result) setAmount(amount int64) {
	r.Parts |= PartAmount
	r.Amount = amount
}

func (r *Result) setVersion(version int64) {
	r.Parts |= PartVersion
	r.Version = version
}

func (r *Result) setCreated(created bool) {
	r.Parts |= PartCreated
	r.Created = created
}

// addItem adds a lot to the result. If the last lot is of the same stack, it adds to that lot.
func (r *Result) addItem(id, quantity int64) {
	r.Parts |= PartItems
	if n := len(r.Items); n > 0 && r.Items[n-1].ID == id {
		r.Items[n-1].Quantity += quantity
	} else {
		r.Items = append(r.Items, Lot{ID: id, Quantity: quantity})
	}
}

func (r *Result) encode(dst []byte) []byte {
	dst = append(dst, r.Parts)
	if r.Parts&PartAmount != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.Amount))
	}
	if r.Parts&PartItems != 0 {
		dst = binary.AppendUvarint(dst, uint64(len(r.Items)))
		for _, lot := range r.Items {
			dst = binary.AppendUvarint(dst, uint64(lot.ID))
			dst = binary.AppendUvarint(dst, uint64(lot.Quantity))
		}
	}
	if r.Parts&PartVersion != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.Version))
	}
	if r.Parts&PartValue != 0 {
		dst = codec.AppendString(dst, r.Value)
	}
	if r.Parts&PartEntity != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.Entity))
	}
	if r.Created {
		return append(dst, 1)
	}
	if r.Parts&PartCreated != 0 {
		return append(dst, 0)
	}
	return dst
}

// decode replaces r with the next result from the reader. It reuses the memory of r.Items.
func (r *Result) decode(in *codec.Reader) {
	const allParts = PartEntity<<1 - 1
	*r = Result{Parts: byte(in.Uint() & allParts), Items: r.Items[:0]}
	if r.Parts&PartAmount != 0 {
		r.Amount = in.Int()
	}
	if r.Parts&PartItems != 0 {
		for count := in.Uint(); count > 0 && in.Err() == nil; count-- {
			r.Items = append(r.Items, Lot{ID: in.Int(), Quantity: in.Int()})
		}
	}
	if r.Parts&PartVersion != 0 {
		r.Version = in.Int()
	}
	if r.Parts&PartValue != 0 {
		r.Value = in.Text()
	}
	if r.Parts&PartEntity != 0 {
		r.Entity = in.Int()
	}
	if r.Parts&PartCreated != 0 {
		r.Created = in.Uint() == 1
	}
}

// ResultReader reads the results of an answer's ops, in order.
type ResultReader struct{ in codec.Reader }

// Results returns a reader of the answer's results. The answer must not be a refusal.
func (a Answer) Results() ResultReader {
	in := codec.NewReader(a.body)
	in.Uint() // answerSuccess
	return ResultReader{in}
}

// Next puts the next result into result, and reports whether there was one.
func (r *ResultReader) Next(result *Result) bool {
	if len(r.in.Rest()) == 0 {
		return false
	}
	result.decode(&r.in)
	return true
}

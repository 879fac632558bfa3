package world

import (
	"encoding/binary"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// Answer is what a key was told. It is kept for ever, so its body is compact:
//
//	success  0 | for each op: which parts it has, then those parts
//	refusal  1 | code | message | op + 1 | 0; or 1, have and need; or 2 and the game's code
type Answer struct {
	Seq      uint64
	Replayed bool
	body     []byte
}

const (
	answerSuccess = iota
	answerRefusal
)

// The parts of one op's result.
const (
	PartAmount = 1 << iota
	PartItems
	PartVersion
	PartCreated
	PartValue
	PartEntity
)

// Refused reports whether the answer is a refusal.
func (a Answer) Refused() bool { return len(a.body) > 0 && a.body[0] == answerRefusal }

// Size returns the stored size of the answer, in bytes.
func (a Answer) Size() int { return len(a.body) }

// Refusal is a rule saying no. It uses up the key.
type Refusal struct {
	Code, Message string
	// GameCode is the game's own, with the code "refused".
	GameCode   string
	Have, Need int64
	hasCounts  bool
}

func (r *Refusal) Error() string { return r.Message }

func (r *Refusal) withCounts(have, need int64) *Refusal {
	r.hasCounts = true
	r.Have = have
	r.Need = need
	return r
}

// The details that a refusal ends with.
const (
	detailNone = iota
	detailCounts
	detailGameCode
)

// encode takes the position of the op at fault, or -1 for the transaction as a whole.
func (r *Refusal) encode(dst []byte, op int) []byte {
	dst = appendNumbers(codec.AppendString(codec.AppendString(append(dst, answerRefusal), r.Code), r.Message), op+1)
	if r.GameCode != "" {
		return codec.AppendString(append(dst, detailGameCode), r.GameCode)
	}
	if r.hasCounts || r.Need != 0 {
		return appendNumbers(dst, detailCounts, r.Have, r.Need)
	}
	return append(dst, detailNone)
}

func (*Txn) refuse(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Lot is a quantity of one item in a result.
type Lot struct{ ID, Quantity int64 }

// Result collects what the op in hand gives.
type Result struct {
	Parts                   byte
	Amount, Version, Entity int64
	Value                   string // JSON
	Created                 bool
	Items                   []Lot
}

func (r *Result) setAmount(amount int64) {
	r.Parts = r.Parts | PartAmount
	r.Amount = amount
}
func (r *Result) setVersion(version int64) {
	r.Parts = r.Parts | PartVersion
	r.Version = version
}
func (r *Result) setCreated(created bool) {
	r.Parts = r.Parts | PartCreated
	r.Created = created
}

func (r *Result) addItem(id, quantity int64) {
	r.Parts |= PartItems
	if n := len(r.Items); n > 0 && r.Items[n-1].ID == id {
		r.Items[n-1].Quantity += quantity
	} else {
		r.Items = append(r.Items, Lot{id, quantity})
	}
}

func (r *Result) encode(dst []byte) []byte {
	dst = append(dst, r.Parts)
	if r.Parts&PartAmount != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.Amount))
	}
	if r.Parts&PartItems != 0 {
		dst = binary.AppendUvarint(dst, uint64(len(r.Items)))
		for _, l := range r.Items {
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(l.ID)), uint64(l.Quantity))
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

// decode replaces the result with the next one that in has. It reuses the memory of the items.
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

// ResultReader gives the results of an answer's ops in order.
type ResultReader struct{ in codec.Reader }

// Results returns a reader of the results of an answer that is no refusal.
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

// RecordedRefusal is a refusal as an answer has it.
type RecordedRefusal struct {
	Refusal
	// Op is the position of the op at fault, or -1 for the transaction as a whole.
	Op int
}

// HasCounts reports whether Have and Need say something.
func (r *RecordedRefusal) HasCounts() bool { return r.hasCounts }

// Refusal returns the refusal of an answer that is one. Its strings alias the answer.
func (a Answer) Refusal() RecordedRefusal {
	in := codec.NewReader(a.body[1:])
	return readRefusal(&in)
}

func readRefusal(in *codec.Reader) RecordedRefusal {
	var recorded RecordedRefusal
	recorded.Code = in.Text()
	recorded.Message = in.Text()
	recorded.Op = int(in.Int()) - 1
	switch in.Uint() {
	case detailCounts:
		recorded.hasCounts = true
		recorded.Have = in.Int()
		recorded.Need = in.Int()
	case detailGameCode:
		recorded.GameCode = in.Text()
	}
	return recorded
}

// RefusalAnswer returns the answer that refuses a whole transaction.
func RefusalAnswer(r *Refusal) Answer { return Answer{body: r.encode(nil, -1)} }

package world

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/worlddb/worldd/internal/codec"
	"github.com/worlddb/worldd/internal/jsonscan"
)

// Answer is what a key was told. It is kept for ever, so its body is compact:
//
//	success  0 | for each op: which parts it has, then those parts
//	refusal  1 | code | message | op + 1 | 1 and have and need, or 0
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
	partAmount = 1 << iota
	partItems
	partVersion
	partCreated
)

// Refused reports whether the answer is a refusal.
func (a Answer) Refused() bool { return len(a.body) > 0 && a.body[0] == answerRefusal }

// Size returns the stored size of the answer, in bytes.
func (a Answer) Size() int { return len(a.body) }

// refusal is a rule saying no. It uses up the key.
type refusal struct {
	code, message string
	op            int // -1 for the transaction as a whole
	counts        bool
	have, need    int64
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) with(have, need int64) *refusal {
	r.counts, r.have, r.need = true, have, need
	return r
}

func (r *refusal) encode(dst []byte) []byte {
	dst = codec.AppendString(codec.AppendString(append(dst, answerRefusal), r.code), r.message)
	dst = binary.AppendUvarint(dst, uint64(r.op+1))
	if !r.counts {
		return append(dst, 0)
	}
	return binary.AppendUvarint(binary.AppendUvarint(append(dst, 1), uint64(r.have)), uint64(r.need))
}

func (t *txn) refuse(code, format string, args ...any) *refusal {
	return &refusal{code: code, message: fmt.Sprintf(format, args...), op: t.op}
}

// lot is a quantity of one item in a result.
type lot struct{ id, quantity int64 }

// result collects what the op in hand gives.
type result struct {
	parts           byte
	amount, version int64
	created         bool
	items           []lot
}

func (r *result) setAmount(amount int64)   { r.parts, r.amount = r.parts|partAmount, amount }
func (r *result) setVersion(version int64) { r.parts, r.version = r.parts|partVersion, version }
func (r *result) setCreated(created bool)  { r.parts, r.created = r.parts|partCreated, created }

func (r *result) addItem(id, quantity int64) {
	r.parts |= partItems
	if n := len(r.items); n > 0 && r.items[n-1].id == id {
		r.items[n-1].quantity += quantity
	} else {
		r.items = append(r.items, lot{id, quantity})
	}
}

func (r *result) encode(dst []byte) []byte {
	dst = append(dst, r.parts)
	if r.parts&partAmount != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.amount))
	}
	if r.parts&partItems != 0 {
		dst = binary.AppendUvarint(dst, uint64(len(r.items)))
		for _, l := range r.items {
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(l.id)), uint64(l.quantity))
		}
	}
	if r.parts&partVersion != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.version))
	}
	if r.created {
		return append(dst, 1)
	} else if r.parts&partCreated != 0 {
		return append(dst, 0)
	}
	return dst
}

// AppendJSON appends "results" or "error" to the object that dst has open.
func (a Answer) AppendJSON(dst []byte) []byte {
	r := codec.NewReader(a.body)
	if r.Uint() == answerRefusal {
		dst = jsonscan.TextMember(append(jsonscan.Name(dst, "error"), '{'), "code", r.Text())
		message := r.Text()
		if op := r.Int(); op > 0 {
			dst = strconv.AppendInt(jsonscan.Name(dst, "op"), op-1, 10)
		}
		if r.Uint() == 1 {
			dst = jsonscan.IntMember(jsonscan.IntMember(dst, "have", r.Int()), "need", r.Int())
		}
		return append(jsonscan.TextMember(dst, "message", message), '}')
	}
	dst = append(jsonscan.Name(dst, "results"), '[')
	for len(r.Rest()) > 0 {
		dst = append(appendResultJSON(append(jsonscan.Comma(dst), '{'), &r), '}')
	}
	return append(dst, ']')
}

func appendResultJSON(dst []byte, r *codec.Reader) []byte {
	parts := r.Uint()
	if parts&partAmount != 0 {
		dst = jsonscan.IntMember(dst, "amount", r.Int())
	}
	if parts&partItems != 0 {
		count := r.Uint()
		first := *r
		dst = append(jsonscan.Name(jsonscan.IntMember(dst, "item", first.Int()), "items"), '[')
		for ; count > 0 && r.Err() == nil; count-- {
			dst = jsonscan.IntMember(append(jsonscan.Comma(dst), '{'), "id", r.Int())
			dst = append(jsonscan.IntMember(dst, "quantity", r.Int()), '}')
		}
		dst = append(dst, ']')
	}
	if parts&partVersion != 0 {
		dst = jsonscan.IntMember(dst, "version", r.Int())
	}
	if parts&partCreated != 0 {
		dst = jsonscan.BoolMember(dst, "created", r.Uint() == 1)
	}
	return dst
}

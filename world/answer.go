package world

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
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
	partAmount = 1 << iota
	partItems
	partVersion
	partCreated
	partValue
	partEntity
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
	counts     bool
}

func (r *Refusal) Error() string { return r.Message }

func (r *Refusal) with(have, need int64) *Refusal {
	r.counts = true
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
	if r.counts || r.Need != 0 {
		return appendNumbers(dst, detailCounts, r.Have, r.Need)
	}
	return append(dst, detailNone)
}

func (*Txn) refuse(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// lot is a quantity of one item in a result.
type lot struct{ id, quantity int64 }

// result collects what the op in hand gives.
type result struct {
	parts                   byte
	amount, version, entity int64
	value                   string // JSON
	created                 bool
	items                   []lot
}

func (r *result) setAmount(amount int64) {
	r.parts = r.parts | partAmount
	r.amount = amount
}
func (r *result) setVersion(version int64) {
	r.parts = r.parts | partVersion
	r.version = version
}
func (r *result) setCreated(created bool) {
	r.parts = r.parts | partCreated
	r.created = created
}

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
	if r.parts&partValue != 0 {
		dst = codec.AppendString(dst, r.value)
	}
	if r.parts&partEntity != 0 {
		dst = binary.AppendUvarint(dst, uint64(r.entity))
	}
	if r.created {
		return append(dst, 1)
	}
	if r.parts&partCreated != 0 {
		return append(dst, 0)
	}
	return dst
}

// AppendRefusal appends one as "error" to the object that dst has open.
func AppendRefusal(dst []byte, r *Refusal) []byte {
	return Answer{body: r.encode(nil, -1)}.AppendJSON(dst)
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
		switch r.Uint() {
		case detailCounts:
			dst = jsonscan.IntMember(jsonscan.IntMember(dst, "have", r.Int()), "need", r.Int())
		case detailGameCode:
			dst = jsonscan.TextMember(dst, "game_code", r.Text())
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
	if parts&partValue != 0 {
		dst = append(jsonscan.Name(dst, "value"), r.Bytes()...)
	}
	if parts&partEntity != 0 {
		dst = jsonscan.IntMember(dst, "entity", r.Int())
	}
	if parts&partCreated != 0 {
		dst = jsonscan.BoolMember(dst, "created", r.Uint() == 1)
	}
	return dst
}

// MaxJSONBytes returns a size that the answer's JSON does not exceed.
func (a Answer) MaxJSONBytes() int {
	const mostPerByte, frame = 13, 100 // the two bytes of a small item take 26
	return mostPerByte*len(a.body) + frame
}

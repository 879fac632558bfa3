package world

import (
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// Answer is the outcome of a request: the results of its ops, or a refusal. An undated key keeps its answer for
// ever, so its body is compact:
//
//	success  0 | for each op: which parts its result has, then those parts
//	refusal  1 | code | message | op + 1 | 0; or 1, have and need; or 2 and the game's code
type Answer struct {
	// Seq is the last seq of the transaction.
	Seq uint64
	// Replayed is set if the key had the answer already, so that the request did not run again.
	Replayed bool
	body     []byte
}

// The first byte of an answer's body.
const (
	answerSuccess = iota
	answerRefusal
	// answerDated begins no body. Where the answer of a dated key is stored, this and the date come before the body.
	answerDated
)

// Refused reports whether the answer is a refusal.
func (a Answer) Refused() bool { return len(a.body) > 0 && a.body[0] == answerRefusal }

// Size returns the stored size of the answer, in bytes.
func (a Answer) Size() int { return len(a.body) }

// Refusal is the error of a transaction that a rule does not allow. The transaction changes nothing, but the refusal
// is recorded as the answer to its key.
type Refusal struct {
	// Code names the rule for programs, such as "insufficient_funds". Message explains the refusal to people.
	Code, Message string
	// GameCode is the game's own code. It goes with the Code "refused".
	GameCode string
	// Have and Need are the two numbers that the rule compared, if it compared any.
	Have, Need int64
	hasCounts  bool
}

// Error returns the refusal's message.
func (r *Refusal) Error() string { return r.Message }

func (r *Refusal) withCounts(have, need int64) *Refusal {
	r.hasCounts = true
	r.Have = have
	r.Need = need
	return r
}

// The kinds of detail that an encoded refusal ends with.
const (
	detailNone = iota
	detailCounts
	detailGameCode
)

// encode appends the refusal as an answer's body. op is the position of the op at fault, or -1 for the transaction as
// a whole.
func (r *Refusal) encode(dst []byte, op int) []byte {
	dst = append(dst, answerRefusal)
	dst = codec.AppendString(dst, r.Code)
	dst = codec.AppendString(dst, r.Message)
	dst = appendNumbers(dst, op+1)
	if r.GameCode != "" {
		dst = append(dst, detailGameCode)
		return codec.AppendString(dst, r.GameCode)
	}
	if r.hasCounts || r.Need != 0 {
		return appendNumbers(dst, detailCounts, r.Have, r.Need)
	}
	return append(dst, detailNone)
}

func (*Txn) refuse(code, format string, args ...any) *Refusal {
	return newRefusal(code, format, args...)
}

func newRefusal(code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// RecordedRefusal is a refusal that was read from an answer.
type RecordedRefusal struct {
	Refusal
	// Op is the position of the op at fault, or -1 for the transaction as a whole.
	Op int
}

// HasCounts reports whether the refusal has values for Have and Need.
func (r *RecordedRefusal) HasCounts() bool { return r.hasCounts }

// Refusal decodes an answer that is a refusal. The strings alias the answer.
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

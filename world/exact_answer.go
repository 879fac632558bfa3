package world

import (
	"encoding/json"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// The op "answer" ends the line of a transaction that had a key. Its blob is the hash of the original request,
// and then the original's answer. The key remembers those in place of the line's own, so a service that sends
// its request again is told what it was told before the restore. The line of a refused request has only that op.

const hashBytes = len(requestHash{})

var errBadAnswer = errors.New("blob is not the hash and the answer of a request")

// decodeResults reads the blob of the op "answer", and returns at least one result.
func decodeResults(blob string) ([]result, error) {
	if len(blob) < hashBytes+2 || blob[hashBytes] != answerSuccess {
		return nil, errBadAnswer
	}
	body := blob[hashBytes+1:]
	r := codec.NewReader(codec.Unview(body))
	var results []result
	var encoded []byte
	for len(r.Rest()) > 0 && len(results) < MaxExactOps {
		next := decodeResult(&r)
		lacksItems := next.parts&partItems != 0 && len(next.items) == 0
		lacksValue := next.parts&partValue != 0 && !json.Valid(codec.Unview(next.value))
		if r.Err() != nil || lacksItems || lacksValue {
			return nil, errBadAnswer
		}
		results = append(results, next)
		encoded = next.encode(encoded)
	}
	if string(encoded) != body {
		return nil, errBadAnswer
	}
	return results, nil
}

func decodeResult(r *codec.Reader) result {
	const allParts = partEntity<<1 - 1
	decoded := result{parts: byte(r.Uint() & allParts)}
	if decoded.parts&partAmount != 0 {
		decoded.amount = r.Int()
	}
	if decoded.parts&partItems != 0 {
		for count := r.Uint(); count > 0 && r.Err() == nil; count-- {
			decoded.items = append(decoded.items, lot{r.Int(), r.Int()})
		}
	}
	if decoded.parts&partVersion != 0 {
		decoded.version = r.Int()
	}
	if decoded.parts&partValue != 0 {
		decoded.value = r.Text()
	}
	if decoded.parts&partEntity != 0 {
		decoded.entity = r.Int()
	}
	if decoded.parts&partCreated != 0 {
		decoded.created = r.Uint() == 1
	}
	return decoded
}

func holdsRefusal(blob string) bool { return len(blob) > hashBytes && blob[hashBytes] == answerRefusal }

// decodeRefusal reads a blob that holds one. It also returns the position of the op at fault, or -1.
func decodeRefusal(blob string) (*Refusal, int, error) {
	body := blob[hashBytes:]
	r := codec.NewReader(codec.Unview(body[1:]))
	refusal := &Refusal{Code: r.Text(), Message: r.Text()}
	atFault := int(r.Int()) - 1
	switch r.Uint() {
	case detailCounts:
		refusal = refusal.with(r.Int(), r.Int())
	case detailGameCode:
		refusal.GameCode = r.Text()
	}
	if r.Err() != nil || refusal.Code == "" || string(refusal.encode(nil, atFault)) != body {
		return nil, 0, errBadAnswer
	}
	return refusal, atFault, nil
}

// RepeatsRefusal reports whether the request is a line that only gives a key the refusal that it had before a restore.
func (req *Request) RepeatsRefusal() bool {
	if len(req.ops) != 1 || req.once != "" {
		return false
	}
	return ops[req.ops[0].kind].name == "answer" && holdsRefusal(req.ops[0].text[fBlob])
}

func checkAnswer(op *fields) error {
	if holdsRefusal(op.text[fBlob]) {
		_, _, err := decodeRefusal(op.text[fBlob])
		return err
	}
	_, err := decodeResults(op.text[fBlob])
	return err
}

// adoptHash gives an exact request the hash of its original, if it has the op "answer".
func (req *Request) adoptHash() error {
	for i := range req.ops {
		if ops[req.ops[i].kind].name != "answer" {
			continue
		}
		if i != len(req.ops)-1 {
			return errors.New("answer must be the last op")
		}
		if holdsRefusal(req.ops[i].text[fBlob]) && !req.RepeatsRefusal() {
			return errors.New("a line whose answer is a refusal has no other op and no once")
		}
		copy(req.hash[:], req.ops[i].text[fBlob])
	}
	return nil
}

// giveAnswer replaces the results so far. The original's last becomes this op's own, which the caller appends.
func (t *Txn) giveAnswer(op *fields) error {
	if holdsRefusal(op.text[fBlob]) {
		return t.giveRefusal(op)
	}
	results, err := decodeResults(op.text[fBlob])
	if err != nil {
		return err
	}
	last := len(results) - 1
	t.answer = append(t.answer[:0], answerSuccess)
	for i := range results[:last] {
		t.answer = results[i].encode(t.answer)
	}
	t.result = results[last]
	return nil
}

func (t *Txn) giveRefusal(op *fields) error {
	refusal, atFault, err := decodeRefusal(op.text[fBlob])
	if err != nil {
		return err
	}
	t.op = atFault
	return refusal
}

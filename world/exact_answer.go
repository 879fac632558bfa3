package world

import (
	"encoding/json"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// The op "answer" ends the line of a transaction that had a key. Its blob is the hash of the original request,
// and then the original's answer. The key keeps that hash and answer in place of the line's own, so a service that
// sends its request again is told what it was told before the restore. The line of a refused request has no other op.

const hashBytes = len(requestHash{})

var errBadAnswer = errors.New("blob is not the hash and the answer of a request")

// decodeResults reads the results from the blob of the op "answer". There is at least one, and they must encode
// to the same bytes again.
func decodeResults(blob string) ([]Result, error) {
	if len(blob) < hashBytes+2 || blob[hashBytes] != answerSuccess {
		return nil, errBadAnswer
	}
	body := blob[hashBytes+1:]
	r := codec.NewReader(codec.Unview(body))
	var results []Result
	var encoded []byte
	for len(r.Rest()) > 0 && len(results) < MaxExactOps {
		var next Result
		next.decode(&r)
		lacksItems := next.Parts&PartItems != 0 && len(next.Items) == 0
		lacksValue := next.Parts&PartValue != 0 && !json.Valid(codec.Unview(next.Value))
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

// holdsRefusal reports whether the answer in the blob of the op "answer" is a refusal.
func holdsRefusal(blob string) bool { return len(blob) > hashBytes && blob[hashBytes] == answerRefusal }

// decodeRefusal returns the refusal that follows the hash in blob, and the position of the op at fault.
func decodeRefusal(blob string) (*Refusal, int, error) {
	body := blob[hashBytes:]
	r := codec.NewReader(codec.Unview(body[1:]))
	recorded := readRefusal(&r)
	if r.Err() != nil || recorded.Code == "" || string(recorded.encode(nil, recorded.Op)) != body {
		return nil, 0, errBadAnswer
	}
	return &recorded.Refusal, recorded.Op, nil
}

// RepeatsRefusal reports whether the request is a line that only gives a key the refusal that it had before a restore.
func (req *Request) RepeatsRefusal() bool {
	if len(req.Ops) != 1 || req.Once != "" {
		return false
	}
	return req.Ops[0].Spec.Name == "answer" && holdsRefusal(req.Ops[0].Text[field.Blob])
}

func checkAnswer(op *field.Record) error {
	if holdsRefusal(op.Text[field.Blob]) {
		_, _, err := decodeRefusal(op.Text[field.Blob])
		return err
	}
	_, err := decodeResults(op.Text[field.Blob])
	return err
}

// adoptHash gives an exact request the hash of its original, if it has the op "answer".
func (req *Request) adoptHash() error {
	for i := range req.Ops {
		if req.Ops[i].Spec.Name != "answer" {
			continue
		}
		if i != len(req.Ops)-1 {
			return errors.New("answer must be the last op")
		}
		if holdsRefusal(req.Ops[i].Text[field.Blob]) && !req.RepeatsRefusal() {
			return errors.New("a line whose answer is a refusal has no other op and no once")
		}
		copy(req.hash[:], req.Ops[i].Text[field.Blob])
	}
	return nil
}

// repeatAnswer runs the op "answer". It replaces the results so far with the original's. The original's last result
// becomes this op's own, which Txn.run then appends.
func (t *Txn) repeatAnswer(op *field.Record) error {
	if holdsRefusal(op.Text[field.Blob]) {
		return t.repeatRefusal(op)
	}
	results, err := decodeResults(op.Text[field.Blob])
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

func (t *Txn) repeatRefusal(op *field.Record) error {
	refusal, atFault, err := decodeRefusal(op.Text[field.Blob])
	if err != nil {
		return err
	}
	t.opIndex = atFault
	return refusal
}

package world_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

// skipItemIDs does what a restore does, and returns the first id that it has skipped.
func (r *rig) skipItemIDs(count int64) int64 {
	last := r.working.LastIDs().Item
	r.committed.SkipIDs(IDs{Item: last + count})
	r.working.SkipIDs(IDs{Item: last + count})
	return last + 1
}

// everyExactOp is a request with each exact op that differs from the ordinary ones. Format it with a skipped item id.
const everyExactOp = `{"key":"exact","ops":[{"op":"revert","value":{}},{"op":"none"},{"op":"once","key":"exact deed"},
	{"op":"create_account","account":"x"},
	{"op":"create_item","to":"x","kind":"potion","item":%d,"quantity":3},
	{"op":"create_item","to":"x","kind":"potion","item":%[1]d,"quantity":1,"top_up":true},
	{"op":"update_item","from":"x","kind":"potion","item":%[1]d,"quantity":4,"attrs":{"a":null},"was":"none"},
	{"op":"move_item","from":"x","to":"x","kind":"potion","item":%[1]d,"quantity":4,"slot":1},
	{"op":"destroy_item","from":"x","kind":"potion","item":%[1]d,"quantity":4},
	{"op":"end_timer","name":"pay"},{"op":"delete_account","account":"x"},
	{"op":"answer","blob":"000102030405060708090a0b0c0d0e0f00010710027b7d"}],"exact":true,"held":"it is a test"}`

func TestExactMayFollowTheOps(t *testing.T) {
	r, _ := everyOp(t)
	if out := r.send(fmt.Sprintf(everyExactOp, r.skipItemIDs(1))); out.Error.Code != "" {
		t.Fatalf("%+v", out)
	}
	r.audit()
}

func answerOp(body string) string {
	return `{"op":"answer","blob":"` + strings.Repeat("ab", HashBytes) + body + `"}`
}

func TestAnswerOfALineMustBeWellFormed(t *testing.T) {
	for what, body := range map[string]string{
		"nothing":              "",
		"no result":            "00",
		"half a refusal":       "0100",
		"an unknown part":      "0040",
		"a missing amount":     "0001",
		"no items":             "000200",
		"more items than fit":  "0002ffffffff0f0101",
		"a value that is text": "001001" + "78",
	} {
		req := new(request.Parser).Parse(`{"key":"k","exact":true,"ops":[` + answerOp(body) + `]}`)[0]
		if !errors.Is(req.Err, ErrBadAnswer) {
			t.Errorf("%s: got %v", what, req.Err)
		}
	}
}

func TestMalformedExactRequestNamesItsFault(t *testing.T) {
	const sword = `{"op":"create_item","to":"a","kind":"sword","quantity":1,`
	exact := func(ops string) string { return `{"key":"k","exact":true,"ops":[` + ops + `]}` }
	for want, text := range map[string]string{
		`needs the field "item"`:    exact(`{"op":"destroy_item","from":"a","kind":"sword","quantity":1}`),
		"names each item by its id": exact(sword + `"item":1},` + sword + `"item":"$0"}`),
		"two ops make the item 3":   exact(sword + `"item":1,"number":3},` + sword + `"item":3}`),
		"number is at most":         exact(sword + `"item":1,"number":50001}`),
		"must fit in 63 bits":       exact(sword + `"item":"9223372036854775807","number":2}`),
		"in hexadecimal":            exact(`{"op":"set_timer","name":"t","kind":"k","time":1,"blob":"zz"}`),
		"blob is at most": exact(`{"op":"set_timer","name":"t","kind":"k","time":1,"blob":"` +
			strings.Repeat("00", MaxAttrsBytes+1) + `"}`),
		"before the year 10000": exact(`{"op":"hold","hold":"x","from":"a","time":"9223372036854775807"}`),
		"is the hold's source":  exact(`{"op":"hold","hold":"x","from":"a/hold/y","time":1}`),
		"of the same account":   exact(`{"op":"give_back","from":"a/hold/x","to":"b","currency":"gold","amount":1}`),
		"or else kind, item":    exact(`{"op":"give_back","from":"a/hold/x","to":"a","currency":"gold","item":1}`),
		"not that of a revert":  exact(`{"op":"revert","value":{"lines":[]}}`),
		"has no other op":       exact(`{"op":"none"},` + answerOp("010178000000")),
		"must be the last op":   exact(answerOp("0000") + `,{"op":"none"}`),
		`unknown op "call"`:     exact(`{"op":"call","command":"c"}`),
		"at most 60000 ops":     exact(strings.Repeat(`{"op":"none"},`, MaxExactOps) + `{"op":"none"}`),
		`unknown op "revert"`:   `{"key":"k","exact":false,"ops":[{"op":"revert"}]}`,
		`has no field "item"`:   `{"key":"k","ops":[` + sword + `"item":1}]}`,
		"only an exact request": `{"key":"k","held":"why","ops":[{"op":"freeze","account":"a"}]}`,
		"with at most 1000 bytes": `{"key":"k","exact":true,"held":"` +
			strings.Repeat("x", MaxHeldBytes+1) + `","ops":[{"op":"none"}]}`,
		`"exact" is given twice`: `{"key":"k","exact":true,"exact":false,"ops":[{"op":"none"}]}`,
	} {
		batch, err := new(request.Parser).ParseBatch(
			`{"txs":[` + text + `,{"key":"next","ops":[{"op":"leave","account":"a"}]}]}`,
		)
		must(t, err)
		if len(batch) != 2 || !strings.Contains(fmt.Sprint(batch[0].Err), want) || batch[1].Err != nil {
			t.Errorf("want %s, and the next request unharmed: got %v", want, batch[0].Err)
		}
	}
}

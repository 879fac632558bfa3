package world_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

const pay = `{"op":"transfer","from":%q,"to":%q,"currency":"gold","amount":%v}`

func (r *rig) mint(to string, amount int) {
	r.t.Helper()
	r.ok(`{"op":"mint","to":%q,"currency":"gold","amount":%d}`, to, amount)
}

func TestImpossibleAmountsAreRefused(t *testing.T) {
	r := newRig(t, "a", "b")
	r.mint("a", 100)
	for _, amount := range []string{
		"-50", "0", "1.5", "1e3", "9223372036854775808", `"-50"`, `"+5"`, `"1e3"`, `" 5"`, `""`, "true", "null", "1.0",
	} {
		if out := r.refused("invalid", pay, "a", "b", amount); !strings.Contains(out.Error.Message, "amount") {
			t.Errorf("%s: %s", amount, out.Error.Message)
		}
	}
	r.ok(`{"op":"mint","to":"a","currency":"gems","amount":9007199254740993}`)
	r.has("a", `"gems":"9007199254740993"`)
	r.ok(`{"op":"mint","to":"b","currency":"gems","amount":"%d"}`, 1<<63-1-9007199254740993)
	r.refused("over_cap", `{"op":"mint","to":"a","currency":"gems","amount":1}`)
}

func TestSaleOverTheCapIsRefusedWhole(t *testing.T) {
	r := newRig(t, "buyer", "seller")
	r.mint("buyer", 10)
	r.mint("seller", 995)
	r.ok(`{"op":"create_item","to":"seller","kind":"sword"}`)
	out := r.refused("over_cap", `{"op":"move_item","from":"seller","to":"buyer","item":1},`+pay, "buyer", "seller", 10)
	if *out.Error.Op != 1 || out.Error.Have != "5" || out.Error.Need != "10" {
		t.Errorf("%+v", out.Error)
	}
}

func TestPaymentNeedsTwoRealSides(t *testing.T) {
	r := newRig(t, "a", "é")
	r.mint("a", 100)
	r.refused("invalid", pay, "a", "a", 5)
	r.refused("invalid", pay, "é", "e\u0301", 5)
	r.refused("unknown_account", pay, "a", "nobody", 5)
	r.refused("unknown_container", pay, "a", "é/bag", 5)
	if out := r.refused("insufficient_funds", pay, "a", "é", 140); out.Error.Message != "a has 100 gold and needs 140" {
		t.Error(out.Error.Message)
	}
}

func TestTwoFullBagsSwap(t *testing.T) {
	r := newRig(t, "a", "b")
	for _, bag := range []string{"a/bag", "b/bag"} {
		r.ok(
			`{"op":"create_container","holder":%q,"capacity":1},{"op":"create_item","to":%[1]q,"kind":"sword","slot":0}`,
			bag,
		)
	}
	give := `{"op":"move_item","from":"a/bag","to":"b/bag","item":1,"slot":0}`
	r.refused("container_full", "%s", give)
	r.ok(`%s,{"op":"move_item","from":"b/bag","to":"a/bag","item":2,"slot":0}`, give)
	r.has("a", `"id":"2"`)
	r.has("b", `"id":"1"`)
}

func TestNamesAreUniqueByOneRuleOnEveryPath(t *testing.T) {
	r := newRig(t, "a", "b")
	claim := `{"op":"claim_name","account":%q,"name":"%s"}`
	r.ok(claim, "a", "René")
	for _, step := range []func(){func() {}, func() { r.checkpoint() }, r.restart} {
		step()
		for _, name := range []string{"René", "RENÉ", "Rene\u0301", "ＲＥＮÉ", "Re\u200bné", " rené "} {
			r.refused("already_exists", claim, "b", name)
			if owner, err := LookupName(r, name); owner != "a" || err != nil {
				t.Errorf("%q belongs to %q, %v", name, owner, err)
			}
		}
	}
	r.ok(claim, "b", "Rene")
	r.refused("invalid", claim, "b", "\u200b\u2800")
	r.ok(claim+","+claim, "a", "Straße", "b", "RENÉ")
	r.restart()
	r.refused("already_exists", claim, "b", "STRASSE")
	r.ok(`{"op":"delete_account","account":"a"},`+claim, "b", "STRASSE")
	r.restart()
	r.audit()
}

func TestKeyKeepsItsFirstAnswerAndOnceItsFirstSuccess(t *testing.T) {
	r := newRig(t, "a")
	grant := `{"key":%q,"once":"receipt:1","meta":{"a":1,"b":2},
		"ops":[{"op":"burn","from":"a","currency":"gold","amount":5},{"op":"create_item","to":"a","kind":"sword"}]}`
	refusal := r.send(fmt.Sprintf(grant, "poor"))
	r.mint("a", 50)
	success := r.send(fmt.Sprintf(grant, "rich"))
	if refusal.Error.Code != "insufficient_funds" || success.Error.Code != "" {
		t.Fatal(refusal, success)
	}
	respelled := `{"ops":[{"amount":"5","currency":"gold","from":"\u0061","up_to":false,"op":"burn"},
		{"op":"create_item","to":"a","kind":"sword","quantity":1,"attrs":{},"slot":null}],
		"reason":"", "meta":{"b":2, "a":1},"once":"receipt:1","key":"rich"}`
	for i, step := range []func(){func() {}, func() { r.committed.Image() }, func() { r.checkpoint() }, r.restart} {
		step()
		again := r.send(respelled)
		if !again.Replayed || again.Seq != success.Seq || string(again.Results) != string(success.Results) {
			t.Errorf("step %d: the retry gave %+v", i, again)
		}
		if again := r.send(fmt.Sprintf(grant, "poor")); !again.Replayed || again.Error.Message != refusal.Error.Message {
			t.Errorf("step %d: the refusal became %+v", i, again)
		}
		other := r.send(fmt.Sprintf(grant, fmt.Sprint("other", i)))
		if other.Error.Code != "already_done" || other.Error.Op != nil {
			t.Errorf("step %d: a second grant gave %+v", i, other)
		}
		if other := r.send(strings.Replace(respelled, `"5"`, `"6"`, 1)); other.Error.Code != "key_conflict" {
			t.Errorf("step %d: another request gave %+v", i, other)
		}
	}
	r.has("a", `"gold":"45"`)
}

func TestRetiredAssetsAndLoweredLimitsRefuseOnlyIncreases(t *testing.T) {
	r := newRig(t, "a", "b")
	r.mint("a", 900)
	r.ok(
		`{"op":"create_item","to":"a","kind":"sword","quantity":2},{"op":"create_item","to":"a","kind":"potion","quantity":5},
		{"op":"mint","to":"a","currency":"gems","amount":9}`,
	)
	r.ok(`{"op":"update_container","holder":"a","capacity":1}`)
	r.setCatalog(
		Catalog{Name: "test", Currencies: []Asset{{Name: "gold", Max: 100}}, Items: []Asset{{Name: "potion", Max: 2}}},
	)
	r.restart()
	r.refused("retired", `{"op":"create_item","to":"b","kind":"sword"}`)
	r.refused("retired", `{"op":"mint","to":"b","currency":"gems","amount":1}`)
	r.refused("over_cap", `{"op":"mint","to":"a","currency":"gold","amount":1}`)
	r.refused("container_full", `{"op":"create_item","to":"a","kind":"potion"}`)
	r.ok(`{"op":"destroy_item","from":"a","item":1},{"op":"create_item","to":"a","kind":"potion"}`)
	r.ok(pay+`,{"op":"move_item","from":"a","to":"b","kind":"sword"},{"op":"move_item","from":"a","to":"b","item":3},
		{"op":"transfer","from":"a","to":"b","currency":"gems","amount":9}`, "a", "b", 100)
	r.has("b", `"kind":"sword"`, `"kind":"potion","quantity":"5"`, `"gems":"9"`)
	r.setCatalog(testCatalog)
	r.ok(`{"op":"create_item","to":"b","kind":"sword"}`)
	if _, _, err := r.committed.Catalog().Revise(Catalog{Name: "other"}); err == nil {
		t.Error("another world's manifest was accepted")
	}
}

func TestNumbersInsideValuesRoundTrip(t *testing.T) {
	r := newRig(t, "a")
	value := `{"big":9007199254740993,"exact":0.10000000000000000001,"text":"</script>\"\n"}`
	r.ok(`{"op":"put_doc","account":"a","name":"d","value":%s},{"op":"create_item","to":"a","kind":"sword","attrs":%[1]s},
		{"op":"update_item","from":"a","item":"$1","attrs":{"z":1e2}},
		{"op":"put_doc","account":"a","name":"n","value":null}`, value)
	r.restart()
	r.has("a", `"value":`+value, `"attrs":`+value[:len(value)-1]+`,"z":1e2}`, `"value":null`)
}

func TestReferenceAfterATopUpTakesOnlyWhatThatOpGave(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"create_item","to":"a","kind":"potion","quantity":3}`)
	r.ok(`{"op":"create_item","to":"a","kind":"potion"},{"op":"move_item","from":"a","to":"b","item":"$0"}`)
	r.has("a", `"quantity":"3"`)
	r.has("b", `"quantity":"1"`)
}

func TestRewritingMuchStateWithFewEventsIsBounded(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"create_item","to":"a","kind":"sword","quantity":200,"attrs":{"x":%q}}`, strings.Repeat("x", 16_000))
	move := `{"op":"move_item","from":"a","to":"a","kind":"sword","quantity":200}`
	r.refused("too_complex", "%s", strings.Repeat(move+",", 25)+move)
}

func TestMalformedRequestsNameTheCause(t *testing.T) {
	r := newRig(t)
	for ops, want := range map[string]string{
		``:                             `"ops" is missing or empty`,
		`{}`:                           `op 0: the field "op" is missing`,
		`{"op":"cast"}`:                `unknown op "cast"`,
		`{"op":"freeze","acount":"a"}`: `unknown field "acount"`,
		`{"op":"freeze","account":"a","account":"b"}`: `"account" is given twice`,
		`{"op":"freeze","account":"a","amount":1}`:    `freeze has no field "amount"`,
		`{"op":"freeze","account":"a","folded":"a"}`:  `unknown field "folded"`,
		`{"op":"freeze"}`:                                                 `needs the field "account"`,
		`{"op":"freeze","account":5}`:                                     `account: expected a string`,
		`{"op":"freeze","account":".."}`:                                  `cannot stand in a URL`,
		`{"op":"freeze","account":"a/b"}`:                                 `'/'`,
		`{"op":"freeze","account":"a\u0085"}`:                             `control character`,
		`{"op":"freeze","account":"` + strings.Repeat("é", 65) + `"}`:     `longer than 128`,
		`{"op":"delete_container","holder":"a"}`:                          `default container`,
		`{"op":"delete_container","holder":"a/"}`:                         `it is empty`,
		`{"op":"destroy_item","from":"a"}`:                                `item or kind`,
		`{"op":"destroy_item","from":"a","item":"$0"}`:                    `not an earlier op`,
		`{"op":"create_item","to":"a","kind":"sword","attrs":[]}`:         `JSON object`,
		`{"op":"expect","holder":"a","at_least":1}`:                       `one of currency and kind`,
		`{"op":"put_doc","account":"a","name":"d","value":"\u0000"}`:      `NUL`,
		`{"op":"put_doc","account":"a","name":"d","value":{"a":1,"a":2}}`: `given twice`,
	} {
		if out := r.refused("invalid", "%s", ops); !strings.Contains(out.Error.Message, want) {
			t.Errorf("%s: %q lacks %q", ops, out.Error.Message, want)
		}
	}
}

func TestLimitsHoldAtTheirEdge(t *testing.T) {
	r := newRig(t, "a")
	freeze := `{"op":"freeze","account":"a"}`
	list := func(element string, n int) string { return strings.Repeat(element+",", n-1) + element }
	doc := func(bytes int) string {
		return `{"op":"put_doc","account":"a","name":"d","value":"` + strings.Repeat("x", bytes-2) + `"}`
	}
	tx := func(ops string) string { return `{"key":"k","ops":[` + ops + `]}` }
	for name, batch := range map[string]func(over int) string{
		"ops":       func(over int) string { return tx(list(freeze, MaxOps+over)) },
		"document":  func(over int) string { return tx(doc(MaxDocBytes + over)) },
		"tx bytes":  func(over int) string { return tx(list(doc(MaxDocBytes), 3+over)) },
		"batch":     func(over int) string { return list(tx(freeze), MaxBatchTxs+over) },
		"batch ops": func(over int) string { return list(tx(list(freeze, MaxOps)), MaxBatchOps/MaxOps+over) },
	} {
		for over := range 2 {
			requests, err := new(request.Parser).ParseBatch(`{"txs":[` + batch(over) + `]}`)
			err = errors.Join(err, requests[0].Err)
			if errors.Is(err, jsonscan.ErrTooLarge) != (over == 1) || over == 0 && err != nil {
				t.Errorf("%s, %d over: %v", name, over, err)
			}
		}
	}
	r.refused("too_complex", `{"op":"create_item","to":"a","kind":"sword","quantity":9223372036854775807}`)
	r.ok(`{"op":"create_item","to":"a","kind":"potion","quantity":%d}`, 5*MaxEvents)
	r.refused("too_complex", "%s", list(`{"op":"expect","holder":"a","kind":"potion","at_least":200000}`, 30))
	r.refused("too_complex", `{"op":"unfreeze","account":"a"},{"op":"delete_account","account":"a"}`)
}

func TestMalformedTransactionFailsAloneInABatch(t *testing.T) {
	good := `{"key":"k","ops":[{"op":"freeze","account":"a"}]}`
	deep := `{"key":"k","meta":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`
	requests, err := new(request.Parser).ParseBatch(
		`{"txs":[` + strings.Join([]string{good, `{"key":"\ud800"}`, `7`, deep, good}, ",") + `]}`,
	)
	must(t, err)
	for i, req := range requests {
		if (req.Err == nil) != (i == 0 || i == 4) {
			t.Errorf("transaction %d: %v", i, req.Err)
		}
	}
	if _, err := new(request.Parser).ParseBatch(`{"txs":[` + good + `,{"key":]}`); err == nil || len(requests) != 5 {
		t.Error("broken JSON was accepted, or a transaction was lost")
	}
}

func TestAuditFindsBrokenInvariants(t *testing.T) {
	for want, corrupt := range Corruptions {
		r := newRig(t, "a", "b")
		r.ok(`{"op":"create_item","to":"a","kind":"sword"}`)
		corrupt(r.committed)
		err := errors.Join(r.committed.Audit(), r.committed.AuditCold(r, nil, nil))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

package api

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/internal/testing/torture"
)

// revert plans and applies a request, which is JSON without its braces. It checks that neither planning nor a
// repeat changes anything.
func (r *rig) revert(request string) revert.Plan {
	r.t.Helper()
	before := r.node.Hash()
	plan := decode[revert.Plan](r.t, r.expect("POST /v1/revert", "{"+request+"}", 200))
	if r.node.Hash() != before {
		r.t.Fatal("the plan changed the world")
	}
	apply := fmt.Sprintf(`{%s,"plan":%q}`, request, plan.ID)
	r.expect("POST /v1/revert", apply, 200)
	after := r.node.Hash()
	r.expect("POST /v1/revert", apply, 200, `"transactions":"0"`, `"ops":[]`)
	if r.node.Hash() != after {
		r.t.Fatal("the repeat changed the world")
	}
	return plan
}

// shorthand turns "transfer m bob gold 5; move_item m bob sword 1" into ops. A "-" leaves that holder out.
func shorthand(text string) string {
	var ops []string
	for op := range strings.SplitSeq(text, "; ") {
		if f := strings.Fields(op); !strings.HasPrefix(op, "{") {
			names := [2]string{"kind", "quantity"}
			if f[3] == "gold" {
				names = [2]string{"currency", "amount"}
			}
			op = fmt.Sprintf(`{"op":%q,"from":%q,"to":%q,%q:%q,%q:%s}`, f[0], f[1], f[2], names[0], f[3], names[1], f[4])
		}
		ops = append(ops, strings.NewReplacer(`"from":"-",`, "", `"to":"-",`, "").Replace(op))
	}
	return strings.Join(ops, ",")
}

func TestRevertOfAnAccount(t *testing.T) {
	const start = "ann gold 100; bob gold 100; bob potion 5; bob sword 1; m gold 10"
	for name, c := range map[string]struct {
		txs          []string
		wealth, says string
	}{
		"others keep their own dealings": {
			txs:    []string{"mint - m gold 500", "transfer ann bob gold 7", "transfer m bob gold 300; move_item bob m sword 1"},
			wealth: "ann gold 93; bob gold 107; bob potion 5; bob sword 1; m gold 10",
		},
		"an item is followed through other hands": {
			txs:    []string{"create_item - m potion 9", "move_item m ann potion 6", "move_item ann bob potion 4"},
			wealth: start,
		},
		"what was used up is reported": {
			txs:    []string{"create_item - m potion 9", "move_item m ann potion 6", "destroy_item ann - potion 4"},
			wealth: start, says: `"from":"ann","kind":"potion","item":"4","amount":"4"`,
		},
		"money that was passed on is reported, and others are repaid first": {
			txs:    []string{"mint - m gold 500", "transfer m ann gold 500", "transfer bob m gold 30", "burn ann - gold 550"},
			wealth: "bob gold 100; bob potion 5; bob sword 1; m gold 10", says: `"from":"ann","currency":"gold","amount":"450"`,
		},
		"a stolen item that was destroyed is made again": {
			txs: []string{
				"move_item bob m sword 1",
				`{"op":"update_item","from":"m","item":1,"attrs":{"x":1}}`,
				"destroy_item m - sword 1",
			},
			wealth: start,
		},
		"a closed escrow is undone for both sides": {
			txs: []string{
				`{"op":"create_container","holder":"house/lot"}; move_item bob house/lot sword 1`,
				"mint - m gold 90", "transfer m house/lot gold 90",
				`transfer house/lot bob gold 85; burn house/lot - gold 5; move_item house/lot m sword 1; ` +
					`{"op":"delete_container","holder":"house/lot"}`,
			},
			wealth: start,
		},
		"an auction that the account has lost stands": {
			txs: []string{
				`{"op":"create_container","holder":"house/lot"}; move_item bob house/lot sword 1`,
				"mint - m gold 40", "transfer m house/lot gold 50",
				"transfer house/lot m gold 50; transfer ann house/lot gold 60",
				`transfer house/lot bob gold 60; move_item house/lot ann sword 1; {"op":"delete_container","holder":"house/lot"}`,
				"burn bob - gold 160",
			},
			wealth: "ann gold 40; ann sword 1; bob potion 5; m gold 10",
		},
		"an exchange of like for like through an escrow is undone": {
			txs: []string{
				`{"op":"create_container","holder":"house/lot"}; move_item bob house/lot sword 1`,
				`{"op":"create_item","to":"m","kind":"sword","attrs":{"fake":1}}; move_item m house/lot sword 1`,
				`move_item house/lot m sword 1; move_item house/lot bob sword 1; {"op":"delete_container","holder":"house/lot"}`,
			},
			wealth: start,
		},
		"what was given back, and then sold, stays sold": {
			txs: []string{
				"move_item bob m sword 1",
				"move_item m bob sword 1",
				"move_item bob ann sword 1; transfer ann bob gold 30",
			},
			wealth: "ann gold 70; ann sword 1; bob gold 130; bob potion 5; m gold 10",
		},
		"what was given back, sold and taken again goes to the buyer": {
			txs: []string{
				"move_item bob m potion 5",
				"move_item m bob potion 5",
				"move_item bob ann potion 3",
				"move_item ann m potion 2",
			},
			wealth: "ann gold 100; ann potion 3; bob gold 100; bob potion 2; bob sword 1; m gold 10",
		},
		"a move that topped up several stacks is undone": {
			txs: []string{
				"create_item - m potion 19",
				`{"op":"move_item","from":"bob","to":"m","kind":"potion","quantity":5,"top_up":true}`,
				`{"op":"move_item","from":"m","to":"ann","kind":"potion","quantity":22,"top_up":true}`,
			},
			wealth: start,
		},
		"a frozen account gives back too": {
			txs:    []string{"transfer bob m gold 60; move_item bob m sword 1", `{"op":"freeze","account":"m"}`},
			wealth: start,
		},
		"a deleted victim is reported": {
			txs:    []string{"transfer ann m gold 60", `{"op":"delete_account","account":"ann"}`},
			wealth: "bob gold 100; bob potion 5; bob sword 1; m gold 10", says: `"to":"ann","currency":"gold","amount":"60"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			r.node.Do("accounts",
				`{"op":"create_account","account":"m"},{"op":"create_account","account":"ann"},`+
					`{"op":"create_account","account":"bob"},{"op":"create_account","account":"house","system":true}`)
			r.node.Do(
				"start",
				"%s",
				shorthand(
					"create_item - bob sword 1; create_item - bob potion 5; "+
						"mint - ann gold 100; mint - bob gold 100; mint - m gold 10",
				),
			)
			since := now()
			for i, tx := range c.txs {
				r.node.Do(fmt.Sprint(i), "%s", shorthand(tx))
			}
			r.node.MustHibernate("bob")
			spent, _ := json.Marshal(r.revert(`"account":"m","since":"` + since + `"`).Spent)
			if want := strings.Replace("[{"+c.says+"}]", "{}", "", 1); r.node.Wealth() != c.wealth || string(spent) != want {
				t.Errorf("got  %s\nwant %s\nspent %s\nwant  %s", r.node.Wealth(), c.wealth, spent, want)
			}
		})
	}
}

func TestRevertWaitsForAPlanThatIsStillTrue(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	request := `{"account":"alice","since":"` + now() + `","reason":"ticket 7"`
	paid := decode[struct{ Seq string }](t, r.expect("POST /v1/tx", purchase, 200)).Seq
	r.node.Do("dupe", "%s", shorthand("mint - alice gold 900"))
	stale := decode[revert.Plan](t, r.expect("POST /v1/revert", request+"}", 200, `"once":"receipt:1"`))
	r.node.Do("more", "%s", shorthand("mint - alice gold 1"))
	r.expect("POST /v1/revert", request+`,"plan":"`+stale.ID+`"}`, 422, "plan_changed")
	r.revert(request[1:] + `,"except":[` + paid + `]`)
	if r.node.Wealth() != "alice gold 12; alice sword 1; shop gold 40" {
		t.Error(r.node.Wealth())
	}
	r.expect("GET /v1/history?account=alice", "", 200, `"reason":"revert/ticket 7","actor":"admin"`)
}

func TestRevertRefusesAMistypedAccount(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("set-up", setUp)
	since := `","since":"` + now() + `"}`
	r.expect("POST /v1/revert", `{"account":"alice`+since, 200, `"transactions":"0"`)
	r.expect("POST /v1/revert", `{"account":"Alice`+since, 422, "there is no account Alice")
	r.node.Do("gone", `{"op":"delete_account","account":"alice"}`)
	r.expect("POST /v1/revert", `{"account":"alice`+since, 200)
}

func seqsField(seqs []uint64) string {
	return `"seqs":` + strings.ReplaceAll(fmt.Sprint(seqs), " ", ",")
}

func TestRevertingEverythingSinceRestoresEveryonesWealth(t *testing.T) {
	for _, seed := range torture.Seeds(3, 1000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, nil)
			churn := r.node.NewChurn(seed, "a", "b", "c")
			churn.Holds = 30 * int(seed%2)
			var wealth []string
			var parts [3][]uint64
			for i := range parts {
				wealth = append(wealth, r.node.Wealth())
				for range 40 {
					parts[i] = append(parts[i], churn.Step())
				}
			}
			for i := 2; i > 0; i-- {
				if plan := r.revert(seqsField(parts[i])); r.node.Wealth() != wealth[i] || len(plan.Spent) > 0 {
					t.Fatalf("part %d:\n got %s\nwant %s\n%+v %v", i, r.node.Wealth(), wealth[i], plan.Spent, plan.Notes)
				}
			}
		})
	}
}

func TestAnyChoiceOfTransactionsCanBeReverted(t *testing.T) {
	for _, seed := range torture.Seeds(3, 1000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, nil)
			rng := rand.New(rand.NewPCG(seed, 1))
			churn := r.node.NewChurn(seed, "a", "b", "c", "d")
			churn.Holds = 30 * int(seed%2)
			for _, account := range []string{"a", "b"} {
				since := now()
				seqs := []uint64{churn.Step()}
				for range 60 {
					if seq := churn.Step(); rng.IntN(5) == 0 {
						seqs = append(seqs, seq)
					}
				}
				r.revert(seqsField(seqs))
				r.revert(`"account":"` + account + `","since":"` + since + `"`)
			}
		})
	}
}

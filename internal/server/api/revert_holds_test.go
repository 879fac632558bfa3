package api

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func holdOf(name, from, goods string) string {
	return fmt.Sprintf(`{"op":"hold","hold":%q,"from":%q,"expires_in":86400,%s}`, name, from, goods)
}

func heldGold(amount int) string { return fmt.Sprintf(`"currency":"gold","amount":%d`, amount) }

func heldPotions(quantity int) string { return fmt.Sprintf(`"kind":"potion","quantity":%d`, quantity) }

func captureOf(name, from, to string, amount int) string {
	return fmt.Sprintf(`{"op":"capture","hold":%q,"from":%q,"to":%q,"amount":%d}`, name, from, to, amount)
}

func releaseOf(name, from string) string {
	return fmt.Sprintf(`{"op":"release","hold":%q,"from":%q}`, name, from)
}

// containers formats how much gold and how many potions each container has, if it has any.
func (r *rig) containers() string {
	sums := map[string]int64{}
	for id, a := range r.node.Accounts() {
		a.Containers[""] = a.Container
		for name, c := range a.Containers {
			holder := strings.TrimSuffix(id+"/"+name, "/")
			for currency, amount := range c.Balances {
				sums[holder+" "+currency] += amount
			}
			for _, item := range c.Items {
				sums[holder+" "+item.Kind+strings.TrimPrefix(string(item.Attrs), "{}")] += item.Quantity
			}
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(sums), "map["), "]")
}

func TestRevertAndHolds(t *testing.T) {
	const start = "ann/bag gold:100 ann/bag potion:10 house/lot gold:50"
	for name, c := range map[string]struct {
		// A transaction that begins with "*" is named by its seq. If none is, the revert is of the account m.
		txs              []string
		want, note, owed string
	}{
		"a capture goes back to the source": {
			txs: []string{
				holdOf("x", "ann/bag", heldGold(40)), holdOf("y", "ann/bag", heldPotions(6)),
				"*" + captureOf("x", "ann", "m", 30) + "; " + captureOf("y", "ann", "m", 4),
			},
			want: start,
		},
		"a capture from a system account goes back to its container": {
			txs:  []string{holdOf("x", "house/lot", heldGold(40)), captureOf("x", "house", "m", 30)},
			want: start,
		},
		"a name that one transaction uses twice keeps its two sources": {
			txs: []string{
				"transfer house/lot house gold 5", holdOf("x", "house", heldGold(5)),
				"*" + captureOf("x", "house", "m", 5) + "; " + holdOf("x", "house/lot", heldGold(7)) + "; " +
					captureOf("x", "house", "m", 7),
			},
			want: "ann/bag gold:100 ann/bag potion:10 house gold:5 house/lot gold:45",
		},
		"a live hold is released": {
			txs:  []string{"*" + holdOf("x", "ann/bag", heldPotions(4)) + "; " + holdOf("y", "house/lot", heldGold(9))},
			want: start,
		},
		"a later hold of the same name stays": {
			txs: []string{
				"*" + holdOf("x", "ann/bag", heldGold(4)), releaseOf("x", "ann"), holdOf("x", "ann/bag", heldGold(9)),
			},
			want: "ann/bag gold:91 ann/bag potion:10 ann/hold/x gold:9 house/lot gold:50",
		},
		"a release nets to nothing": {
			txs:  []string{holdOf("x", "house/lot", heldGold(4)), "*" + releaseOf("x", "house")},
			want: start, note: "does not make a hold again",
		},
		"an expiry nets to nothing": {
			txs:  []string{"*" + holdOf("x", "ann/bag", heldPotions(4)), "expire"},
			want: start,
		},
		"the making of a captured hold is not the payment": {
			txs:  []string{"*" + holdOf("x", "ann/bag", heldGold(4)), captureOf("x", "ann", "m", 4)},
			want: "ann/bag gold:96 ann/bag potion:10 house/lot gold:50 m gold:4", note: "was captured at seq",
		},
		"making and capture together are undone once": {
			txs:  []string{"*" + holdOf("x", "ann/bag", heldGold(4)), "*" + captureOf("x", "ann", "m", 4)},
			want: start,
		},
		"money is taken out of a hold": {
			txs:  []string{"mint - m gold 3", "*transfer ann/bag m gold 60", holdOf("x", "m", heldGold(62))},
			want: start + " m gold:3", note: "The hold x of m is released",
		},
		"a hold stays if the money is found elsewhere": {
			txs:  []string{"mint - m gold 70", "*transfer ann/bag m gold 60", holdOf("x", "m", heldGold(62))},
			want: start + " m gold:8 m/hold/x gold:62",
		},
		"money is taken out of a system account's hold": {
			txs:  []string{"*transfer ann/bag house/lot gold 60", holdOf("x", "house/lot", heldGold(105))},
			want: start, note: "The hold x of house is released",
		},
		"items are taken out of a hold and out of the stack that it split": {
			txs:  []string{"create_item - m potion 2", "*create_item - m potion 7", holdOf("x", "m", heldPotions(5))},
			want: start + " m potion:2", note: "The hold x of m is released",
		},
		"items are followed through a hold into another": {
			txs: []string{
				"move_item ann/bag m potion 6", holdOf("x", "m", heldPotions(6)), captureOf("x", "m", "house", 4),
				holdOf("y", "house", heldPotions(3)), `{"op":"freeze","account":"m"}`,
			},
			want: start, note: "The hold y of house is released",
		},
		"a held item gets its attrs back": {
			txs: []string{
				`*{"op":"update_item","from":"ann/bag","item":1,"attrs":{"x":1}}`, holdOf("x", "ann/bag", heldPotions(10)),
			},
			want: start, note: "The hold x of ann is released",
		},
		"money that a capture passed on is reported": {
			txs:  []string{"*mint - m gold 9", holdOf("x", "m", heldGold(9)), captureOf("x", "m", "house", 7)},
			want: "ann/bag gold:100 ann/bag potion:10 house gold:7 house/lot gold:50",
			owed: `{"from":"m","currency":"gold","amount":"7"}`,
		},
		"an escrow that paid through a hold is undone for both sides": {
			txs: []string{
				`{"op":"create_container","holder":"house/deal"}; move_item ann/bag house/deal potion 4`,
				holdOf("x", "house/deal", heldPotions(4)), "transfer house/lot house/deal gold 5",
				captureOf("x", "house", "m", 4),
				`transfer house/deal ann gold 5; {"op":"delete_container","holder":"house/deal"}`,
			},
			want: start,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			r.node.Do("start", "%s", shorthand(`{"op":"create_account","account":"m"}; `+
				`{"op":"create_account","account":"ann"}; {"op":"create_container","holder":"ann/bag"}; `+
				`{"op":"create_account","account":"house","system":true}; {"op":"create_container","holder":"house/lot"}; `+
				"create_item - ann/bag potion 10; mint - ann/bag gold 100; mint - house/lot gold 50"))
			request := `"account":"m","since":"` + now() + `"`
			var seqs []uint64
			for i, tx := range c.txs {
				if tx == "expire" {
					r.node.MustExpire(r.node.LiveHolds()...)
					continue
				}
				ops, isNamed := strings.CutPrefix(tx, "*")
				if seq := r.node.Do(fmt.Sprint(i), "%s", shorthand(ops)).Seq; isNamed {
					seqs = append(seqs, seq)
					request = seqsField(seqs)
				}
			}
			r.node.MustHibernate("m", "ann")
			plan := r.revert(request)
			owed, _ := json.Marshal(plan.Spent)
			notes := strings.Join(plan.Notes, " ")
			notesMatch := strings.Contains(notes, c.note) && (c.note == "") == (notes == "")
			if got := r.containers(); got != c.want || string(owed) != "["+c.owed+"]" || !notesMatch {
				t.Errorf("got  %s\nwant %s\nspent %s\nnotes %q", got, c.want, owed, notes)
			}
		})
	}
}

func TestRevertThatTookFromAHoldCanBeTakenBack(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("start", `{"op":"create_account","account":"m"},{"op":"create_account","account":"ann"},%s`,
		shorthand("create_item - m potion 2; create_item - ann potion 7"))
	gift := r.node.Do("gift", "%s", shorthand("move_item ann m potion 7; mint - m gold 5")).Seq
	r.node.Do("hold", "%s,%s", holdOf("x", "m", heldPotions(8)), holdOf("y", "m", heldGold(4)))
	r.revert(seqsField([]uint64{gift}))
	r.revert(seqsField([]uint64{r.node.Seq()}))
	if got := r.containers(); got != "m gold:5 m potion:9" {
		t.Error(got)
	}
}

func TestHistoryShowsAHoldAsTheFeedDoes(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("start", `{"op":"create_account","account":"m"},{"op":"create_account","account":"shop"},%s`,
		shorthand("create_item - m potion 9"))
	r.node.Do("hold", "%s", holdOf("x", "m", heldPotions(4)))
	held := now()
	r.node.Do("capture", "%s", captureOf("x", "m", "shop", 3))
	r.expect("GET /v1/history?account=m", "", 200,
		`{"op":"hold","from":"m","holder":"m/hold/x","hold":"x","onto":"1","expires_at":"20`,
		`{"op":"capture","from":"m","holder":"m/hold/x","hold":"x"}`)
	r.expect("GET /v1/history?item=2", "", 200, `"to":"m/hold/x"`, `"from":"m/hold/x","to":"shop"`)
	r.expect("GET /v1/accounts/m?at="+held, "", 200,
		`"hold/x":{`, `"id":"2","kind":"potion","quantity":"4"`, `"unknown":[]`)
}

func TestTakingARevertBackCreatesWhatItDestroyed(t *testing.T) {
	r := newRig(t, nil)
	r.node.Do("start", `{"op":"create_account","account":"m"},%s`, shorthand("create_item - m potion 2"))
	last := r.node.Do("drop", "%s", shorthand("create_item - m potion 3; create_item - m sword 1")).Seq
	for _, want := range []string{"m potion:2", "m potion:5 m sword:1", "m potion:2"} {
		r.revert(seqsField([]uint64{last}))
		last = r.node.Seq()
		if got := r.containers(); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

package api

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/worlddb/worldd/world"
)

func holdGold(name string, amount int) string {
	return fmt.Sprintf(`{"op":"hold","hold":%q,"from":"alice","currency":"gold","amount":%d,"expires_in":3600}`,
		name, amount)
}

// useHolds exercises the ops and the route of holds, on a server of its own.
func useHolds(t *testing.T, spec *spec) {
	r := newRig(t, nil)
	r.spec = spec
	r.expect("POST /v1/tx", tx("set-up", setUp), 200)
	r.expect("GET /v1/accounts/alice/holds", "", 200, `"holds":[]}`)
	r.expect("POST /v1/tx", tx("hold", holdGold("bid", 40)+`,{"op":"create_item","to":"alice/bag","kind":"sword"},`+
		`{"op":"hold","hold":"lot","from":"alice/bag","item":"$1","expires_in":"3600"}`), 200, `{"amount":"40"}`)
	r.expect("POST /v1/tx", tx("twice", holdGold("bid", 1)), 422, "already_exists")
	r.expect("GET /v1/tx/hold", "", 200,
		`{"op":"hold","from":"alice","holder":"alice/hold/bid","hold":"bid","expires_at":"`)

	// Every read shows the same of a hibernated account, and leaves it hibernated.
	for _, sleepers := range []string{"0", "1"} {
		r.expect("GET /v1/accounts/alice/holds", "", 200, `{"hold":"bid","from":"alice","expires_at":"`,
			`"balances":{"gold":"40"},"items":[]},{"hold":"lot","from":"alice/bag"`, `"kind":"sword"`)
		r.expect("GET /v1/accounts/alice/holds?limit=1", "", 200, `"items":[]}],"next":"bid"}`)
		r.expect("GET /v1/accounts/alice/holds?after=bid", "", 200, `"holds":[{"hold":"lot"`, `}]}]}`)
		r.expect("GET /v1/accounts/alice", "", 200, `"balances":{"gold":"12"}`, `"hold/bid":{"balances":{"gold":"40"}`)
		r.expect("GET /v1/accounts/alice?container=hold/lot", "", 200, `"containers":{"hold/lot":`)
		r.expect("GET /v1/accounts/alice?container=hold", "", 404)
		r.expect("GET /v1/items/1", "", 200, `"holder":"alice/hold/lot"`)
		r.expect("GET /v1/status", "", 200, `"supply":{"gold":"52"}`, `"hibernated":"`+sleepers)
		r.expect("POST /v1/hibernate", `{"accounts":["alice"]}`, 200, `"hibernated":true`)
	}
	r.expect("GET /v1/accounts/nobody/holds", "", 404, "no account nobody")
	r.expect("GET /v1/accounts/alice%2Fhold%2Fbid", "", 400)
	r.expect("GET /v1/accounts/alice%2Fhold%2Fbid/holds", "", 400)
	r.expect("GET /v1/accounts/alice/holds?limit=1001", "", 400, "from 1 to 1000")

	r.expect("POST /v1/tx", tx("end", `{"op":"capture","hold":"bid","from":"alice","to":"shop","amount":30},`+
		`{"op":"release","hold":"lot","from":"alice"}`), 200, `{"amount":"30"}`)
	r.expect("POST /v1/tx", tx("late", `{"op":"release","hold":"bid","from":"alice"}`), 422, "unknown_hold")
	r.expect("GET /v1/events", "", 200, `{"op":"capture","from":"alice","holder":"alice/hold/bid","hold":"bid"}`)
	r.expect("GET /v1/accounts/alice/holds", "", 200, `"holds":[]}`)
}

func TestNoOtherOpCanNameAHoldsContainer(t *testing.T) {
	r := newRig(t, nil)
	r.expect("POST /v1/tx", tx("set-up", setUp+","+holdGold("x", 40)), 200)
	for _, op := range []string{
		`"transfer","from":"alice/hold/x","to":"shop","currency":"gold","amount":1`,
		`"transfer","from":"alice","to":"alice/hold/x","currency":"gold","amount":1`,
		`"burn","from":"alice/hold/x","currency":"gold","amount":1`,
		`"create_item","to":"alice/hold/x","kind":"sword"`,
		`"create_container","holder":"alice/hold/y"`,
		`"update_container","holder":"alice/hold/x","capacity":0`,
		`"delete_container","holder":"alice/hold/x"`,
		`"hold","hold":"y","from":"alice/hold/x","currency":"gold","amount":1,"expires_in":5`,
		`"capture","hold":"x","from":"alice","to":"alice/hold/x"`,
	} {
		r.expect("POST /v1/tx", tx("bad", `{"op":`+op+`}`), 400, "is a hold")
	}
	// A container may itself be called "hold".
	r.expect("POST /v1/tx", tx("plain", `{"op":"create_container","holder":"alice/hold"}`), 200)
	r.expect("GET /v1/accounts/alice", "", 200, `"hold":{"balances":{}`, `"hold/x":{"balances":{"gold":"40"}`)
}

// pages follows a list to its end, and returns each page.
func (r *rig) pages(path string) (pages []string) {
	for after := ""; len(pages) == 0 || after != ""; {
		text := r.expect("GET "+path+"&after="+url.QueryEscape(after), "", 200)
		var page struct{ Next string }
		must(r.t, json.Unmarshal([]byte(text), &page))
		after = page.Next
		pages = append(pages, text)
	}
	return pages
}

func TestAnAccountsPagesPassAHoldWithTheLongestName(t *testing.T) {
	r := newRig(t, nil)
	name := strings.Repeat("n", world.MaxNameBytes)
	r.expect("POST /v1/tx", tx("set-up", setUp+","+holdGold(name, 1)), 200)
	if all := strings.Join(r.pages("/v1/accounts/alice?limit=1"), ""); strings.Count(all, `"hold/`+name) != 1 {
		t.Errorf("the pages are %s", all)
	}
}

func TestAPageOfHoldsEndsAtItsSize(t *testing.T) {
	r := newRig(t, nil)
	r.expect("POST /v1/tx", tx("set-up", setUp), 200)
	attrs := `{"lore":"` + strings.Repeat("x", 4000) + `"}`
	for i := range 8 {
		ops := fmt.Sprintf(`{"op":"create_item","to":"alice","kind":"sword","quantity":50,"attrs":%s},`+
			`{"op":"hold","hold":"lot%d","from":"alice","kind":"sword","quantity":50,"expires_in":3600}`, attrs, i)
		r.expect("POST /v1/tx", tx(fmt.Sprint("lot", i), ops), 200)
	}
	pages := r.pages("/v1/accounts/alice/holds?limit=1000")
	if swords := strings.Count(strings.Join(pages, ""), `"sword"`); len(pages) != 2 || swords != 400 {
		t.Errorf("%d pages have %d swords", len(pages), swords)
	}
}

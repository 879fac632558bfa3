package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/world"
)

type accountPage struct {
	client.Account
	Next string
}

func (p *accountPage) entries() int {
	count := len(p.Items) + len(p.Docs)
	for _, c := range p.Containers {
		count += max(len(c.Items), 1)
	}
	return count
}

// readPages joins an account's pages. It calls between after each page but the last.
func (r *rig) readPages(id, narrowing string, limit int, between func()) (whole client.Account, pages int) {
	r.t.Helper()
	for after := ""; ; between() {
		request := fmt.Sprintf("GET /v1/accounts/%s?%s&limit=%d&after=%s", id, narrowing, limit, url.QueryEscape(after))
		text := r.expect(request, "", 200)
		page := decode[accountPage](r.t, text)
		if page.entries() > limit || len(text) > 2*accountPageBytes {
			r.t.Fatalf("%s gave %d entries in %d bytes", request, page.entries(), len(text))
		}
		pages++
		if pages == 1 {
			whole = page.Account
		} else {
			whole.Items = append(whole.Items, page.Items...)
			maps.Copy(whole.Docs, page.Docs)
			for name, c := range page.Containers {
				c.Items = append(append([]client.Item{}, whole.Containers[name].Items...), c.Items...)
				whole.Containers[name] = c
			}
		}
		after = page.Next
		if after == "" {
			return whole, pages
		}
	}
}

func TestThePagesOfAnAccountAddUpToTheWhole(t *testing.T) {
	r := newRig(t, nil)
	churn := r.node.NewChurn(1, "a", "b")
	churn.Details = true
	for round := range 6 {
		for range 30 {
			churn.Step()
		}
		if round%2 == 1 {
			r.node.MustHibernate("a")
		}
		for _, narrowing := range []string{"", "container=bag&docs=d1,d0", "container=&docs="} {
			want := decode[client.Account](t, r.expect("GET /v1/accounts/a?"+narrowing, "", 200))
			for _, limit := range []int{1, 2, 7} {
				if got, _ := r.readPages("a", narrowing, limit, func() {}); !reflect.DeepEqual(got, want) {
					t.Fatalf("pages of %d with %q give\n%+v\nwant\n%+v", limit, narrowing, got, want)
				}
			}
		}
	}
	r.expect("GET /v1/accounts/a?after=nonsense", "", 400, "the next of an earlier page")
	r.expect("GET /v1/accounts/a?limit=10001", "", 400, "limit")
	r.expect("GET /v1/accounts/a?limit=1&at=2999-01-01T00:00:00Z", "", 400, "at gives the whole account")
}

func TestPagesGiveWhatStaysOnceWhileTheAccountChanges(t *testing.T) {
	r := newLoadRig(t)
	r.node.Do("swords", `{"op":"create_item","to":"alice","kind":"sword","quantity":9}`)
	// The item at which the next page begins is destroyed each time.
	doomed := 3
	got, _ := r.readPages("alice", "container=&docs=", 2, func() {
		r.node.Do(fmt.Sprint("destroy-", doomed), `{"op":"destroy_item","from":"alice","item":%d}`, doomed)
		doomed += 3
	})
	var ids []client.ItemID
	for _, item := range got.Items {
		ids = append(ids, item.ID)
	}
	if fmt.Sprint(ids) != "[1 2 4 5 7 8]" {
		t.Errorf("the pages have the items %v", ids)
	}
}

// revertInParts plans and applies a request, which is JSON without its braces, until nothing is left. It
// returns the number of reverts that this took.
func (r *rig) revertInParts(request string) (parts int) {
	r.t.Helper()
	for {
		// Holding so many ops to the OpenAPI file would take most of the test's time.
		resp := r.open("POST", "/v1/revert", strings.NewReader("{"+request+"}"), r.token)
		var plan struct {
			Plan        string
			ChangesLeft int `json:"changes_left,string"`
		}
		must(r.t, errors.Join(json.NewDecoder(resp.Body).Decode(&plan), resp.Body.Close()))
		if status := r.status("POST", "/v1/revert", fmt.Sprintf(`{%s,"plan":%q}`, request, plan.Plan)); status != 200 {
			r.t.Fatalf("applying the plan gave %d", status)
		}
		parts++
		if plan.ChangesLeft == 0 {
			return parts
		}
	}
}

func TestAnAccountOfSeventyMegabytesIsReadRevertedAndDeleted(t *testing.T) {
	if !torture.On() {
		t.Skip("it takes minutes under the race detector, so make torture runs it")
	}
	const swords = 4300
	r := newLoadRig(t)
	for made := 0; made < swords; made += 250 {
		r.node.Do(fmt.Sprint("heavy-", made), "%s", heavySwords(min(250, swords-made), made))
	}
	c, err := client.New(client.Config{Servers: []string{r.url}, Token: r.token})
	must(t, err)
	defer c.Close()
	count := func() (items int) {
		for page, err := range c.AccountPages(t.Context(), "alice") {
			must(t, err)
			items += len(page.Items)
		}
		return items
	}
	if status := r.status("GET", "/v1/accounts/alice", ""); status != 200 {
		t.Errorf("the whole read gave %d", status)
	}

	since := now()
	for i := range 2 {
		r.node.Do(fmt.Sprint("theft-", i), `{"op":"move_item","from":"alice","to":"shop","kind":"sword","quantity":%d}`,
			swords/2)
	}
	r.revertInParts(fmt.Sprintf(`"account":"alice","since":%q`, since))
	if items := count(); items != swords {
		t.Errorf("after the revert she has %d swords", items)
	}

	r.expect("POST /v1/tx", tx("delete", `{"op":"delete_account","account":"alice"}`), 200)
	r.expect("GET /v1/accounts/alice", "", 404)
	r.expect("GET /v1/items/4300", "", 404)
	r.expect("GET /v1/status", "", 200, `"gold":"0"`)
	r.awaitMemory("all of it to be given back", func(held int64) bool { return held == 0 })
}

func TestARevertThatNoTransactionCanHoldGoesInParts(t *testing.T) {
	for name, c := range map[string]struct{ owned, done []string }{
		"too many bytes": {
			owned: repeated(6, func(i int) string { return heavySwords(250, i) }),
			done:  []string{`{"op":"destroy_item","from":"alice","kind":"sword","quantity":1500}`},
		},
		"too many changes": {
			done: repeated(revert.MaxChanges/world.MaxOps+1, func(int) string {
				const op = `{"op":"mint","to":"alice","currency":"gold","amount":1}`
				return strings.Join(slices.Repeat([]string{op}, world.MaxOps), ",")
			}),
		},
		"too many events": {
			done: repeated(2, func(int) string { return `{"op":"create_item","to":"alice","kind":"sword","quantity":26000}` }),
		},
	} {
		if name == "too many events" && !torture.On() {
			continue // the race detector makes it take minutes
		}
		t.Run(name, func(t *testing.T) {
			r := newLoadRig(t)
			for i, ops := range c.owned {
				r.node.Do(fmt.Sprint("owned-", i), "%s", ops)
			}
			before := r.node.Wealth()
			since := now()
			for i, ops := range c.done {
				r.node.Do(fmt.Sprint("done-", i), "%s", ops)
			}
			parts := r.revertInParts(fmt.Sprintf(`"account":"alice","since":%q`, since))
			if after := r.node.Wealth(); parts != 2 || after != before {
				t.Errorf("after %d parts the world has %.200s\nwant %.200s", parts, after, before)
			}
		})
	}
}

func repeated(count int, text func(i int) string) (texts []string) {
	for i := range count {
		texts = append(texts, text(i))
	}
	return texts
}

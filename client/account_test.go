package client_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
)

const hoardSize = 90

// makeHoard gives the account a about 4 MB, so that its default container, its chest and its documents each span pages.
func (r *rig) makeHoard() {
	filler := map[string]string{"filler": strings.Repeat("x", 15_000)}
	r.do(client.CreateContainer{Holder: "a/chest"}, client.Mint{To: "a/chest", Currency: "gold", Amount: 7})
	for i := range hoardSize {
		r.do(
			client.CreateItem{To: "a", Kind: "sword", Attrs: filler},
			client.CreateItem{To: "a/chest", Kind: "sword", Attrs: filler},
			client.PutDoc{Account: "a", Name: fmt.Sprint("doc-", i), Value: filler},
		)
	}
}

func (r *rig) wantHoard(loose, inChest int) client.Account {
	r.t.Helper()
	a, err := r.Account(r.t.Context(), "a")
	must(r.t, err)
	chest := a.Containers["chest"]
	if len(a.Items) != loose || len(chest.Items) != inChest || len(a.Docs) != hoardSize || chest.Balances["gold"] != 7 {
		r.t.Fatalf("it has %d items, %d and %v in its chest, and %d documents",
			len(a.Items), len(chest.Items), chest.Balances, len(a.Docs))
	}
	return a
}

func TestALargeAccountIsReadWholeThroughItsPages(t *testing.T) {
	r := newRig(t, client.Config{})
	r.makeHoard()
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if !req.URL.Query().Has("limit") {
			t.Errorf("%s asks for no page", req.URL)
		}
		server.ServeHTTP(w, req)
	})
	r.wantHoard(hoardSize, hoardSize)
}

func TestAnAccountThatChangesBetweenItsPagesIsReadAsOfOneMoment(t *testing.T) {
	r := newRig(t, client.Config{})
	r.makeHoard()
	first := r.wantHoard(hoardSize, hoardSize).Items[0].ID
	move := client.Tx{Key: "once", Ops: []client.Op{client.MoveItem{From: "a", To: "a/chest", Item: first}}}
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if req.URL.Query().Has("after") {
			_, err := r.Do(req.Context(), move)
			if err != nil {
				t.Error(err)
			}
		}
		server.ServeHTTP(w, req)
	})
	r.wantHoard(hoardSize-1, hoardSize+1)
}

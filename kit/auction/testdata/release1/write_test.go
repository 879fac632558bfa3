// This test wrote world.zip. It builds only against release 1: copy it and world.toml into a new folder of that
// release's source, and run go test there. The archive has the world's directory, and what mail.list and auction.browse
// replied to each account.
package release1

import (
	"archive/zip"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	t.Run("play", func(t *testing.T) { play(t, dir) })
	file := must(os.Create("world.zip"))
	archive := zip.NewWriter(file)
	must(0, archive.AddFS(os.DirFS(dir)))
	must(0, archive.Close())
	must(0, file.Close())
}

func play(t *testing.T, dir string) {
	g := worldd.NewGame(string(must(os.ReadFile("world.toml"))))
	m := mail.Add(g)
	a := auction.Add(g, m)
	w := worlddtest.Options{Dir: dir + "/data"}.New(t, g)
	do := func(op worldd.Op) (result worldd.Result) {
		w.Do(func(tx *worldd.Tx) { result = tx.Do(op) })
		return result
	}
	join := func(account string) *worlddtest.Player {
		p := w.Join(account)
		do(worldd.ClaimName{Account: account, Name: strings.ToUpper(account)})
		do(worldd.Mint{To: account, Currency: "gold", Amount: 100})
		return p
	}
	give := func(to, kind string, n int64, attrs any) goods.Lot {
		return goods.Lot{Item: goods.Number(do(worldd.CreateItem{To: to, Kind: kind, Quantity: &n, Attrs: attrs}).Item)}
	}
	send := func(p *worlddtest.Player, to, subject string, gold goods.Number, items ...goods.Lot) {
		draft := mail.Draft{To: to, Subject: subject, Body: "Two\n<lines>", Pick: goods.Pick{Items: items}}
		if gold > 0 {
			draft.Money = []goods.Money{{Currency: "gold", Amount: gold}}
		}
		must(worlddtest.Call(p, m.Send, draft))
	}
	ann := join("ann")
	bob := join("bob")
	cy := join("cy")
	dee := join("dee")
	eve := join("eve")

	send(ann, "bob", "words", 0)
	send(ann, "bob", "gift", 30, give("ann", "ore", 3, nil))
	send(ann, "bob", "taken", 1)
	must(worlddtest.Call(bob, m.Claim, mail.Ref{ID: 3}))
	w.Do(func(tx *worldd.Tx) {
		for range 300 {
			m.Post(tx, "bob", "news", nil)
		}
		m.Post(tx, "bob", "prize", func(to string) { tx.Do(worldd.Mint{To: to, Currency: "gold", Amount: 9}) })
	})
	send(ann, "cy", "for a sleeper", 20)
	send(eve, "dee", "for dee", 7)

	engraved := give("ann", "sword", 1, map[string]int{"plus": 9})
	must(worlddtest.Call(ann, a.Sell, auction.Sale{Lot: engraved, Price: 10, Hours: 1}))
	must(worlddtest.Call(cy, a.Bid, auction.Bid{ID: 1, Amount: 40}))
	must(worlddtest.Call(ann, a.Sell, auction.Sale{Lot: give("ann", "ore", 5, nil), Price: 10, Buyout: 30, Hours: 48}))
	must(worlddtest.Call(dee, a.Bid, auction.Bid{ID: 2, Amount: 15}))

	// The timers of this listing and this letter go with the instance.
	w.Do(func(tx *worldd.Tx) { tx.Enter(eve.Entity, tx.OpenInstance("crypt")) })
	must(worlddtest.Call(eve, a.Sell, auction.Sale{Lot: give("eve", "ore", 2, nil), Price: 10, Hours: 2}))
	send(eve, "ann", "from the crypt", 4)
	w.Do(func(tx *worldd.Tx) { tx.ExitInstance(eve.Entity) })
	w.Step(2)

	for price := range goods.Number(260) {
		must(worlddtest.Call(bob, a.Sell, auction.Sale{Lot: give("bob", "sword", 1, nil), Price: 1 + price, Hours: 48}))
	}

	letters := map[string][]mail.Letter{}
	listings := map[string][]auction.Listing{}
	for _, p := range []*worlddtest.Player{ann, bob, cy, dee, eve} {
		p.Leave()
		for before, more := goods.Number(0), true; more; more = before != 0 {
			page := must(worlddtest.CallAs(w, p.Account, m.List, mail.Query{Before: before}))
			letters[p.Account] = append(letters[p.Account], page.Letters...)
			before = page.Next
		}
		for before, more := goods.Number(0), true; more; more = before != 0 {
			page := must(worlddtest.CallAs(w, p.Account, a.Browse, auction.Query{Before: before}))
			listings[p.Account] = append(listings[p.Account], page.Listings...)
			before = page.Next
		}
	}
	replies := must(json.Marshal(map[string]any{"Letters": letters, "Listings": listings}))
	must(0, os.WriteFile(dir+"/replies.json", replies, 0o644))
	w.Hibernate("ann", "bob", "cy", "dee")
	w.Checkpoint()
}

package pgtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/client"
)

// stateSQL has a tab before any JSON.
const stateSQL = `
	SELECT concat_ws(' ', 'account', account, coalesce(name, ''), system::text, frozen::text) FROM worldd.accounts WHERE deleted_at IS NULL
	UNION ALL SELECT concat_ws(' ', 'balance', account, container, currency, amount) FROM worldd.balances
	UNION ALL SELECT concat_ws(' ', 'item', account, container, id, kind, quantity, coalesce(slot, ''), E'\t' || attrs::text) FROM worldd.items
	UNION ALL SELECT concat_ws(' ', 'doc', account, name, version, E'\t' || value::text) FROM worldd.documents`

// canonical spells JSON in one way, since Postgres has its own order of members.
func (db DB) canonical(text string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		db.t.Fatalf("%q is not JSON", text)
	}
	spelt, _ := json.Marshal(value) // it came from JSON
	return string(spelt)
}

// ExpectState checks that the state tables have these accounts and nothing else, and that they agree with the ledger.
func (db DB) ExpectState(accounts map[string]client.Account) {
	db.t.Helper()
	var want []string
	add := func(cells ...any) { want = append(want, strings.TrimSuffix(fmt.Sprintln(cells...), "\n")) }
	for id, a := range accounts {
		add("account", id, a.Name, a.System, a.Frozen)
		addContainer := func(name string, c client.Container) {
			for currency, amount := range c.Balances {
				add("balance", id, name, currency, amount)
			}
			for _, item := range c.Items {
				add("item", id, name, int64(item.ID), item.Kind, item.Quantity, item.Slot, db.canonical(cmp.Or(string(item.Attrs), "{}")))
			}
		}
		addContainer("", a.Container)
		for name, c := range a.Containers {
			addContainer(name, c)
		}
		for name, doc := range a.Docs {
			add("doc", id, name, doc.Version, db.canonical(string(doc.Value)))
		}
	}
	got := strings.Split(db.SQL(stateSQL), "\n")
	for i, line := range got {
		if head, text, has := strings.Cut(line, "\t"); has {
			got[i] = head + db.canonical(text)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		only := func(a, b []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
		}
		db.t.Fatalf("only SQL has %.2000s\nonly the server has %.2000s", only(got, want), only(want, got))
	}
	db.Expect("SELECT * FROM worldd.reconciliation WHERE difference <> 0")
	db.Expect(`SELECT currency FROM (SELECT DISTINCT ON (currency) currency, supply FROM worldd.money_supply ORDER BY currency, hour DESC) AS latest
		FULL JOIN (SELECT currency, sum(amount) FROM worldd.balances GROUP BY currency) AS held USING (currency) WHERE coalesce(supply, 0) <> coalesce(sum, 0)`)
}

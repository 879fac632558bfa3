package pgtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/client"
)

// stateSQL has no white space in JSON, which the tests keep out of their strings, so that it compares with the server's.
const stateSQL = `
	SELECT concat_ws(' ', 'account', account, coalesce(name, ''), system::text, frozen::text) FROM worldd.accounts WHERE deleted_at IS NULL
	UNION ALL SELECT concat_ws(' ', 'balance', account, container, currency, amount) FROM worldd.balances
	UNION ALL SELECT concat_ws(' ', 'item', account, container, id, kind, quantity, coalesce(slot, ''), replace(attrs::text, ' ', '')) FROM worldd.items
	UNION ALL SELECT concat_ws(' ', 'doc', account, name, version, replace(value::text, ' ', '')) FROM worldd.documents`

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
				add("item", id, name, int64(item.ID), item.Kind, item.Quantity, item.Slot, cmp.Or(string(item.Attrs), "{}"))
			}
		}
		addContainer("", a.Container)
		for name, c := range a.Containers {
			addContainer(name, c)
		}
		for name, doc := range a.Docs {
			add("doc", id, name, doc.Version, string(doc.Value))
		}
	}
	got := strings.Split(db.SQL(stateSQL), "\n")
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		only := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
		}
		db.t.Fatalf("only SQL has %q\nonly the server has %q", only(got, want), only(want, got))
	}
	db.Expect("SELECT * FROM worldd.reconciliation WHERE difference <> 0")
	db.Expect(`SELECT currency FROM (SELECT DISTINCT ON (currency) currency, supply FROM worldd.money_supply ORDER BY currency, hour DESC) AS latest
		FULL JOIN (SELECT currency, sum(amount) FROM worldd.balances GROUP BY currency) AS held USING (currency) WHERE coalesce(supply, 0) <> coalesce(sum, 0)`)
}

package pgtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// stateSQL prints one line for each row of the state tables. A tab comes before any JSON, so that it can be found.
const stateSQL = `
	SELECT concat_ws(' ', 'account', account, coalesce(name, ''), system::text, frozen::text)
		FROM worldd.accounts WHERE deleted_at IS NULL
	UNION ALL SELECT concat_ws(' ', 'balance', account, container, currency, amount) FROM worldd.balances
	UNION ALL SELECT
		concat_ws(' ', 'item', account, container, id, kind, quantity, coalesce(slot, ''), E'\t' || attrs::text)
		FROM worldd.items
	UNION ALL SELECT concat_ws(' ', 'hold', account, container, currency, amount, kind, quantity) FROM worldd.holds
	UNION ALL SELECT concat_ws(' ', 'doc', account, name, version, E'\t' || value::text) FROM worldd.documents`

// supplyMismatchSQL lists the currencies whose latest money supply is not the sum of their balances.
const supplyMismatchSQL = `
	SELECT currency
	FROM (SELECT DISTINCT ON (currency) currency, supply FROM worldd.money_supply ORDER BY currency, hour DESC) AS latest
	FULL JOIN (SELECT currency, sum(amount) FROM worldd.balances GROUP BY currency) AS held USING (currency)
	WHERE coalesce(supply, 0) <> coalesce(sum, 0)`

// canonical reformats JSON with sorted members, since Postgres has its own order for them.
func (db DB) canonical(text string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		db.t.Fatalf("%q is not JSON", text)
	}
	sorted, _ := json.Marshal(value) // it came from JSON
	return string(sorted)
}

// ExpectState checks that the state tables have these accounts and nothing else, and that they agree with the ledger.
func (db DB) ExpectState(accounts map[string]client.Account) {
	db.t.Helper()
	db.expectLines(db.storedState(), db.expectedState(accounts))
	db.Expect("SELECT * FROM worldd.reconciliation WHERE difference <> 0")
	db.Expect(supplyMismatchSQL)
}

// storedState returns the lines of stateSQL, with canonical JSON.
func (db DB) storedState() []string {
	db.t.Helper()
	lines := strings.FieldsFunc(db.SQL(stateSQL), func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		if head, text, hasJSON := strings.Cut(line, "\t"); hasJSON {
			lines[i] = head + db.canonical(text)
		}
	}
	return lines
}

// expectedState returns the lines that storedState should return for the accounts.
func (db DB) expectedState(accounts map[string]client.Account) []string {
	var lines []string
	add := func(cells ...any) { lines = append(lines, strings.TrimSuffix(fmt.Sprintln(cells...), "\n")) }
	addContainer := func(id, name string, container client.Container) {
		for currency, amount := range container.Balances {
			add("balance", id, name, currency, amount)
		}
		for _, item := range container.Items {
			attrs := db.canonical(cmp.Or(string(item.Attrs), "{}"))
			add("item", id, name, int64(item.ID), item.Kind, item.Quantity, item.Slot, attrs)
		}
	}

	for id, account := range accounts {
		add("account", id, account.Name, account.System, account.Frozen)
		addContainer(id, "", account.Container)
		for name, container := range account.Containers {
			addContainer(id, name, container)
			if world.IsHold(id + "/" + name) {
				lines = append(lines, expectedGoods("hold "+id+" "+name, container)...)
			}
		}
		for name, doc := range account.Docs {
			add("doc", id, name, doc.Version, db.canonical(string(doc.Value)))
		}
	}
	return lines
}

// expectedGoods returns a line for each currency and each kind of item in a hold's container, after a prefix.
func expectedGoods(prefix string, container client.Container) (lines []string) {
	quantities := map[string]int64{}
	for _, item := range container.Items {
		quantities[item.Kind] += item.Quantity
	}
	for _, goods := range []map[string]int64{container.Balances, quantities} {
		for name, count := range goods {
			lines = append(lines, fmt.Sprintf("%s %s %d", prefix, name, count))
		}
	}
	if len(lines) == 0 {
		return []string{prefix}
	}
	return lines
}

// expectLines checks that SQL and the server have the same lines, in any order.
func (db DB) expectLines(got, want []string) {
	db.t.Helper()
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		db.t.Fatalf("only SQL has %.2000s\nonly the server has %.2000s", difference(got, want), difference(want, got))
	}
}

// difference joins the lines of a that b lacks.
func difference(a, b []string) string {
	onlyInA := slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
	return strings.Join(onlyInA, "\n")
}

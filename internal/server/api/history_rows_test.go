package api

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/journal"
)

// guildHistory formats the changes to guilds that a query finds, as in "g1 Ash/ann>Fir/m; g1 Fir/m>".
func (r *rig) guildHistory(query string) string {
	r.t.Helper()
	describe := func(row *history.Row) string {
		switch {
		case row == nil:
			return ""
		case row.Value == nil:
			return "erased/" + row.Owner
		}
		return strings.TrimSuffix(decode[struct{ Name string }](r.t, string(row.Value)).Name+"/"+row.Owner, "/")
	}
	var changes []string
	for line := range strings.Lines(r.expect("GET /v1/history?"+query, "", 200)) {
		for _, c := range decode[history.Transaction](r.t, line).Changes {
			if c.Table != "" {
				changes = append(changes, fmt.Sprintf("%s %s>%s", c.Key, describe(c.Old), describe(c.NewRow())))
			}
		}
	}
	return strings.Join(changes, "; ")
}

func TestHistoryOfRows(t *testing.T) {
	const quoted = `o"\`
	r := newGuildRig(t, nodetest.WithTables)
	r.node.Do("quoted", `{"op":"create_account","account":%q}`, quoted)
	r.changeGuilds("g1 Fir " + quoted + `; {"op":"put_row","table":"scores","key":"g1","value":{}}`)
	r.changeGuilds("g1 Fir m")
	seq := r.changeGuilds("g11 ann; g3")
	for query, want := range map[string]string{
		"account=ann":                        `g1 >Ash/ann; g1 Ash/ann>Fir/o"\`,
		"account=m":                          `g3 >Oak/m; g1 Fir/o"\>Fir/m; g3 Oak/m>`,
		"account=" + url.QueryEscape(quoted): `g1 Ash/ann>Fir/o"\; g1 Fir/o"\>Fir/m`,
		"table=guilds&row=g1":                `g1 >Ash/ann; g1 Ash/ann>Fir/o"\; g1 Fir/o"\>Fir/m`,
		"table=guilds&row=g":                 "",
		"table=guilds&limit=1":               "g1 >Ash/ann; g2 >Elm; g3 >Oak/m",
		"table=scores":                       "g1 >",

		fmt.Sprint("table=guilds&after=", seq-2): "g11 >ann; g3 Oak/m>",
	} {
		if got := r.guildHistory(query); got != want {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
}

func TestHistoryRefusesABadTableOrRow(t *testing.T) {
	r := newRig(t, nodetest.WithTables)
	r.expect("GET /v1/history?table=gilds", "", 422, "unknown_table", "gilds")
	r.expect("GET /v1/history?table=", "", 400, "table is empty")
	r.expect("GET /v1/history?row=g1", "", 400, "give its table too")
	r.expect("GET /v1/history?table=guilds&account=a", "", 400, "only one of them")
	for _, key := range []string{"", "%00", "%ff", strings.Repeat("k", 256)} {
		r.expect("GET /v1/history?table=guilds&row="+key, "", 400, "row must be a key of 1 to 255 bytes")
	}
}

func TestRowsDoNotAlterAnAccountsPast(t *testing.T) {
	r := newGuildRig(t, nodetest.WithTables)
	r.node.Do("mint", "%s", shorthand("mint - ann gold 5"))
	r.changeGuilds("g1 Fir")
	want := r.node.Accounts()["ann"]
	at := now()
	r.changeGuilds("g1; g3 Oak ann")
	r.node.Do("burn", "%s", shorthand("burn ann - gold 2"))
	r.expectPast(at, "ann", want, false)
	if got := decode[client.Account](t, r.expect("GET /v1/accounts/ann?at="+at, "", 200)); got.Revision != want.Revision {
		t.Errorf("the revision is %d, and was %d", got.Revision, want.Revision)
	}
}

// rowChanges returns the changes to rows that a query finds, each with its transaction's seq and key. They are decoded,
// since SQL spells JSON in its own way.
func (r *rig) rowChanges(query string) (changes []map[string]any, fromSQL int) {
	for line := range strings.Lines(r.expect("GET /v1/history?"+query, "", 200)) {
		tx := decode[struct {
			Seq, Key string
			Gap      *history.Gap
			FromSQL  bool `json:"from_sql"`
			Changes  []map[string]any
		}](r.t, line)
		if tx.Gap != nil {
			r.t.Fatal(line)
		}
		for _, c := range tx.Changes {
			if c["table"] == nil {
				continue
			}
			c["tx"] = tx.Seq + " " + tx.Key
			changes = append(changes, c)
			if tx.FromSQL {
				fromSQL++
			}
		}
	}
	return changes, fromSQL
}

func TestPrunedHistoryOfRowsComesFromSQL(t *testing.T) {
	db := pgtest.Start(t)
	r := newGuildRig(t, func(c *node.Config) {
		nodetest.WithTables(c)
		c.Postgres = nodetest.Connect(t, db.URL())
		c.Checkpoints.Keep = 1
		c.History = journal.Retention{Bytes: 1}
	})
	r.node.AwaitSQL()
	r.changeGuilds(`g1 Fir m; g2; g3; g1; g7 Box ann; g7 Yew m; g7; {"op":"delete_account","account":"ann"}`)
	churn := r.node.NewChurn(3, "a", "b")
	churn.Rows = 70
	for range 150 {
		churn.Step()
	}
	want := map[string][]map[string]any{}
	for _, query := range []string{"account=a", "account=b", "table=scores", "table=guilds&row=k1"} {
		want[query], _ = r.rowChanges(query)
	}
	r.node.AwaitSQL()
	r.node.MustCheckpoint()
	for query, changes := range want {
		if got, fromSQL := r.rowChanges(query); !reflect.DeepEqual(got, changes) || fromSQL == 0 {
			t.Errorf("%s, with %d from SQL:\n%v\nwant\n%v", query, fromSQL, got, changes)
		}
	}
	if got, want := r.guildHistory("table=guilds&row=g7"), "g7 >erased/ann; g7 erased/ann>Yew/m; g7 Yew/m>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

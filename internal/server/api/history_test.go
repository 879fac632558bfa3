package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

// now returns a time after every commit so far, and before the next.
func now() string {
	time.Sleep(time.Millisecond)
	defer time.Sleep(time.Millisecond)
	return replay.FormatTime(time.Now().UnixMicro())
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &v))
	return v
}

// recordStates commits transactions, and returns the accounts as they were at several times.
func recordStates(r *rig, seed uint64) map[string]map[string]client.Account {
	churn := r.node.NewChurn(seed, "a", "b", "c")
	then := map[string]map[string]client.Account{}
	churn.Details = true
	churn.Holds = 25
	for i := range 240 {
		churn.Step()
		if i%50 == 25 {
			r.node.MustExpire(r.node.LiveHolds()...)
		}
		if i%20 == 0 {
			then[now()] = r.node.Accounts()
		}
	}
	r.node.MustHibernate("b")
	r.node.Do("delete", `{"op":"delete_account","account":"c"}`)
	return then
}

// comparableWithPast drops what a read of the past does not return. With holdings
// it keeps only money and stacks.
func comparableWithPast(a client.Account, holdings bool) client.Account {
	all := maps.Clone(a.Containers)
	all[""] = a.Container
	for name, c := range all {
		c.Items = slices.Clone(c.Items)
		for i := range c.Items {
			c.Items[i].Version = 0
			if holdings {
				c.Items[i].Slot = ""
			}
		}
		if holdings {
			c.Capacity = nil
		}
		all[name] = c
		if holdings && len(c.Items)+len(c.Balances) == 0 {
			delete(all, name)
		}
	}
	if holdings {
		return client.Account{Containers: all}
	}
	return client.Account{Name: a.Name, Frozen: a.Frozen, Docs: a.Docs, Containers: all}
}

func (r *rig) expectPast(at, id string, want client.Account, holdings bool) {
	r.t.Helper()
	reply := r.expect("GET /v1/accounts/"+id+"?at="+at, "", 200)
	if got := decode[client.Account](
		r.t,
		reply,
	); !reflect.DeepEqual(comparableWithPast(got, holdings), comparableWithPast(want, holdings)) ||
		holdings == strings.Contains(reply, `"unknown":[]`) {
		text, _ := json.Marshal(want)
		r.t.Fatalf("%s at %s:\n got %s\nwant %s", id, at, reply, text)
	}
}

func TestAccountAtATimeIsWhatItWasThen(t *testing.T) {
	for _, seed := range torture.Seeds(3, 200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, nil)
			for at, accounts := range recordStates(r, seed) {
				for id, want := range accounts {
					r.expectPast(at, id, want, false)
				}
			}
			r.expect("GET /v1/accounts/c?at="+now(), "", 404, "at that time")
		})
	}
}

// movements formats the changes to money and items in a history, which is what SQL keeps of it.
func (r *rig) movements(query string) (lines []string, fromSQL int) {
	for line := range strings.Lines(r.expect("GET /v1/history?"+query, "", 200)) {
		tx := decode[history.Transaction](r.t, line)
		if tx.Gap != nil {
			r.t.Fatal(line)
		} else if tx.FromSQL {
			fromSQL++
		}
		for _, c := range tx.Changes {
			c.Slot = ""
			c.Version = 0
			if c.Currency != "" || c.Item != 0 {
				c.Attrs = nil // SQL spells them in its own way
				lines = append(lines, fmt.Sprintf("%d %d %s %s %s %+v", tx.Seq, tx.At.UnixMicro(), tx.Key, tx.Reason, tx.Actor, c))
			}
		}
	}
	return lines, fromSQL
}

func TestPrunedHistoryComesFromSQL(t *testing.T) {
	db := pgtest.Start(t)
	r := newRig(t, func(c *node.Config) {
		c.Postgres = nodetest.Connect(t, db.URL())
		c.Checkpoints.Keep = 1
		c.History = journal.Retention{Bytes: 1}
	})
	r.node.AwaitSQL()
	then := recordStates(r, 7)
	want := map[string][]string{}
	for _, query := range []string{"account=a", "account=b", "account=c", "item=1", "item=2", "item=9", "item=20"} {
		want[query], _ = r.movements(query)
	}
	r.node.AwaitSQL()
	r.node.MustCheckpoint()
	for query, lines := range want {
		if got, fromSQL := r.movements(query); !slices.Equal(got, lines) || fromSQL == 0 {
			t.Errorf("%s, with %d from SQL:\n%s\nwant\n%s", query, fromSQL, strings.Join(got, "\n"), strings.Join(lines, "\n"))
		}
	}
	for _, at := range slices.Sorted(maps.Keys(then))[:6] {
		r.expectPast(at, "a", then[at]["a"], true)
	}
	db.Crash()
	r.expect("GET /v1/history?account=a", "", 200, `{"gap":{"first_seq":"1"`, "Postgres does not answer")
	r.expect("GET /v1/accounts/a?at="+slices.Min(slices.Collect(maps.Keys(then))), "", 410, "Postgres does not answer")
}

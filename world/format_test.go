package world_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/testing/golden"
	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
	"github.com/worlddb/worldd/world/schema"
)

// everyOp returns a rig that has run requests with every op, event and kind of answer.
func everyOp(t testing.TB) (*rig, []string) {
	text, err := os.ReadFile("testdata/requests.jsonl")
	must(t, err)
	r := newRig(t)
	requests := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, text := range requests {
		if out := r.send(text); (out.Error.Code != "") != strings.Contains(text, `"refused`) {
			t.Fatalf("%s: %+v", text, out)
		}
	}
	everyPlay(r)
	everySleep(r)
	return r, requests
}

func TestFormatsArePinned(t *testing.T) {
	r, _ := everyOp(t)
	feed := r.pin(t, "", r.journal)
	before := len(r.journal)
	everyAddition(r)
	feed += r.pin(t, "2", r.journal[before:])
	deployed := newRig(t)
	deployed.deployFiles("# first")
	deployed.run(func(t *Txn) []error { return []error{t.EmitPiece(strings.Repeat("h", 32) + "piece")} })
	feed += deployed.pin(t, "_deploy", deployed.journal)
	for _, name := range EventNames() {
		if !strings.Contains(feed, `"op":"`+name+`"`) {
			t.Errorf("no request causes the event %s", name)
		}
	}
}

// everyAddition goes on from everyOp with what format 2 has added.
func everyAddition(r *rig) {
	r.run(func(t *Txn) []error {
		_, err := t.IssueToken(Token{Name: "brief", Role: "support", Sum: [32]byte{8}, ExpiresMicros: 99})
		return []error{err, t.ConfirmToken("billing")}
	})
	next := r.skipItemIDs(5)
	out := r.send(
		fmt.Sprintf(
			`{"key":"line","exact":true,"ops":[{"op":"create_item","to":"shop","kind":"sword","item":%d,"quantity":1}]}`,
			next,
		),
	)
	if out.Error.Code != "" {
		r.t.Fatalf("%+v", out)
	}
	r.send(
		`{"key":"last","ops":[{"op":"create_account","account":"sleeper"},{"op":"create_account","account":"brief"},
			{"op":"delete_account","account":"brief"}]}`,
	)
	r.run(func(t *Txn) []error {
		return []error{
			t.Bury("brief"),
			t.SetTimer(Timer{TimerID: TimerID{"sleeper", "later", "k"}, DueMicros: 99, Type: 1, Data: "d"}),
		}
	})
	r.hibernate("sleeper")
	r.run(func(t *Txn) []error {
		return []error{t.StoreTimers("sleeper", 0), t.LoadTimers("sleeper"), t.StoreTimers("sleeper", 0)}
	})
	everyRow(r)
	everyHold(r)
	everyDatedKey(r)
	r.run(func(t *Txn) []error {
		return []error{
			t.Enter("holder", "main", t.NextEntity(), 0, "town", &Body{}),
			t.SetLingering("holder", true),
			t.SetLingering("holder", false),
			t.SetLingering("holder", true),
		}
	})
	everyStep(r)
}

func everyHold(r *rig) {
	r.ok(`{"op":"create_account","account":"holder"},{"op":"mint","to":"holder","currency":"gold","amount":50},
		{"op":"create_item","to":"holder","kind":"potion","quantity":5}`)
	for _, name := range []string{"captured", "released", "stays"} {
		r.ok(`{"op":"hold","hold":%q,"from":"holder","currency":"gold","amount":10,"expires_in":3600}`, name)
	}
	r.ok(`{"op":"hold","hold":"expires","from":"holder","kind":"potion","quantity":2,"expires_in":1},
		{"op":"capture","hold":"captured","from":"holder","to":"shop","amount":4},
		{"op":"release","hold":"released","from":"holder"}`)
	r.pass(time.Second)
	r.send(`{"key":"hold line","exact":true,"ops":[{"op":"hold","hold":"restored","from":"holder","time":1},
		{"op":"transfer","from":"holder","to":"holder/hold/restored","currency":"gold","amount":1}]}`)
	r.pass(time.Second)
	r.send(`{"key":"release line","exact":true,"ops":[{"op":"release","hold":"restored","from":"holder","time":1}]}`)
}

func everyDatedKey(r *rig) {
	r.send(`{"key":"old","issued_at":"2029-12-31T08:00:00Z","ops":[{"op":"freeze","account":"holder"}]}`)
	r.send(`{"key":"dk1_1893499200_0123456789abcdef","ops":[{"op":"freeze","account":"nobody"}]}`)
	r.forgetOldestDay()
}

// pin compares the world's rows and some of its transactions with the files of a format, and returns their feed.
func (r *rig) pin(t *testing.T, format string, journal []byte) string {
	golden.Check(t, "transactions"+format+".golden", journal)
	image := r.checkpoint()
	rows := fmt.Appendf(nil, "hash %s\nhead %x\n", image.Hash, image.Head)
	for _, hot := range []bool{false, true} {
		must(t, r.scan(hot)(func(key, value []byte) error {
			rows = fmt.Appendf(rows, "%q %q\n", key, value)
			return nil
		}))
	}
	golden.Check(t, "rows"+format+".golden", rows)

	var feed []byte
	for rest := journal; len(rest) > 0; {
		var tx Transaction
		var err error
		rest, err = tx.Decode(rest)
		must(t, err)
		feed, err = reply.AppendTransaction(append(feed, '{'), &tx, reply.AllChanges, nil)
		must(t, err)
		feed = append(reply.AppendAnswer(feed, tx.Answer(0)), "}\n"...)
	}
	golden.Check(t, "feed"+format+".golden", feed)
	return string(feed)
}

// FuzzRequest checks that whatever parses leaves a sound world, the same by both paths.
func FuzzRequest(f *testing.F) {
	base, requests := everyOp(f)
	for _, text := range requests {
		f.Add(strings.Replace(text, `"key":"`, `"key":"again-`, 1))
	}
	f.Add(fmt.Sprintf(everyExactOp, base.working.LastIDs().Item+1))
	f.Fuzz(func(t *testing.T, text string) {
		r := &rig{t: t, committed: New(), rows: map[string]string{}}
		must(t, applyAll(r.committed, base.journal))
		r.working = r.committed.Working()
		r.skipItemIDs(100)
		out := r.send(text)
		r.audit()
		if out.Error.Code != "invalid" && !json.Valid([]byte(text)) {
			t.Fatal("accepted what is not JSON")
		}
		batch, err := new(request.Parser).ParseBatch(`{"txs":[` + text + `]}`)
		if out.Error.Code != "invalid" && (err != nil || len(batch) != 1 || batch[0].Err != nil) {
			t.Fatalf("valid alone, but not in a batch: %v", err)
		}
	})
}

// FuzzTx checks that no bytes crash the decoder, and that no events that apply can break conservation.
func FuzzTx(f *testing.F) {
	r, _ := everyOp(f)
	f.Add(r.journal)
	f.Fuzz(func(t *testing.T, batch []byte) {
		w := New()
		for len(batch) > 0 {
			var tx Transaction
			var err error
			batch, err = tx.Decode(batch)
			if err != nil {
				return
			}
			_, _ = reply.AppendTransaction([]byte{'{'}, &tx, reply.AllChanges, nil)
			tx.EachNotice(func(n Notice) { w.InScope("shop", n.Scope) })
			reply.AppendAnswer([]byte{'{'}, tx.Answer(1))
			if w.Apply(&tx) != nil {
				return
			}
			must(t, w.AuditRows())
		}
	})
}

// FuzzLoad checks that a checkpoint with a changed row or head is refused, or has another hash.
func FuzzLoad(f *testing.F) {
	r, _ := everyOp(f)
	image := r.checkpoint()
	f.Add(image.Head, []byte("d"), []byte("stray"))
	f.Fuzz(func(t *testing.T, head, key, value []byte) {
		if old, found := r.rows[string(key)]; found && old == string(value) {
			return
		}
		w, err := Load(head, func(fn RowFunc) error {
			must(t, r.scan(true)(fn))
			return fn(key, value)
		})
		if err == nil && w.Hash() == image.Hash {
			t.Fatal("a changed row went unnoticed")
		}
	})
}

// everyRow adds the events of game tables. It leaves a row with every type, and an index that is half filled.
func everyRow(r *rig) {
	table := schema.Table{Name: "all", Fields: []schema.Field{
		{Name: "t", Type: schema.Text}, {Name: "i", Type: schema.Int}, {Name: "b", Type: schema.Bool},
		{Name: "at", Type: schema.Time}, {Name: "j", Type: schema.JSON},
	}}
	r.declare(table)
	r.ok(`{"op":"put_row","table":"all","key":"a","owner":"sleeper",
			"value":{"t":"x","i":-300,"b":true,"at":"2027-01-05T14:30:00+01:00","j":[1]}},
		{"op":"put_row","table":"all","key":"b","value":{}},{"op":"put_row","table":"all","key":"c","value":{}},
		{"op":"update_row","table":"all","key":"a","add":{"i":1}},{"op":"delete_row","table":"all","key":"c"}`)
	table.Indexes = []schema.Index{{Name: "every", Fields: []string{"-t", "i", "b", "-at"}}}
	r.declare(table)
	r.run(func(t *Txn) []error { return []error{t.StepIndex(1)} })
	r.audit()
}

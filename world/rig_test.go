package world_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
	"github.com/worlddb/worldd/world/schema"
)

var testCatalog = Catalog{
	Name:       "test",
	Currencies: []Asset{{Name: "gems", Max: math.MaxInt64}, {Name: "gold", Max: 1000}},
	Items:      []Asset{{Name: "potion", Max: 5}, {Name: "sword", Max: 1}},
}

// rig is a leader in miniature: a working world, a committed one, and a map for the checkpoint.
type rig struct {
	t                  testing.TB
	working, committed *World
	rows               map[string]string
	vault              map[BlobSum][]byte
	stored             *Image
	journal            []byte
	keys               int
	now                time.Time
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t testing.TB, accounts ...string) *rig {
	r := &rig{t: t, committed: New(), rows: map[string]string{}, vault: map[BlobSum][]byte{}}
	r.now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	r.lead()
	r.setCatalog(testCatalog)
	for _, account := range accounts {
		r.ok(`{"op":"create_account","account":%q}`, account)
	}
	return r
}

func (r *rig) setCatalog(manifest Catalog) {
	next, _, err := r.working.Catalog().Revise(manifest)
	must(r.t, err)
	batch, err := r.working.ExecuteCatalog(next, nil)
	must(r.t, err)
	r.commit(batch)
}

func applyAll(w *World, batch []byte) (err error) {
	for len(batch) > 0 && err == nil {
		var tx Transaction
		batch, err = tx.Decode(batch)
		if err == nil {
			err = w.Apply(&tx)
		}
	}
	return err
}

func (r *rig) commit(batch []byte) {
	r.journal = append(r.journal, batch...)
	must(r.t, applyAll(r.committed, batch))
	r.working.SealRecent()
	r.working.Evict(r.committed.Seq())
}

func (r *rig) Get(key []byte) ([]byte, error) {
	if value, found := r.committed.Recent(key); found {
		return value, nil
	}
	return []byte(r.rows[string(key)]), nil
}

func (r *rig) Keys(from []byte, limit int) (keys []string, _ error) {
	for key := range r.rows {
		if key[0] == from[0] && key >= string(from) {
			keys = append(keys, key)
		}
	}
	return FirstInOrder(keys, limit), nil
}

func (r *rig) ScanCold(fn RowFunc) error { return r.scan(false)(fn) }

func (r *rig) scan(hot bool) func(RowFunc) error {
	return func(fn RowFunc) error {
		for _, key := range slices.Sorted(maps.Keys(r.rows)) {
			if key[0] >= HotRows == hot {
				if err := fn([]byte(key), []byte(r.rows[key])); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (r *rig) checkpoint() *Image {
	image := r.committed.Image()
	must(r.t, image.Changes(r.stored, func(key, value []byte, deleted bool) error {
		r.rows[string(key)] = string(value)
		if deleted {
			delete(r.rows, string(key))
		}
		return nil
	}))
	r.stored = image.Hot()
	r.committed.Evict(image.Seq)
	return image
}

// restart goes on from a fresh checkpoint alone.
func (r *rig) restart() {
	image := r.checkpoint()
	w, err := Load(image.Head, r.scan(true))
	must(r.t, err)
	if w.Hash() != image.Hash {
		r.t.Fatal("loading changed the hash")
	}
	r.committed = w
	r.stored = w.Image()
	r.lead()
}

// lead makes a new working world.
func (r *rig) lead() {
	r.working = r.committed.Working()
	r.working.SetClock(func() time.Time { return r.now })
}

type outcome struct {
	Seq      uint64
	Replayed bool
	Results  json.RawMessage
	Error    struct {
		Code, Message, Have, Need string
		Op                        *int
	}
}

// send runs a whole request. What does not use up the key gets the code that the API would give it.
func (r *rig) send(text string) (out outcome) {
	r.t.Helper()
	req := new(request.Parser).Parse(text)[0]
	if req.Err != nil {
		out.Error.Code = "invalid"
		out.Error.Message = req.Err.Error()
		return out
	}
	batch, answer, err := r.working.Execute(&req, r, nil)
	if asleep, is := errors.AsType[*Asleep](err); is {
		if !slices.Contains(slices.Collect(req.Accounts()), asleep.Account) {
			r.t.Fatalf("%s needs %s, and does not say so", text, asleep.Account)
		}
		must(r.t, r.wake(asleep.Account))
		return r.send(text)
	}
	keyErrors := map[string]error{
		"key_conflict":  ErrKeyConflict,
		"key_expired":   ErrKeyExpired,
		"key_in_future": ErrKeyInFuture,
	}
	for code, keyErr := range keyErrors {
		if errors.Is(err, keyErr) {
			out.Error.Code = code
			return out
		}
	}
	must(r.t, err)
	r.commit(batch)
	must(r.t, json.Unmarshal(append(reply.AppendAnswer([]byte{'{'}, answer), '}'), &out))
	out.Seq = answer.Seq
	out.Replayed = answer.Replayed
	return out
}

func (r *rig) do(ops string, args ...any) outcome {
	r.t.Helper()
	r.keys++
	return r.send(fmt.Sprintf(`{"key":"k%d","ops":[%s]}`, r.keys, fmt.Sprintf(ops, args...)))
}

func (r *rig) ok(ops string, args ...any) outcome {
	r.t.Helper()
	out := r.do(ops, args...)
	if out.Error.Code != "" {
		r.t.Fatalf("%.300s: %s", fmt.Sprintf(ops, args...), out.Error.Message)
	}
	return out
}

// refused also checks that no hot row has changed, in either world.
func (r *rig) refused(code, ops string, args ...any) outcome {
	r.t.Helper()
	before := r.committed.HotDigest()
	out := r.do(ops, args...)
	if out.Error.Code != code {
		r.t.Fatalf("%.300s: got %q (%s), want %s", fmt.Sprintf(ops, args...), out.Error.Code, out.Error.Message, code)
	}
	if r.committed.HotDigest() != before {
		r.t.Fatal("a refusal changed the world")
	}
	r.audit()
	return out
}

func (r *rig) audit() {
	r.t.Helper()
	must(r.t, r.committed.Audit())
	must(r.t, r.committed.AuditCold(r, r.fetch, func(err error) { must(r.t, err) }))
	must(r.t, r.working.CompareHotRows(r.committed))
}

func (r *rig) account(id string) string {
	w := r.committed
	if s := r.sleeper(id); s != nil {
		w = w.Blank()
		if err := errors.Join(r.fetch([]*Sleeper{s}), w.LoadSleeper(s)); err != nil {
			return err.Error()
		}
	}
	text, err := reply.AppendAccount([]byte{'{'}, w, id, reply.AccountView{})
	if err != nil {
		return err.Error()
	}
	return string(text) + "}"
}

func (r *rig) has(id string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if got := r.account(id); !strings.Contains(got, part) {
			r.t.Fatalf("%s lacks %s:\n%s", id, part, got)
		}
	}
}

// declare commits the tables of a game's code.
func (r *rig) declare(tables ...schema.Table) {
	r.t.Helper()
	next, _, err := r.working.Catalog().DeclareTables(tables)
	must(r.t, err)
	_, err = r.working.CheckTables(next)
	must(r.t, err)
	batch, err := r.working.ExecuteCatalog(next, nil)
	must(r.t, err)
	r.commit(batch)
}

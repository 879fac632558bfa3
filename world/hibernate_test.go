package world_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/golden"
	. "github.com/worlddb/worldd/world"
)

func (r *rig) tryHibernate(id string, since uint64) error {
	batch, err := r.working.ExecuteHibernate(id, since, r, nil)
	r.commit(batch)
	return err
}

func (r *rig) hibernate(ids ...string) {
	r.t.Helper()
	for _, id := range ids {
		must(r.t, r.tryHibernate(id, math.MaxUint64))
	}
}

func (r *rig) sleeper(id string) *Sleeper {
	s, err := r.committed.FindSleeper(r, id)
	must(r.t, err)
	return s
}

// store moves an account's blob to the vault, if the world has one.
func (r *rig) store(id string) {
	if s := r.sleeper(id); s != nil && !s.Vaulted {
		r.vault[s.Sum] = s.Blob
		batch, err := r.working.ExecuteVault(s, r, nil)
		must(r.t, err)
		r.commit(batch)
	}
}

func (r *rig) fetch(sleepers []*Sleeper) error {
	for _, s := range sleepers {
		if s.Vaulted {
			s.Blob = r.vault[s.Sum]
		}
	}
	return nil
}

func (r *rig) wake(id string) error {
	s := r.sleeper(id)
	must(r.t, r.fetch([]*Sleeper{s}))
	batch, err := r.working.ExecuteWake(s, nil)
	r.commit(batch)
	return err
}

// everySleep adds every event of hibernation to everyOp, and leaves alice asleep.
func everySleep(r *rig) {
	r.hibernate("alice")
	r.store("alice")
	must(r.t, r.wake("alice"))
	r.hibernate("alice")
}

func TestBlobFormatIsPinned(t *testing.T) {
	r, _ := everyOp(t)
	golden.Check(t, "blob.golden", r.sleeper("alice").Blob)
}

func TestANameStaysTakenWhileItsOwnerHibernates(t *testing.T) {
	r := newRig(t, "owner", "other")
	r.ok(`{"op":"claim_name","account":"owner","name":"René"}`)
	for _, step := range []func(){func() {}, func() { r.hibernate("owner") }, func() { r.store("owner") }, r.restart} {
		step()
		for _, name := range []string{"René", "RENÉ", "Rene\u0301", "RENE\u0301"} {
			r.refused("already_exists", `{"op":"claim_name","account":"other","name":%q}`, name)
			if holder, err := LookupName(r, name); holder != "owner" {
				t.Fatalf("%s belongs to %q: %v", name, holder, err)
			}
		}
	}
	if r.sleeper("owner") == nil {
		t.Fatal("a claim by another woke the owner")
	}
	r.ok(`{"op":"claim_name","account":"owner","name":"Renée"},{"op":"claim_name","account":"other","name":"RENÉ"}`)
	r.audit()
}

func TestWhatNeedsNoBlobLeavesASleeperAsleep(t *testing.T) {
	r := newRig(t, "alice")
	const pay = `{"key":"pay","ops":[{"op":"mint","to":"alice","currency":"gold","amount":7}]}`
	first := r.send(pay)
	r.hibernate("alice", "alice")
	if again := r.send(pay); !again.Replayed || again.Seq != first.Seq {
		t.Fatalf("%+v, then %+v", first, again)
	}
	r.refused("already_exists", `{"op":"create_account","account":"alice"}`)
	out := r.ok(`{"op":"create_account","account":"alice","if_missing":true}`)
	if string(out.Results) != `[{"created":false}]` {
		t.Fatalf("%s", out.Results)
	}
	if all, _ := r.committed.SleeperCount(); all != 1 || r.committed.Supply()["gold"] != 7 ||
		r.committed.AccountCount() != 1 {
		t.Fatalf("%d sleep, and the supply is %v", all, r.committed.Supply())
	}
	r.ok(`{"op":"expect","account":"alice","revision":%d}`, first.Seq)
}

func TestWhoStaysAwake(t *testing.T) {
	r := newRig(t, "hoarder", "writer", "gone", "busy")
	r.ok(`{"op":"create_account","account":"shop","system":true},{"op":"delete_account","account":"gone"}`)
	r.ok(`{"op":"create_item","to":"hoarder","kind":"sword","quantity":%d}`, MaxBlobRows)
	for i := range 5 {
		r.ok(`{"op":"put_doc","account":"writer","name":"d%d","value":"%s"}`, i, strings.Repeat("x", MaxBlobBytes/5))
	}
	for id, want := range map[string]error{
		"shop":    ErrStaysAwake,
		"hoarder": ErrStaysAwake,
		"writer":  ErrStaysAwake,
		"gone":    ErrNotFound,
		"nobody":  ErrNotFound,
	} {
		if err := r.tryHibernate(id, math.MaxUint64); !errors.Is(err, want) {
			t.Errorf("%s: %v", id, err)
		}
	}
	r.ok(`{"op":"destroy_item","from":"hoarder","kind":"sword"}`)
	r.hibernate("hoarder")

	// A wake counts as activity even if nothing changes, or a caller who only checks would wake it at each call.
	since := r.committed.Seq()
	r.hibernate("busy")
	r.ok(`{"op":"expect","holder":"busy","currency":"gold","at_least":0}`)
	must(t, r.tryHibernate("busy", since))
	var idle []string
	for cursor := []byte{}; cursor != nil; {
		var some []string
		some, cursor = r.committed.IdleAccounts(since, cursor, 1)
		idle = append(idle, some...)
	}
	if r.sleeper("busy") != nil || fmt.Sprint(idle) != "[writer]" {
		t.Fatalf("idle: %v", idle)
	}
}

func TestABlobThatIsMissingOrAlteredWakesNobody(t *testing.T) {
	r, _ := everyOp(t)
	r.store("alice")
	sum := r.sleeper("alice").Sum
	hash := r.committed.Hash()
	good := r.vault[sum]
	faults := [][]byte{nil, {}, good[:len(good)-1]}
	for i := range good {
		faults = append(faults, slices.Clone(good))
		faults[len(faults)-1][i] ^= 1
	}
	for _, blob := range faults {
		r.vault[sum] = blob
		var lost error
		must(t, r.committed.AuditCold(r, r.fetch, func(err error) { lost = err }))
		err := r.wake("alice")
		if !errors.Is(err, ErrBlobDamaged) || !errors.Is(lost, ErrBlobDamaged) ||
			!strings.Contains(r.account("alice"), "the blob of the account alice") {
			t.Fatalf("%x: %v; the audit: %v", blob, err, lost)
		}
	}
	r.vault[sum] = good
	if r.committed.Hash() != hash || r.wake("alice") != nil {
		t.Fatal("the failures left a trace")
	}
}

func TestALateVaultEventLeavesANewerBlobAlone(t *testing.T) {
	r := newRig(t, "alice")
	r.hibernate("alice")
	copied := r.sleeper("alice")
	r.ok(`{"op":"mint","to":"alice","currency":"gold","amount":7}`)
	for range 2 { // awake, and then asleep again
		if batch, err := r.working.ExecuteVault(copied, r, nil); len(batch) > 0 || err != nil {
			t.Fatal("dropped a blob that the vault does not have", err)
		}
		r.hibernate("alice")
	}
}

func TestTheAuditFindsASleeperWhoIsWrong(t *testing.T) {
	for want, spoil := range SleeperCorruptions {
		r, _ := everyOp(t)
		spoil(r.committed, r.sleeper("alice"))
		if err := r.committed.AuditCold(r, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// FuzzBlob checks that a blob which decodes gives an account that encodes the same way again.
func FuzzBlob(f *testing.F) {
	r, _ := everyOp(f)
	f.Add(r.sleeper("alice").Blob)
	f.Fuzz(func(t *testing.T, blob []byte) {
		regather := r.committed.EncodeBlobAgain
		if once := regather(blob); once != nil && !slices.Equal(once, regather(once)) {
			t.Fatal("the blob has no stable form")
		}
	})
}

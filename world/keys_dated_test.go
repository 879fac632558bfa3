package world_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/worlddb/worldd/world"
)

const day = 24 * time.Hour

func (r *rig) forgetOldestDay() {
	r.t.Helper()
	end, found := r.working.OldestKeyDayEnd()
	if !found {
		r.t.Fatal("no key is dated")
	}
	r.run(func(t *Txn) []error { return []error{t.ForgetKeys(end)} })
}

// pay mints one gold under a key, and returns "ran", "replayed" or an error's code. A zero date is left out.
func (r *rig) pay(key string, date time.Time) string {
	r.t.Helper()
	issuedAt := "null"
	if !date.IsZero() {
		issuedAt = `"` + date.Format(time.RFC3339Nano) + `"`
	}
	out := r.send(fmt.Sprintf(
		`{"key":%q,"issued_at":%s,"ops":[{"op":"mint","to":"a","currency":"gold","amount":1}]}`, key, issuedAt))
	r.audit()
	switch {
	case out.Error.Code != "":
		return out.Error.Code
	case out.Replayed:
		return "replayed"
	}
	return "ran"
}

func (r *rig) wantPay(want, key string, date time.Time) {
	r.t.Helper()
	if got := r.pay(key, date); got != want {
		r.t.Fatalf("the key %s, dated %v, at %v: got %s, want %s", key, date, r.now, got, want)
	}
}

func TestARetryFindsItsKeyWhateverDateItGives(t *testing.T) {
	r := newRig(t, "a")
	r.wantPay("ran", "dated", r.now)
	r.wantPay("ran", "undated", time.Time{})
	for range 2 {
		for _, date := range []time.Time{{}, r.now, r.now.Add(-5 * day), r.now.Add(-90 * day), r.now.Add(day)} {
			r.wantPay("replayed", "dated", date)
			r.wantPay("replayed", "undated", date)
		}
		r.restart()
	}
}

func TestADateOutsideTheWindowIsRefusedAndLeavesTheKeyUnused(t *testing.T) {
	r := newRig(t, "a")
	r.wantPay("key_expired", "k", r.now.Add(-30*day-time.Second))
	r.wantPay("key_expired", "k", time.Unix(-5, 0))
	r.wantPay("key_in_future", "k", r.now.Add(MaxKeyLead+time.Second))
	r.wantPay("ran", "k", r.now.Add(-30*day).In(time.FixedZone("", 9*3600)))
	if out := r.send(`{"key":"x","issued_at":"2030-01-01","ops":[{"op":"freeze","account":"a"}]}`); out.Error.Code == "" {
		t.Fatal("a date without a time was taken")
	}
}

func TestAForgottenKeyNeverRunsAgainWhateverTheClockDoes(t *testing.T) {
	r := newRig(t, "a")
	first := r.now
	ownDate := fmt.Sprintf("dk1_%d_0123456789abcdef", first.Unix())
	r.wantPay("ran", "k", first)
	r.wantPay("ran", ownDate, first.Add(-20*day))
	r.wantPay("ran", "undated", time.Time{})
	r.now = first.Add(day)
	r.wantPay("ran", "later", r.now)
	r.restart()

	r.now = first.Add(31 * day)
	r.forgetOldestDay()
	if keys := r.committed.DatedKeys(); keys != 1 {
		t.Fatalf("%d dated keys are remembered", keys)
	}
	longer := testCatalog
	longer.KeyDays = MaxKeyDays
	r.setCatalog(longer)
	for _, now := range []time.Time{r.now, first} {
		r.now = now
		r.wantPay("key_expired", "k", first)
		r.wantPay("key_expired", ownDate, time.Time{})
		r.wantPay("key_expired", ownDate, now)
		r.wantPay("replayed", "later", first.Add(day))
		r.wantPay("replayed", "undated", time.Time{})
		r.restart()
	}
	r.wantGold(map[string]int64{"a": 4})

	// The row of a forgotten key may still be stored when the key is used anew.
	r.now = first.Add(31 * day)
	r.wantPay("ran", "k", r.now)
	r.restart()
	r.wantPay("replayed", "k", r.now)
}

func TestTheAuditMissesNoDatedKey(t *testing.T) {
	r := newRig(t, "a")
	r.wantPay("ran", "dated", r.now)
	r.restart()
	delete(r.rows, "Kdated")
	if r.committed.AuditCold(r, nil, nil) == nil {
		t.Fatal("the audit passed without the key's row")
	}
}

func TestOnlyAKeyOfTheWholeFormHasADate(t *testing.T) {
	for key, want := range map[string]int64{
		"dk1_1893499200_0123456789abcdef": 1893499200,
		"dk1_1893499200_0123456789abcde":  0,
		"dk1_+893499200_0123456789abcdef": 0,
		"dk1_18934992000_123456789abcdef": 0,
		"dk2_1893499200_0123456789abcdef": 0,
		"dk1_":                            0,
	} {
		if got, isDated := KeyDate(key); got != want || isDated != (want != 0) {
			t.Errorf("%s: got %d, %v", key, got, isDated)
		}
	}
}

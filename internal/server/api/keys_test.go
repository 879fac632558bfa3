package api

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

const day = 24 * time.Hour

func datedTx(key string, date time.Time) string {
	return fmt.Sprintf(`{"key":%q,"issued_at":%q,"ops":[%s]}`, key, formatTime(date), mint)
}

func keyDated(date time.Time, letter string) string {
	return fmt.Sprintf("dk1_%010d_%s", date.Unix(), strings.Repeat(letter, 16))
}

// forgetKeysBefore raises the floor of dated keys to the start of a date's day.
func (r *rig) forgetKeysBefore(date time.Time) {
	forget := func(_ *sim.Sim, txn *world.Txn) error { return txn.ForgetKeys(date.Truncate(day)) }
	must(r.t, r.node.Run("keys", "test", forget))
}

func TestDatesOutsideTheWindowAreRefusedAndUseNoKey(t *testing.T) {
	r := newRig(t, nil)
	r.expect("POST /v1/tx", tx("set-up", setUp), 200)
	now := time.Now()
	old := datedTx("k", now.Add(-31*day))
	early := datedTx("k", now.Add(day))
	r.expect("POST /v1/tx", old, 400, `"code":"key_expired"`, "unknown")
	r.expect("POST /v1/tx", early, 400, `"code":"key_in_future"`)
	r.expect("POST /v1/tx", tx(keyDated(now.Add(-31*day), "a"), mint), 400, `"code":"key_expired"`)
	r.expect("POST /v1/tx", `{"key":"k","issued_at":"today","ops":[`+mint+`]}`, 400, "issued_at", "RFC 3339")

	// The rest of a batch still runs, and a key that is remembered gets its answer whatever its date.
	r.expect("POST /v1/batch", `{"txs":[`+strings.Join([]string{old, early, datedTx("k", now), old}, ",")+`]}`, 200,
		`"status":400},{"error":{"code":"key_in_future"`, `"status":400},{"seq":"9","replayed":false`,
		`"status":200},{"seq":"9","replayed":true`)
	r.expect("GET /metrics", "", 200, `worldd_transactions_total{outcome="invalid"} 6`)
}

func TestALookupNeverSaysThatAForgottenKeyWasUnused(t *testing.T) {
	r := newRig(t, nil)
	r.expect("POST /v1/tx", tx("set-up", setUp), 200)
	now := time.Now()
	then := now.Add(-10 * day)
	r.expect("POST /v1/tx", tx(keyDated(then, "a"), mint), 200)
	r.expect("POST /v1/tx", datedTx("order", then), 200)
	r.expect("GET /v1/tx/"+keyDated(then, "a"), "", 200)
	r.expect("GET /v1/tx/"+keyDated(then, "b"), "", 404)

	r.forgetKeysBefore(now.Add(-5 * day))
	for range 2 {
		r.expect("GET /v1/tx/"+keyDated(then, "a"), "", 400, `"key_expired"`, "unknown")
		r.expect("GET /v1/tx/"+keyDated(then, "b"), "", 400, `"key_expired"`)
		r.expect("GET /v1/tx/order?issued_at="+formatTime(then), "", 400, `"key_expired"`)
		r.expect("POST /v1/tx", datedTx("order", then), 400, `"key_expired"`)
		r.expect("GET /v1/tx/"+keyDated(now, "a"), "", 404)
		r.expect("GET /v1/tx/set-up?issued_at="+formatTime(then), "", 200)
		r.expect("POST /v1/checkpoint", "", 200)
	}
	r.expect("GET /v1/tx/order?issued_at=today", "", 400, "issued_at must be a time")
}

func TestASignUpHasADatedKeyUnlessTheClockIsBelowTheFloor(t *testing.T) {
	r := newRig(t, nil)
	must(t, r.api.signUp(t.Context(), peerGuestPath, "early"))
	r.expect("GET /v1/tx/worldd:early", "", 200)
	r.forgetKeysBefore(time.Now().Add(3 * day))
	r.expect("GET /v1/tx/worldd:early", "", 404)
	for _, account := range []string{"early", "late"} {
		must(t, r.api.signUp(t.Context(), peerGuestPath, account))
		r.expect("GET /v1/accounts/"+account, "", 200)
	}
}
